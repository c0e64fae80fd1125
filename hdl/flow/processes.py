"""Starting outside programs so that none outlives its caller or leaves a file behind."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def started(
    command: Sequence[str | Path],
    folder: Path,
    environment: Mapping[str, str],
    *,
    stderr: int | None = subprocess.STDOUT,
    has_children: bool = False,
) -> Iterator["subprocess.Popen[str]"]:
    """A running program, which is killed if it is still running when the block ends.

    A killed program cannot tidy up, so it gets a temporary folder of its own, which we remove.
    With `has_children` it gets a process group too, and the whole group is killed. Other programs
    stay in our group, where the terminal's signals reach them.
    """
    with (
        TemporaryDirectory() as scratch,
        subprocess.Popen(
            command,
            cwd=folder,
            env={**environment, **dict.fromkeys(("TMPDIR", "TMP", "TEMP"), scratch)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
            errors="replace",
            start_new_session=has_children,
        ) as process,
    ):
        try:
            yield process
        finally:
            if has_children and process.returncode is None and sys.platform != "win32":
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.wait()


def run_to_end(command: Sequence[str | Path], folder: Path) -> tuple[int, str]:
    """The exit status and the output of a program, such as a compiler, that may start others."""
    with started(command, folder, os.environ, has_children=True) as process:
        output, _ = process.communicate()
    return process.returncode, output
