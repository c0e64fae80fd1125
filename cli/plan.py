"""`tallygate plan`: the best repeats for a budget or a target, or the paper's comparison."""

import argparse
from math import ceil
from pathlib import Path
from typing import Any

from ..model import fields
from ..model.errors import ExperimentError, InputError
from ..model.experiment import Experiment
from ..model.experiment.losses import LOSSES
from ..model.planning import compare_allocations, plan, risk_curve
from ..model.planning.freedom import check_uncapped
from ..model.planning.goal import EXPECTED_LOSS
from ..model.planning.planner import TIME_LIMIT
from ..model.risks import risk
from . import plan_comparison, plan_report
from .experiment_arguments import add_experiment_arguments, add_tolerate_argument, load_experiment
from .figures import save_plot
from .noise_arguments import add_noise_arguments, given_noise
from .output import add_output_arguments, print_json
from .plan_rates import rate_plot


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_experiment_arguments(parser)
    goal = parser.add_argument_group("the goal (default: the experiment's own length as budget)")
    either = goal.add_mutually_exclusive_group()
    either.add_argument("--budget", metavar="N", help="the least risk in N observations a channel")
    either.add_argument("--target", metavar="RISK", help="the fewest observations for this risk")
    for flag, wrong in (("--miss", "0 for a 1"), ("--false-alarm", "1 for a 0")):
        goal.add_argument(flag, metavar="P", help=f"or, for this chance of the diagnosis {wrong}")
    losses = [*LOSSES, EXPECTED_LOSS]
    goal.add_argument(
        "--loss",
        choices=losses,
        metavar="KEY",
        help=f"{', '.join(losses)} (default: the last under the file's own odds; else hamming, "
        "or without queries any wrong diagnosis)",
    )
    add_tolerate_argument(goal)
    add_noise_arguments(
        parser.add_argument_group("bursts: interleave the probes (without a goal, repeats stay)")
    )
    search = parser.add_argument_group("the search")
    search.add_argument(
        "--sequential",
        action=argparse.BooleanOptionalAction,
        help="let blocks end early (default: only if the experiment's do)",
    )
    search.add_argument(
        "--adaptive",
        action="store_true",
        help="plan a deadline, within which the controller picks each probe",
    )
    search.add_argument("--max-state-bits", type=int, metavar="B", help="of the data register")
    search.add_argument("--max-repeats", type=int, metavar="N", help="of any one block")
    search.add_argument(
        "--time-limit",
        type=float,
        default=TIME_LIMIT,
        metavar="SECONDS",
        help=f"then give the best plan found and a bound (default {TIME_LIMIT:g})",
    )
    search.add_argument(
        "--compare", action="store_true", help="instead, list the paper's (n, r) for the budget"
    )
    parser.add_argument("--write", type=Path, metavar="FILE", help="save the planned experiment")
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="risk against budget; with --compare, states"
    )
    parser.add_argument(
        "--plot-errors", type=Path, metavar="FILE", help="misses against false alarms, by price"
    )
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    experiment = load_experiment(arguments)
    aims = ("budget", "target", "miss", "false_alarm")
    true_noise, bursts = given_noise(arguments)
    if not bursts and all(getattr(arguments, key) is None for key in aims):
        arguments.budget = _own_length(experiment)
    if arguments.compare:
        return _compare(arguments)
    path, source = arguments.write, arguments.experiment
    if path and source and path.exists() and path.samefile(source):
        raise InputError(f"--write {path}: that would lose the file's comments; name another file")

    if arguments.sequential is None and not (arguments.adaptive or experiment.deadline):
        arguments.sequential = experiment.length is None
    keys = ["loss", "tolerate", "sequential", "adaptive", "max_state_bits", "max_repeats"]
    options: dict[str, Any] = {key: getattr(arguments, key) for key in keys}
    options |= {"bursts": bursts, "true_noise": true_noise, "time_limit": arguments.time_limit}
    if bursts and arguments.plot_errors:
        raise InputError("--plot-errors varies a price, which cannot go with --bursts; use --plot")
    if arguments.plot and (arguments.miss, arguments.false_alarm) != (None, None):
        raise InputError("--plot draws one risk against budget; for two limits use --plot-errors")
    best = plan(experiment, **{key: getattr(arguments, key) for key in aims}, **options)
    report = plan_report.PlanReport(best, arguments)
    if arguments.plot:
        curve = risk_curve(experiment, plan_report.budgets_around(best), **options)
        save_plot(plan_report.risk_plot(curve, best), arguments.plot)
    if arguments.plot_errors:
        marked = {"this plan": best.experiment, "the file's own": experiment}
        save_plot(rate_plot(marked, arguments.time_limit), arguments.plot_errors)
    if path:
        best.experiment.save(path)
    if arguments.json:
        print_json(report.to_json())
    else:
        report.print()
    return 0


def _own_length(experiment: Experiment) -> int:
    """Under a price on observations it is the mean, rounded up."""
    if experiment.deadline:
        return experiment.deadline
    check_uncapped(experiment)
    if experiment.loss.observation is not None:
        return ceil(risk(experiment).observations)
    if not experiment.length:
        raise ExperimentError("the experiment has no fixed length; give --budget or --target")
    return experiment.length


def _compare(arguments: argparse.Namespace) -> int:
    others: tuple[str, ...] = ("experiment", "target", "max_state_bits", "max_repeats", "write")
    others += ("miss", "false_alarm", "plot_errors", "bursts", "true_noise")
    given = any(getattr(arguments, key) is not None for key in others)
    if given or arguments.sequential or arguments.adaptive or arguments.tolerate:
        raise InputError(
            "--compare lists the paper's experiment at a --budget; drop the file, --target, "
            "--miss, --false-alarm, --tolerate, --sequential, --adaptive, --max-state-bits, "
            "--max-repeats, --bursts, --true-noise, --plot-errors and --write"
        )

    def build(n: int, r: int) -> Experiment:
        return load_experiment(argparse.Namespace(**vars(arguments) | {"n": n, "r": r}))

    budget = int(fields.exact_number(arguments.budget, "--budget"))
    rows = compare_allocations(build, budget, arguments.loss)
    if arguments.plot:
        save_plot(plan_comparison.pareto_plot(rows), arguments.plot)
    if arguments.json:
        print_json([plan_comparison.to_json(row) for row in rows])
    else:
        plan_comparison.print_comparison(rows)
    return 0
