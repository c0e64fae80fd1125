"""The plot of `tallygate fit`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..model.experiment.noise import Noise
from ..model.fitting import Fit
from ..model.fitting.votes import VoteCheck, VoteError
from .figures import mark_rates, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_MARKS = 7


def votes_plot(result: Fit) -> "Axes":
    """Both tables of the law with the highest bound, which is the one that limits the core."""
    bounded = [law for law in result.laws if law.errors]
    if not bounded:
        law = min(result.laws, key=lambda one: one.cells)
        return levels_plot(law.noise, f"{law.model}, {law.cells:,} cells")
    law = max(bounded, key=lambda one: one.errors[-1].at_most)
    block = f"block {law.blocks[0]}: " if result.laws[1:] else ""
    return errors_plot(law.errors, law.held_out, f"{block}{law.model} noise, {law.cells:,} cells")


def errors_plot(errors: Sequence[VoteError], held_out: Sequence[VoteCheck], title: str) -> "Axes":
    axes = new_axes("votes", "chance")
    votes, fitted, at_most = zip(*errors, strict=True)
    axes.plot(votes, fitted, color="C0", label="a majority errs: fitted")
    axes.fill_between(votes, fitted, at_most, color="C0", alpha=0.2, label="not excluded")
    if held_out:
        votes, predicted, observed, error = zip(*held_out, strict=True)
        axes.plot(votes, predicted, color="C1", label="two majorities differ: predicted")
        axes.errorbar(votes, observed, error, fmt="o", color="C1", markersize=4, label="held out")
    axes.set(xscale="log", yscale="log", title=title)
    marked = [one.votes for one in errors[:: 2 if len(errors) > _MOST_MARKS else 1]]
    axes.set_xticks(marked, map(str, marked))
    axes.set_xticks([], minor=True)
    axes.set_ylim(bottom=max(fitted[-1] / 2, at_most[-1] / 1e4), top=4 * at_most[0])
    mark_rates(axes.yaxis)
    axes.legend(fontsize="small")
    return axes


def levels_plot(noise: Noise, title: str) -> "Axes":
    """Under levels or decay no majority is taken, so this shows the noise itself."""
    axes = new_axes("level", "chance")
    for value, weights in enumerate(noise.likelihoods[0][1]):
        chances = [weight / noise.scale for weight in weights]
        axes.plot(chances, "o-", markersize=4, label=f"a true {value}")
    axes.set(yscale="log", title=title)
    axes.locator_params(axis="x", integer=True)
    mark_rates(axes.yaxis)
    axes.legend(fontsize="small")
    return axes
