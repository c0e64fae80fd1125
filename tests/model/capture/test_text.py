import csv
import random
from contextlib import suppress
from io import StringIO
from itertools import product

import numpy as np
import pandas as pd
import pytest

from tallygate.model import TallygateError
from tallygate.model.capture import FORMATS, Capture
from tallygate.model.errors import InputError, LimitError

ROWS = [[0, 1, 1, 0, 0, 1], [1, 1, 0, 0, 0, 0]]


@pytest.mark.parametrize(
    "text",
    [
        "011001\n110000",
        "\ufeff011001\r\n110000\r\n\x1a",
        "011001\r110000\r",
        "\n011001\n\n  \n,,,\n110000\n\n",
        "\ufeff011001\n\ufeff110000\n",
        "0,1,1,0,0,1,\n1;1;0;0;0;0\n",
        "0\t1\t1\t0\t0\t1\n  110 000\u00a0\n",
        '"0","1","1","0","0","1"\n\'110_000\n',
        "[0, 1, 1, 0, 0, 1]\n110|000\n",
        "# run of 2024-01-01\n011001 # first\n#\n110000\n",
        "TRANSCRIPT\n011001\n110000\n",
        "sep=;\nBoard 1, März 2026\n\ny0;y1;y2;y3;y4;y5\n0;1;1;0;0;1\n1;1;0;0;0;0\n",
        "0,1,2,3,4,5\n0,1,1,0,0,1\n1,1,0,0,0,0\n",
        "1 2 3 4 5 6\n011001\n110000\n",
        "0.0,1.0,1.00,0,0,1E+00\n1.000000e+00 1.0e+00 0.000000e+00 0 0 0\n",
        "FALSE,TRUE,True,false,0,1\nWAHR;WAHR;FALSCH;FAUX;0;0\n",
        "0e+00 1e+000 1.e+00 0.e+000 0.0 1.000\n110000\n",
        'Ann,25.5,0,1,1,0,0,1\nBob,"1,026.5",1,1,0,0,0,0\n',
        "who,temp,bits\nAnn,NaN,011001\nBob,25.5,110000\n",
        "k,y1,y2,y3,y4,y5,y6\n0,0,1,1,0,0,1\n1,1,1,0,0,0,0\n",
        "y1 y2 y3 y4 y5 y6\n-- -- -- -- -- --\n 0  1  1  0  0  1\n 1  1  0  0  0  0\n",
        "[[0. 1. 1. 0. 0. 1.]\n [1. 1. 0. 0. 0. 0.]]\n",
        "array([[0, 1, 1, 0, 0, 1],\n       [1, 1, 0, 0, 0, 0]], dtype=uint8)\n",
        "[[0, 1, 1, 0, 0, 1], [1, 1, 0, 0, 0, 0]]\n",
        "0,0;1,0;1,00;0;0,0;1,0\n1,0;1,0;0,0;0,0;0,0;0,0\n",
        "0,0 1,0 1,0 0,0 0,0 1,0\n1,0 1,0 0,0 0,0 0,0 0,0\n",
        '"0,0","1,0","1,0","0,0","0,0","1,0"\n"1,0","1,0","0,0","0,0","0,0","0,0"\n',
        "0,1;1,0;0,1\n1,1;0,0;0,0\n",
        "011001\r\n110000\r\n".encode("utf-16"),
        "Größe in µs\n011\u00a0001\n110000\n".encode("cp1252"),
        "Run of Monday at ten sharp\n0 1 1 0 0 1\n1 1 0 0 0 0\n",
        "Board,1,,,,\n=====\n0,1,1,0,0,1\n1,1,0,0,0,0\n",
        "; CSV by an analyser\n; Samplerate: 100 kHz\n0,1,1,0,0,1\n1,1,0,0,0,0\n",
        "run,y1,y2,y3,y4,y5,y6\n0,0,1,1,0,0,1\n1,1,1,0,0,0,0\n",
        "#,y1,y2,y3,y4,y5,y6,\n0,0,1,1,0,0,1,\n1,1,1,0,0,0,0,\n",
        "y1,y2,y3,y4,y5,y6\n0,1,1,0,0,1,\n1,1,0,0,0,0,\n",
        'y1,y2,y3,,y4,y5,y6,note\n0,1,1,,0,0,1,\n1,1,0,,0,0,0,"warm, dry"\n',
        "Zeit;Bits;T [°C]\n0,5;011001;25,5\n1,0;110000;26\n",
        "V1 V2 V3 V4 V5 V6\n1 0 1 1 0 0 1\n2 1 1 0 0 0 0\n",
        "12:00:01.120 -> 011001\n12:00:02.120 -> 110000\n",
        "chip #3,0,1,1,0,0,1\nchip #4,1,1,0,0,0,0\n",
        "a3f9c2d1,011001\n7be4a2d9,110000\n",
        "| y1 | y2 | y3 | y4 | y5 | y6 |\n|----|----|\n|0|1|1|0|0|1|\n|1|1|0|0|0|0|\n",
    ],
)
@pytest.mark.parametrize("length", [6, None])
def test_files_as_people_save_them(load, text, length):
    assert load(text, length).observations.tolist() == ROWS


