import random
import re
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import pytest
from experiments import EXAMPLES, example, random_experiment

from tallygate.model import Experiment, ReferenceController, TallygateError, paper_experiment
from tallygate.model.errors import LimitError
from tallygate.model.experiment.noise import Flips

SAMPLE = Path(__file__).parents[1] / "samples" / "format1.toml"
CHAIN = (EXAMPLES / "xor_chain.toml").read_text()


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "my file.toml"
        path.unlink(missing_ok=True)  # Truncating a file waits for the disk.
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Experiment.load(path)

    return load


def test_the_example_is_the_papers_experiment():
    assert example("audit") == paper_experiment() != paper_experiment(3, 5)


def test_the_stored_sample_of_format_1():
    experiment = Experiment.load(SAMPLE)
    assert (experiment.name, experiment.channels, experiment.secret) == ("sample", 3, True)
    assert experiment.system["01"] == ((0b11, 0), (0b10, 1))
    assert (experiment.queries, experiment.diagnoses) == (("01",), ((0b1001, 0),))
    assert [(block.port, block.repeats, block.noise) for block in experiment.schedule] == [
        ("left", 3, Flips(Fraction(1, 10), Fraction(1, 10))),
        ("right", 2, Flips(Fraction(1, 100), Fraction(1, 5))),
    ]
    assert experiment.cost == {"00": 1, "01": 1, "10": Fraction(5, 2)}
    assert experiment.unobserved == {"hidden": "zero"}


@pytest.mark.parametrize("seed", range(20))
def test_saving_loses_nothing(tmp_path, seed):
    experiment = Experiment.load(SAMPLE)
    if seed:
        experiment = random_experiment(seed, skewed=True, lead=True, unobserved=seed % 2)
    experiment.save(tmp_path / "saved.toml")
    assert vars(Experiment.load(tmp_path / "saved.toml")) == vars(experiment)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CHAIN.replace("\n", "\r\n"),
        CHAIN.replace("\n", "\r"),
        "format = 1\n" + CHAIN.replace("\n", "  \n\n"),
        CHAIN.replace('port = "chain", ', ""),
        CHAIN.replace("a ^ b ^ c", " c^b ^ 1 ^ a ^ 1"),
        CHAIN.replace('"00" =', "00 ="),
        *(
            CHAIN.replace("0.1", noise)
            for noise in ('"10%"', '"10,0 %"', '"0,1"', '"1 / 10"', "1E-1", '"0.10"')
        ),
        CHAIN.replace("0.1", '{ zero_to_one = 0.1, one_to_zero = "1/10" }'),
    ],
    ids=lambda _: "",
)
def test_files_as_people_save_them(load, text):
    assert load(text) == example("xor_chain")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.1", "10%", "not valid TOML: .*line 3.*straight quotes"),
        ("0.1", "0,1", "not valid TOML: .*line 3.*decimal point"),
        ("# Three", "Three", "not valid TOML: .*line 1.*title or remark with #"),
        ('"xor_chain"', "\u201cxor_chain\u201d", "not valid TOML: .*straight quotes"),
        ('context = "01"', "context = 01", "not valid TOML: .*put contexts"),
        ('context = "10"', "context = 10", r"schedule\[2\].context: .*put it in quotes"),
        ('context = "10"', 'context = "11"', r"schedule\[2\].context: '11' is not a context"),
        ("noise", "NOISE", "missing key 'noise'.*unknown key 'NOISE': did you mean 'noise'"),
        ("name =", "format = 2\nname =", "format: version 2 is not known"),
        ("name =", 'format = "1"\nname =', "format: expected a whole number without quotes"),
        ('"xor_chain"', '"module"', "name: 'module' is a Verilog keyword"),
        ('"xor_chain"', '"../chain"', "name: '../chain' is no Verilog identifier"),
        ("0.1", "10", "noise: 10 is no probability"),
        ("0.1", "0.5", "noise: .*tells nothing"),
        ("0.1", "{ zero_to_one = 0.6, one_to_zero = 0.5 }", "noise: .*reads inverted"),
        ("0.1", "{ zero_to_one = 0.1 }", "noise: missing key 'one_to_zero'"),
        ("0.1", "nan", "noise: NaN is not a number"),
        ("0.1", "true", "noise: True is not a number"),
        ("0.1", '"1/0"', "noise: '1/0' is not a number"),
        ("0.1", "1e-999999999", "noise: .*100 digits"),
        ("0.1", "0x" + "f" * 5000, "noise: .*past the limit"),
        ('["a", "b", "c"]', '["a", "b", "c", "a"]', "unknowns: 'a' is listed 2 times"),
        ('["a", "b", "c"]', '"a, b, c"', "unknowns: expected a list"),
        ('["a", "b", "c"]', '["a", "b", "c", "1"]', "unknowns: '1' would read as a sum"),
        ("a ^ b ^ c", "A ^ b", r"diagnoses\[0\]: 'A' .*did you mean 'a'"),
        ("a ^ b ^ c", "a + b", r"diagnoses\[0\]: .*join terms with \^"),
        ("repeats = 5", "repeats = 0", r"schedule\[0\].repeats: expected a whole number"),
        ("repeats = 5", "repeats = 5.5", r"schedule\[0\].repeats: expected a whole number"),
        ("repeats = 5", "repeats = 10_000_001", r"schedule\[0\].repeats: .*limit of 10,000,000"),
        ("repeats = 5", "repeat = 5", r"schedule\[0\]: missing key 'repeats'.*unknown key"),
        ("repeats = 5", "lead = 2, noise = {zero_to_one = 0, one_to_zero = 0.1}", ".*lead: under"),
        ("5 },\n]", "5, lead = 2 },\n]\nchannels = 2", "channels: all channels share one clock"),
        ("[system]", 'secret = "yes"\n[system]', "secret: write true or false"),
        ("[system]", 'queries = ["00", "00"]\n[system]', "queries: '00' is listed 2 times"),
        ('["c"]', '["c"]\nsecret = true', "system.'secret': .*above the first"),
        ('"10" =', '"1" =', "system.'1': give all contexts the length of '00'"),
        ('["c"]', '["c", "a"]', "system.'10': give one entry a port"),
        ('["c"]', '["c"]\n[cost]\n"10" = -1', "cost.'10': -1 is negative"),
        ('["c"]', '["c"]\n[cost]\n"10" = "1,000"', "cost.'10': '1,000' is not a number"),
        ('["c"]', '["c"]\n[unobserved]\nc = "Zero"', "unobserved.c: .*did you mean 'zero'"),
    ],
    ids=lambda value: value[:20],
)
def test_the_error_names_the_file_the_field_and_the_mend(load, old, new, message):
    with pytest.raises(TallygateError, match=rf"my file\.toml: {message}"):
        load(CHAIN.replace(old, new, 1))


