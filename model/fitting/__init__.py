"""Fitting noise to a capture, and tests of fit.

`fitter.py` leads: `inputs.py` cuts the capture into blocks, `models.py` chooses a model for each,
`priors.py` fits the prior, and `consistency.py` tests the result.

A block is fitted in one of two ways. If it reads a lasting bit through flips, only its counts
matter, and `choice.py` fits a *law* to their `Tally`. Under levels, decay or a price on
observations the order matters too, and `chain_choice.py` fits a *chain*, which is a hidden Markov
model. A *cell* is one noisy source with a flip rate of its own: a channel, or else a single run.
"""

from typing import TYPE_CHECKING

from ..exports import late_exports
from .consistency import NoiseCheck, check_noise
from .findings import Finding

if TYPE_CHECKING:
    from .fitter import fit
    from .result import BlockFit, Fit

__all__ = ["BlockFit", "Finding", "Fit", "NoiseCheck", "check_noise", "fit"]

if not TYPE_CHECKING:  # Else mypy would accept any name.
    __getattr__ = late_exports(
        __name__, {"BlockFit": ".result", "Fit": ".result", "fit": ".fitter"}
    )
