"""The datasheet, read back as HTML."""

import base64
import json
import re
from functools import partial
from html.parser import HTMLParser
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from experiments import EXAMPLES, example, named_experiment

from tallygate.cli.main import main
from tallygate.cli.report import datasheet
from tallygate.hdl import CoreOptions
from tallygate.hdl.buses.choice import choose_bus
from tallygate.hdl.flow.synthesis import synthesize
from tallygate.model import Experiment, ReferenceController, paper_experiment, run
from tallygate.sim.trace import trace

SECTIONS = [
    *("Timing", "Ports", "Schedule", "Exact risks", "Error budget", "Memory"),
    "Risk against observations",
]


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.links, self.pieces = set(), [], []
        self.feed(markup)
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, data):
        self.pieces.append(data)


@pytest.fixture
def report(tmp_path, capsys):
    def make(*words, more=(), sections=SECTIONS):
        assert main(["report", *map(str, words), "-o", str(tmp_path / "out"), "--json"]) == 0
        (path,) = (tmp_path / "out").glob("*.html")
        printed = json.loads(capsys.readouterr().out)
        assert printed == {"file": str(path), "sections": [*sections, *more]}
        return Page(path.read_text(encoding="utf-8"))

    return make


def test_the_papers_datasheet_is_whole_and_needs_no_other_file(report):
    page = report("--prove", more=["Proof"])
    for fact in ("hamming 0.104 0.104 13/125", "peak states 384", "Result: proved"):
        assert fact in page.text
    assert "tallygate vhdl This writes audit.vhd" in page.text
    assert "flips are independent" in page.text and "Not computed" not in page.text
    plots = [link for link in page.links if not link.startswith("#")]
    assert len(plots) == 2 and "svg" in page.tags
    for plot in plots:
        drawing = base64.b64decode(plot.removeprefix("data:image/svg+xml;base64,"))
        assert ElementTree.fromstring(drawing).tag.endswith("svg")


@pytest.mark.parametrize(
    ("name", "flags", "fact"),
    [
        ("early_stopping", "--bus axis", "observations on average"),
        ("xor_chain", "--core rom --readmemh --async-reset", "done rises one clock after"),
        ("hamming", "--channels 5 --probe-latency 2", "any_channel"),
        ("unobserved", "--channels 100000", "The start of a run"),
        ("xor_puf", "", "observations 19,232"),
        ("sram_puf", "--tolerate 16", "any_channel risk, tolerating 16 4.41e-7"),
    ],
)
def test_every_kind_of_experiment_has_one(name, flags, fact, report):
    page = report(EXAMPLES / f"{name}.toml", *flags.split())
    assert fact in page.text and "Not computed" not in page.text


def test_misses_stand_against_false_alarms(report):
    """Two ones of five decide 1. The figures are binomial sums, as in the file's comment."""
    page = report(EXAMPLES / "qubit.toml", more=["Misses against false alarms"])
    assert "diagnosis miss false alarm state 3.316e-7 2.125e-5" in page.text


def test_the_ports_of_lanes_levels_secrets_and_memories_are_listed_and_drawn(report, tmp_path):
    noise = {"given_0": [6, 3, 1], "given_1": [1, 3, 6], "cuts": [-0.5, 0.25]}
    keys = {"noise": noise, "schedule": [{"repeats": 2}], "loss": {"unsure": 0.2}}
    example("qubit").replace(**keys, channels=8, secret=True).save(path := tmp_path / "a.toml")
    page = report(path, "--lanes", 2, "--memory-ports", more=["Misses against false alarms"])
    diagram, rest = page.text.split("One run of the emitted Verilog")
    for port in ("obs_data in 4", "unsure out 2", "erased out 1", "mem_read_data in"):
        assert port in rest and port.split()[0] in diagram.split("Timing")[-1]
    assert "raw values from 0 0.6 0.1 - 1 0.3 0.3 -0.5 2 0.1 0.6 0.25" in page.text


@pytest.mark.parametrize(
    ("keys", "last", "fact"),
    [
        ({"deadline": 6}, ["Risk against observations"], "What other deadlines give"),
        (
            {"state_bits": 1},
            ["What the cap costs", "Misses against false alarms"],
            "any at all at least",
        ),
    ],
)
def test_blocks_that_compete_have_no_error_budget(keys, last, fact, report, tmp_path):
    example("qubit").replace(noise="0.2", **keys).save(path := tmp_path / "a.toml")
    page = report(path, sections=[*SECTIONS[:4], "Memory", *last])
    assert fact in page.text and "Not computed" not in page.text


