"""What Icarus or a synthesis tool may read otherwise than Yosys is refused, by file and line."""

from pathlib import Path

import pytest
from random_cores import random_core
from small_core import CORE, ONCE, RESULT, edited
from sweeps import seeds

from tallygate.hdl import verilog_files
from tallygate.hdl.flow.netlist import SourceError
from tallygate.hdl.proof import prove
from tallygate.hdl.proof.reading import VerilogSource
from tallygate.hdl.proof.subset import check_subset
from tallygate.sim import simulate
from tallygate.sim.bench.runner import run_verilog

SAMPLES = Path(__file__).parents[2] / "samples" / "cores"
BENCH = """
module bench;
  reg clk = 0, rst, obs_valid, obs_data, ok = 1;
  wire obs_ready, done, probe_context, diagnosis;
  once core (.clk(clk), .rst(rst), .obs_valid(obs_valid), .obs_data(obs_data),
    .obs_ready(obs_ready), .done(done), .probe_context(probe_context), .diagnosis(diagnosis));
  task tick; begin #1 clk = 1; #1 clk = 0; end endtask
  task run(input value); begin
    #1 {rst, obs_valid, obs_data} = {2'b10, !value}; tick;
    {rst, obs_valid, obs_data} = {2'b01, value}; tick;
    repeat (2) begin
      if ({done, diagnosis} !== {1'b1, value}) ok = 0;
      obs_data = !value; tick;
    end
  end endtask
  initial begin run(0); run(1); run(1); run(0); if (ok) $display("right"); $finish(0); end
endmodule
"""


def is_right_in_icarus(source, files=None, standard="2012"):
    return "right" in run_verilog(source + BENCH, "bench", files=files, standard=standard)


def through(logic):
    """The small core, with its result passed through a register `y` that this logic assigns."""
    return edited(RESULT, f"reg y, t; assign diagnosis = y; {logic}")


def choosing(condition):
    return edited(RESULT, f"{condition}\n{RESULT}\n`else\nassign diagnosis = 0;\n`endif")


