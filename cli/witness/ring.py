"""`tallygate witness ring`: rows that identify a cellular automaton of any radius."""

import argparse
import random
import re

from ...model.errors import InputError
from ...model.fields import show
from ...model.witness.adaptive import Inquiry, identify
from ...model.witness.amounts import exact
from ...model.witness.ring import RingAutomata, nearby_rules
from ..output import add_output_arguments, print_json, print_table

_CHOOSERS = ("identification", "information", "coverage", "learned", "beam", "sampled", "random")
_LOOP_OPTIONS = ("noise", "error", "total_budget", "max_queries", "confirm")
_MEANINGS = {
    "identified": "confirmed on every neighbourhood of this radius",
    "only candidate left": "not confirmed; the truth may be outside the family",
    "no candidate fits": "the truth is outside the family",
    "inseparable": "no row tells the rules left apart",
    "out of budget": "the rules left differ, but the budgets allow no row that shows it",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--radius", type=int, default=2, help="cells seen on each side (default 2)")
    add("--width", type=int, default=32, help="cells on the ring (default 32)")
    family = parser.add_mutually_exclusive_group(required=True)
    family.add_argument("--rules", metavar="30,0x6e", help="the candidates")
    family.add_argument("--base", metavar="RULE", help="draw the candidates around this rule")
    add("--flips", type=int, help="the most bits that differ from --base (default 2)")
    add("--set-size", type=int, help="rules drawn, with --base itself (default 32, or all)")
    add("--prior", metavar="3,1", help="a weight for each candidate (default: equal)")
    add("--forbidden", default="", metavar="0,5", help="cells that stay 0, counted from 0")
    add("--costs", metavar="1,2.5", help="the cost of a one in each cell (default 1)")
    add("--budget", help="the most that a row may cost")
    add("--objective", choices=_CHOOSERS, help="the chooser (default: exact, or else coverage)")
    add("--seed", type=int, default=0)
    loop = parser.add_argument_group("the adaptive loop, against a simulated world").add_argument
    loop("--truth", metavar="RULE", help="the world's rule; without it, only a first row is chosen")
    loop("--noise", help="the chance that a cell is misread (default 0)")
    loop("--error", help="the chance of a wrong ending that is allowed (default 0.001)")
    loop("--total-budget", help="the most that all rows may cost")
    loop("--max-queries", type=int, help="the most rows")
    loop("--no-confirm", dest="confirm", action="store_const", const=False, help="skip confirming")
    add_output_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    ring = RingAutomata(
        _rules(arguments),
        arguments.radius,
        arguments.width,
        forbidden=[_number(word, "--forbidden") for word in _words(arguments.forbidden) or ()],
        costs=_words(arguments.costs),
    )
    shared = {key: getattr(arguments, key) for key in ("budget", "objective", "seed")}
    shared["prior"] = _words(arguments.prior)
    loop = {key: given for key in _LOOP_OPTIONS if (given := getattr(arguments, key)) is not None}
    if arguments.truth is None:
        if loop:
            raise InputError("the flags of the adaptive loop need a world; give --truth")
        choice = ring.choose_row(**shared)
        fields = vars(choice) | {"cost": str(choice.cost), "r_avg": str(choice.r_avg)}
        del fields["value"]
        if arguments.json:
            print_json(fields | {"rules": list(map(str, ring.candidates))})
        else:
            print_table(fields.items())
        return

    truth, noise = _number(arguments.truth, "--truth"), exact(arguments.noise or 0, "--noise")
    ring.step(truth, "0" * ring.width)  # A bad rule is refused even if no row is asked.
    chance = random.Random(f"noise {arguments.seed}")

    def world(row: str) -> str:
        return "".join(str(int(cell) ^ (chance.random() < noise)) for cell in ring.step(truth, row))

    # A refuted rule is dropped, so that no script takes it for the answer.
    loop.setdefault("confirm", True)
    _report(identify(ring, world, **shared, **loop), arguments.json)


def _report(inquiry: Inquiry[int, str], as_json: bool) -> None:
    rules = list(map(str, inquiry.candidates))  # As text, since JSON readers round long numbers.
    if as_json:
        likeliest = str(inquiry.likeliest) if rules else None
        fields = vars(inquiry) | {"candidates": rules, "likeliest": likeliest}
        del fields["decision"]
        print_json(fields | {"cost": str(inquiry.cost)})
        return
    print_table(inquiry.steps, ("row", "seen"))
    print(f"\n{inquiry.status}: {_MEANINGS[inquiry.status]}")
    summary = [("chooser", inquiry.objective), ("rows", len(inquiry.steps)), ("cost", inquiry.cost)]
    left = [("rules left", ", ".join(rules)), ("neighbourhoods untested", inquiry.untested)]
    print_table([*summary, *(left if rules else ())])


def _rules(arguments: argparse.Namespace) -> list[int]:
    if arguments.base is None:
        if arguments.flips is not None or arguments.set_size is not None:
            raise InputError("--flips and --set-size draw around --base, so leave out --rules")
        return [_number(word, "--rules") for word in _words(arguments.rules) or ()]
    flips = 2 if arguments.flips is None else arguments.flips
    base = _number(arguments.base, "--base")
    return nearby_rules(base, arguments.radius, flips, arguments.set_size, arguments.seed)


def _words(listed: str | None) -> list[str] | None:
    return None if listed is None else listed.replace(",", " ").split()


def _number(word: str, flag: str) -> int:
    if not re.fullmatch("[0-9]+|0[xX][0-9a-fA-F]+", word):
        raise InputError(f"{flag}: {show(word)} is no whole number; write it as 110 or 0x6e")
    return int(word, 16 if "x" in word.lower() else 10)
