"""Captures of levels and of raw numbers. What was written must be read back, or be refused."""

import json

import numpy as np
import pytest
from made_cells import npy

from tallygate.model import InputError
from tallygate.model.capture import Capture, RawNumbersError, Samples
from tallygate.model.program.controller import Shape


def lines(rows, separator=",", cell="{}"):
    return "".join(separator.join(map(cell.format, row)) + "\n" for row in rows)


def table(rows, header, label):
    numbered = ([label(at), *row] for at, row in enumerate(rows))
    return lines([header(range(len(rows[0]))), *numbered])


FORMS = {
    "spaces.txt": lambda rows: lines(rows, " "),
    "aligned.txt": lambda rows: lines(rows, " ", "{:>9}"),
    "commas.csv": lines,
    "floats.csv": lambda rows: lines(np.array(rows, float).tolist()),
    "savetxt.txt": lambda rows: lines(rows, " ", "{:.18e}"),
    "german.csv": lambda rows: lines(rows, ";", "{:.2f}").replace(".", ","),
    "quoted.csv": lambda rows: lines(rows, ",", '"{}"'),
    "titled.tsv": lambda rows: "Bench A\n\n" + lines(rows, "\t"),
    "pandas.csv": lambda rows: table(rows, lambda at: ["", *at], int),
    "run.csv": lambda rows: table(rows, lambda at: ["run", *at], int),
    "named.csv": lambda rows: table(rows, lambda at: ["t", *map("y_{}".format, at)], "A{}".format),
    "samples.txt": lambda rows: lines([one] for row in rows for one in row),
    "lists.json": json.dumps,
    "indented.json": lambda rows: json.dumps(rows, indent=1),
    "printed.txt": str,
    "array.npy": lambda rows: npy(np.array(rows)),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_back_its_levels_and_its_raw_numbers(saved, name):
    for seed in range(12):
        rng = np.random.default_rng(seed)
        levels, length = int(rng.choice([3, 4, 10, 16, 256])), int(rng.choice([5, 9, 40]))
        shape = (rng.choice([1, 2, 7, 30]), length)
        rows = rng.integers(levels, size=shape).tolist()
        capture = Capture.load(saved(FORMS[name](rows), name), length, levels=levels)
        assert capture.observations.tolist() == rows, seed
        raw = rng.integers(-2000, 2000, shape)
        rows = (raw / 4 if seed % 2 else raw).tolist()
        assert Samples.load(saved(FORMS[name](rows), name), length).values.tolist() == rows, seed


@pytest.mark.parametrize("levels", [3, 4, 10, 11, 256])
def test_spelled_transcripts_read_back(load, levels):
    spell = Shape(None, 1, 1, 1, False, levels=levels).spell
    rng = np.random.default_rng(levels)
    for _ in range(30):
        rows = [rng.integers(levels, size=rng.integers(1, 5)).tolist() for _ in range(2)]
        capture = load("\n".join(map(spell, rows)), None, levels=levels)
        read = zip(capture.observations.tolist(), capture.lengths, strict=True)
        assert [row[:length] for row, length in read] == rows


@pytest.mark.parametrize(
    ("content", "length", "options", "expected"),
    [
        ("0123\n3210\n", 4, {}, [[0, 1, 2, 3], [3, 2, 1, 0]]),
        ("01 23\n32 10\n", 4, {}, [[0, 1, 2, 3], [3, 2, 1, 0]]),
        ("9876\n", 4, {"levels": 10}, [[9, 8, 7, 6]]),
        ("03 01\n02 00\n", 2, {}, [[3, 1], [2, 0]]),
        ("3\n12\n0\n", None, {}, [[3, 0], [1, 2], [0, 0]]),
        ("3,1,\n2,,\n0,0,3\n", None, {}, [[3, 1, 0], [2, 0, 0], [0, 0, 3]]),
        ("0 1 2 3\n3 2 1 0\n", 4, {}, [[0, 1, 2, 3], [3, 2, 1, 0]]),
        ("0,1,2,3\n", 4, {}, [[0, 1, 2, 3]]),
        ("0,1,2,3\n3,2,1,0\n", 4, {"first_row": "data"}, [[0, 1, 2, 3], [3, 2, 1, 0]]),
        ("0,1,2,3\n3,2,1,0\n", 4, {"first_row": "header"}, [[3, 2, 1, 0]]),
        ("0,1,2,3,4\n3,2,1,0,0\n", 5, {}, [[3, 2, 1, 0, 0]]),
        ("a,b,c\n0,1,2\n1,2,3\n", 3, {}, [[0, 1, 2], [1, 2, 3]]),
        (",0,1,2\n0,1,2,3\n", 3, {}, [[1, 2, 3]]),
        ("   0  1  2\n0  1  2  3\n1  3  3  0\n", 3, {}, [[1, 2, 3], [3, 3, 0]]),
        ("0,3,3\n1,2,0\n2,1,1\n", 3, {}, [[0, 3, 3], [1, 2, 0], [2, 1, 1]]),
        ("0,3,3\n1,2,0\n2,1,1\n", 2, {}, [[3, 3], [2, 0], [1, 1]]),
        ("time,sample\n0.1,3\n0.2,0\n0.3,2\n", 3, {}, [[3, 0, 2]]),
        ("3,0\n1,0\n2,0\n", 3, {}, [[3, 1, 2]]),
        ("3,0\n1,2\n2,2\n", 3, {"channels": 2}, [[3, 1, 2], [0, 2, 2]]),
        (b"\0\3\2\1", 2, {"name": "levels.bin"}, [[0, 3], [2, 1]]),
    ],
)
def test_what_the_content_or_the_width_settles(load, content, length, options, expected):
    assert load(content, length, **{"levels": 4} | options).observations.tolist() == expected


@pytest.mark.parametrize(
    ("content", "length", "options", "message"),
    [
        ("0,1,2,3\n3,2,1,0\n", 4, {}, "line 1.*`first_row"),
        ("chip,1,2\n", 3, {}, "observations"),
        ("0,3,3\n1,2,0\n2,1,1\n", None, {}, "column 1 may hold observations, or an index"),
        ("run,a\n0,3\n0,1\n0,2\n", 3, {"channels": 2}, "column 1 .*may hold"),
        ("3 1 2\n0 4 1\n", 3, {}, "line 2.*'4' is no observation; use a level from 0 to 3"),
        ("7 1 2\n7 3 1\n", 3, {}, "line 1.*'7' is no observation"),
        ("3 1 2\n0 12\n", 3, {}, "line 2.*'12' is no observation"),
        ("312\n041\n", 3, {}, "line 2.*'4' is no observation"),
        ("3 1 2\n0 256 1\n", 3, {"levels": 256}, "line 2.*'256'"),
        ("3 1 2\n0 1.5 1\n", 3, {}, "line 2.*'1.5'"),
        ("3 1 2\n0 -1 1\n", 3, {}, "line 2.*'-1'"),
        ("3,nan,2\n0,1,1\n", 3, {}, "line 1.*'nan'"),
        ("3,1,2\n0,,1\n", None, {}, "line 2.*empty cell"),
        ("3,1,2\n0,1\n", 3, {}, "line 2 has 2"),
        ("3,1,2\n0,1,1\n2,2,2\n", 3, {"channels": 3}, "two ways"),
        ("[[3,1],[0,4]]", 2, {"name": "a.json"}, "entry 2: '4'"),
        ("[[3,1],2,[0,1]]", 2, {"name": "a.json"}, "entry 2"),
        ("[[3,1],[0,null]]", 2, {"name": "a.json"}, "entry 2: 'null'"),
        ("[[3,1],[0,1]", 2, {"name": "a.json"}, "not valid JSON"),
        ('["31"]', 2, {"name": "a.json"}, "hold bits"),
        (npy(np.array([[1, 2], [3, 260]])), 2, {}, "row 2, column 2: 260"),
        (np.array([1, 2], "<i4").tobytes(), 2, {"name": "a.bin"}, "several bytes"),
        ("10 11\n", 2, {"name": "a.hex", "levels": 16}, "holds bits"),
        ("3 1\n", 2, {"bit_order": "low-bit-first"}, "one bit"),
        ("0 0\n", 2, {"levels": 1}, "at least 2"),
    ],
)
def test_refusals(load, content, length, options, message):
    with pytest.raises(InputError, match=message):
        load(content, length, **{"levels": 4} | options)


@pytest.mark.parametrize("levels", [2, 4, 10, 16])
@pytest.mark.parametrize("name", ["commas.csv", "samples.txt", "lists.json", "array.npy"])
def test_raw_numbers_are_not_taken_for_levels(saved, levels, name):
    rows = np.random.default_rng(0).integers(400, 700, (100, 3)).tolist()
    path = saved(FORMS[name](rows), name)
    with pytest.raises(RawNumbersError):
        Capture.load(path, 3, levels=levels)
    with pytest.raises(RawNumbersError):
        Capture.load_cells(path, levels=levels, rows="runs")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("-0,5 1,25\n2,5 -3,0\n", [[-0.5, 1.25], [2.5, -3]]),
        ('"0,5","1,25"\n', [[0.5, 1.25]]),
        ("2,05\n-1,5\n", [[2.05, -1.5]]),
        ("+1e3,.5\n\u22122,7.\n", [[1000, 0.5], [-2, 7]]),
        ("0,1\n0.5,1.5\n", [[0.5, 1.5]]),
        ("".join(f"{at / 10},{at % 2},-5\n" for at in range(20)), [[0, -5], [1, -5]] * 10),
    ],
)
def test_raw_numbers_as_people_write_them(saved, content, expected):
    assert Samples.load(saved(content), 2).values.tolist() == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("(0.5),2\n", "negative"),
        ("1.200;2,5\n", "thousands"),
        ("1 200;7\n", "thousands"),
        ('"1,200.5",7\n', "thousands"),
        ("1.5\f2\n", "line 1"),
        ("1,234\t2,500\n", "thousands"),
        ("1.5,2\ninf,3\n", "line 2"),
        ("1,5\n1e999,3\n", "line 2"),
    ],
)
def test_raw_numbers_that_are_refused(saved, content, message):
    with pytest.raises(InputError, match=message):
        Samples.load(saved(content), 2)


def test_a_sample_at_a_cut_takes_the_upper_level_and_short_rows_stay_filled_with_zeros(saved):
    samples = Samples.load(saved("-3 -2.5 0.1\n0.09\n"), None)
    assert samples.recorded.tolist() == [-3, -2.5, 0.1, 0.09]
    assert samples.cut([-2.5, 0.1]).observations.tolist() == [[0, 1, 2], [1, 0, 0]]