# For each, a part of the refusal and the core. The fault is on line 7.
WRONG_IN_ICARUS = [
    ("two drivers", edited(RESULT, "wire a = 1; assign a = 0; assign diagnosis = value & a;")),
    ("two drivers", edited(RESULT, f"{RESULT} assign obs_data = 1;")),
    ("two drivers", edited(RESULT, f"{RESULT} buf (diagnosis, 1'b0);")),
    ("two drivers", edited(RESULT, f"{RESULT} always @(posedge clk) value <= 0;")),
    ("two drivers", edited(RESULT, "wire a; assign {a, a} = 1; assign diagnosis = value & a;")),
    ("lacks value", through("always @(rst) y = value;")),
    ("lacks t", through("always @(over) y = t; always @* t = value;")),
    ("never run it", through("always @* t = 1; always @* y = value & t;")),
    ("never run it", through("always @* t = 1 ? 1'b1 : value; always @* y = value & t;")),
    ("never run it", through("always @* if (0) t = value; else t = 1; always @* y = value & t;")),
    ("never run it", through("reg r = 0; always @(posedge clk) r <= 0; always @* t = !r; "
                             "always @* y = value & t;")),
    ("never run it", through("reg r = 0; always @(posedge clk) r <= 0; wire w = r; "
                             "always @* t = !w; always @* y = value & t;")),
    ("never run it", edited(RESULT, "s inner (clk, value, diagnosis); endmodule "
                                    "module s(input clk, a, output y, output reg r = 0); reg t; "
                                    "always @(posedge clk) r <= 0; always @* t = !r; "
                                    "assign y = a & t;")),
    ("never run it", through("always @* t = !(value >> 8); always @* y = value & t;")),
    ("old value", through("always @* begin y = t; t = value; end")),
    ("old value", through("reg [1:0] c; integer i; always @* begin "
                          "for (i = 0; i < 2; i = i + 1) c[i] = i ? value : c[1]; y = c[0]; end")),
    ("before <=", through("always @(value) begin t <= value; y = t; end")),
    ("a race", through("always @(posedge clk) t = obs_data; "
                       "always @(posedge clk) if (over) y <= y; else y <= t ^ value ^ value;")),
    ("comes late", through("reg late; always @* t <= clk; always @* late <= t; "
                           "always @(posedge late) if (!over) y <= obs_data;")),
    ("uses value", edited(RESULT, "function f(input a); f = value; endfunction "
                                  "assign diagnosis = f(rst);")),
    ("only once", edited(RESULT, "logic copy = value; assign diagnosis = copy;")),
    ("only once", through("initial y = value;")),
    ("delay", edited(RESULT, "assign #5 diagnosis = value;")),
    ("timing control", through("always @* y = #5 value;")),
    ("delay", edited(RESULT, "wire #5 w = value; assign diagnosis = w;")),
    ("case equality", edited(RESULT, "wire w; assign diagnosis = value & (w === 0 || w === 1);")),
    ("compute with x", edited(RESULT, "assign diagnosis = value ^ (over == 1'bx);")),
    ("compute with x", through("always @* case (value) 1'bx: y = 1; default: y = 0; endcase")),
    ("casex", through("wire w; always @* casex (w) 0: y = 0; default: y = value; endcase")),
    ("labels of a casez", through("always @* case (value) 1'b?: y = value; "
                                  "default: y = 0; endcase")),
    ("labels of a casez", edited(RESULT, "assign diagnosis = value ? 1'b1 : 1'bz;")),
    ("force", edited(RESULT, f"{RESULT} initial force value = 0;")),
    ("wand", edited(RESULT, "wand w = value; assign w = 0; assign diagnosis = w;")),
    ("drive strength", edited(RESULT, "assign (highz1, strong0) diagnosis = value;")),
    ("this scope", edited(RESULT, f"{RESULT} always @(posedge clk) once.value <= 0;")),
    (r"\$random", edited(RESULT, "assign diagnosis = value ^ $random;")),
    (r"\$finish", edited(RESULT, f"{RESULT} initial $finish;")),
    ("may only print", through("always @* begin y = value; assert (0) else y = 0; end")),
    ("YOSYS", choosing("`ifdef YOSYS")),
    ("SYNTHESIS", choosing("`ifdef SYNTHESIS")),
    ("__ICARUS__", choosing("`ifndef __ICARUS__ `define __ICARUS__")),
    ("translate_off", through("always @* begin y = value; /* synthesis translate_off */ y = 0; "
                              "/* synthesis translate_on */ end")),
    ("synthesis full_case", through("always @* case (value) /* synthesis full_case */ "
                                    "1: y = 1; endcase")),
    ("full_case", through("always @* (* full_case *) case (value) 1: y = 1; endcase")),
    ("control character", edited(RESULT, f"{RESULT} // \rassign diagnosis = 0;")),
    ("loaded and assigned", edited(RESULT, "reg m [0:1]; assign diagnosis = !m[value]; initial "
                                           'begin m[0] = 1; m[1] = 0; $readmemh("t.mem", m); end')),
    ("one if on that reset", through("always @(posedge clk or posedge rst) begin "
                                     "if (rst) t <= 0; y <= t; end")),
]  # fmt: skip

# Icarus happens to read these as Yosys does, but the standard or another tool need not.
DOUBTFUL = [
    ("pragma", edited(RESULT, f"// pragma translate_off\n{RESULT}\n// pragma translate_on")),
    ("synthesis_off", edited(RESULT, f"/* rtl_synthesis_off */ {RESULT}")),
    ("synopsys", edited(RESULT, f'{RESULT} // synopsys sync_set_reset "rst"')),
    ("parallel_case", through("always @* (* parallel_case *) case (1'b1) "
                              "value: y = 1; over: y = 0; default: y = 0; endcase")),
    ("unique", through("always @* begin y = 0; unique case (value) 1: y = 1; endcase end")),
    ("MY_TOOL", choosing("`ifndef MY_TOOL")),
    ("__LINE__", edited(RESULT, "assign diagnosis = value & (`__LINE__ > 0);")),
    ("two initial values", edited(RESULT, f"{RESULT} reg m [0:1]; initial m[0] = 0; "
                                          "initial m[0] = 1;")),
    ("races with its logic", through("initial y = 0; always @* y = value;")),
    ("both = and <=", through("always @* begin y = 0; y <= value; end")),
    ("32 bits", edited(RESULT, "wire [39:0] w = 'h1ffffffff; assign diagnosis = value & w[32];")),
    ("outside", edited(RESULT, "wire [1:0] w = 3; assign diagnosis = value | w[2] & 1'b0;")),
    ("only in loops", through("integer i; always @* for (i = 0; i < 1; i = i + 1) y = value; "
                              "wire w = i;")),
    ("inner dimension", edited(RESULT, "wire [1:0][1:0] m = 4'b1000; "
                                       "assign diagnosis = m[0][{1'b1, value}];")),
    ("task", edited(RESULT, f"{RESULT} task idle; ; endtask")),
]  # fmt: skip


