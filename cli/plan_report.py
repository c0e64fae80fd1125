"""The tables, JSON and plot of a plan. The datasheet can show them too."""

import argparse
from collections.abc import Sequence
from fractions import Fraction
from itertools import groupby
from math import ceil
from typing import TYPE_CHECKING, Any

from ..model.experiment.schedule import Block
from ..model.notation import FULL_DIGITS, at_least_text, number_text, rate_text
from ..model.planning import Plan
from ..model.planning.goal import MAX_BUDGET
from ..model.risks.exact import exact_text, log10
from ..model.widths import memory
from . import plan_interleaving, plan_rates
from .assumptions import assumption_notes
from .figures import mark_rates, new_axes
from .memory_report import states_text
from .messages import with_flags
from .noise_arguments import given_noise
from .output import print_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CURVE_POINTS = 24


class PlanReport:
    """A plan as `tallygate plan` prints it, in tables or as JSON."""

    def __init__(self, plan: Plan, arguments: argparse.Namespace) -> None:
        self._plan, self._sequential = plan, arguments.sequential
        limits = (arguments.target, arguments.miss, arguments.false_alarm)
        self._bounded = "risk" if limits == (None, None, None) else "observations"
        self._memory = memory(plan.experiment)
        self._restrictions = [with_flags(one, arguments) for one in plan.restrictions]
        self._doubt = with_flags(plan.doubt, arguments)
        self._notes = assumption_notes(plan.experiment, *given_noise(arguments))

    def to_json(self) -> dict[str, Any]:
        plan = self._plan
        mean = plan.observations
        return {
            "repeats": plan.repeats,
            "leads": plan.leads,
            "deadline": plan.experiment.deadline,
            "observations": exact_text(mean) if self._sequential or mean % 1 else int(mean),
            "loss": plan.loss,
            "tolerate": plan.tolerate,
            "risk": exact_text(plan.risk) if plan.exact else None,
            "value": float(plan.risk),
            "log10": log10(plan.risk),
            "channel_risk": None if plan.channel_risk is None else exact_text(plan.channel_risk),
            "prices": plan.experiment.loss.to_value(),
            "rates": list(map(plan_rates.to_json, plan.rates)),
            "interleaving": plan_interleaving.to_json(plan),
            "optimal": plan.optimal,
            "bound": None if plan.bound is None else {self._bounded: exact_text(plan.bound)},
            "restrictions": self._restrictions,
            "notes": self._notes,
            "peak_states": self._memory.peak_states,
            "state_bits": self._memory.state_bits,
            "data_bits": self._memory.data_bits,
        }

    def print(self) -> None:
        plan, least = self._plan, self._memory
        deadline = plan.experiment.deadline
        settings = ("cap", "lead") if self._sequential else ("cap" if deadline else "repeats",)
        headers = ("probes" if plan.depth else "blocks", "context", "port", *settings)
        print_table((row[: len(headers)] for row in _block_rows(plan)), headers)
        unit = " a channel" if least.channels > 1 else ""
        mean = " on average" if plan.experiment.length is None else ""
        peak = "at most " * (not least.is_least) + states_text(least.peak_states)
        register = f"{least.data_bits:,} ({peak} states at the peak)"
        print()
        print_table(
            [
                *([("deadline", f"{deadline:,}")] if deadline else []),
                ("observations", f"{number_text(plan.observations)}{unit}{mean}"),
                *self._risk_rows(),
                *self._price_rows(),
                ("data bits", register),
            ]
        )
        if plan.rates:
            print()
            plan_rates.print_rates(plan)
        if plan.depth:
            print()
            plan_interleaving.print_depths(plan, has_target=self._bounded == "observations")
        print("", *self._notes, "", self._verdict(), sep="\n")
        for restriction in self._restrictions:
            print(f"- {restriction}")

    def _risk_rows(self) -> list[tuple[str, str]]:
        plan = self._plan
        figure = rate_text(plan.risk, FULL_DIGITS)
        if plan.tolerate:
            figure += f" (more than {plan.tolerate:,} of {plan.experiment.channels:,} wrong)"
        if plan.channel_risk is None:
            return [(plan.loss, figure)]
        each = f"{rate_text(plan.channel_risk, FULL_DIGITS)} a channel"
        return [(plan.loss, figure), ("any_diagnosis", each)]

    def _price_rows(self) -> list[tuple[str, str]]:
        listed = [
            key if price is True else f"{key} {number_text(Fraction(price))}"
            for key, price in self._plan.experiment.loss.to_value().items()
        ]
        return [("[loss]", ", ".join(listed))] if listed else []

    def _verdict(self) -> str:
        bound = self._plan.bound
        if bound is None:
            return "Proved optimal for this model of the noise, within these restrictions:"
        fewer = "a shorter deadline" if self._plan.experiment.deadline else "fewer observations"
        less = "less risk" if self._bounded == "risk" else fewer
        known = f"No plan has {less} than about {at_least_text(bound, FULL_DIGITS)}"
        return (
            f"Not proved optimal {self._doubt}.\n"
            f"{known if bound else 'No bound above 0 is known'} within these restrictions:"
        )


def _planned_blocks(plan: Plan) -> Sequence[Block]:
    """Under bursts a probe's turns count as one block."""
    return plan_interleaving.chosen(plan).probes if plan.depth else plan.experiment.schedule


def _block_rows(plan: Plan) -> list[tuple[str, ...]]:
    """A long schedule has one row for each run of equal settings."""
    schedule = _planned_blocks(plan)

    def key(index: int) -> object:
        return (schedule[index].repeats, schedule[index].lead) if len(schedule) > 16 else index

    rows: list[tuple[str, ...]] = []
    for _, run in groupby(range(len(schedule)), key):
        first, *rest = run
        block = schedule[first]
        probe = (f"{first}-{rest[-1]}", "", "") if rest else (str(first), block.context, block.port)
        rows.append((*probe, str(block.repeats or "-"), str(block.lead or "-")))
    return rows


def _budget(plan: Plan) -> Fraction:
    """Under a deadline, most runs may take far fewer observations than it allows."""
    return Fraction(plan.experiment.deadline or plan.observations)


def budgets_around(plan: Plan) -> list[int]:
    """Budgets from one observation a block to half as many again as the plan takes."""
    fewest = 1 if plan.experiment.deadline else len(_planned_blocks(plan))
    spare = min(ceil(_budget(plan) * Fraction(3, 2)), MAX_BUDGET) - fewest
    return sorted({fewest + spare * point // _CURVE_POINTS for point in range(_CURVE_POINTS + 1)})


def risk_plot(curve: Sequence[Plan], marked: Plan | None = None, name: str = "this plan") -> "Axes":
    """Risk against budget, from `risk_curve`. A risk of 0 has no logarithm, and is left out."""
    axes = new_axes("deadline" if curve[0].experiment.deadline else "observations", curve[0].loss)
    axes.locator_params(axis="x", integer=True)

    def draw(plans: Sequence[Plan], style: str, label: str) -> None:
        if points := [(float(_budget(one)), log10(one.risk)) for one in plans if one.risk]:
            axes.plot(*zip(*points, strict=True), style, label=label)

    draw([one for one in curve if one.optimal], ".-", "optimal in the model")
    draw([one for one in curve if not one.optimal], "x", "best found, not proved")
    draw([marked] if marked else [], "o", name)
    if axes.lines:
        mark_rates(axes.yaxis, are_logarithms=True)
        axes.legend()
    return axes
