import json

import numpy as np
import pytest
from made_cells import npy

from tallygate.model.capture import Capture
from tallygate.model.errors import InputError, LimitError

DUMPS = [b"\xd4\x0a\x00\xff", b"\xd4\x0b\x01\x7f"]
SWEEPS = [[int(bit) for byte in dump for bit in f"{byte:08b}"] for dump in DUMPS]
# What xxd and hexdump -C print for 34 zeros and b"ab  12".
XXD = """\
00000000: 0000 0000 0000 0000 0000 0000 0000 0000  ................
00000010: 0000 0000 0000 0000 0000 0000 0000 0000  ................
00000020: 0000 6162 2020 3132                      ..ab  12
"""
HEXDUMP = """\
00000000  00 00 00 00 00 00 00 00  00 00 00 00 00 00 00 00  |................|
*
00000020  00 00 61 62 20 20 31 32                           |..ab  12|
00000028
"""
DEBUGGER = "".join(
    f"{0x2000 + at:#x}:\t"
    + "\t".join(f"{byte:#04x}" for byte in (bytes(34) + b"ab  12")[at : at + 8])
    + "\n"
    for at in range(0, 40, 8)
)


@pytest.mark.parametrize(
    ("name", "content", "layout"),
    [
        ("a.hex", "d40a00ff\nd40b017f\n", {}),
        ("a.txt", "SRAM dump 1\nD4 0A 00 FF\nD4 0B 01 7F\n".encode("utf-16"), {"format": "hex"}),
        ("a.txt", "D4 0A 00 FF\nD4 0B 01 7F\n", {}),
        ("a.txt", "D4 A 0 FF \nD4 B 1 7F \n", {}),
        ("a.txt", "0xd4, 0x0a, 0x00, 0xff,\n0xd4, 0x0b, 0x01, 0x7f,\n", {}),
        ("a.txt", "0xd40a00ff\n0xd40b017f\n", {}),
        ("a.csv", "run,time,dump\n0,10:00:00,d40a00ff\n1,10:00:01,d40b017f\n", {"format": "hex"}),
        ("a.hex", "b0,b1,b2,b3\nd4,0a,00,ff\nd4,0b,01,7f\n", {}),
        ("a.hex", "d40a00\nff\nd40b01\n7f\n", {"row_length": 32}),
        ("a.hex", "2b5000ff\n2bd080fe\n", {"bit_order": "low-bit-first"}),
        ("a.hex", "ff00502b\nfe80d02b\n", {"bit_order": "right-to-left"}),
        ("a.bin", b"".join(DUMPS), {"row_length": 32}),
        ("a.b8", b"\x2b\x50\x00\xff\x2b\xd0\x80\xfe", {"row_length": 32}),
        ("a.u8", bytes(SWEEPS[0] + SWEEPS[1]), {"format": "bytes", "row_length": 32}),
        ("a.npy", npy(np.array(SWEEPS, bool)), {}),
        ("a.npy", npy(np.asfortranarray(np.array(SWEEPS, ">f8"))), {}),
        ("a.npy", npy(np.array(list(map(list, DUMPS)), np.uint8)), {"format": "binary"}),
        ("a.json", json.dumps(SWEEPS, indent=2), {}),
        ("a.json", "\n".join(map(json.dumps, SWEEPS)), {}),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 8 else "",
)
def test_two_power_ups(saved, name, content, layout):
    path = saved(content, name)
    cells = Capture.load_cells(path, rows="sweeps", **layout)
    assert cells.observations.T.tolist() == SWEEPS
    assert Capture.load(path, 2, 32, rows="sweeps", **layout).observations.T.tolist() == SWEEPS


@pytest.mark.parametrize("text", [XXD, HEXDUMP, DEBUGGER])
def test_dumps_with_addresses(saved, text):
    cells = Capture.load_cells(saved(f"first\n{text}second\n{text}"))
    assert [np.packbits(read).tobytes() for read in cells.observations.T] == [
        bytes(34) + b"ab  12"
    ] * 2
    second = 2 + text.count("\n")
    assert cells.notes == (f"skipped as a heading: line 1, {second}",)


def test_the_second_half_of_a_short_line_is_not_taken_for_characters(saved):
    cells = Capture.load_cells(saved("0000: 00 01 02 03 04 05 06 07  61 62\n"))
    assert np.packbits(cells.observations).tobytes() == bytes(range(8)) + b"ab"


def test_bytes_joined_by_dashes(load):
    capture = load("D4-0A-00-FF-D4-0B-01-7F\n", 64)
    assert capture.observations.tolist() == [SWEEPS[0] + SWEEPS[1]]


def test_hex_with_only_0_and_1(load, saved):
    assert load("01\n", 8, name="a.hex").observations.tolist() == [[0, 0, 0, 0, 0, 0, 0, 1]]
    assert load("01\n", 2, name="a.hex").observations.tolist() == [[0, 1]]
    with pytest.raises(InputError, match="has only 0 and 1"):
        Capture.load_cells(saved("01\n11\n", "a.hex"), rows="sweeps")
    with pytest.raises(InputError, match='`format="hex"`'):
        load("01\n", 8)


@pytest.mark.parametrize("write", [bytes, lambda dump: dump.hex("\n").encode()])
def test_a_folder_has_one_dump_a_file(saved, write):
    suffix = ".bin" if write is bytes else ".hex"
    for name, dump in (("dump10", DUMPS[1]), ("dump2", DUMPS[0])):
        folder = saved(write(dump), f"dumps/{name}{suffix}").parent
    saved("Chip 7", "dumps/README.txt")
    for capture in (Capture.load_cells(folder), Capture.load(folder, 2, 32)):
        assert capture.observations.T.tolist() == SWEEPS
        assert "left out: README.txt" in capture.notes
    saved(write(DUMPS[0][:3]), f"dumps/dump3{suffix}")
    with pytest.raises(InputError, match=r"dump3.* has 24 bits, but dump2.* has 32"):
        Capture.load_cells(folder)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '["001", "110", "110"]'),
        ("a.json", '{"0 01": 1, "1 10": 2, "1 11": 0}'),
        ("a.json", '{"results": [{"data": {"counts": {"0x1": 1, "0x6": 2}}}]}'),
        ("a.txt", "{'001': 1, '110': 2}\n"),
        ("a.txt", "['001', '110', '110']\n"),
        ("a.01", "100\n011\n011\n"),
        ("a.b8", b"\1\6\6"),
    ],
)
def test_shots(load, saved, name, content):
    expected = [[1, 0, 0], [0, 1, 1], [0, 1, 1]]
    assert load(content, 3, name=name).observations.tolist() == expected
    assert Capture.load_cells(saved(content, name), row_length=3).observations.tolist() == expected


