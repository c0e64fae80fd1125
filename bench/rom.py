"""Times `rom`, `run` and the ROM core's Verilog as whole commands, with their peak memory."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tallygate.cli.output import print_table
from tallygate.model import Experiment, ReferenceController, paper_experiment, replay

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
LEAD, CHANNELS = EXAMPLES / "early_stopping.toml", 1000


def write_captures(folder: Path) -> None:
    """In pieces, since a child's peak memory counts what this process held when it started."""
    rng = np.random.default_rng(0)
    early = ReferenceController(Experiment.load(LEAD))
    length = paper_experiment().length or 0

    def noise(rows: int, columns: int) -> np.ndarray:
        return (rng.random((rows, columns), np.float32) < 0.2).astype(np.uint8)

    def append(name: str, rows: np.ndarray) -> None:
        with (folder / name).open("ab") as file:
            file.write(b"".join(row.tobytes().rstrip(b"\0") + b"\n" for row in rows))

    for _ in range(100):
        append("plain.txt", noise(10_000, length) + ord("0"))
        append("sweeps.txt", noise(10, length * CHANNELS) + ord("0"))
        append("commas.csv", np.insert(noise(10_000, length) + ord("0"), range(1, length), 44, 1))
        rows = noise(10_000, 120)
        ends = replay(early, rows).ends[:, -1:]
        append("ragged.txt", (rows + ord("0")) * (np.arange(120) < ends))


def jobs() -> Iterator[tuple[str, list[str], str]]:
    for repeats in ("3", "51", "255"):
        yield f"rom at n = r = {repeats}", ["rom", "-n", repeats, "-r", repeats, "-o", repeats], ""
    yield "rom as MIF at n = r = 51", ["rom", "-n", "51", "-r", "51", "--format", "mif"], ""
    for label, words, target in (
        ("of the paper's transcripts", ["plain.txt"], "2"),
        ("through the image", ["plain.txt", "--rom", "3/audit.rom"], "2"),
        ("with commas", ["commas.csv"], "2"),
        (f"in sweeps of {CHANNELS:,} channels", ["sweeps.txt", "--channels", str(CHANNELS)], ""),
        ("that stop early", ["ragged.txt", str(LEAD)], ""),
    ):
        yield (
            f"run, a million {label}",
            ["run", "--json", "--query=010", "--capture", *words],
            target,
        )
    yield "verilog --core rom", ["verilog", "--core", "rom"], "1.5"
    yield "the same at n = r = 15", ["verilog", "--core", "rom", "-n", "15", "-r", "15"], ""


def main() -> None:
    program, rows = Path(sys.executable).with_name("tallygate"), []
    with TemporaryDirectory() as folder:
        write_captures(Path(folder))
        for label, words, target in jobs():
            with subprocess.Popen([program, *words], cwd=folder, stdout=subprocess.DEVNULL) as job:
                _, status, usage = os.wait4(job.pid, 0)
            if status:
                sys.exit(f"{label} failed")
            seconds = usage.ru_utime + usage.ru_stime
            rows.append((label, f"{seconds:.2f}", target, usage.ru_maxrss // 1024))
    print_table(rows, ("job", "CPU seconds", "target", "peak MiB"))


if __name__ == "__main__":
    main()
