"""Each format is read back by another program, and compared with the image's own bits."""

import io
import re

import mif
import pytest
from experiments import example
from intelhex import IntelHex
from outside_readers import icarus

from tallygate.model import Experiment, paper_experiment
from tallygate.model.errors import LimitError
from tallygate.rom import RomImage

IMAGES = {
    "paper": RomImage.compile(paper_experiment()),
    "chain": RomImage.compile(example("xor_chain")),
}
every_image = pytest.mark.parametrize("image", IMAGES.values(), ids=IMAGES)


def tables_of(image):
    """By table, the width and the words, cut from the image's bytes."""
    layout, content = image.layout, image.to_bytes()
    stream = f"{int.from_bytes(content, 'little'):0{8 * len(content)}b}"[::-1]
    widths = (layout.state_bits, layout.readout_shape[2], layout.probe_shape[1])
    start, tables = 128 + layout.state_bits, {}
    for table, width in zip(("update", "readout", "probe"), widths, strict=True):
        places = range(start, start + layout.parts[table], width)
        tables[table] = (width, [int(stream[at : at + width][::-1], 2) for at in places])
        start += layout.parts[table]
    return tables


def each_file(image, file_format):
    files = image.memory_files("x", file_format).values()
    for content, (width, words) in zip(files, tables_of(image).values(), strict=True):
        yield content.decode(), width, words


@every_image
def test_icarus_reads_readmemh(tmp_path, image):
    for text, width, words in each_file(image, "readmemh"):
        (tmp_path / "table.mem").write_text(text)
        bench = f"""module bench;
          reg [{width - 1}:0] words [0:{len(words) - 1}];
          initial begin
            $readmemh("table.mem", words);
            for (int i = 0; i < {len(words)}; i++) $display("%0d", words[i]);
          end
        endmodule"""
        assert icarus(tmp_path, bench).split() == list(map(str, words))


@pytest.mark.parametrize("image", [*IMAGES.values(), RomImage.compile(paper_experiment(5, 7))])
def test_intelhex_reads_byte_addresses_past_64_kib(image):
    for text, width, words in each_file(image, "ihex"):
        expected = b"".join(word.to_bytes(-(-width // 8), "little") for word in words)
        assert IntelHex(io.StringIO(text)).tobinstr(start=0) == expected


def test_quartus_hex_has_word_addresses():
    """Word addresses overlap as byte addresses, so intelhex gets every other record at a time."""
    for text, width, words in each_file(RomImage.compile(paper_experiment(7, 9)), "quartus-hex"):
        size, lines = -(-width // 8), text.splitlines()
        for phase in range(size):
            kept = [one for one in lines if one[7:9] != "00" or int(one[3:7], 16) % size == phase]
            expected = b"".join(word.to_bytes(size, "big") for word in words[phase::size])
            assert IntelHex(io.StringIO("\n".join(kept))).tobinstr(start=phase) == expected


@pytest.mark.parametrize("image", [RomImage.compile(paper_experiment(1, 1)), IMAGES["chain"]])
def test_the_mif_package_reads_mif(image):
    for text, width, words in each_file(image, "mif"):
        assert mif.loads(text).tolist() == [[w >> bit & 1 for bit in range(width)] for w in words]


@every_image
def test_coe_ends_with_its_vector(image):
    for text, _, words in each_file(image, "coe"):
        grammar = r"memory_initialization_radix=16;\s*memory_initialization_vector=([^;]*);\s*"
        assert [int(word, 16) for word in re.fullmatch(grammar, text)[1].split(",")] == words


def test_a_table_without_bits_has_no_file():
    experiment = Experiment(
        name="one",
        unknowns=["a"],
        ports=["p"],
        system={"": ["a"]},
        noise=0.1,
        schedule=[{"repeats": 3}],
        diagnoses=["a"],
    )
    files = RomImage.compile(experiment).memory_files("one", "coe")
    assert list(files) == ["one_update.coe", "one_readout.coe"]


def test_limits():
    with pytest.raises(LimitError, match="quartus-hex holds 1,048,576 words"):
        RomImage.compile(paper_experiment(33, 33)).memory_files("x", "quartus-hex")
    with pytest.raises(LimitError, match="limit for memory files"):
        RomImage.compile(paper_experiment(131, 131)).memory_files("x", "mif")
