"""Large ROM images, the ROM core's Verilog and other forms of capture, as whole commands."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from stopwatch import against, time_command

from tallygate.cli.output import print_table
from tallygate.model import paper_experiment

RUNS, CHANNELS = 10**6, 1000
RUN = "run --json --query 010 --capture"
COMMANDS = [
    ("rom", None),
    (f"{RUN} plain.txt --rom build/audit.rom", 2),
    (f"{RUN} sweeps.txt --channels {CHANNELS}", None),
    ("rom -n 51 -r 51 --format mif", None),
    ("rom -n 255 -r 255", None),
    ("verilog --core rom", 1.5),
    ("verilog --core rom -n 15 -r 15", None),
    ("verilog --core rom -n 63 -r 63", 4),
]


def write_captures(folder: Path) -> None:
    length = paper_experiment().length or 0
    flips = np.random.default_rng(0).random((RUNS, length), np.float32) < 0.2
    digits = flips.astype(np.uint8) + ord("0")
    forms = {
        "plain.txt": digits,
        "sweeps.txt": digits.reshape(-1, length * CHANNELS),
    }
    for name, rows in forms.items():
        (folder / name).write_bytes(np.insert(rows, rows.shape[1], ord("\n"), axis=1).tobytes())


def main() -> None:
    rows = []
    with TemporaryDirectory() as folder:
        write_captures(Path(folder))
        for words, target in COMMANDS:
            seconds, mib, _ = time_command(words.split(), folder)
            rows.append((words, f"{seconds:.2f}", mib, against(seconds, target)))
    print_table(rows, (f"tallygate, with {RUNS:,} runs a capture", "CPU seconds", "MiB", "target"))


if __name__ == "__main__":
    main()