def test_lines_keep_their_numbers(load):
    capture = load("Title\n\n011001\n# remark\n110000\n")
    assert (capture.lines.tolist(), capture.notes) == ([3, 5], ("skipped as a heading: line 1",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        ("y0,y1\n", "no line holds observations"),
        ("011001\n11000\n", "line 2 has 5 observations, but line 1 has 6.*leading zeros"),
        ("1\n011001\n", "line 1 has 1 observations, but line 2 has 6"),
        ("0,0,1,1,0,0,1\n", "line 1 has 7 observations.*`column`"),
        ("011001\n112000\n", "line 2, '112000': '112000' is no observation"),
        ("O11OO1\n110000\n", "line 1, .*'O11OO1' is no"),
        ("021001\n110000\n", "line 1, .*'021001' is no"),
        ("NaN,NaN,NaN\n110000\n", "line 1, .*'NaN' is no"),
        ("first run of the day: 011001\n110000\n", "line 1, .*'first' is no"),
        ("011001\nsecond day\n110000\n", "line 2, .*'second' is no"),
        ("-1,1,1,-1,-1,1\n", "line 1, .*column 1: '-1' is no"),
        ("1.0,0.1,1.0\n", "line 1, .*column 2: '0.1' is no"),
        ("110011.0\n", "line 1, .*'110011.0' is no"),
        ("1,1E+01,1,0,0,1\n", r"line 1, .*'1E\+01' is no"),
        ("1,1,true0,0,0,1\n", "line 1, .*'true0' is no"),
        ("1,0;1,0;0,5;1,0;1,0;1,0\n", "line 1, .*column 3"),
        ("011001\n#N/A,1,0,0,0,0\n", "line 2, .*'#N/A' is no"),
        ("011001\n#DIV/0!\n", "line 2, .*'#DIV/0!' is no"),
        ("011001\n#SAKNAS;1;0;0;0;0\n", "line 2, .*'#SAKNAS' is no"),
        ("y1,y10,y2,y3,y4,y5\n011001\n", "line 1, .*not in the order"),
        ("011001\n".encode("utf-16-le"), "the file is no text"),
        (b"PK\3\4", "the file is a workbook"),
        ("[[0 1 1 ... 0 0 1]]\n", "line 1, .*NumPy printed"),
        ("0,1,1,0,0,,1\n1,1,1,0,0,,1\n", "line 1, .*column 6: an empty cell"),
        ("y1,y2,y3,y4,y5,y6\n0,1,1,0,0,\n", r"line 2, .*\('y6'\): an empty cell"),
        ("t,y\n0.5,1\n1\n1.5,0\n", "line 3, '1', column 2.*empty"),
        ("y3,y2,y1,time\n0,1,1,10:00\n", "line 1, .*not in the order"),
        ("1,1,1,0,0,1\n1,1,0,0,0,\n", "line 2, .*column 6: an empty cell"),
        ("Ann,0,1,1,0,0\nBob,1,1,0,0,0,0\n", "line 1 has 5"),
        ("Ann,ERR\nBob,110000\n", "line 1, .*'ERR' is no"),
        ("y1,y2,y3,y4,y5,y6\nno signal\n1,1,0,0,0,0\n", "line 2, .*'no' is no"),
        (
            "Time [s],Channel 0\n" + "".join(f"{t * t},{t % 2}\n" for t in range(12)),
            "its rows .*changes",
        ),
        ("a,011001\nb,\nc,110000\n", "line 2, 'b,', column 2: .*empty"),
        ("a,011001,x1\nb,110000,x2\nc,x3\n", "line 3, .*2 cells, but the table has 3"),
        ('a,011001\n"b,110000\nc,110000\n', "line 2, .*quote is not closed"),
        ("5,011001\n6,110000\n7,110000\nmode,110000\n", "line 4, .*if it is a total"),
    ],
)
def test_what_is_ambiguous_is_refused(load, text, message):
    with pytest.raises(InputError, match=rf"my capture\.txt: {message}"):
        load(text)


