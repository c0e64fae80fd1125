"""Print the direct design for an experiment: `direct.py EXPERIMENT.toml`.

Binary counters and case statements, as an engineer would write them. It has the plain ports, and
its module is named after the experiment. Independent blocks may have skewed noise or `lead`, and
odd repeats where the noise is symmetric. With more blocks than unknowns it is a maximum-likelihood
decoder, for equal repeats and one noise. It takes no `channels`, `secret` or constants.
"""

# The lines of Verilog are left whole.
# ruff: noqa: E501

import sys
import tomllib
from fractions import Fraction
from pathlib import Path
from typing import Any


def bits(largest: int) -> int:
    return max(1, largest.bit_length())


def threshold(repeats: int, noise: object) -> int:
    rates = [noise["zero_to_one"], noise["one_to_zero"]] if isinstance(noise, dict) else [noise] * 2
    up, down = (Fraction(r[:-1]) / 100 if str(r).endswith("%") else Fraction(r) for r in rates)
    return next(
        ones
        for ones in range(repeats + 1)
        if (1 - down) ** ones * down ** (repeats - ones) > up**ones * (1 - up) ** (repeats - ones)
    )


def blocks_in(target: int, rows: list[int]) -> list[int]:
    """The blocks whose rows sum to the target."""
    basis: list[tuple[int, int]] = []

    def reduce(row: int, used: int) -> tuple[int, int]:
        for other, others in basis:
            if row ^ other < row:
                row, used = row ^ other, used ^ others
        return row, used

    for index, row in enumerate(rows):
        basis.append(reduce(row, 1 << index))
    left, used = reduce(target, 0)
    assert not left, "the schedule does not determine a target"
    return [index for index in range(len(rows)) if used >> index & 1]


def direct(spec: dict[str, Any]) -> str:
    """The Verilog for an experiment's table, as its file or `Experiment.to_table` gives it."""
    ports, schedule, queries = spec["ports"], spec["schedule"], spec.get("queries", [])

    def row(expression: str) -> int:
        return sum(1 << spec["unknowns"].index(name.strip()) for name in expression.split("^"))

    first = next(iter(spec["system"]))
    probes = [(b.get("context", first), ports.index(b.get("port", ports[0]))) for b in schedule]
    rows = [row(spec["system"][context][port]) for context, port in probes]
    diagnoses = [blocks_in(row(d), rows) for d in spec.get("diagnoses", [])]
    count = len(schedule)

    def by_block(name: str, values: list[int]) -> str:
        width = bits(max(values))
        if len(set(values)) == 1:
            return f"wire [{width - 1}:0] {name} = {values[0]};"
        arms = " ".join(f"{index}: {name} = {value};" for index, value in enumerate(values[:-1]))
        index = f"block[{bits(count - 1) - 1}:0]"
        return f"reg [{width - 1}:0] {name}; always @* case ({index}) {arms} default: {name} = {values[-1]}; endcase"

    outputs = {
        "probe_context": len(first),
        "probe_port": (len(ports) - 1).bit_length(),
        "response": len(ports) * bool(queries),
        "diagnosis": len(diagnoses),
    }
    head = ["input clk, rst, obs_valid, obs_data", "output obs_ready, done"]
    head += [f"output [{width - 1}:0] {name}" for name, width in outputs.items() if width]
    head += [f"input [{len(first) - 1}:0] query"] * bool(queries)
    body = [f"reg [{bits(count) - 1}:0] block;", "assign obs_ready = !done;"]
    if first:
        body += [
            by_block("context_now", [int(c, 2) for c, _ in probes]),
            "assign probe_context = context_now;",
        ]
    if len(ports) > 1:
        body += [by_block("port_now", [p for _, p in probes]), "assign probe_port = port_now;"]

    if count > len(spec["unknowns"]):
        return module(
            spec["name"], head, body + decoder(rows, len(spec["unknowns"]), schedule[0]["repeats"])
        )
    if "lead" in schedule[0]:
        assert all("lead" in b and "repeats" not in b for b in schedule), (
            "leads everywhere, with no cap"
        )
        width = bits(max(b["lead"] for b in schedule)) + 1
        body += [
            by_block("lead", [b["lead"] for b in schedule]),
            f"reg [{width - 1}:0] ahead; wire [{width - 1}:0] total = obs_data ? ahead + 1 : ahead - 1;",
            f"wire [{width - 1}:0] behind = -total; wire last = total == lead || behind == lead;",
            "wire decision = obs_data;",
        ]
        clear, step = "ahead <= 0;", "ahead <= total;"
    else:
        repeats = [b["repeats"] for b in schedule]
        levels = [threshold(b["repeats"], b.get("noise", spec.get("noise"))) for b in schedule]
        width = bits(max(repeats))
        body += [f"reg [{width - 1}:0] seen, ones;"]
        if count == 1 and not queries:
            body += [
                f"assign done = seen == {repeats[0]}; assign diagnosis = ones >= {levels[0]};",
                "always @(posedge clk) if (rst) begin seen <= 0; ones <= 0; end",
                "  else if (obs_valid && !done) begin seen <= seen + 1; if (obs_data) ones <= ones + 1; end",
            ]
            return module(spec["name"], head, body)
        body += [
            by_block("final_count", [n - 1 for n in repeats]),
            by_block("level", levels),
            f"wire [{width - 1}:0] total = ones + obs_data;",
            "wire last = seen == final_count, decision = total >= level;",
        ]
        clear, step = "seen <= 0; ones <= 0;", "seen <= seen + 1; ones <= total;"

    def xor(blocks: list[int]) -> str:
        return " ^ ".join(f"decided[{index}]" for index in blocks)

    if queries or len(diagnoses) >= count:
        body += [f"reg [{count - 1}:0] decided;"]
        body += [f"assign diagnosis[{bit}] = {xor(used)};" for bit, used in enumerate(diagnoses)]
        keep = f"decided[block[{bits(count - 1) - 1}:0]] <= decision;"
    else:
        columns = [
            sum(1 << bit for bit, used in enumerate(diagnoses) if i in used) for i in range(count)
        ]
        body += [
            f"reg [{len(diagnoses) - 1}:0] decided; assign diagnosis = decided;",
            by_block("column", columns),
        ]
        keep = "if (decision) decided <= decided ^ column;"
    for port in range(outputs["response"]):
        arms = [(q, xor(blocks_in(row(spec["system"][q][port]), rows))) for q in queries]
        chain = "".join(f"query == {len(q)}'b{q} ? {value} : " for q, value in arms[:-1])
        body += [f"assign response[{port}] = {chain}{arms[-1][1]};"]
    body += [
        f"assign done = block == {count};",
        f"always @(posedge clk) if (rst) begin block <= 0; decided <= 0; {clear} end",
        "  else if (obs_valid && !done) begin",
        f"    if (last) begin {keep} block <= block + 1; {clear} end else begin {step} end",
        "  end",
    ]
    return module(spec["name"], head, body)