@pytest.mark.parametrize(
    ("message", "source", "is_right"),
    [(*case, False) for case in WRONG_IN_ICARUS] + [(*case, True) for case in DOUBTFUL],
    ids=[message for message, _ in WRONG_IN_ICARUS + DOUBTFUL],
)
def test_a_core_outside_the_subset_is_refused_by_line(message, source, is_right):
    with pytest.raises(SourceError, match=f"^line 7: .*{message}"):
        check_subset(VerilogSource(source, "once", {"t.mem": b"0 1"}))
    assert is_right_in_icarus(source, FILES) == is_right


@pytest.mark.parametrize("name", ["two_drivers", "sensitivity", "tool_macro"])
def test_the_cores_that_were_once_proved_are_refused(name):
    experiment = ONCE.replace(name="m3", schedule=[{"repeats": 3}])
    source = (SAMPLES / f"{name}.v").read_text()
    assert not simulate(experiment, source=source).passed
    with pytest.raises(SourceError, match=r"^line [78]: "):
        prove(experiment, source=source)


TABLE = 'reg m [0:1]; initial $readmemh("t.mem", m); assign diagnosis = m[value];'


@pytest.mark.parametrize(
    ("logic", "files", "message"),
    [
        ('`include "a.vh"', {"a.vh": "\n`ifdef YOSYS\n`endif"}, "a.vh line 2: each tool"),
        (
            '`include "a.vh"',
            {"a.vh": '`include "sub/b.vh"', "sub/b.vh": "\n\nassign #1 diagnosis = value;"},
            "sub/b.vh line 3: this delay",
        ),
        (
            '`include "sub/a.vh"',
            {"sub/a.vh": '`include "b.vh"', "b.vh": RESULT, "sub/b.vh": ""},
            "sub/a.vh line 1: some tools would take sub/b.vh",
        ),
        ('`include "../a.vh"', {}, "line 7: include a file in the core's folder"),
        ('`include "a.vh"', {}, "line 7: .*a.vh"),
        ("`define LATE assign #1\n\n`LATE diagnosis = value;", {}, "line 9: this delay"),
        (TABLE, {}, "line 7: t.mem is not a file"),
        (TABLE, {"t.mem": "0\n0x1,\n"}, "t.mem line 2"),
        (TABLE, {"t.mem": "@2 0\n@0 0 1\n"}, "t.mem line 1"),
    ],
)
def test_loaded_files_are_checked_too(logic, files, message):
    contents = {name: text.encode() for name, text in files.items()}
    with pytest.raises(SourceError, match=f"^{message}"):
        check_subset(VerilogSource(edited(RESULT, logic), "once", contents))


