"""Whether the default ever scores worse than another of our methods, over shapes and budgets.

It counts as worse if the whole 95% interval of a rival's score over its own lies below 1. The
widest shape has one network and so no interval; its error is a mean over 1,024 neurons.
"""

from pathlib import Path
from typing import NamedTuple

from moments_study import SHAPE_SEED, gathered, ratio, raw_error, score

from tallygate.cli.output import print_table
from tallygate.model.moments import Method, estimate, ground_truth, random_network
from tallygate.model.moments.backend import Array
from tallygate.model.moments.choice import default_budget
from tallygate.model.moments.monte_carlo import sample_flops


class Shape(NamedTuple):
    """A case to try. `rivals` join the plain chain and Monte Carlo, which always run."""

    width: int
    depth: int
    budget: int
    networks: int
    truth_samples: int
    rivals: tuple[Method, ...]


KERDOCK = Method("kerdock")
SHAPES = [
    # whestbench's current round. Part of a design scores the same at any length past the free
    # tenth, so kerdock runs for a quarter of its usual samples.
    Shape(1024, 16, 1 << 41, 1, 1 << 17, (Method("kerdock", 16_384, 4),)),
    # Its warm-up round.
    Shape(256, 8, 68 * 10**9, 4, 1 << 18, (KERDOCK, Method("blend", 10_240, 4))),
    Shape(256, 32, 4 * 10**10, 3, 1 << 17, (Method("kerdock", 12_288), Method("trajectory"))),
    Shape(256, 2, default_budget(256, 2), 4, 1 << 19, (KERDOCK, Method("kerdock", strassen=4))),
    Shape(100, 5, default_budget(100, 5), 8, 1 << 19, (KERDOCK, Method("blend", 7_168, 2))),
    Shape(64, 16, default_budget(64, 16), 8, 1 << 19, (KERDOCK, Method("blend", 7_168, 2))),
]


def shape_scores(seed: int, cache: Path, shape: Shape) -> dict[str, Array]:
    weights = random_network(shape.width, shape.depth, seed)
    truth = ground_truth(weights, shape.truth_samples, cache=cache)
    free_samples = shape.budget // 10 // sample_flops(shape.width, shape.depth)
    rivals = [Method("plain"), Method("monte-carlo", free_samples), *shape.rivals]
    methods = {"default": Method(budget=shape.budget)} | {_label(one): one for one in rivals}
    scores = {}
    for name, method in methods.items():
        result = estimate(weights, method, seed)
        assert result.flops <= shape.budget, f"{name} overspends"
        scores[name] = score(raw_error(result.mean[-1], truth), result.flops, shape.budget)
    return scores


def print_shapes(cache: Path) -> None:
    rows = []
    for shape in SHAPES:
        seeds = range(SHAPE_SEED, SHAPE_SEED + shape.networks)
        scores = gathered(shape_scores, seeds, cache, shape)
        default = scores.pop("default")
        chosen = Method(budget=shape.budget).chosen(shape.width, shape.depth)
        case = f"{shape.width} x {shape.depth}, {shape.budget:.3g} FLOPs, {len(seeds)} networks"
        rows.append([case, f"default: {_label(chosen)}", f"{default.mean():.3g}", "", ""])
        for name, rival in scores.items():
            gain = ratio(rival, default)
            verdict = "WORSE" if gain.high < 1 else "better" if gain.low > 1 else "level"
            rows.append(["", name, f"{rival.mean():.3g}", gain, verdict])
    print_table(rows, ["shape", "method", "score", "over the default's", "the default is"])


def _label(method: Method) -> str:
    samples = f", {method.samples:,} samples" if method.samples else ""
    strassen = f", Strassen {method.strassen}" if method.strassen else ""
    return method.name + samples + strassen