def test_ragged_lines_are_padded_and_may_hide_no_empty_cell(load):
    capture = load("1,1,,\n0,1,0,0\n", None)
    assert capture.observations.tolist() == [[1, 1, 0, 0], [0, 1, 0, 0]]
    assert capture.lengths.tolist() == [2, 4]
    for text in ("1,1\n0,,0,0\n", "1,1\n,0,0\n"):
        with pytest.raises(InputError, match=r"line 2, .*an empty cell"):
            load(text, None)
    with pytest.raises(LimitError, match="observations of line 1 is past the limit"):
        load("1" * 40_000 + "\n1" * 40_000, None)


def test_what_is_left_out_is_noted(load):
    capture = load("time,y1,y2\n0.5,1,1\n,,\n1.0,0,0\n", 2)
    assert capture.notes == (
        "skipped as a heading: line 1",
        "left out as labels: column 1 ('time')",
        "skipped, since all cells are empty: line 3",
    )


def test_damage_far_down_a_large_file_is_found(load):
    lines = [f"{row},1.0,TRUE,0" for row in range(20_000)]
    assert load("\n".join(lines), 3).observations.tolist() == [[1, 1, 0]] * 20_000
    lines[17_000] = "17000,1.0,1.01,0"
    with pytest.raises(InputError, match=r"line 17001, .*column 3: '1\.01'"):
        load("\n".join(lines), 3)


def test_one_column_with_decimal_commas(load):
    assert load("1,0\n1,0\n0,0\n", 3).observations.tolist() == [[1, 1, 0]]
    assert load("1,0\n0,0\n", 2).observations.tolist() == [[1, 0], [0, 0]]
    assert load("1,00\n0,00\n", 2).observations.tolist() == [[1, 0]]


def test_an_empty_column_may_set_blocks_apart(load):
    assert load("1,1,0,,0,0,0\n0,1,1,,0,0,1\n").observations.tolist() == ROWS[::-1]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("y*", [[1, 0], [0, 0]]),
        (["y2", "clock, in Hz"], [[0, 1], [0, 1]]),
        ("y2,2", [[0, 1], [0, 1]]),
        ("3-4", [[1, 0], [0, 0]]),
        ("y2-y1", [[0, 1], [0, 0]]),
        (3, [[1, 0]]),
    ],
)
def test_columns_are_picked(load, column, expected):
    text = 'k,"clock, in Hz",y1,y2\n0,1,1,0\n1,1,0,0\n'
    assert load(text, 2, column=column).observations.tolist() == expected


@pytest.mark.parametrize(
    ("column", "message"),
    [("y3", "no column is named 'y3'"), (9, "only 1 to 2"), ("y1,1", "twice")],
)
def test_a_wrong_column_is_named(load, column, message):
    with pytest.raises(InputError, match=message):
        load("y1,y2\n0,1\n", 2, column=column)


