"""What interleaving gains and costs in a plan for bursts, as tables and as JSON."""

from typing import Any

from ..model.notation import number_text, rate_text
from ..model.planning import Interleaving, Plan
from ..model.risks.exact import log10
from .output import print_table


def chosen(plan: Plan) -> Interleaving:
    return next(one for one in plan.interleavings if one.depth == plan.depth)


def _plain(plan: Plan) -> Interleaving | None:
    """The best plan without interleaving, if one was found that meets the goal."""
    return next((one for one in plan.interleavings if one.depth == 1), None)


def to_json(plan: Plan) -> dict[str, Any] | None:
    if plan.depth is None:
        return None
    best, plain = chosen(plan), _plain(plan)
    return {
        "depth": best.depth,
        "reads": best.reads,
        "log10_gain": log10(plain.risk / best.risk) if plain and best.risk else None,
        "observations_saved": plain and sum(plain.reads) - sum(best.reads),
        "extra_data_bits": plain and best.data_bits - plain.data_bits,
        "by_depth": [
            {
                "depth": one.depth,
                "observations": sum(one.reads),
                "value": float(one.risk),
                "log10": log10(one.risk),
                "data_bits": one.data_bits,
            }
            for one in plan.interleavings
        ],
    }


def print_depths(plan: Plan, has_target: bool) -> None:
    def cells(one: Interleaving) -> tuple[object, ...]:
        mark = "<- this plan" if one.depth == plan.depth else ""
        return one.depth, f"{sum(one.reads):,}", rate_text(one.risk, 5), one.data_bits, mark

    print_table(
        map(cells, plan.interleavings), ("depth", "observations", plan.loss, "data bits", "")
    )
    print(_summary(chosen(plan), _plain(plan), has_target))


def _summary(best: Interleaving, plain: Interleaving | None, has_target: bool) -> str:
    if not plain:
        return "No plan without interleaving was found that meets the goal."
    if best is plain:
        return "No interleaving was found that pays."
    if has_target and (saved := sum(plain.reads) - sum(best.reads)):
        gain = f"saves {saved:,} of {sum(plain.reads):,} observations"
    elif best.risk:
        gain = f"divides the risk by {number_text(plain.risk / best.risk, 4)}"
    else:
        gain = "removes the risk"
    return (
        f"Interleaving {best.depth:,} probes {gain}. The data register has {best.data_bits:,} bits "
        f"in place of {plain.data_bits:,} ({best.data_bits - plain.data_bits:+,})."
    )
