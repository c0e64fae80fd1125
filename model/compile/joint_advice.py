"""Whether a core would be far smaller if its diagnoses counted as one word."""

from contextlib import suppress

from ..errors import TallygateError
from ..experiment import Experiment
from ..program.kept_counts import KeptCounts
from ..program.program import Program
from .cheapest_verdict import group_cells, logic_cells, trellis_or_table

_LARGE_GROUP_CELLS, _WORTHWHILE_SHARE = 100, 0.75
_MEANING = "It then finds the likeliest word, where now it makes the fewest bits wrong"


def joint_advice(experiment: Experiment, program: Program | None) -> str | None:
    """A sentence that recommends `joint`, or None if it would not save much logic.

    `program` is the logic core's own, or None if the experiment is too large for one.
    """
    if experiment.loss.joint or experiment.state_bits or experiment.deadline:
        return None
    if program is None:
        cells = max(_cells_under_joint(experiment).values(), default=0)
        advice = f"with joint = true under [loss], the largest group takes about {cells:,.0f} cells"
        return f"{advice}. {_MEANING}" if cells > _LARGE_GROUP_CELLS else None
    groups = (blocks for blocks in program.groups if len(blocks) > 1 and not program.has_own_rules)
    now = {blocks: group_cells([program.stages[at] for at in blocks]) for blocks in groups}
    if max(now.values(), default=0) < _LARGE_GROUP_CELLS:
        return None
    blocks = max(now, key=now.__getitem__)
    cells = _cells_under_joint(experiment).get(blocks, now[blocks])
    if cells > _WORTHWHILE_SHARE * now[blocks]:
        return None
    return (
        f"the group of {len(blocks)} blocks from schedule[{blocks[0]}] takes about "
        f"{now[blocks]:,.0f} logic cells, and would take about {cells:,.0f} with joint = true "
        f"under [loss]. {_MEANING}"
    )


def _cells_under_joint(experiment: Experiment) -> dict[tuple[int, ...], float]:
    """By its blocks, the estimate for each group that would get a decoder."""
    from ..parts.questions import Questions  # Late: most experiments never need them.
    from ..parts.whole_word import likeliest_word

    cells = {}
    with suppress(TallygateError):
        joint = experiment.replace(loss=experiment.loss.to_value() | {"joint": True})
        for site, question in Questions(joint).by_site.items():
            if question.choices and (solution := likeliest_word(site.part, question.choices)):
                rule = solution.rules[0]
                assert isinstance(rule, KeptCounts)
                cells[site.blocks] = logic_cells(trellis_or_table(rule.group.verdict))
    return cells