def test_rows_may_run_from_right_to_left(load):
    order = {"bit_order": "right-to-left"}
    assert load("q5,q4,q3,q2,q1,q0\n1,0,0,1,1,0\n", **order).observations.tolist() == ROWS[:1]
    assert load("001\n01\n", None, **order).observations.tolist() == [[1, 0, 0], [1, 0, 0]]


def savetxt(matrix, **options):
    np.savetxt(text := StringIO(), matrix, **options)
    return text.getvalue()


def timed(matrix):
    times = pd.date_range("2026-01-01", periods=len(matrix), freq="10s", name="when")
    return pd.DataFrame(matrix, times).add_prefix("cell ")


WRITERS = {
    "pandas": lambda matrix: pd.DataFrame(matrix).to_csv(),
    "pandas, named": lambda matrix: pd.DataFrame(matrix).add_prefix("y").to_csv(index=False),
    "pandas, truth": lambda matrix: pd.DataFrame(matrix == 1).to_csv(sep="\t"),
    "pandas, German": lambda matrix: pd.DataFrame(matrix * 1.0).to_csv(sep=";", decimal=","),
    "pandas, times": lambda matrix: timed(matrix).to_csv(quoting=csv.QUOTE_ALL),
    "pandas, printed": lambda matrix: (
        pd.DataFrame(matrix).add_prefix("y").rename_axis(columns="run").to_string()
    ),
    "savetxt": lambda matrix: savetxt(matrix, header="my bits"),
    "savetxt, digits": lambda matrix: savetxt(matrix, fmt="%d", delimiter=""),
    "print": lambda matrix: np.array2string(matrix, threshold=10**6),
    "print, floats": lambda matrix: np.array2string(matrix * 1.0, threshold=10**6),
    "repr, truth": lambda matrix: repr(matrix == 1),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_what_programs_write_is_read_back(saved, writer):
    rng = np.random.default_rng(0)
    for shape in product((1, 2, 3, 12), (1, 2, 3, 11, 70)):
        matrix = rng.integers(2, size=shape)
        path = saved(WRITERS[writer](matrix))
        assert np.array_equal(Capture.load(path, shape[1]).observations, matrix), path.read_text()
        assert np.array_equal(Capture.load_cells(path, rows="sweeps").observations, matrix.T)


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " "])
@pytest.mark.parametrize("label", [None, "{}", "10:00:0{}"])
@pytest.mark.parametrize("header", [False, True])
def test_a_damaged_cell_is_refused_by_its_line_wherever_it_stands(load, delimiter, label, header):
    rng = random.Random(0)
    for row, column, damage in product(
        range(4), range(3), ["ERR", "#NV", "?", "7", "0.5", "", "ß"]
    ):
        cells = [rng.choices("01", k=3) for _ in range(4)]
        cells[row][column] = damage
        lines = [[label.format(at + 1), *one] if label else one for at, one in enumerate(cells)]
        names = [["n"] * bool(label) + ["y1", "y2", "y3"]] * header
        text = "\n".join(delimiter.join(line) for line in names + lines)
        with pytest.raises(InputError, match=rf"txt: line {row + 1 + header}\b"):
            load(text, 3)


def test_any_bytes_give_bits_or_our_error(saved):
    rng = random.Random(0)
    pieces = [
        *"0101010101\n\n\r ,,;\t#.eE+-y2'\"[]{}:é\ufeff",
        "011\n",
        "011\n",
        "0x",
        "ab",
        "true",
    ]
    loaded = 0
    for _ in range(3000):
        content = "".join(rng.choices(pieces, k=rng.randrange(12))).encode()
        content += rng.randbytes(rng.choice([0] * 8 + [1, 30]))
        layout = rng.choice(
            [{}, {}, {"column": 2}, {"row_length": 3}, {"format": rng.choice(FORMATS)}]
        )
        with suppress(TallygateError):
            path = saved(content, rng.choice(["a.txt", "a.txt", "a.hex", "a.bin"]))
            capture = Capture.load(path, rng.choice([None, 3]), rng.choice([1, 2]), **layout)
            assert capture.observations.max() <= 1
            assert len(capture.observations) == len(capture.lines) == len(capture.lengths)
            loaded += 1
    assert 100 < loaded < 2900
