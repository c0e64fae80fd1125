"""What `state_bits` does to the compiler."""

from collections.abc import Callable

from ..errors import ExperimentError, InputError, LimitError
from ..experiment import Experiment
from ..program.program import Program


def within_cap(
    experiment: Experiment, without_cap: Callable[[], Program], *, has_own_rules: bool
) -> Program:
    """The program without a cap if it fits in `state_bits`, and else the best that is found.

    The search would replace the user's own rules and cannot follow a deadline, so it takes neither.
    """
    bits = experiment.state_bits
    assert bits is not None
    try:
        program = without_cap()
    except LimitError:
        if has_own_rules or experiment.deadline:
            raise
    else:
        if program.fits_cap:
            return program
        needs = f"needs {program.data_bits:,} bits, and the cap is {bits:,}"
        if has_own_rules:
            raise InputError(f"state_bits: the program with your `rules` {needs}; raise or drop it")
        if experiment.deadline:
            raise ExperimentError(
                f"state_bits: the controller for this deadline {needs}. The search within a cap "
                "needs a fixed order of probes; raise state_bits, or drop it or the deadline"
            )
    from .compiler import search_program  # Late: most experiments never need it.

    return search_program(experiment, 1 << bits)
