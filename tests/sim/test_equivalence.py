"""The emitted Verilog against the reference, and wrong cores against the bench."""

import random

import pytest
from experiments import VOTE, example, random_experiment
from pyslang.syntax import SyntaxKind, SyntaxTree
from sweeps import further
from wrong_cores import baseline, wrong_on_one_transition

from tallygate.hdl.buses.choice import choose_bus
from tallygate.hdl.options import CoreOptions
from tallygate.hdl.verilog import emitted_core, verilog
from tallygate.model import Experiment, ReferenceController, paper_experiment
from tallygate.model.errors import InputError, LimitError
from tallygate.model.program.layers import tabulate
from tallygate.sim import equivalence, simulate, simulate_transcripts
from tallygate.sim.bench.registers import register_names

PAPER = paper_experiment()
SPEED, ROM = CoreOptions(optimize="speed"), CoreOptions(core="rom")
PLAIN = CoreOptions()


def assert_covered(experiment, options=PLAIN):
    """The totals come from the model's own table of states, which the bench does not use."""
    result = simulate(experiment, options)
    assert result.passed, str(result.mismatch)
    assert result.exhaustive and result.registers_compared
    if experiment.length:
        controller = ReferenceController(choose_bus(experiment, options).program)
        *running, terminal = tabulate(controller).widths
        assert result.transitions == 2 * sum(running)
        assert result.readouts == terminal * max(len(controller.contexts), 1)
    return result


@pytest.mark.parametrize(
    ("options", "interface", "readouts"),
    [
        (SPEED, "prediction", 64 * 6),
        (ROM, "prediction", 64 * 6),
        *further(*((one, "joint", 256 * 8) for one in (PLAIN, SPEED, ROM))),
    ],
)
def test_the_papers_cores(options, interface, readouts):
    assert assert_covered(PAPER.with_interface(interface), options).readouts == readouts


@pytest.mark.parametrize(
    ("n", "r", "options"), [(1, 1, PLAIN), *further((1, 2, ROM), (4, 1, SPEED), (2, 5, PLAIN))]
)
def test_other_repeats(n, r, options):
    assert_covered(paper_experiment(n, r).with_interface("prediction"), options)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("qubit", SPEED),
        ("hamming", PLAIN),
        ("hamming", CoreOptions(core="rom", readmemh=True)),
        *further(("early_stopping", PLAIN), ("unobserved", PLAIN), ("sram_puf", PLAIN)),
    ],
)
def test_examples(name, options):
    assert_covered(example(name), options)


@pytest.mark.parametrize(
    ("seed", "features", "changes", "options"),
    [
        (5, {"skewed": True, "repeats": 8}, {"secret": True}, PLAIN),
        (6, {"lead": True, "repeats": 6}, {"secret": True}, SPEED),
        (7, {"dependent": True, "blocks": 3, "repeats": 3}, {}, SPEED),
        (9, {"skewed": True}, {"secret": True}, ROM),
        (0, {"unobserved": True}, {"channels": 2}, PLAIN),
        (11, {"dependent": True, "blocks": 3, "repeats": 2}, {"channels": 3}, SPEED),
        (12, {}, {"channels": 5, "secret": True}, PLAIN),
    ],
)
def test_random_experiments(seed, features, changes, options):
    assert_covered(random_experiment(seed, **features).replace(**changes), options)


@pytest.mark.parametrize(
    ("changes", "flags"),
    [
        ({}, {"active_low_reset": True, "restart": True, "optimize": "speed"}),
        ({"channels": 3, "secret": True}, {"async_reset": True}),
        ({"secret": True}, {"async_reset": True, "active_low_reset": True, "core": "rom"}),
    ],
)
def test_reset_styles(changes, flags):
    assert_covered(example("xor_chain").replace(**changes), CoreOptions(**flags))


@pytest.mark.parametrize("is_asynchronous", [False, True])
def test_a_reset_of_the_other_kind_fails(is_asynchronous):
    experiment = example("xor_chain")
    source = verilog(experiment, CoreOptions(restart=True, async_reset=not is_asynchronous))
    options = CoreOptions(restart=True, async_reset=is_asynchronous)
    assert simulate(experiment, options, source=source).mismatch.inputs["rst"] == "1"


def test_a_thousand_channels():
    assert_covered(VOTE.replace(channels=1024))


def test_a_sample_has_two_whole_runs_however_long_they_are():
    result = simulate(VOTE.replace(schedule=[{"repeats": 301}], secret=True), cycles=100)
    assert result.passed and not result.exhaustive
    assert result.cycles > 2 * 301


def test_128_unknowns_are_sampled():
    unknowns = [f"u{index}" for index in range(128)]
    system = {f"{index:07b}": [name] for index, name in enumerate(unknowns)}
    schedule = [{"context": context, "repeats": 3} for context in system]
    experiment = Experiment(
        name="wide",
        unknowns=unknowns,
        ports=["cell"],
        system=system,
        noise="1/5",
        schedule=schedule,
        queries=list(system),
    )
    result = simulate(experiment, cycles=2_000)
    assert result.passed and not result.exhaustive and result.readouts >= 128


