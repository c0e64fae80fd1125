import os
import shlex
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
PACKAGES = ["model", "rom", "hdl", "sim", "cli"]

HINTS = """
import sys
from tallygate.model.errors import ToolError, import_extra
for extra in sys.argv[1:]:
    try:
        import_extra("not_there", extra)
    except ToolError as error:
        print(str(error).partition("run: ")[2])
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder that the wheel is unpacked in."""
    folder = tmp_path_factory.mktemp("wheel")
    source, site = folder / "source", folder / "site packages"
    for package in PACKAGES:
        shutil.copytree(
            ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__")
        )
    shipped = {f"tallygate/{one.relative_to(source)}" for one in source.rglob("*") if one.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)

    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == shipped
        wheel.extractall(site)
    return site


def run_python(site, folder, program, *words):
    environment = os.environ | {"PYTHONPATH": str(site)}
    command = [sys.executable, "-c", program, *words]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True)


def test_the_wheel_is_whole_and_runs_outside_the_checkout(site, tmp_path):
    program = (
        "from tallygate.cli import main; print(main.__file__); "
        "main.main(['init', 'sensor.toml']); main.main(['verilog', 'sensor.toml'])"
    )
    assert run_python(site, tmp_path, program).startswith(str(site))
    assert "module sensor(" in (tmp_path / "build" / "sensor.v").read_text()


def test_the_hint_for_a_missing_extra_names_its_packages_and_this_python(site, tmp_path):
    """tallygate is on no index, so a command that named it could fetch a stranger's package."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = ("sim", "synth", "solve", "plot", "moments")
    hints = run_python(site, tmp_path, HINTS, *extras).splitlines()
    for extra, words in zip(extras, map(shlex.split, hints), strict=True):
        assert words[:4] == [sys.executable, "-m", "pip", "install"]
        listed = project["optional-dependencies"][extra]
        assert set(map(Requirement, words[4:])) == set(map(Requirement, listed))