def test_the_fit_comes_from_the_file_or_from_a_capture(report, tmp_path, capsys):
    capture = ("--capture", tmp_path / "reads.txt", "--rows", "sweeps")
    flips = np.random.default_rng(0).random((9, 300)) < 0.1
    np.savetxt(capture[1], flips ^ (np.arange(300) % 2 == 0), "%d", delimiter="")
    path = tmp_path / "a.toml"
    assert main(["fit", *map(str, capture), "--write", str(path)]) == 0
    capsys.readouterr()
    sections = [*SECTIONS[:3], "Fit", *SECTIONS[3:]]
    assert "fitted to 300 cells of 9 reads. How often" in report(path, sections=sections).text
    Experiment.load(path).replace(noise="0.01").save(path)
    text = report(path, *capture, sections=sections).text
    assert "other figures than the experiment declares" in text and "held out" in text
    assert main(["report", str(path), "--rows", "sweeps"]) == 2


def test_it_covers_registers_vhdl_and_c(tmp_path):
    words = [EXAMPLES / "qubit.toml", "--bus", "apb", "--name", "entity", "-o", tmp_path]
    assert main(["report", *map(str, words)]) == 0
    text = Page((tmp_path / "entity.html").read_text(encoding="utf-8")).text
    assert "0x04 STATUS.DONE 1 R" in text and "bool entity_regs_done(uintptr_t base);" in text
    assert "tallygate c qubit.toml --name entity" in text and "void entity_init(" in text
    assert "cannot name a VHDL entity" in text


def test_synthesis_figures_come_on_request(report, monkeypatch):
    """One flag set and one placement, to be quick."""
    monkeypatch.setattr(datasheet, "synthesize", partial(synthesize, flag_sets=[""], seeds=1))
    page = report("--synth", more=["Synthesis"])
    row = re.search(r"block RAMs MHz logic MHz iCE40 HX8K \d+ 14 \d+ 0 (\d+) (\d+)", page.text)
    assert int(row[1]) == min(275, int(row[2]))


def test_what_is_past_a_limit_is_left_out_with_the_reason(report):
    page = report("-n", 10**7, "-r", 10**7, "--noise", "0.123456789")
    assert "Not computed: the exact risks take" in page.text and "peak states" in page.text


def test_names_stay_text(report, tmp_path):
    names = ["<script>alert(1)</script>", '"><iframe src=x>', "{{ 7 * 7 }} &amp; $\\frac$"]
    named_experiment(names).save(path := tmp_path / "<b>.toml")
    page = report(path)
    assert not page.tags & {"script", "iframe", "b"}
    assert all(name in page.text for name in names)


def test_a_page_of_the_user_s_own_is_not_replaced(tmp_path):
    (page := tmp_path / "qubit.html").write_text("my notes")
    assert main(["report", str(EXAMPLES / "qubit.toml"), "-o", str(tmp_path)]) == 2
    assert page.read_text() == "my notes"


def test_a_core_that_is_refused_gets_no_page(tmp_path, capsys):
    words = [EXAMPLES / "early_stopping.toml", "--probe-latency", 1, "-o", tmp_path]
    assert main(["report", *map(str, words)]) == 2
    assert "blocks of fixed length" in capsys.readouterr().err and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("experiment", "options"),
    [(paper_experiment(), CoreOptions()), (example("qubit"), CoreOptions(probe_latency=3))],
)
def test_the_diagram_shows_a_true_run(experiment, options):
    ports, clocks, _ = trace(choose_bus(experiment, options))
    names = [port.name for port in ports]
    rows = [dict(zip(names, values, strict=True)) for values in clocks.values()]
    taken = [row["obs_data"] for row in rows if row["obs_valid"] == row["obs_ready"] == "1"]
    controller = ReferenceController(experiment)
    state = run(controller, taken)
    assert rows[-1]["done"] == "1"
    for row in rows:
        if row["done"] == "1":
            shown = row.get("response", "")[::-1], row["diagnosis"][::-1]
            readout = controller.readout(state, row.get("query"))
            assert shown == tuple("".join(map(str, bits)) for bits in readout)


def test_the_diagram_holds_a_memory_s_word_until_the_next_is_read():
    experiment = example("qubit").replace(noise="0.1", schedule=[{"repeats": 3}], channels=16)
    ports, clocks, _ = trace(choose_bus(experiment, CoreOptions(bus="masked", lanes=8)))
    rows = [dict(zip((one.name for one in ports), row, strict=True)) for row in clocks.values()]
    for before, after in pairwise(rows[1:]):
        assert before["word_read"] == "1" or before["word_cells"] == after["word_cells"]
    words = dict.fromkeys(row["word_cells"] for row in rows if row["word_valid"] == "1")
    sweeps = np.array([int(bit) for word in words for bit in word[::-1]])[:48].reshape(3, 16)
    majorities = "".join(map(str, (sweeps.sum(axis=0) // 2).tolist()))
    assert {row["diagnosis"][::-1] for row in rows[-2:]} == {majorities[:8], majorities[8:]}
