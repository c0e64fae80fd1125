"""The witness calculator: the cheapest experiment that tells candidates apart."""

from .adaptive import identify
from .automata import automata_table, cheapest_rows, neighbourhood_decisions, survey_automata
from .choice import best_query, score
from .comparison import compare_choosers
from .cover import cheapest_cover
from .pairs import cheapest_suite, cheapest_witness, pair_profile
from .table import OutcomeTable

__all__ = [
    "OutcomeTable",
    "automata_table",
    "best_query",
    "cheapest_cover",
    "cheapest_rows",
    "cheapest_suite",
    "cheapest_witness",
    "compare_choosers",
    "identify",
    "neighbourhood_decisions",
    "pair_profile",
    "score",
    "survey_automata",
]
