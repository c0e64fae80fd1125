"""`tallygate check`: ranks, identifiability and the limits."""

import argparse

from ..model.compile import group_decisions
from ..model.compile.checked_factors import checked_factors
from ..model.compile.compiler import compile_program
from ..model.errors import LimitError
from ..model.experiment import Experiment, schedule, system
from ..model.experiment import description as experiment_limits
from ..model.fields import show
from ..model.witness.identifiability import Identifiability, OpenTarget, check_schedule
from ..model.witness.linked_set import MAX_LINKED_BITS
from ..model.witness.probes import NoSuite, ProbeSuite, describe_mechanism, design_suite
from .experiment_arguments import add_experiment_arguments, load_experiment
from .finished import trail
from .output import add_output_arguments, print_json, print_table
from .witness.probe_output import mechanism_json, print_suite, suite_json

LIMITS = {
    "unknowns": system.MAX_UNKNOWNS,
    "blocks": schedule.MAX_BLOCKS,
    "repeats": schedule.MAX_REPEATS,
    "probes": system.MAX_PROBES,
    "channels": experiment_limits.MAX_CHANNELS,
    "entries_in_a_dependent_group": group_decisions.MAX_GROUP_SIZE,
    "hidden_bits_linked_with_a_formula": MAX_LINKED_BITS,
}

# The probes to add, or why none are given.
Mend = ProbeSuite | NoSuite | LimitError | None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_experiment_arguments(parser)
    add_output_arguments(parser)
    limits = ", ".join(f"{limit:,} {name.replace('_', ' ')}" for name, limit in LIMITS.items())
    parser.epilog = f"Exit status 1 if a target is open and nothing fills it in. Limits: {limits}."


def run(arguments: argparse.Namespace) -> int:
    experiment = load_experiment(arguments)
    found = check_schedule(experiment)
    too_large = None if found.undetermined else why_too_large(experiment)
    mend = _mend(experiment, found)
    trail(arguments).is_too_large = bool(too_large)
    trail(arguments).has_probes_to_add = isinstance(mend, ProbeSuite)
    if arguments.json:
        print_json(_as_json(experiment, found, mend) | {"too_large": too_large})
    else:
        _print_text(experiment, found, mend)
        if too_large:
            print(f"\nThe controller is too large to build: {too_large}.")
    return 1 if found.undetermined else 0


def why_too_large(experiment: Experiment) -> str | None:
    """The compiler's refusal for size, or None. Any other refusal of the compiler is raised."""
    is_plain = not (experiment.has_own_odds or experiment.state_bits or experiment.deadline)
    try:
        (checked_factors if is_plain else compile_program)(experiment)
    except LimitError as error:
        return str(error)
    return None


def _mend(experiment: Experiment, found: Identifiability) -> Mend:
    """The probes that would determine the open targets.

    None are sought for what [unobserved] fills in, since the user chose to go without them.
    """
    if not found.undetermined and not (found.assumed and experiment.has_own_odds):
        return None
    try:
        suite = design_suite(experiment, extend=True, time_limit=0)
    except (NoSuite, LimitError) as refusal:
        return refusal
    return suite if suite.probes else None


def _as_json(experiment: Experiment, found: Identifiability, mend: Mend) -> dict[str, object]:
    def target_json(one: OpenTarget | None) -> object:
        return one and {
            "label": one.label,
            "target": experiment.spell(one.target),
            "mechanisms": [mechanism_json(experiment, each) for each in one.mechanisms],
        }

    return {
        "rank": found.rank,
        "identifiable": found.identifiable,
        "accepted": not found.undetermined,
        "unknowns": len(experiment.unknowns),
        "blocks": len(experiment.schedule),
        "target_rank": found.target_rank,
        "undetermined": target_json(found.undetermined),
        "assumed": target_json(found.assumed),
        "open_targets": found.open_targets,
        "add": suite_json(mend) if isinstance(mend, ProbeSuite) else None,
        "limits": LIMITS,
    }


def _print_text(experiment: Experiment, found: Identifiability, mend: Mend) -> None:
    rows = [
        ("experiment", experiment.name),
        ("unknowns", len(experiment.unknowns)),
        ("blocks", len(experiment.schedule)),
        ("rank of the schedule", found.rank),
        ("rank of the targets", found.target_rank),
        ("identifiable", "yes" if found.identifiable else "no"),
    ]
    print_table([row for row in rows if row[1] is not None])
    if experiment.decay:
        print(
            "This is about the first values, as if nothing decayed; `tallygate risk` counts decay."
        )
    if target := found.undetermined or found.assumed:
        print(
            f"\nThe schedule cannot determine {target.label}, "
            f"{show(experiment.spell(target.target))}.\n"
            "It differs between these mechanisms, which look alike in every block:"
        )
        for mechanism in target.mechanisms:
            print(f"  {describe_mechanism(experiment, mechanism)}")
    if found.assumed and experiment.has_own_odds:
        print(
            "Accepted, because the prior decides between mechanisms that look alike. "
            "More repeats do not remove that error; `tallygate risk` counts it."
        )
    elif found.assumed:
        policies = ", ".join(f"{name}: {policy}" for name, policy in experiment.unobserved.items())
        print(f"Accepted, because [unobserved] fills in what is missing ({policies}).")
    if isinstance(mend, LimitError):
        print(f"\nThe probes to add were not sought: {mend}.")
    elif isinstance(mend, NoSuite):
        aim = "determine every target" if experiment.has_own_odds else "mend it"
        print(f"\nA longer schedule cannot {aim}: {mend}.")
    elif mend:
        print("\nAdd these probes:" if found.undetermined else "\nTo rely on it less, add these:")
        print_suite(mend)
        if not mend.proved_cheapest:
            print("`tallygate witness suite --extend` searches longer.")
