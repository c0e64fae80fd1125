"""The files that `tallygate fit` writes."""

import argparse
import os
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..model.errors import InputError
from ..model.experiment import file
from ..model.experiment.noise import Noise
from ..model.fitting import Fit
from .figures import PLOT_FORMATS, render
from .fit_plot import votes_plot

_INPUTS = ("experiment", "capture", "truth")
_OUTPUTS = ("write", "plot", "rates", "mask")
_HEADER = """\
# The noise is from `tallygate fit`. Edit the rest freely; [[fitted.laws]] at the end records
# how far the capture supports the figures, which `risk` and `plan` quote.
"""


def check_outputs(arguments: argparse.Namespace) -> None:
    """No output may replace an input or another output, or land in a folder of dumps."""
    taken: dict[str, Path] = {}
    for name in (*_INPUTS, *_OUTPUTS):
        if (path := getattr(arguments, name)) is None:
            continue
        place = Path(os.path.realpath(path))
        for other, held in taken.items() if name in _OUTPUTS else ():
            is_same = place.exists() and held.exists() and place.samefile(held)
            if is_same or place.is_relative_to(held):
                owner = f"--{other}" if other in _OUTPUTS else f"the {other}"
                raise InputError(f"--{name}: {path} would change {owner}; give another name")
        taken[name] = place
    if arguments.plot and arguments.plot.suffix[1:].lower() not in PLOT_FORMATS:
        raise InputError(f"--plot: the name must end in one of {', '.join(PLOT_FORMATS)}")


def fit_files(
    arguments: argparse.Namespace, result: Fit, stable: NDArray[np.bool]
) -> dict[Path, str | bytes]:
    files: dict[Path, str | bytes] = {}
    if result.experiment is None:
        return files
    if arguments.write:
        table = with_decimals(result.experiment.to_table())
        files[arguments.write] = _HEADER + file.to_text(table)
    if arguments.plot:
        files[arguments.plot] = render(votes_plot(result), arguments.plot.suffix[1:].lower())
    if arguments.rates:
        counts = enumerate(zip(result.flips.tolist(), result.reads.tolist(), strict=True))
        rows = (f"{at},{flips},{reads},{flips / reads:.4g}\n" for at, (flips, reads) in counts)
        files[arguments.rates] = "channel,flips,reads,rate\n" + "".join(rows)
    if arguments.mask:
        files[arguments.mask] = "".join("1\n" if keep else "0\n" for keep in stable.tolist())
    return files


def spell_noise(noise: Noise) -> str:
    """As lines of an experiment file."""
    value = _decimals(noise.to_value())
    entries = value if isinstance(value, dict) else {"noise": value}
    return "\n".join(f"{key} = {rates}" for key, rates in entries.items())


def with_decimals(table: dict[str, Any]) -> dict[str, Any]:
    for holder in (table, *table["schedule"], *table.get("fitted", {}).get("laws", ())):
        if "noise" in holder:
            holder["noise"] = _decimals(holder["noise"])
    return table | {
        key: _decimals(table[key]) for key in ("prior", "decay", "loss") if key in table
    }


def _decimals(value: Any) -> Any:
    """Numbers as 0.104 in place of "13/125", wherever that is exact."""
    if isinstance(value, dict):
        return {key: _decimals(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(_decimals, value))
    if not isinstance(value, str):
        return value
    number = float(Fraction(value))
    return number if Fraction(repr(number)) == Fraction(value) else value