def decoder(rows: list[int], unknowns: int, repeats: int) -> list[str]:
    """A count for each block, a correlation for each mechanism, and the largest of those."""
    width, count = bits(repeats), len(rows)
    top, score = width * count - 1, bits(repeats * count)
    lines = [
        f"reg [{width - 1}:0] seen; reg [{top}:0] counts; assign done = block == {count};",
        "always @(posedge clk) if (rst) begin block <= 0; seen <= 0; end else if (obs_valid && !done) begin",
        f"  if (seen == 0) counts <= {{{width}'d0 + obs_data, counts[{top}:{width}]}};",
        f"  else counts[{top} -: {width}] <= counts[{top} -: {width}] + obs_data;",
        f"  if (seen == {repeats - 1}) begin seen <= 0; block <= block + 1; end else seen <= seen + 1;",
        "end",
    ]
    for index in range(count):
        lines += [
            f"wire [{width - 1}:0] ones{index} = counts[{width * index} +: {width}], zeros{index} = {repeats} - ones{index};"
        ]
    best = []
    for mechanism in range(2**unknowns):
        terms = [
            f"{'ones' if (row & mechanism).bit_count() & 1 else 'zeros'}{i}"
            for i, row in enumerate(rows)
        ]
        lines += [f"wire [{score - 1}:0] score{mechanism} = {' + '.join(terms)};"]
        best += [(f"score{mechanism}", str(mechanism))]
    while len(best) > 1:
        (a, first), (b, second), name = best.pop(0), best.pop(0), len(lines)
        lines += [
            f"wire [{score - 1}:0] top{name} = {b} > {a} ? {b} : {a};"
            f" wire [{unknowns - 1}:0] best{name} = {b} > {a} ? {second} : {first};"
        ]
        best += [(f"top{name}", f"best{name}")]
    return [*lines, f"assign diagnosis = {best[0][1]};"]


def module(name: str, head: list[str], body: list[str]) -> str:
    return (
        f"module {name} ({', '.join(head)});\n"
        + "".join(f"  {line}\n" for line in body)
        + "endmodule\n"
    )


if __name__ == "__main__":
    text = Path(sys.argv[1]).read_text(encoding="utf-8")
    print(direct(tomllib.loads(text, parse_float=Fraction)), end="")
