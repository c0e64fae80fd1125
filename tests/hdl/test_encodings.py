"""The encodings among which the generator chooses: each is chosen somewhere, and each is right."""

import pytest
from amaranth import Fragment, Module
from released import core_sizes

from tallygate.hdl import CoreOptions, prove
from tallygate.hdl.core.encoding import encode
from tallygate.model import Experiment, compile_program, paper_experiment

SKEW = {"noise": {"zero_to_one": "1/4", "one_to_zero": "1/50"}}


def votes(*repeats, **more):
    return [{"repeats": number, **more} for number in repeats]


def voting_experiment(blocks, diagnoses):
    """Each block reads an unknown of its own. Each diagnosis is a mask of those."""
    names = [f"u{index}" for index in range(len(blocks))]
    return Experiment(
        name="votes",
        unknowns=names,
        ports=names,
        system={"0": names},
        noise="1/10",
        schedule=[block | {"port": name} for block, name in zip(blocks, names, strict=True)],
        diagnoses=[
            " ^ ".join(name for at, name in enumerate(names) if mask >> at & 1)
            for mask in diagnoses
        ],
    )


def encoded(experiment, optimize="registers"):
    m = Module()
    parts = encode(m, compile_program(experiment), optimize)
    Fragment.get(m, None)
    return parts


def test_the_papers_core_keeps_its_diagnoses_as_they_are():
    _, datapath = encoded(paper_experiment())
    assert [output.kept.bit_count() for output in datapath.keeping.program.diagnoses] == [1, 1]


def test_parities_are_kept_as_they_are():
    _, datapath = encoded(voting_experiment(votes(5, 5, 5, 5), [0b0111, 0b1110]))
    assert [output.kept.bit_count() for output in datapath.keeping.program.diagnoses] == [1, 1]


@pytest.mark.parametrize(("repeats", "bits"), [(2, 1), (3, 2), (13, 3), (15, 4), (61, 5), (77, 6)])
def test_a_lone_vote_has_only_the_bits_that_count_to_its_threshold(repeats, bits):
    _, datapath = encoded(voting_experiment(votes(repeats), [1]))
    assert len(datapath.register) == bits


@pytest.mark.parametrize(("repeats", "direct_cells"), [(11, 22), (15, 21)])
def test_a_count_that_restarts_stays_well_below_the_direct_design(repeats, direct_cells, tmp_path):
    """The cells to beat are those of bench/baseline/direct.py's design."""
    experiment = voting_experiment(votes(repeats, repeats), [3])
    sizes = core_sizes(experiment, CoreOptions(optimize="speed"), tmp_path)
    assert any(1.3 * cells <= direct_cells for cells in sizes)


@pytest.mark.parametrize(
    ("blocks", "diagnoses", "flags"),
    [
        pytest.param(votes(12), [1], {"continuous": True}, id="a lone vote"),
        pytest.param(votes(3), [1], {"probe_latency": 2}, id="a lone vote with requests"),
        pytest.param(votes(20, **SKEW), [1], {"optimize": "speed"}, id="a lone count of zeros"),
        pytest.param(votes(3, 11, 1, 21, 6), [1, 2, 4, 8, 16], {}, id="a shared count"),
        pytest.param(votes(5, 5, 5, 5), [5, 10, 1, 2], {"continuous": True}, id="a tap"),
        pytest.param(votes(5, 9, 4, 9), [7, 14], {"continuous": True}, id="in place"),
        pytest.param(votes(5, 5, 5, 5), [3, 13, 6], {}, id="in place but for the last"),
        pytest.param(votes(7, 3, 9, **SKEW), [7], {}, id="skewed folds"),
        pytest.param(votes(23, 11, 9), [7], {"optimize": "speed"}, id="counts that restart"),
        pytest.param(
            [{"lead": 6}, {"lead": 1}, {"lead": 3, "repeats": 4}], [1, 2, 4], {}, id="leads"
        ),
    ],
)
def test_each_is_proved_by_induction(blocks, diagnoses, flags):
    proof = prove(voting_experiment(blocks, diagnoses), CoreOptions(**flags))
    assert proof.proved and not any("PDR" in claim for claim in proof.claims)
