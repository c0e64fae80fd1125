import json
from pathlib import Path

import pytest
from experiments import example, random_experiment

from tallygate.model import ReferenceController, paper_experiment, run
from tallygate.model.errors import InputError, LimitError
from tallygate.model.widths import Certificate, certificate_fault, certify, memory
from tallygate.model.widths.certificate import Suffix

SAMPLE = Path(__file__).with_name("xor_chain_certificate.json")


def test_the_papers_384_states_are_all_needed():
    certificate = certify(paper_experiment())
    assert len(certificate.prefixes) == 384
    assert certificate_fault(ReferenceController(paper_experiment()), certificate) is None
    smaller = ReferenceController(paper_experiment().replace(diagnoses=["gammaA"]))
    assert certificate_fault(smaller, certificate)


@pytest.mark.parametrize("seed", range(24))
def test_every_prefix_gets_answers_of_its_own(seed):
    experiment = random_experiment(seed, repeats=3, skewed=seed % 2, dependent=seed % 3)
    controller = ReferenceController(experiment)
    prefixes, suffixes = certificate = certify(experiment)
    signatures = {
        tuple(controller.readout(run(controller, prefix + rest), query) for rest, query in suffixes)
        for prefix in prefixes
    }
    assert len(signatures) == len(prefixes) == memory(experiment).peak_states
    assert certificate_fault(controller, certificate) is None


def test_the_checker_rejects_false_certificates():
    controller = ReferenceController(example("xor_chain"))
    prefixes, suffixes = Certificate.load(SAMPLE)
    assert (len(prefixes), certificate_fault(controller, Certificate(prefixes, suffixes))) == (
        6,
        None,
    )
    seventh = "1" * len(prefixes[0])
    assert seventh not in prefixes
    for false, words in [
        (((*prefixes, seventh), suffixes), "from prefix 6"),
        ((prefixes, suffixes[:1]), "no suffix tells"),
        ((prefixes, ()), "no suffix tells"),
        (((*prefixes, "0"), suffixes), "one length"),
        ((prefixes, (Suffix("0" * 15, None),)), "does not complete"),
        ((prefixes, (suffixes[0]._replace(query="00"),)), "does not answer"),
    ]:
        assert words in certificate_fault(controller, Certificate(*false))


def test_a_saved_certificate_loads_the_same(tmp_path):
    certificate = certify(paper_experiment(1, 3))
    certificate.save(tmp_path / "proof.json")
    assert Certificate.load(tmp_path / "proof.json") == certificate


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"format": 2}, "format 1 only"),
        ({"prefixes": []}, "there is none"),
        ({"prefixes": ["012"]}, "not a string of 0 and 1"),
        ({"suffixes": [{"continuation": "0"}]}, "missing key 'query'"),
        ({"suffixes": 3}, "expected a list"),
    ],
)
def test_a_malformed_file_is_refused(change, words, tmp_path):
    (tmp_path / "bad.json").write_text(json.dumps(json.loads(SAMPLE.read_text()) | change))
    with pytest.raises(InputError, match=f"bad.json: .*{words}"):
        Certificate.load(tmp_path / "bad.json")


def test_refusals():
    with pytest.raises(InputError, match="no fixed length"):
        certify(example("early_stopping"))
    with pytest.raises(LimitError, match="65,536 states"):
        certify(paper_experiment(3, 2001))
