"""Direct designs for equal, independent bits under a deadline, each bit on a port of its own."""

from .direct import bits, module


def _shell(name: str, count: int, deadline: int, body: list[str]) -> str:
    head = ["input clk, rst, obs_valid, obs_data", "output obs_ready, done"]
    head += [f"output [{bits(count - 1) - 1}:0] probe_port", f"output [{count - 1}:0] diagnosis"]
    clock = [
        f"reg [{bits(deadline) - 1}:0] seen; assign done = seen == {deadline}, obs_ready = !done;",
        "wire take = obs_valid && !done;",
        "always @(posedge clk) if (rst) seen <= 0; else if (take) seen <= seen + 1;",
    ]
    return module(name, head, clock + body)


def least_certain(name: str, count: int, deadline: int) -> str:
    """A sign and a lead for each bit, and a tree that finds the smallest lead."""
    top, index = bits(-(-deadline // count)) - 1, bits(count - 1) - 1
    body, best = [f"reg [{count - 1}:0] signs; assign diagnosis = signs;"], []
    for at in range(count):
        body += [
            f"reg [{top}:0] lead{at};",
            f"always @(posedge clk) if (rst) begin lead{at} <= 0; signs[{at}] <= 0; end",
            f"  else if (take && probe_port == {at}) begin",
            f"    if (lead{at} == 0) signs[{at}] <= obs_data;",
            f"    if (lead{at} == 0 || obs_data == signs[{at}]) lead{at} <= lead{at} + 1;",
            f"    else lead{at} <= lead{at} - 1;",
            "  end",
        ]
        best.append((f"lead{at}", str(at)))
    while len(best) > 1:
        (a, first), (b, second), label = best.pop(0), best.pop(0), len(body)
        body += [
            f"wire [{top}:0] low{label} = {b} < {a} ? {b} : {a};",
            f"wire [{index}:0] which{label} = {b} < {a} ? {second} : {first};",
        ]
        best.append((f"low{label}", f"which{label}"))
    return _shell(name, count, deadline, [*body, f"assign probe_port = {best[0][1]};"])


def plain_rounds(name: str, count: int, deadline: int) -> str:
    """tallygate's own rule, written with binary counters."""
    rounds = -(-deadline // count)
    body = [
        f"reg [{count - 1}:0] signs; assign diagnosis = signs;",
        f"reg [{bits(count - 1) - 1}:0] pointer; assign probe_port = pointer;",
        f"reg [{bits(rounds - 1) - 1}:0] round, lead;",
        "wire widens = lead == 0 || obs_data == signs[pointer], leaves = widens && lead == round;",
        "always @(posedge clk)",
        "  if (rst) begin signs <= 0; pointer <= 0; round <= 0; lead <= 0; end",
        "  else if (take) begin",
        "    if (lead == 0) signs[pointer] <= obs_data;",
        f"    if (!leaves || pointer == {count - 1}) lead <= widens ? lead + 1 : lead - 1;",
        f"    if (leaves) pointer <= pointer == {count - 1} ? 0 : pointer + 1;",
        f"    if (leaves && pointer == {count - 1}) round <= round + 1;",
        "  end",
    ]
    return _shell(name, count, deadline, body)
