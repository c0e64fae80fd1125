"""Running a manual's examples as a user would."""

import gc
import os
import re
import shlex
import shutil
import subprocess
import sys
import warnings
from contextlib import chdir
from pathlib import Path

from amaranth.hdl import UnusedElaboratable

from tallygate.cli.main import main
from tallygate.sim.icarus import icarus_folder

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNERS = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}
# A line, with its here-document if it has one.
COMMAND = re.compile(r".*<<'END'\n(?s:.*?)\nEND|.+")
# A command of ours in which a shell would do nothing but split the words.
PLAIN_COMMAND = re.compile(r"""tallygate (?:[\w ./%:,=+-]|'[^']*'|"[^"$`\\]*")*(?: #.*)?""")


def text(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", text(page), re.MULTILINE | re.DOTALL)


def run_examples(listed, experiments, tmp_path, *, in_process=True):
    """Run (language, code) pairs in order, with the folder `experiments` as examples/.

    Starting Python takes longer than most examples, so only those that need a shell get one.
    """
    folder = tmp_path / "my project"
    shutil.copytree(experiments, folder / "examples")
    for own in ("hdl", "sim", "model"):
        (folder / own).mkdir()
        (folder / own / "__init__.py").write_text("raise ImportError('this is the user\\'s own')")
    gc.collect()  # A component that an earlier test left unused warns when it goes.
    with chdir(folder), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UnusedElaboratable)
        for language, code in listed:
            if not in_process:
                _run_outside(language, code)
            elif language == "python":
                exec(code, {"__name__": "__main__"})
            else:
                _run_commands(code)
        gc.collect()
    assert [str(one.message) for one in caught if one.category is UnusedElaboratable] == []


def _run_commands(script):
    """Each stands alone, so an example can neither change its folder nor set a variable."""
    for line in COMMAND.findall(script.replace("\\\n", "")):
        if PLAIN_COMMAND.fullmatch(line):
            assert _status(shlex.split(line, comments=True)[1:]) == 0, line
        else:
            _run_outside("sh", line)


def _status(words):
    try:
        return main(words)
    except SystemExit as end:  # As after --help.
        return end.code


def _run_outside(language, code):
    path = [str(Path(sys.executable).parent), str(icarus_folder()), os.environ["PATH"]]
    environment = os.environ | {"PATH": os.pathsep.join(path)}
    result = subprocess.run(
        [*RUNNERS[language], code], env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, f"{code}\n{result.stdout}\n{result.stderr}"
    assert "Traceback" not in result.stderr
    assert "UnusedElaboratable" not in result.stderr
