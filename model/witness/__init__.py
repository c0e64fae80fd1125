"""The witness calculator: the cheapest experiment that tells candidates apart.

The general engine works on an `OutcomeTable` of candidates against queries: `choice.py` picks one
query, `pairs.py` a fixed suite, and `adaptive.py` asks until one candidate is left. Cellular
automata are families of candidates for it, in `automata.py` as tables, and in `ring.py` where the
rows are too many to list.

For a user's experiment the candidates are mechanisms and the queries are probes.
`identifiability.py`, `probes.py` and `separation.py` use linear algebra there, and tables only for
formulas. `controllers.py` compares two controllers.
"""

from .adaptive import identify
from .automata import automata_table, cheapest_rows, neighbourhood_decisions, survey_automata
from .choice import best_query, score
from .comparison import compare_choosers
from .controllers import find_difference
from .cover import cheapest_cover
from .identifiability import check_schedule
from .pairs import cheapest_suite, cheapest_witness, pair_profile
from .probes import design_suite
from .ring import RingAutomata, nearby_rules
from .separation import fewest_repeats, separate
from .table import OutcomeTable

__all__ = [
    "OutcomeTable",
    "RingAutomata",
    "automata_table",
    "best_query",
    "cheapest_cover",
    "cheapest_rows",
    "cheapest_suite",
    "cheapest_witness",
    "check_schedule",
    "compare_choosers",
    "design_suite",
    "fewest_repeats",
    "find_difference",
    "identify",
    "nearby_rules",
    "neighbourhood_decisions",
    "pair_profile",
    "score",
    "separate",
    "survey_automata",
]
