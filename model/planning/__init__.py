"""The best repeats, or leads and caps, for a budget or a target."""

from .comparison import Allocation, compare_allocations
from .goal import LOSSES
from .planner import Plan, plan, risk_curve

__all__ = ["LOSSES", "Allocation", "Plan", "compare_allocations", "plan", "risk_curve"]
