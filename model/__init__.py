"""The experiment, its reference controller and the calculators."""

from typing import TYPE_CHECKING

from .exports import late_exports

if TYPE_CHECKING:
    from .capture import Capture
    from .compile.compiler import compile_program
    from .errors import ExperimentError, InputError, LimitError, TallygateError, ToolError
    from .experiment import Experiment
    from .experiment.paper import paper_experiment
    from .fitting import fit
    from .notation import rate_text
    from .planning import plan
    from .program.controller import UNSURE, Controller, Probe, Readout, Shape, State, run
    from .program.ops import Ops
    from .program.program import Program
    from .program.reference import ReferenceController
    from .program.replay import replay
    from .program.rule import Rule, Step
    from .risks import risk
    from .risks.majority import majorities
    from .risks.scoring import score
    from .widths import memory

__all__ = [
    "UNSURE",
    "Capture",
    "Controller",
    "Experiment",
    "ExperimentError",
    "InputError",
    "LimitError",
    "Ops",
    "Probe",
    "Program",
    "Readout",
    "ReferenceController",
    "Rule",
    "Shape",
    "State",
    "Step",
    "TallygateError",
    "ToolError",
    "compile_program",
    "fit",
    "majorities",
    "memory",
    "paper_experiment",
    "plan",
    "rate_text",
    "replay",
    "risk",
    "run",
    "score",
]

if not TYPE_CHECKING:  # Else mypy would accept any name.
    __getattr__ = late_exports(
        __name__,
        {
            "Capture": ".capture",
            "Controller": ".program.controller",
            "Experiment": ".experiment",
            "ExperimentError": ".errors",
            "InputError": ".errors",
            "LimitError": ".errors",
            "Ops": ".program.ops",
            "Probe": ".program.controller",
            "Program": ".program.program",
            "Readout": ".program.controller",
            "ReferenceController": ".program.reference",
            "Rule": ".program.rule",
            "Shape": ".program.controller",
            "State": ".program.controller",
            "Step": ".program.rule",
            "TallygateError": ".errors",
            "ToolError": ".errors",
            "UNSURE": ".program.controller",
            "compile_program": ".compile.compiler",
            "fit": ".fitting",
            "majorities": ".risks.majority",
            "memory": ".widths",
            "paper_experiment": ".experiment.paper",
            "plan": ".planning",
            "rate_text": ".notation",
            "replay": ".program.replay",
            "risk": ".risks",
            "run": ".program.controller",
            "score": ".risks.scoring",
        },
    )
