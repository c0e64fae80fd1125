"""The direct design for experiments whose blocks each weigh the observations of one bit.

It makes the decisions of the experiment's controller, from that controller's weights and bounds:
binary counters, `case` tables, one adder and comparisons, as an engineer would write them. A lone
block of fixed length shows its results straight from the sum, and stores none.
"""

# The lines of Verilog are left whole.

from collections.abc import Sequence

import numpy as np

from tallygate.model import Experiment, compile_program
from tallygate.model.program.accumulator import Accumulator
from tallygate.model.program.program import Output, Program


def bits(largest: int) -> int:
    return max(1, int(largest).bit_length())


def table(name: str, index: str, entries: Sequence[int]) -> str:
    values, width = list(map(int, entries)), bits(max(entries))
    if len(set(values)) == 1 or values == list(range(len(values))):
        return f"wire [{width - 1}:0] {name} = {values[0] if len(set(values)) == 1 else index};"
    arms = " ".join(f"{at}: {name} = {value};" for at, value in enumerate(values[:-1]))
    return (
        f'reg [{width - 1}:0] {name}; always @* (* rom_style = "logic" *) case ({index}) {arms} '
        f"default: {name} = {values[-1]}; endcase"
    )


def running_sum(rule: Accumulator) -> tuple[list[str], int, int]:
    """The lines that give `total` and `following`, the width of `sum`, and its first value."""
    lines, largest = [table("weight", "obs_data", rule.weights)], int(rule.weights.max())
    if rule.carry is not None:
        width = rule.lane_bits
        fine = max(
            n for n in range(width) if not ((rule.carry ^ np.arange(1 << width)) % 2**n).any()
        )
        lines += [table("decayed", f"sum[{width - 1}:{fine}]", rule.carry[:: 1 << fine] >> fine)]
        held = f"{{decayed, sum[{fine - 1}:0]}}" if fine else "decayed"
        lines += [f"wire [{bits(rule.carry.max() + largest) - 1}:0] total = {held} + weight;"]
    else:
        width = bits(rule.top if rule.zones else rule.span * largest)
        total_bits = bits(rule.top + largest) if rule.zones else width
        lines += [f"wire [{total_bits - 1}:0] total = sum + weight;"]
    return (
        [*lines, f"wire [{width - 1}:0] following = total - {rule.offset};"],
        width,
        rule.starts[0],
    )


def decisions(rules: Sequence[Accumulator], value: str) -> list[str]:
    """The lines that give `last`, and `passed`, which has a bit for each cut."""
    rule, index = rules[0], f"block[{bits(len(rules) - 1) - 1}:0]"
    if rule.zones:
        ((_, lows, highs),), (cuts,) = rule.zones, rule.cuts
        return [
            table("low", "seen", [*lows[:-1], cuts[-1]]),
            table("high", "seen", [*highs[:-1], cuts[-1]]),
            "wire [0:0] passed = total >= high; wire last = passed || total < low;",
        ]
    places = range(len(rule.cuts))
    lines = [table(f"cut{at}", index, [one.cuts[at][-1] for one in rules]) for at in places]
    passed = ", ".join(f"{value} >= cut{at}" for at in reversed(places))
    return [
        *lines,
        f"wire [{places[-1]}:0] passed = {{{passed}}}; wire last = seen == {rule.span - 1};",
    ]


def answer(program: Program, block: int, output: Output) -> str:
    """An output of one block, from the cuts that it has passed."""
    columns = program.stages[block].columns
    terms = [
        f"passed[{at}]" for at, one in enumerate(columns) if (one & output.kept).bit_count() % 2
    ]
    return " ^ ".join([*terms, f"1'b{output.constant}"])


def direct_sums(experiment: Experiment) -> str:
    """Block i decides diagnosis i. The blocks may differ only in their priors."""
    program = compile_program(experiment)
    rules = [stage.rule for stage in program.stages if isinstance(stage.rule, Accumulator)]
    rule, count = rules[0], len(program.stages)
    assert len(rules) == count == len(program.diagnoses) and len(rule.starts) == 1
    outputs = {"diagnosis": program.diagnoses} | (
        {"unsure": program.unsure} if program.unsure else {}
    )
    head = [
        f"input clk, rst, obs_valid, input [{program.shape.observation_bits - 1}:0] obs_data",
        f"output obs_ready, done, output [{experiment.context_bits - 1}:0] probe_context",
        *(f"output [{count - 1}:0] {name}" for name in outputs),
    ]
    lines, width, start = running_sum(rule)
    shows_the_sum = count == 1 and rule.is_plain_sum
    body = [
        f"reg [{width - 1}:0] sum; reg [{bits(rule.span - (not shows_the_sum)) - 1}:0] seen;",
        "assign obs_ready = !done;",
        *([] if shows_the_sum else [f"reg [{bits(count) - 1}:0] block;"]),
        *lines,
        *decisions(rules, "sum" if shows_the_sum else "total"),
    ]
    clear, step = f"seen <= 0; sum <= {start};", "seen <= seen + 1; sum <= following;"
    if shows_the_sum:
        body += [f"assign {name} = {answer(program, 0, own[0])};" for name, own in outputs.items()]
        body += [f"assign done = seen == {rule.span}; assign probe_context = 0;"]
        first, each = clear, step
    else:
        body += [
            f"reg [{count - 1}:0] kept_{name}; assign {name} = kept_{name};" for name in outputs
        ]
        body += [f"assign done = block == {count};"]
        body += [f"assign probe_context = {'block' if count > 1 else 0};"]
        keep = "".join(
            f"kept_{name} <= {{{answer(program, 0, own[0])}, kept_{name}}} >> 1; "
            for name, own in outputs.items()
        )
        first, each = f"block <= 0; {clear}", f"if (last) begin {keep}block <= block + 1; "
        each += f"end {step}" if count == 1 else f"{clear} end else begin {step} end"
    body += [
        f"always @(posedge clk) if (rst) begin {first} end",
        f"  else if (obs_valid && !done) begin {each} end",
    ]
    text = "".join(f"  {line}\n" for line in body)
    return f"module {experiment.name} ({', '.join(head)});\n{text}endmodule\n"
