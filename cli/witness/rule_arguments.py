"""The arguments that choose a family of cellular automata."""

import argparse
import re

from ...model.errors import InputError
from ...model.fields import show
from ...model.witness.automata import ALL_RULES


def add_rule_arguments(parser: argparse.ArgumentParser, widest: int) -> None:
    parser.add_argument(
        "--width", type=int, default=8, help=f"cells on the ring (default 8, at most {widest:,})"
    )
    parser.add_argument("--rules", metavar="0,128", help="the candidates (default: all 256)")


def load_rules(arguments: argparse.Namespace) -> list[int]:
    if arguments.rules is None:
        return list(ALL_RULES)
    words = arguments.rules.replace(",", " ").split()
    for word in words:
        if not re.fullmatch("[0-9]{1,9}", word):
            raise InputError(
                f"--rules: {show(word)} is no rule; list numbers from 0 to 255, as in 30,110"
            )
    return [int(word) for word in words]
