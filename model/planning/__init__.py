"""The best repeats, or leads and caps, for a budget or a target.

`planner.py` picks one of five routes: `group_planner.py` under even odds, `odds/part_planner.py`
under the user's own, `odds/rate_planner.py` for limits on misses and false alarms, `bursts/` for
noise in bursts, and `adaptive.py` for a deadline.

The first two share one search. A *goal* says which loss is counted, and writes it as `Events` over
variables. An *aim* says what is wanted of that loss: the least within a budget, or a target. Each
variable has a menu of options, and `search.py` picks one option from each by branch and bound.
`target.py` repeats that search over budgets. A *rough* menu lacks some options, so it gives a fair
plan soon and proves nothing. A *stand-in* is an imagined option that is at least as good as any
that a menu has not yet listed, so a search that picks none has found the best.
"""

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