def test_any_bytes_give_an_experiment_or_our_error(load):
    rng = random.Random(0)
    tokens = re.findall(r'"[^"\n]*"|[\w.]+|\s+|.', SAMPLE.read_text())
    odd = ["-1", "1.5", "true", "[]", "{}", "[[]]", "[1]", '""', "inf", "1979-05-27", "{a = 1}"]
    loaded = 0
    for _ in range(1500):
        changed = list(tokens)
        place = rng.choice([at for at, token in enumerate(tokens) if token.strip(" \n=,")])
        changed[place] = rng.choice(odd if rng.random() < 0.5 else tokens)
        content = bytearray("".join(changed).encode())
        if rng.random() < 0.2:
            content[rng.randrange(len(content)) :] = rng.randbytes(rng.randrange(4))
        with suppress(TallygateError):
            experiment = load(bytes(content))
            assert experiment.replace() == experiment
            loaded += 1
            ReferenceController(experiment)
    assert 50 < loaded < 1400


def test_a_value_of_any_type_under_any_key_gives_our_error():
    table = Experiment.load(SAMPLE).to_table()
    for key in table:
        for value in (1.5, -1, b"a", [[]], [None], {"x": []}, {1: 2}, 1 << 20_000):
            with pytest.raises(TallygateError, match=f"^{key}"):
                Experiment(**table | {key: value})


def many_blocks(count):
    names = [f"u{index}" for index in range(count)]
    contexts = [f"{index:014b}" for index in range(count)]
    return {
        "name": "many",
        "noise": 0.1,
        "unknowns": names,
        "ports": ["p"],
        "diagnoses": names,
        "system": {context: [name] for context, name in zip(contexts, names, strict=True)},
        "schedule": [{"context": context, "repeats": 1_000_000} for context in contexts],
    }


def test_thousands_of_blocks_of_a_million_repeats_load(tmp_path):
    Experiment(**many_blocks(4096)).save(tmp_path / "large.toml")
    assert Experiment.load(tmp_path / "large.toml").length == 4096 * 1_000_000
    with pytest.raises(LimitError, match="unknowns: 8,193 entries are more than the limit"):
        Experiment(**many_blocks(8193))


def test_a_tiny_rate_survives_a_copy():
    tiny = paper_experiment(noise="1e-95")
    assert tiny.replace(channels=2).noise.zero_to_one == Fraction(1, 10**95)
