"""The experiment, its reference controller and the calculators."""

from typing import TYPE_CHECKING

from .exports import late_exports

if TYPE_CHECKING:
    from .batch import replay
    from .capture import Capture
    from .controller import Controller, run
    from .errors import TallygateError
    from .experiment import Experiment
    from .paper import paper_experiment
    from .planning import plan
    from .reference import ReferenceController
    from .risks import risk
    from .widths import memory

__all__ = [
    "Capture",
    "Controller",
    "Experiment",
    "ReferenceController",
    "TallygateError",
    "memory",
    "paper_experiment",
    "plan",
    "replay",
    "risk",
    "run",
]

__getattr__ = late_exports(
    __name__,
    {
        "Capture": ".capture",
        "Controller": ".controller",
        "Experiment": ".experiment",
        "ReferenceController": ".reference",
        "TallygateError": ".errors",
        "memory": ".widths",
        "paper_experiment": ".paper",
        "plan": ".planning",
        "replay": ".batch",
        "risk": ".risks",
        "run": ".controller",
    },
)
