"""How every benchmark measures: CPU seconds, with those of child processes, and peak memory.

Run as a program, this file times the command that it is given. A command's peak memory starts at
that of its parent, so the parent has to be this small.
"""

import json
import multiprocessing
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

Job = Callable[[], object]

_KIB_A_MIB = 1024
_PATIENCE_SECONDS = 0.6
_MOST_RUNS = 3


class Timing(NamedTuple):
    """`text` is what a command printed, if that is short, or what a call returned, if text."""

    seconds: float
    mib: int
    text: str


def time_command(words: Sequence[str], folder: Path | str = ".", runs: int = _MOST_RUNS) -> Timing:
    """`tallygate` with these words, start-up included. A failed check counts as a result."""
    command = [sys.executable, __file__, str(Path(sys.executable).with_name("tallygate")), *words]
    return _quickest(
        lambda: Timing(*json.loads(subprocess.check_output(command, cwd=folder))), runs
    )


def time_call(job: Job, runs: int = _MOST_RUNS) -> Timing:
    """In a fork, so that no run fills a cache for the next. `mib` is what the call adds."""

    def in_fork() -> Timing:
        receiver, sender = multiprocessing.Pipe(duplex=False)
        fork = multiprocessing.get_context("fork").Process(target=lambda: sender.send(_call(job)))
        fork.start()
        sender.close()
        timing: Timing = receiver.recv()
        fork.join()
        return timing

    return _quickest(in_fork, runs)


def against(seconds: float, target: float | None) -> str:
    return "" if target is None else f"{target:g} {'met' if seconds <= target else 'MISSED'}"


def print_timings(
    jobs: Sequence[tuple[str, Job, float | None]], others: Sequence[tuple[str, float]] = ()
) -> None:
    """Time each job against its target. `others` are seconds that other tools reported."""
    from tallygate.cli.output import print_table

    rows = []
    for name, job, target in jobs:
        seconds, _, text = time_call(job)
        rows.append((name, f"{seconds:.3f}", against(seconds, target), text))
    rows += [(name, f"{seconds:.3f}", "", "") for name, seconds in others]
    print_table(rows, ("job", "CPU seconds", "target", ""))


def _quickest(measure: Callable[[], Timing], most: int) -> Timing:
    runs = [measure()]
    while len(runs) < most and sum(run.seconds for run in runs) < _PATIENCE_SECONDS:
        runs.append(measure())
    return min(runs)


def _call(job: Job) -> Timing:
    from tallygate.hdl.flow.hosted import stop_idle_hosts

    def now() -> tuple[float, int]:
        stop_idle_hosts()  # A child's time counts only once it has ended.
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = time.process_time() + children.ru_utime + children.ru_stime
        return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    before, result, after = now(), job(), now()
    text = result if isinstance(result, str) else ""
    return Timing(after[0] - before[0], (after[1] - before[1]) // _KIB_A_MIB, text[:100])


def _run(command: Sequence[str]) -> Timing:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        text = process.stdout.read(1 << 16)
        while process.stdout.read(1 << 16):
            text = ""
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"failed: {' '.join(command)}")
    return Timing(usage.ru_utime + usage.ru_stime, usage.ru_maxrss // _KIB_A_MIB, text)


if __name__ == "__main__":
    print(json.dumps(_run(sys.argv[1:])))
