"""The best repeats, or leads and caps, for a budget or a target."""

from ..experiment.losses import LOSSES
from .comparison import Allocation, compare_allocations
from .planner import plan, rate_curve, risk_curve
from .result import ErrorRates, Interleaving, Plan, PricedRates

__all__ = [
    "LOSSES",
    "Allocation",
    "ErrorRates",
    "Interleaving",
    "Plan",
    "PricedRates",
    "compare_allocations",
    "plan",
    "rate_curve",
    "risk_curve",
]