def test_a_run_past_the_limit_is_refused():
    with pytest.raises(LimitError, match="8,000,008 clocks"):
        simulate(paper_experiment(1_000_001, 1_000_001))


WRONG_CORES = {
    "one transition": wrong_on_one_transition(),
    "one readout": baseline(
        ("[2] ? decided[7] :", "[2] ? decided[7] ^ (decided == 90 && query == 5) :")
    ),
    "falling edge": baseline(("posedge clk", "negedge clk")),
    "takes a stall": baseline(("obs_valid && obs_ready", "(obs_valid || seen == 1) && obs_ready")),
    "runs on after done": baseline(("obs_valid && obs_ready", "obs_valid")),
    "keeps its count in reset": baseline(
        ("seen <= 0; ones <= 0; block <= 0;", "seen <= 0; block <= 0;"),
        ("seen, ones;", "seen, ones = 0;"),
    ),
    "lets an observation beat reset": baseline(
        ("if (rst) begin", "if (rst && (done !== 1'b0 || !obs_valid)) begin")
    ),
    "leaves an X": baseline(
        ("assign obs_ready = !done;", "assign obs_ready = done ? 1'bx : 1'b1;")
    ),
}


RARE_FAULTS = ("one transition", "one readout", "keeps its count in reset")


@pytest.mark.parametrize("fault", WRONG_CORES)
def test_a_wrong_core_fails(fault):
    """A short sample shows all but the rare faults."""
    cycles = None if fault in RARE_FAULTS else 1500
    assert not simulate(PAPER, source=WRONG_CORES[fault], cycles=cycles).passed


def emit_with(monkeypatch, experiment, addition):
    added = {addition.split()[1].rstrip(";")}
    monkeypatch.setattr(equivalence, "register_names", lambda *one: register_names(*one) | added)
    source = verilog(experiment).replace("endmodule", f"{addition}\nendmodule")
    monkeypatch.setattr(equivalence, "text_and_files", lambda *_: (source, {}))


@pytest.mark.parametrize("flags", [{}, {"async_reset": True}, {"core": "rom"}])
def test_every_flip_flop_and_written_memory_is_found(flags):
    """slang's parse of the text says what is assigned with `<=`."""
    experiment = example("xor_chain").replace(channels=1 if "core" in flags else 3, secret=True)
    files, design = emitted_core(choose_bus(experiment, CoreOptions(**flags)))
    (source,), assigned = files.values(), set()

    def note(node):
        if node.kind == SyntaxKind.NonblockingAssignmentExpression:
            assigned.add(node.getFirstToken().valueText)

    SyntaxTree.fromText(source).root.visit(note)
    assert register_names(design) == assigned


def test_garbage_reaches_every_register(monkeypatch):
    """Only garbage can set `stuck`, so only a run from garbage shows it."""
    addition = """reg stuck = 0;
      always @(posedge clk)
        stuck <= stuck === 1'b1;
      always @(posedge stuck) force done = 1;"""
    emit_with(monkeypatch, example("xor_chain"), addition)
    assert simulate(example("xor_chain")).mismatch.signal in ("done", "obs_ready")


def test_a_secret_core_that_keeps_a_decision_fails(monkeypatch):
    experiment = example("xor_chain").replace(secret=True)
    addition = """reg stash;
      always @(posedge clk)
        if (done) stash <= diagnosis;"""
    emit_with(monkeypatch, experiment, addition)
    mismatch = simulate(experiment).mismatch
    assert (mismatch.signal, mismatch.expected) == ("stash", "erased")


def test_a_secret_core_that_shows_results_early_fails():
    mismatch = simulate(PAPER.replace(secret=True), source=baseline(), cycles=100).mismatch
    assert mismatch.expected in ("00", "000")


def test_the_registers_are_compared(monkeypatch):
    fields = ReferenceController.fields

    def wrong_fields(controller, state):
        right = fields(controller, state)
        return right._replace(count=0) if (right.block, right.seen) == (1, 2) else right

    monkeypatch.setattr(ReferenceController, "fields", wrong_fields)
    mismatch = simulate(example("xor_chain")).mismatch
    assert mismatch.signal == "decoded_count"
    assert len(mismatch.observations) == example("xor_chain").schedule[0].repeats + 2


def test_transcripts_fill_the_channels():
    rng = random.Random(1)
    transcripts = [[rng.getrandbits(1) for _ in range(24)] for _ in range(4)]
    result = simulate_transcripts(PAPER.replace(channels=3), transcripts, query="001")
    assert result.passed and not result.exhaustive
    assert (result.runs, result.cycles) == (2, 2 * (1 + 3 * 24 + 3))


def test_a_short_transcript_is_refused():
    with pytest.raises(InputError, match="transcript 2: the transcript is too short"):
        simulate_transcripts(PAPER, ["0" * 24, "0" * 23])
