"""The C header: the time to write it, its size, and the time of a step under `cc -O2`."""

import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from large_experiments import each, example, parity_experiment

from tallygate.cli.output import print_table
from tallygate.hdl import c_header
from tallygate.model import Experiment, compile_program

TIMER = """
#include <stdio.h>
#include <time.h>
#include "timed.h"
int main(void) {
  static timed_state s;
  volatile int result;
  const long steps = 2000000;
  uint32_t noise = 1;
  const clock_t start = clock();
  for (long step = 0; step < steps; step++) {
    if (timed_done(&s)) result = timed_diagnosis(&s, 0), timed_init(&s);
    noise = noise * 1664525u + 1013904223u;
    timed_step(&s, (noise >> 24) % timed_LEVELS);
  }
  printf("%d %.0f", (int)sizeof s, 1e9 * (double)(clock() - start) / CLOCKS_PER_SEC / steps);
}
"""
EXPERIMENTS = {
    "the paper's": example("audit"),
    "hamming.toml": example("hamming"),
    "soft_qubit.toml": example("soft_qubit"),
    "4,096 votes": parity_experiment(each(4096), each(4096), {"repeats": 3}),
}


def measured(experiment: Experiment, folder: Path) -> list[str]:
    program, start = compile_program(experiment), time.process_time()
    text = c_header(program, "timed")
    seconds = time.process_time() - start
    (folder / "timed.h").write_text(text)
    (folder / "timer.c").write_text(TIMER)
    subprocess.run(["cc", "-O2", "timer.c", "-o", "timer"], cwd=folder, check=True)
    printed = subprocess.check_output([folder / "timer"], text=True)
    return [f"{seconds:.2f}", f"{len(text) / 1000:.0f}", *printed.split()]


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        rows = [
            [name, "yes" * secret, *measured(experiment.replace(secret=secret), Path(scratch))]
            for name, experiment in EXPERIMENTS.items()
            for secret in (False, True)
        ]
    headers = ("experiment", "secret", "CPU s to write", "kB of text", "state bytes", "ns a step")
    print_table(rows, headers)
