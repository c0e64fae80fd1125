"""A made-up SRAM. Run this file to capture 15 power-ups for enrolment, and 50 later ones."""

import numpy as np

# A cell starts as 1 if its mismatch, fixed when the chip was made, outweighs that moment's noise.
MISMATCH = np.random.default_rng(0).normal(0.15, 1, 4096)  # The mean makes 56% of the cells 1.
NOISE = 0.1


def power_up(generator):
    return generator.normal(MISMATCH, NOISE) > 0


if __name__ == "__main__":
    generator = np.random.default_rng(1)
    for name, count in (("first.txt", 15), ("later.txt", 50)):
        np.savetxt(name, [power_up(generator) for _ in range(count)], fmt="%d", delimiter="")
