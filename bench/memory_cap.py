"""What `state_bits` saves at 16,384 channels, and the time of its search."""

from functools import partial

from hardware import COLUMNS, figures
from large_experiments import each, parity_experiment
from stopwatch import Job, print_timings

from tallygate.cli.output import print_table
from tallygate.hdl.flow.synthesis import synthesize
from tallygate.hdl.verilog import verilog
from tallygate.model import Experiment, compile_program, paper_experiment, risk

CHANNELS, REPEATS = 16_384, 51
# An HX8K has 7,680 logic cells and 32 block RAMs, so one RAM is as large a share as 240 cells.
CELLS_A_RAM = 240


def one_bit(repeats: int, state_bits: int | None = None) -> Experiment:
    return parity_experiment(each(1), each(1), {"repeats": repeats}).replace(
        noise="1/5", state_bits=state_bits
    )


def loss(experiment: Experiment) -> str:
    risks = risk(experiment)
    assert risks.expected_loss
    return f"{risks.expected_loss.value:.4g}, and at least {risks.least_loss:.4g}"


def print_savings() -> None:
    """Beside each capped core stands the longest plain majority that fits in as many bits."""
    cases = {"no cap": one_bit(REPEATS)}
    for bits in (4, 3, 2):
        cases[f"state_bits = {bits}"] = one_bit(REPEATS, bits)
        cases[f"a majority of {(2 << bits) - 3}"] = one_bit((2 << bits) - 3)
    rows, whole = [], None
    for name, one_channel in cases.items():
        experiment = one_channel.replace(channels=CHANNELS)
        result = synthesize(verilog(experiment), experiment.name, flag_sets=[""], seeds=1)
        whole = whole or result
        saved, added = whole.block_rams - result.block_rams, result.cells - whole.cells
        error = risk(one_channel).expected_loss
        assert error
        own = [name, compile_program(experiment).data_bits, f"{error.value:.2e}", *figures(result)]
        rows.append([*own, saved, added, f"{saved - added / CELLS_A_RAM:.1f}"])
    print_table(rows, ["core", "bits", "error", *COLUMNS, "RAMs saved", "cells added", "net RAMs"])


def main() -> None:
    many = parity_experiment(each(128), each(128), {"repeats": 3}).replace(noise="1/5")
    searches = [
        ("one bit, 51 reads, 3 bits", one_bit(REPEATS, 3), 10),
        ("one bit, 51 reads, 2 bits", one_bit(REPEATS, 2), 10),
        ("the paper's, 8 bits", paper_experiment().replace(state_bits=8), None),
        ("the paper's, n = r = 51, 10 bits", paper_experiment(51, 51).replace(state_bits=10), None),
        ("128 bits, 3 reads each, 128 bits", many.replace(state_bits=128), None),
        ("128 bits, 3 reads each, 64 bits", many.replace(state_bits=64), None),
    ]
    jobs: list[tuple[str, Job, float | None]] = [
        (name, partial(loss, experiment), target) for name, experiment, target in searches
    ]
    print_timings(jobs)
    print()
    print_savings()


if __name__ == "__main__":
    main()
