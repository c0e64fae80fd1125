"""A hand-written core that keeps one observation, to be edited in many ways."""

from experiments import VOTE
from wrong_cores import replaced

ONCE = VOTE.replace(name="once", schedule=[{"repeats": 1}])
CORE = """
module once (input clk, rst, obs_valid, obs_data, output obs_ready, done, probe_context, diagnosis);
  reg over, value;
  always @(posedge clk) over <= !rst && (over || obs_valid);
  always @(posedge clk) if (!over) value <= obs_data;
  assign {obs_ready, done, probe_context} = {!over, over, 1'b0};
  assign diagnosis = value;
endmodule
"""
RESULT = "assign diagnosis = value;"


def edited(*edits):
    return replaced(CORE, *zip(edits[::2], edits[1::2], strict=True))
