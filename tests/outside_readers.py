"""Running a few lines of Verilog in Icarus, as a reader of our files that is not ours."""

import subprocess

from tallygate.sim.icarus import icarus_folder


def icarus(folder, bench, *sources):
    """What the bench prints."""
    (folder / "bench.v").write_text(bench)
    for program, *arguments in (
        ["iverilog", "-g2012", "-o", "bench.vvp", "bench.v", *sources],
        ["vvp", "-n", "bench.vvp"],
    ):
        command = [icarus_folder() / program, *arguments]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return result.stdout
