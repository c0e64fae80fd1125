"""Made-up captures for the tests of `fit` and of the readers."""

from io import BytesIO

import numpy as np

from tallygate.model import Experiment


def experiment_of(*blocks, noise="1/5", channels=1):
    """An unknown and a port for each block."""
    names = [f"u{index}" for index in range(len(blocks))]
    return Experiment(
        name="blocks",
        unknowns=names,
        ports=names,
        system={"": names},
        noise=noise,
        channels=channels,
        diagnoses=names,
        schedule=[{"port": name, **block} for name, block in zip(names, blocks, strict=True)],
    )


def read_cells(rng, rates, reads, values=None, persistence=0):
    """A row for each cell. With the chance `persistence`, a read repeats the one before."""
    rates = np.asarray(rates)
    values = rng.integers(2, size=len(rates)) if values is None else values
    flips = rng.random((len(rates), reads)) < rates.reshape(len(rates), -1)
    for place in range(1, reads if persistence else 0):
        repeated = rng.random(len(rates)) < persistence
        flips[repeated, place] = flips[repeated, place - 1]
    return (values[:, None] ^ flips).astype(np.uint8)


def sram_rates(rng, cells):
    """Most cells never flip, and the rest reach up to 1/2."""
    return 0.5 * np.exp(-np.abs(rng.normal(0, 12, cells)))


def npy(array):
    np.save(file := BytesIO(), array)
    return file.getvalue()
