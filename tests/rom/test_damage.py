import random
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from modular_controller import crc16

from tallygate.model import paper_experiment, run
from tallygate.model.errors import InputError
from tallygate.rom import RomImage

SAMPLE = (Path(__file__).parents[1] / "samples" / "format1.rom").read_bytes()
PAPER = RomImage.compile(paper_experiment())


def flipped(content, bit):
    changed = bytearray(content)
    changed[bit // 8] ^= 1 << bit % 8
    return bytes(changed)


def sealed(content):
    """With a right checksum, as a faulty writer would leave it."""
    return content[:14] + crc16(content[:14] + content[16:]).to_bytes(2, "little") + content[16:]


def test_every_flipped_bit_is_detected():
    paper = PAPER.to_bytes()
    some = [*range(256), *random.Random(0).sample(range(8 * len(paper)), 2000), 8 * len(paper) - 1]
    for content, bits in ((SAMPLE, range(8 * len(SAMPLE))), (paper, some)):
        for bit in bits:
            with pytest.raises(InputError):
                RomImage.from_bytes(flipped(content, bit))


def test_every_truncation_and_any_extension_is_detected():
    for content in (SAMPLE, PAPER.to_bytes()):
        for size in range(len(content)):
            with pytest.raises(InputError, match=r"signature|header"):
                RomImage.from_bytes(content[:size])
        with pytest.raises(InputError, match="size: the file has"):
            RomImage.from_bytes(content + b"\0")


def test_any_bytes_give_a_working_image_or_our_error():
    rng = random.Random(1)
    loaded = 0
    for _ in range(1500):
        content = SAMPLE[: rng.randrange(17)] + rng.randbytes(rng.randrange(100))
        if rng.random() < 0.7:
            content = SAMPLE
            for _ in range(rng.randint(1, 3)):
                content = flipped(content, rng.randrange(8 * len(SAMPLE)))
        with suppress(InputError):
            image = RomImage.from_bytes(sealed(content))
            controller = image.controller()
            state = run(controller, rng.choices((0, 1), k=image.layout.length))
            for query in controller.contexts:
                assert len(controller.readout(state, query).response) == image.layout.ports
            assert image.to_bytes() == sealed(content)
            loaded += 1
    assert 100 < loaded < 1400


def altered(table, index, value):
    array = getattr(PAPER.tables, table).copy()
    array[index] = value
    return RomImage(replace(PAPER.tables, **{table: array})).to_bytes()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"name = 'audit'", "signature: this is no ROM image"),
        (SAMPLE[:1] + b"\2" + SAMPLE[2:], "format: version 2 is not known"),
        (flipped(SAMPLE, 200), "checksum: .*remake it"),
        (sealed(SAMPLE[:2] + b"\0\0" + SAMPLE[4:]), "header: length is 0"),
        (SAMPLE[:2] + b"\xff" * 14, "header: .*the limit"),
        (sealed(SAMPLE[:12] + b"\xff\xff" + SAMPLE[14:]), "header: the mark"),
        (sealed(PAPER.to_bytes()[:-1] + b"\x81"), "padding"),
        (RomImage(replace(PAPER.tables, initial=384)).to_bytes(), "initial state: 384"),
        (altered("update", (5, 0, 1), 384), "update table: time 5"),
        (altered("readout", (2, 0, 4), 1), "readout table: the diagnoses of row 2"),
        (altered("probe", 7, 1), "probe table: time 7"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_error_names_the_file_and_the_field(tmp_path, content, message):
    (tmp_path / "bad.rom").write_bytes(content)
    with pytest.raises(InputError, match=rf"bad\.rom: {message}"):
        RomImage.load(tmp_path / "bad.rom")
