"""The experiment, its reference controller and the calculators."""

from .batch import replay
from .controller import Controller, run
from .errors import TallygateError
from .experiment import Experiment
from .paper import paper_experiment
from .reference import ReferenceController

__all__ = [
    "Controller",
    "Experiment",
    "ReferenceController",
    "TallygateError",
    "paper_experiment",
    "replay",
    "run",
]
