"""Controllers under a deadline: their losses and times, and their cores beside direct designs."""

from functools import partial
from pathlib import Path
from typing import Any

from baseline.adaptive import least_certain, plain_rounds
from hardware import Source, compare, designs
from stopwatch import time_call

from tallygate.cli.output import print_table
from tallygate.hdl import synthesize, verilog_files
from tallygate.model import Experiment, compile_program, risk

PAPER = Experiment.load(Path(__file__).parents[1] / "examples" / "adaptive_audit.toml")
MOST_CELLS = 120


def bits(count: int, deadline: int, *noises: Any, **keys: Any) -> Experiment:
    """Each bit is on a port of its own. They take the noises in turn."""
    names = [f"b{at}" for at in range(count)]
    schedule = [{"port": one, "noise": noises[at % len(noises)]} for at, one in enumerate(names)]
    return Experiment(
        name="bits",
        unknowns=names,
        ports=names,
        system={"": names},
        diagnoses=names,
        schedule=schedule,
        deadline=deadline,
        **keys,
    )


def losses() -> None:
    cases = {
        "the paper's predictions, 24": PAPER,
        "the paper's predictions, 48": PAPER.replace(deadline=48),
        "the paper's, joint, 24": PAPER.replace(diagnoses=["gammaA", "gammaB"]),
        "4 bits at 5% and 25%, 16": bits(4, 16, "5%", "25%"),
        "128 bits at 20%, 512": bits(128, 512, "20%"),
        "128 bits at 5%, 10% and 25%, 1,024": bits(128, 1024, "5%", "10%", "25%"),
        "32 bits at 2% and 20% skewed, 128": bits(
            32, 128, {"zero_to_one": "2%", "one_to_zero": "20%"}
        ),
    }
    rows = []
    for label, experiment in cases.items():
        seconds = [time_call(partial(job, experiment)).seconds for job in (compile_program, risk)]
        risks, rule = risk(experiment), type(compile_program(experiment).stages[0].rule).__name__
        assert risks.expected_loss and risks.least_loss
        figures = (f"{one:.5g}" for one in (risks.expected_loss.value, risks.least_loss))
        rows.append([label, rule, *figures, risks.is_optimal, *(f"{one:.2f}" for one in seconds)])
    print_table(rows, ["experiment", "rule", "loss", "bound", "optimal", "compile, s", "risk, s"])


def cores() -> None:
    cases = {}
    for count, deadline in [(6, 24), (6, 48), (32, 160)]:
        own = designs(
            bits(count, deadline, "20%"), Source(least_certain("bits", count, deadline), "bits")
        )
        rounds = Source(plain_rounds("bits", count, deadline), "bits")
        cases[f"{count} bits, {deadline}"] = own | {"plain rounds": rounds}
    compare(cases)
    compare(dict([next(iter(cases.items()))]), "ecp5")
    print()
    for experiment in (PAPER, PAPER.replace(deadline=48), bits(128, 512, "20%")):
        found = synthesize(verilog_files(experiment)[f"{experiment.name}.v"], experiment.name)
        size = f"{found.cells} cells at {found.fmax_mhz:.0f} MHz"
        print(f"{experiment.name}, deadline {experiment.deadline}: {size}")
    print(f"Target for the paper's: at most {MOST_CELLS} cells.")


if __name__ == "__main__":
    losses()
    cores()
