"""What release 0.1.0 gave its users still holds: its figures, images and examples."""

import json
import re
import tomllib
from importlib import import_module

import manual
import pytest
from released import SAMPLES, experiments, fingerprint

FIGURES = json.loads((SAMPLES / "released_figures.json").read_text())
PAGES = tomllib.loads((SAMPLES / "released_examples.toml").read_text())
NAMES = json.loads((SAMPLES / "released_names.json").read_text())
EXPERIMENTS = experiments()
SLOW = re.compile(r"tallygate (sim|prove|testbench)[\w -]*\n")
TODAYS_LINES = {
    line
    for page in manual.PAGES
    for _, code in manual.examples(page)
    for line in code.splitlines(keepends=True)
}


def without_repeats(code):
    """Slow commands that name no file are left to test_docs.py, if today's manual has them too."""
    lines = code.splitlines(keepends=True)
    return "".join(one for one in lines if not (SLOW.fullmatch(one) and one in TODAYS_LINES))


@pytest.mark.parametrize("name", FIGURES)
def test_risks_widths_and_rom_bytes_are_the_released_ones(name):
    """An entry lacks the keys that a later rule for ties has changed."""
    found = fingerprint(EXPERIMENTS[name])
    assert {key: found.get(key) for key in FIGURES[name]} == FIGURES[name]


@pytest.mark.parametrize("page", PAGES)
def test_the_released_manual_s_examples_run(page, tmp_path):
    listed = [(one["language"], without_repeats(one["code"])) for one in PAGES[page]]
    manual.run_examples(listed, SAMPLES / "examples", tmp_path)


@pytest.mark.parametrize("package", NAMES)
def test_every_released_public_name_is_still_there(package):
    module = import_module(package)
    assert [name for name in NAMES[package] if name not in module.__all__] == []
    assert all(getattr(module, name) is not None for name in module.__all__)
