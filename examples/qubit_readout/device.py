"""A made-up qubit. Run as a script, it writes labelled shots: NAME.csv and NAME_truth.txt."""

import sys

import numpy as np

# A read integrates the signal for 100 ns. The two states' means are two standard deviations apart.
MEANS, DEVIATION = (400, 600), 100
# T1 is 50 us, so a 1 relaxes to 0 after 500 reads on average, and may do so in the middle of one.
LIFETIME = 500


def shots(prepared, reads, generator):
    """A row of integrated values for each prepared state."""
    lifetimes = prepared * generator.exponential(LIFETIME, len(prepared))
    excited = np.clip(lifetimes[:, None] - np.arange(reads), 0, 1)
    return generator.normal(np.interp(excited, (0, 1), MEANS), DEVIATION).round().astype(int)


if __name__ == "__main__":
    name, generator = sys.argv[1], np.random.default_rng(int(sys.argv[2]))
    prepared = generator.integers(2, size=20_000)
    np.savetxt(f"{name}.csv", shots(prepared, 24, generator), fmt="%d", delimiter=",")
    np.savetxt(f"{name}_truth.txt", prepared, fmt="%d")
