"""The words in which a memory's cells are read, by software and by a core alike."""

from ..experiment import MAX_CHANNELS
from ..gf2 import bits_for

WORD_BITS = 32
# Enough for as many cells as can be enrolled.
ADDRESS_BITS = bits_for(MAX_CHANNELS // WORD_BITS)
