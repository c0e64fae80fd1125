"""`run --truth`: the errors in a capture, beside the predicted ones."""

import argparse
from typing import Any

from ..model.capture import Capture
from ..model.experiment import Experiment
from ..model.gf2 import Bits
from ..model.notation import interval_text, number_text, rate_text
from ..model.risks import Loss, Risks, risk
from ..model.risks.losses import BY_DIAGNOSIS
from ..model.risks.scoring import Counted, score
from ..model.risks.simulation import CONFIDENCE
from .majority import Labelled, majority_entries, print_majorities
from .output import print_json, print_table


def report_scores(
    arguments: argparse.Namespace,
    experiment: Experiment,
    whole: Capture,
    observations: float,
    diagnosis: Bits,
) -> None:
    """Print how often the diagnoses differ from the truth.

    `whole` has the rows as they were recorded. The runs in them took `observations` on average.
    """
    truth = whole.load_truth(arguments.truth, experiment.unknowns)
    scores, risks = score(experiment, diagnosis, truth), risk(experiment)
    predicted = _by_key(risks)
    entries = {key: _entry(counted, predicted[key]) for key, counted in scores.items()}
    labelled = Labelled(whole, truth, entries["any_diagnosis"]["value"])
    rivals = majority_entries(experiment, risks, labelled) if arguments.majority else None
    if arguments.json:
        lengths = {"value": observations, "predicted": float(risks.observations)}
        print_json({"losses": entries, "observations": lengths, "majority": rivals})
        return
    headers = ("loss", "times", "of", "measured", f"{CONFIDENCE:.0%} interval", "predicted")
    print_table([_row(key, entry) for key, entry in entries.items()], headers)
    print(
        f"\nObservations: {number_text(observations, 4)} on average, and "
        f"{number_text(risks.observations, 4)} predicted"
    )
    if rivals:
        print_majorities(rivals, risks, labelled)


def _by_key(risks: Risks) -> dict[str, Loss | None]:
    return risks.losses() | {
        f"{key}[{at}]": loss for key in BY_DIAGNOSIS for at, loss in enumerate(getattr(risks, key))
    }


def _entry(counted: Counted, predicted: Loss | None) -> dict[str, Any]:
    value, low, high = counted.rate or (None, None, None)
    measured = {"value": value, "low": low, "high": high}
    return counted._asdict() | measured | {"predicted": predicted and predicted.value}


def _row(key: str, entry: dict[str, Any]) -> list[str]:
    value, low, high, predicted = (entry[one] for one in ("value", "low", "high", "predicted"))
    row = [key, f"{entry['times']:,}", f"{entry['runs']:,}"]
    row += ["-", "-"] if value is None else [rate_text(value), interval_text(low, high, 3)]
    if predicted is None:
        return [*row, "-"]
    is_outside = value is not None and not low <= predicted <= high
    return [*row, rate_text(predicted) + "  (outside)" * is_outside]
