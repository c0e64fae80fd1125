"""`enrol`: from power-ups of one memory to a key, its helper data, and the two experiments."""

from dataclasses import dataclass, field
from random import Random, SystemRandom

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import fields
from ..arrays import Integers
from ..capture import Capture
from ..errors import InputError, LimitError
from ..experiment import MAX_CHANNELS, Experiment
from ..program.controller import UNSURE
from ..program.reference import ReferenceController
from ..program.replay import replay
from .choice import KeyGoal, choose_design, too_few_cells
from .dependence import dependence
from .helper_data import HelperData
from .key_file import MAX_BITS
from .leak import debiased
from .masking import enrolment_experiment, fitted_noise
from .power_ups import CellCounts, as_power_ups
from .rebuilding import rebuilding_experiment
from .reliability import MAX_VOTES, key_failure
from .words import WORD_BITS

# With more, a cell that never flipped is surer than any price in an experiment file can say.
MIN_POWER_UPS, MAX_POWER_UPS = 3, 250


@dataclass(frozen=True)
class Enrolment:
    """Only `key` is secret. The controller of `masking` leaves all but the `stable` cells, which
    flipped at most `most_flips` times, unanswered. That of `rebuilding` votes.

    `failure` is the chance of a wrong key in one power-up, over chips like this one, if the voting
    cells flip at `flip_rate`. `highest_failure` is that at the highest rate that the data allow.
    `min_entropy` is what a uniform key keeps, in bits. It is 0 if the cells show a `dependence`.
    """

    key: int = field(repr=False)
    helper: HelperData
    masking: Experiment
    rebuilding: Experiment
    stable: int
    most_flips: int
    share_of_ones: float
    is_debiased: bool
    flip_rate: float
    failure: float
    highest_failure: float
    min_entropy: float
    dependence: str | None


def enrol(
    power_ups: Capture | ArrayLike,
    *,
    bits: int = 128,
    target: float | str = 1e-6,
    min_entropy: float | None = None,
    key: int | None = None,
    votes: int | None = None,
    lanes: int = 1,
    generator: Random | None = None,
) -> Enrolment:
    """Bind a key to the fewest cells that rebuild it with a failure rate of at most `target`.

    A matrix has a row for each power-up. The key must keep `min_entropy` bits, by default all but
    one. `votes` fixes the cells for each bit, and `lanes` the cells that a core takes at a time.
    The key and the debiasing draw on the operating system; pass a `generator` only in tests.
    """
    goal = _goal(bits, target, min_entropy, votes, lanes)
    if key is not None and not (isinstance(key, int) and 0 <= key < 1 << bits):
        raise InputError(f"`key`: give a whole number of at most {bits:,} bits")
    matrix, generator = as_power_ups(power_ups), generator or SystemRandom()
    reads, cells = matrix.shape
    _check_size(reads, cells)
    noise = fitted_noise(matrix)
    design = choose_design(CellCounts.of(matrix), noise, goal)

    masking = enrolment_experiment(noise, reads, cells, design.price)
    values = replay(ReferenceController(masking), matrix.T).diagnosis[:, 0]
    is_stable = values != UNSURE
    if (found := dependence(values, is_stable)) and goal.min_entropy:
        raise InputError(
            f"the cells are not alike: {found}. So the helper data may give away much of the key, "
            "and no min-entropy can be stated. If the key need not be secret from those who can "
            "read its helper data, give `min_entropy=0`"
        )
    is_kept = debiased(values, is_stable, generator) if design.is_debiased else is_stable
    used = _first_kept(is_kept, bits * design.votes, lanes)
    key = generator.getrandbits(bits) if key is None else key
    return Enrolment(
        key=key,
        helper=HelperData.binding(key, bits, lanes, used, values[used]),
        masking=masking,
        rebuilding=rebuilding_experiment(bits, design.votes, design.rates, cells, reads),
        stable=int(is_stable.sum()),
        most_flips=design.most_flips,
        share_of_ones=float(values[is_stable].mean()),
        is_debiased=design.is_debiased,
        flip_rate=design.rates[0],
        failure=key_failure(design.rates[0], design.votes, bits),
        highest_failure=key_failure(design.rates[1], design.votes, bits),
        min_entropy=0 if found else design.min_entropy,
        dependence=found,
    )


def _goal(
    bits: int, target: float | str, min_entropy: float | None, votes: int | None, lanes: int
) -> KeyGoal:
    fields.count(bits, "`bits`", MAX_BITS)
    if not 0 < (failure := fields.probability(target, "`target`")) < 0.5:
        raise InputError("`target`: give a failure rate above 0 and below 1/2")
    entropy = bits - 1 if min_entropy is None else fields.amount(min_entropy, "`min_entropy`")
    if entropy >= bits:
        raise InputError(
            f"`min_entropy`: helper data always cost a little, so give less than {bits:,}"
        )
    if votes is not None and fields.count(votes, "`votes`", MAX_VOTES) % 2 == 0:
        raise InputError("`votes`: give an odd number; an even one does no better than one less")
    if WORD_BITS % fields.count(lanes, "`lanes`", WORD_BITS) or bits % lanes:
        raise InputError(f"`lanes`: give a number that divides both {WORD_BITS} and `bits`")
    return KeyGoal(bits, float(failure), float(entropy), votes, lanes)


def _check_size(reads: int, cells: int) -> None:
    shape = f"there are {reads:,} power-ups of {cells:,} cells"
    if reads < MIN_POWER_UPS:
        raise InputError(f"{shape}; it takes at least {MIN_POWER_UPS} to predict later flips")
    if reads > MAX_POWER_UPS or cells > MAX_CHANNELS:
        raise LimitError(
            f"{shape}, and the limits are {MAX_POWER_UPS} and {MAX_CHANNELS:,}; enrol on fewer, "
            'or give `rows="sweeps"` if each row is a power-up'
        )


def _first_kept(is_kept: NDArray[np.bool], count: int, lanes: int) -> Integers:
    """The addresses of so many cells. A core skips `lanes` cells at a time, or none of them."""
    groups = is_kept[: len(is_kept) // lanes * lanes].reshape(-1, lanes)
    addresses = np.flatnonzero(groups.all(axis=1).repeat(lanes))
    if len(addresses) < count:
        raise too_few_cells(len(is_kept), len(is_kept) * count / max(len(addresses), 1))
    return addresses[:count]
