"""The manual is true: its examples run, its links lead somewhere, and the tests it names exist."""

import re
from pathlib import Path

import pytest
from manual import PAGES, ROOT, examples, run_examples, text

from tallygate.cli.verbs import VERBS


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_every_example_runs(page, tmp_path):
    """The README's go through the installed command, and the rest mostly through its `main`."""
    run_examples(examples(page), ROOT / "examples", tmp_path, in_process=page != PAGES[0])


def test_every_link_leads_to_a_file_and_a_heading():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\((?!http)(.*?)\)", text(page))
    ]
    assert {page.name for page in PAGES[1:]} <= {Path(link).name for _, link in links}
    for page, link in links:
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), f"{page.name}: {link}"
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
            assert anchor in slugs, f"{page.name}: {link}"


def test_every_test_named_for_a_published_result_exists():
    named = re.findall(r"(tests/\S+\.py)::(\w+)", text(ROOT / "docs" / "published.md"))
    assert len(named) > 30
    for path, test in named:
        assert f"def {test}(" in text(ROOT / path), f"{path}::{test}"


def test_every_verb_is_in_the_manual():
    commands = text(ROOT / "docs" / "commands.md")
    assert [verb for verb in VERBS if f"| `{verb}`" not in commands] == []
