"""The emitted Verilog as an engineer reads it: its form, its names, and its comments' truth."""

import random
import re

import pytest
from experiments import example

from tallygate.hdl import CoreOptions
from tallygate.hdl.verilog import verilog
from tallygate.model import paper_experiment
from tallygate.sim.bench.runner import run_verilog

PAPER = paper_experiment()


def module_of(text):
    return text[text.index("\nmodule ") :]


def code_lines(text):
    lines = (line.partition("//")[0].strip() for line in text.splitlines())
    return list(filter(None, lines))


def comments(text):
    return " ".join(re.findall(r"^  // (.*)", module_of(text), re.MULTILINE))


def test_the_default_core_is_short_and_in_sections():
    text = verilog(PAPER)
    assert len(code_lines(text)) <= 80
    assert re.findall(r"// ---- (\w+)", text) == ["Clock", "Count", "Decisions", "Readout"]
    for form in ("  input  wire [2:0] query,", "if (rst) clock <= ", "case (address)"):
        assert form in text


@pytest.mark.parametrize(
    ("experiment", "options"),
    [
        (PAPER, {"optimize": "speed", "probe_latency": 2}),
        (PAPER.replace(channels=5, secret=True), {"bus": "axis", "async_reset": True}),
        (PAPER, {"core": "rom", "readmemh": True}),
        (example("early_stopping"), {"bus": "axis"}),
        (example("hamming"), {}),
    ],
)
def test_no_name_is_made_up_and_no_line_is_long(experiment, options):
    module = module_of(verilog(experiment, CoreOptions(**options)))
    names = re.findall(r"(?:wire|reg|function) (?:\[.*?\] )?(\w+)", "\n".join(code_lines(module)))
    made_up = [name for name in names if re.search(r"^net|_term|(?<!_by)(?<!\d)_\d$", name)]
    assert len(names) > 20 and not made_up
    assert max(map(len, module.splitlines())) <= 100


def registers_during_a_run(text, observations):
    """`clock` and `data` before each observation, and after the last."""
    show = '#1 $display("%b %b", core.clock, core.data);'
    steps = "".join(f"{show} observed = {bit}; #1 clk = 1; #1 clk = 0;\n" for bit in observations)
    bench = f"""
    module bench;
      reg clk = 0, rst = 1, observed = 0;
      audit core (.clk(clk), .rst(rst), .obs_valid(1'b1), .obs_data(observed));
      initial begin #1 clk = 1; #1 clk = 0; rst = 0; {steps} {show} end
    endmodule"""
    printed = run_verilog(text + bench, "bench", standard="2001")
    return [line.split() for line in printed.splitlines() if re.fullmatch(r"[01]+ [01x]+", line)]


def bits(digits, high, low):
    return digits[::-1][int(low or high) : int(high) + 1][::-1]


def listed_codes(sentence):
    """By position, the codes that a comment gives for a counter."""
    if "in binary" in sentence:
        return {0: "0", 1: "1", 2: "10"}
    if spelled := re.findall(r"(\d+) is ([01]+)", sentence):
        return {int(position): code for position, code in spelled}
    return dict(enumerate(re.search(r"through the codes ([01, ]+)", sentence)[1].split(", ")))


@pytest.mark.parametrize(
    ("repeats", "optimize"), [(5, "registers"), (7, "registers"), (29, "registers"), (21, "speed")]
)
def test_the_comments_are_true_in_a_simulator(repeats, optimize):
    text = verilog(paper_experiment(repeats, repeats), CoreOptions(optimize=optimize))
    said, decided = comments(text), [1, *random.Random(repeats).choices((0, 1), k=7)]
    states = registers_during_a_run(text, [bit for bit in decided for _ in range(repeats)])

    high, low, counts = re.search(r"The phase, clock\[(\d+):?(\d*)\], (.*?)\.", said).groups()
    for position, code in listed_codes(counts).items():
        assert int(bits(states[repeats + position][0], high, low), 2) == int(code, 2)
    high, low, meaning = re.search(r"The row, clock\[(\d+):(\d+)\], (.*?)\.", said).groups()
    rows = [bits(clock, high, low) for clock, _ in states[:-1:repeats]]
    if optimize == "speed":
        assert meaning.endswith(", ".join(rows))
    else:
        assert meaning == "is the block's number" and [int(row, 2) for row in rows] == [*range(8)]
    over = re.search(r"Once the run is over, clock\[(\d+)\] is high", said)[1]
    assert [bits(clock, over, over) for clock, _ in states[-2:]] == ["0", "1"]

    high, low = re.search(r"The count is data\[(\d+):?(\d*)\]", said).groups()
    counts = re.search(r"In a vote it counts the ones (.*?)\.", said)[1]
    for ones, code in listed_codes(counts).items():
        width = len(code) if "in binary" not in counts else 2
        assert int(bits(states[ones][1], high, low)[:width][::-1], 2) == int(code, 2)
    sums = re.search(r"these blocks decided: ([\d,^ ]+)\.", said)[1].split(", ")
    kept = [sum(decided[int(block)] for block in one.split("^")) % 2 for one in sums]
    assert bits(states[-1][1], "7", "0") == "".join(map(str, kept))
