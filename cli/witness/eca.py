"""`tallygate witness eca`: the frontier of a family of elementary cellular automata."""

import argparse
from fractions import Fraction
from pathlib import Path
from typing import Any

from ...model.errors import InputError
from ...model.witness import automata
from ...model.witness.choice import OBJECTIVES, Objective, Score, best_query, score
from ..figures import new_axes, save_plot
from ..output import add_output_arguments, print_json, print_table
from .rule_arguments import add_rule_arguments, load_rules

_WIDEST_ROW_SHOWN = 64


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_rule_arguments(parser, automata.MAX_WIDTH)
    parser.add_argument(
        "--method",
        choices=("coverage", "exhaustive"),
        default="coverage",
        help=f"exhaustive runs every row, to width {automata.MAX_EXHAUSTIVE_WIDTH}",
    )
    parser.add_argument("--budget", help="also give the best row of at most this cost")
    parser.add_argument("--objective", choices=OBJECTIVES, help="what makes that row the best")
    parser.add_argument(
        "--decide", metavar="111", help="value a row by a guess at this neighbourhood's next cell"
    )
    parser.add_argument("--row", action="append", default=[], help="also score this row")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="the frontier: svg, png or pdf")
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    rules = load_rules(arguments)
    survey = automata.survey_automata(arguments.width, rules, arguments.method)
    decisions = None
    if arguments.decide is not None:
        decisions = automata.neighbourhood_decisions(arguments.decide, rules)
    elif arguments.objective == "value":
        raise InputError("--objective value needs a decision; name one, as in --decide 111")
    scores = []
    for row in arguments.row:
        if len(row) != arguments.width:
            raise InputError(f"--row {row} has {len(row)} cells, but --width is {arguments.width}")
        scores.append(score(automata.automata_table([row], rules), row, decisions))
    best = None
    if arguments.budget is not None or arguments.objective or (decisions and not scores):
        table = automata.automata_table(automata.cheapest_rows(arguments.width), rules)
        usual: Objective = "value" if decisions else "identification"
        best = best_query(table, arguments.budget, arguments.objective or usual, decisions)
    if arguments.plot:
        _plot(survey, arguments.plot)

    if arguments.json:
        lists = {
            "frontier": [_json(point) for point in survey.frontier],
            "best": best and _json(best),
            "rows": [_json(one) for one in scores],
        }
        print_json(vars(survey) | lists)
        return
    _print_survey(survey, len(rules))
    labelled = [("given", one) for one in scores]
    if best:
        labelled.append((f"best for {best.objective}", best))
    if labelled:
        print()
        headers = ("", "row", "cost", "R_max", "R_avg", "bits", "value")
        print_table([(label, *_cells(one)) for label, one in labelled], headers)


def _json(record: Any) -> dict[str, object]:
    return {key: str(one) if type(one) is Fraction else one for key, one in vars(record).items()}


def _cells(one: Score[str]) -> tuple[object, ...]:
    value = "" if one.value is None else one.value
    return one.query, one.cost, one.r_max, one.r_avg, f"{one.information:.4g}", value


def _print_survey(survey: automata.AutomataSurvey, rules: int) -> None:
    width = len(survey.frontier) - 1
    print(f"{rules} rules on {width} cells; objective: {survey.objective}; by {survey.method}\n")
    columns = 4 if width <= _WIDEST_ROW_SHOWN else 3
    rows = [(one.cost, one.worst, f"{float(one.mean):.2f}", one.row) for one in survey.frontier]
    headers = ("cost", "largest class, best row", "mean over rows", "best row")
    print_table([row[:columns] for row in rows], headers[:columns])
    profile = "; ".join(f"{pairs:,} at cost {at}" for at, pairs in enumerate(survey.pair_profile))
    print()
    print_table(
        [
            ("query classes", survey.query_classes),
            ("universal rows", f"{survey.universal_rows:,}"),
            ("pairs, by cheapest witness", profile or "none"),
            ("pairs with no witness", f"{survey.inseparable_pairs:,}"),
        ]
    )


def _plot(survey: automata.AutomataSurvey, path: Path) -> None:
    axes = new_axes("cost: ones in the row", "largest class of rules left")
    marker = "o" if len(survey.frontier) <= _WIDEST_ROW_SHOWN else ""
    axes.plot([one.worst for one in survey.frontier], marker=marker, label="best row")
    means = [float(one.mean) for one in survey.frontier]
    axes.plot(means, marker=marker, linestyle="--", label="mean over rows")
    axes.set_yscale("log", base=2)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.locator_params(axis="x", integer=True)
    axes.legend()
    save_plot(axes, path)
