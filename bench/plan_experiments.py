"""Large experiments and a stopwatch, for bench/memory.py and bench/plan.py."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from tallygate.model import Experiment

EXAMPLES = Path(__file__).parents[1] / "examples"
Parities = Sequence[Sequence[int]]


def experiment(
    reads: Parities, diagnoses: Parities, noises: Sequence[object], repeats: int
) -> Experiment:
    """A block for each of `reads`. The noises cycle."""

    def spell(parity: Sequence[int]) -> str:
        return " ^ ".join(f"u{unknown}" for unknown in parity)

    system = {f"{at:013b}": [spell(read)] for at, read in enumerate(reads)}
    return Experiment(
        name="bench",
        unknowns=[f"u{unknown}" for unknown in range(1 + max(map(max, reads)))],
        ports=["out"],
        system=system,
        diagnoses=list(map(spell, diagnoses)),
        schedule=[
            {"context": context, "repeats": repeats, "noise": noises[at % len(noises)]}
            for at, context in enumerate(system)
        ],
    )


def each(size: int) -> Parities:
    return [[unknown] for unknown in range(size)]


def checked_pairs(size: int) -> Parities:
    """Dependent groups: two unknowns and their XOR."""
    return [read for at in range(0, size, 2) for read in ([at], [at + 1], [at, at + 1])]


def command(*words: str) -> None:
    subprocess.run(
        [Path(sys.executable).with_name("tallygate"), *words], check=True, stdout=subprocess.DEVNULL
    )


def timed_row(name: str, job: Callable[[], object], target: float | None) -> list[str]:
    """The job's CPU time with that of its commands, against the target. Text results are shown."""

    def clock() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    start = clock()
    result = job()
    seconds = clock() - start
    verdict = "" if target is None else f"{target} {'met' if seconds <= target else 'MISSED'}"
    return [name, f"{seconds:.3f}", verdict, result if isinstance(result, str) else ""]