VERILOG = """
`timescale 1ns / 1ps
`include "widths.vh"
`include "widths.vh"
// Written for synthesis, where "`ifdef X" is no directive.
/* verilator lint_off WIDTH */
module pass #(parameter W = 1) (a, y);
  input [W-1:0] a; output [W-1:0] y;
  genvar g;
  generate for (g = 0; g < W; g = g + 1) begin : lane wire n; not (n, a[g]); assign y[g] = !n; end
  endgenerate
  initial if (W < 1) $finish;
endmodule
module once (input clk, rst, obs_valid, obs_data, output obs_ready, done, probe_context, diagnosis);
  function integer log2(input integer n); for (log2 = 0; n > 1; n = n >> 1) log2 = log2 + 1;
  endfunction
  function pick(input [1:0] s); casez (s) 2'b?1: pick = 1; default: pick = 0; endcase endfunction
  reg over = 0, bit, final, listed, late;
  (* rom_style = "block" *) reg table_ [0:1];
  reg [log2(`FOUR):0] chain;
  integer i, j;
  wire [1:0] pair;
  initial $readmemh("t.mem", table_);
  always @(posedge clk) begin : step
    reg next;
    next = over || obs_valid;
    over <= !rst && next;
    if (rst) $display("reset from %d", over);
  end
  always @(posedge clk) for (j = 0; j < 1; j = j + 1) if (!over) bit <= obs_data;
  always @* begin
    chain[0] = table_[bit];
    for (i = 0; i < 2; i = i + 1) chain[i + 1] = !chain[i];
  end
  always @(chain[2] or over) case ({over, chain[2]}) 3: listed = 1; 2: listed = 0;
    default: listed = 1'bx; endcase
  always @* late <= listed;
  always @* for (i = 0; i < 2; i = i + 1) final = pick({over, late});
  pass #(.W(2)) inner (.a({over, final}), .y(pair));
  assign {obs_ready, probe_context} = {!over, 1'b0};
  assign done = pair[1], diagnosis = pair[0];
`ifdef FORMAL
  always @(posedge clk) assert ($past(rst) || 1);
`endif
endmodule
"""
SYSTEM_VERILOG = """
`default_nettype none
package types; typedef enum logic {WAITING, OVER} phase_t; endpackage
module once (input wire clk, rst, obs_valid, obs_data,
    output logic obs_ready, done, probe_context, diagnosis);
  typedef struct packed { logic value; logic spare; } kept_t;
  types::phase_t phase;
  kept_t kept;
  logic [1:0] ones;
  always_ff @(posedge clk) if (rst) phase <= types::WAITING;
    else if (obs_valid) phase <= types::OVER;
  always_ff @(posedge clk) if (!done) kept.value <= obs_data;
  always_ff @(posedge clk) kept.spare <= '0;
  always_comb begin
    ones = '0;
    for (int i = 0; i < 3; i++) ones += 2'(kept.value);
    unique case (ones) 2'd3: diagnosis = 1; default: diagnosis = 0; endcase
  end
  assign done = phase == types::OVER, obs_ready = !done, probe_context = '0;
endmodule
"""
FILES = {
    "widths.vh": "`ifndef WIDTHS_VH\n`define WIDTHS_VH\n`define FOUR 4\n`endif\n",
    "t.mem": "// The identity.\r\n@0 0\r\n1 /* last */\r\n",
}


@pytest.mark.parametrize(
    ("source", "standard"),
    [(CORE, "2012"), (VERILOG, "2005"), (SYSTEM_VERILOG, "2012")],
    ids=["the small core", "Verilog", "SystemVerilog"],
)
def test_ordinary_cores_are_proved_and_right_in_icarus(source, standard):
    assert is_right_in_icarus(source, FILES, standard)
    files = {name: text.encode() for name, text in FILES.items()}
    assert prove(ONCE, source=source, files=files).proved


@pytest.mark.parametrize("seed", seeds(5, 8))
def test_our_own_cores_are_within_the_subset(seed):
    experiment, options = random_core(seed)
    (name, text), *tables = verilog_files(experiment, options).items()
    files = {file: words.encode() for file, words in tables}
    check_subset(VerilogSource(text, name.removesuffix(".v"), files))


# These are within the subset, and it is the proof that must see what Icarus sees.
LEFT_TO_THE_PROOF = {
    "a function's old result": edited(
        RESULT, "function f(input a); if (a) f = 1; endfunction assign diagnosis = f(value);"
    ),
    "a function's old variable": edited(
        RESULT,
        "function f(input a); reg t; begin f = t; t = a; end endfunction "
        "assign diagnosis = f(value);",
    ),
    "a short table": edited(RESULT, "reg m [0:1]; initial m[1] = 1; assign diagnosis = m[value];"),
    "a write past the end": edited(
        RESULT,
        "reg m [0:1]; always @(posedge clk) if (!over) m[{1'b1, over}] <= obs_data; "
        "assign diagnosis = m[!over];",
    ),
}


@pytest.mark.parametrize("source", LEFT_TO_THE_PROOF.values(), ids=LEFT_TO_THE_PROOF)
def test_what_icarus_gets_wrong_within_the_subset_is_refuted(source):
    assert not is_right_in_icarus(source, FILES)
    assert prove(ONCE, source=source, files={"t.mem": b"0 1"}).verdict == "refuted"
