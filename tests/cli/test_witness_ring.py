"""`tallygate witness ring`, as a user runs it."""

import json

import pytest

from tallygate.cli.main import main


@pytest.fixture
def ring(capsys):
    def ring(flags, status=0):
        assert main(["witness", "ring", *flags.split()]) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in flags else out

    return ring


def test_the_only_candidate_left_is_told_from_a_confirmed_one(ring):
    family = "--radius 1 --width 8 --rules 30,0x6e"
    inside = ring(f"{family} --truth 110 --noise 5% --json")
    assert (inside["status"], inside["confirmed"]) == ("identified", True)
    assert inside["candidates"] == ["110"]
    outside = ring(f"{family} --truth 238 --json")
    assert (outside["status"], outside["candidates"]) == ("no candidate fits", [])
    assert "only candidate left: not confirmed" in ring(f"{family} --truth 238 --no-confirm")


def test_a_first_row_keeps_to_the_cells_and_the_prior(ring):
    """Rule 16 differs from 0 on 100, and rule 8 on 011."""
    flags = "--radius 1 --width 4 --rules 0,16,8 --forbidden 0 --costs 1,1,2,5 --json"
    assert ring(f"{flags} --budget 3")["query"] == "0110"
    assert ring(f"{flags} --budget 2 --prior 1,2,1")["information"] == 1
    drawn = ring("--base 0xdeadbeef --set-size 9 --objective learned --json")
    assert (drawn["objective"], len(drawn["rules"])) == ("learned", 9)


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--rules 1,2 --noise 0.1", "give --truth"),
        ("--rules 1,2 --flips 1", "--base"),
        ("--rules 1,x", "no whole number"),
        ("--rules 1,2 --truth 1 --noise 0.6", "--noise is 0.6"),
        ("--rules 1 --radius 1 --truth 256", "no rule of this --radius"),
        ("--base 1 --objective information", "lower --budget"),
    ],
)
def test_bad_flags_are_refused(ring, flags, complaint):
    assert complaint in ring(flags, 2)
