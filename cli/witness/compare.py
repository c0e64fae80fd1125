"""`tallygate witness compare`: three choosers on random sets of cellular automata."""

import argparse

from ...model.witness.automata import MAX_EXHAUSTIVE_WIDTH, every_row_table
from ...model.witness.comparison import compare_choosers
from ..output import add_output_arguments, print_json, print_table
from .rule_arguments import add_rule_arguments, load_rules

_MEANS = ("identified", "remaining", "queries", "cost")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_rule_arguments(parser, MAX_EXHAUSTIVE_WIDTH)
    parser.add_argument("--set-size", type=int, help="rules in a drawn set (default 16, or all)")
    parser.add_argument("--trials", type=int, default=200, help="sets drawn (default 200)")
    parser.add_argument("--budget", default="3", help="the most that a row may cost (default 3)")
    parser.add_argument("--queries", type=int, default=1, help="rows in a trial (default 1)")
    parser.add_argument("--seed", type=int, default=0)
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    rules = load_rules(arguments)
    records = compare_choosers(
        every_row_table(arguments.width, rules),
        min(16, len(rules)) if arguments.set_size is None else arguments.set_size,
        trials=arguments.trials,
        budget=arguments.budget,
        max_queries=arguments.queries,
        seed=arguments.seed,
    )
    if arguments.json:
        print_json([{key: str(value) for key, value in vars(one).items()} for one in records])
    else:
        print_table(
            [
                (one.objective, *(f"{float(getattr(one, key)):.3f}" for key in _MEANS))
                for one in records
            ],
            ("objective", *_MEANS),
        )