def test_a_list_that_is_one_run_is_read_as_it_stands(load):
    assert load("['001', '110']\n").observations.tolist() == [[0, 0, 1, 1, 1, 0]]
    shots = load('["001"]', 3, name="a.json", bit_order="left-to-right")
    assert shots.observations.tolist() == [[0, 0, 1]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.hex", "d40a\nd4g0\n", "line 2, .*'g' is no hexadecimal digit"),
        ("a.hex", "d4g0\nd40a\n", "line 1, .*'g' is no hexadecimal digit"),
        ("a.hex", "d40a\nd4a\nd40a\n", "line 2 has 12 observations"),
        ("a.hex", "d4 0a\n4 0a\n", "line 2, .*words has 1"),
        ("a.hex", ":10010000214601360121470136007EFE09D2190140\n", "Intel HEX"),
        ("a.txt", XXD.replace("00000010", "00000018"), "line 2, .*address should be 10"),
        ("a.txt", XXD.replace("00000020", "0000002?"), "line 3, "),
        ("a.txt", XXD.replace("6162", "61?2"), "line 3, .*pairs of hexadecimal"),
        ("a.txt", "0000000" + " 6ad4" * 8 + "\n", "hexdump swaps"),
        ("a.bin", b"\xff\x00\x80", "3 bytes are no whole number of rows of 2"),
        ("a.bin", b"\0\1\1\0", "every byte is 0 or 1"),
        ("a.npy", npy(np.array([[0, 1], [1, np.nan]])), "row 2, column 2: nan"),
        ("a.npy", npy(np.zeros((2, 2, 4))), r"shape \(2, 2, 4\)"),
        ("a.npy", npy(np.zeros((9, 16)))[:-5], "not a whole .npy"),
        ("a.npy", npy(np.array([{}], object)), "allow_pickle=False"),
        ("a.pkl", b"\x80\x04N.", "pickle"),
        ("a.json", '{"01": 0.5}', "no whole number of shots"),
        ("a.json", '{"01": 1, "01": 2}', "stands twice"),
        ("a.json", '["01", null]', "entry 2"),
        ("a.json", '["01", "02"]', "entry 2"),
        ("a.json", "[[0, 1], [0, 2]]", "entry 2"),
        ("a.json", '["01", ', "not valid JSON"),
        ("a.json", '{"0": 9, "1": 7}', "counts do not keep the order"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_damage_is_refused(load, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        load(content, 16, name=name)


def test_bits_in_the_filling_show_a_wrong_length(load):
    with pytest.raises(InputError, match="row 2 has a 1 past its 3 observations"):
        load(b"\1\x0e", 3, name="a.b8")


def test_counts_past_the_limit_are_refused_before_they_are_spread_out(load):
    with pytest.raises(LimitError, match="limit"):
        load('{"01": 100000000000000000000}', 2, name="a.json")
