"""Keys and arguments that are rarely given together."""

from fractions import Fraction

import pytest

from tallygate.model import (
    Experiment,
    InputError,
    LimitError,
    ReferenceController,
    Rule,
    Step,
    compile_program,
    risk,
)
from tallygate.model.risks import simulate

ONE_BIT = Experiment(
    name="one",
    noise="1/5",
    unknowns=["a"],
    ports=["p"],
    system={"": ["a"]},
    diagnoses=["a"],
    schedule=[{"repeats": 3}],
)


def within(deadline):
    return ONE_BIT.replace(deadline=deadline, schedule=[{}])


@pytest.mark.parametrize("block", [{}, {"repeats": 99}])
def test_a_fit_s_caveat_speaks_of_the_votes_that_a_deadline_leaves(block):
    law = {"noise": "1/5", "cells": 100, "reads": 9, "votes": [1, 3], "errors": [0.3, 0.2]}
    experiment = within(5).replace(schedule=[block], fitted={"laws": [law]})
    assert "a majority of 5 " in experiment.fitted.caveat(experiment)


def test_a_cap_never_replaces_the_user_s_rule():
    class TooWide(Rule):
        span = 3

        def step(self, ops, state, seen, observation):
            ends = self.is_last(ops, seen)
            return Step(ops.select(ends, 0, 1 << 21), ops.all(ends, observation), ends)

    with pytest.raises(LimitError, match="TooWide has too many states"):
        compile_program(ONE_BIT.replace(state_bits=4), {range(1): TooWide()})


@pytest.mark.parametrize("judge", [risk, simulate])
def test_a_controller_for_other_levels_is_refused(judge):
    soft = ONE_BIT.replace(noise={"given_0": [6, 3, 1], "given_1": [1, 3, 6]})
    for world, designed in ((ONE_BIT, soft), (soft, ONE_BIT)):
        with pytest.raises(InputError, match="levels, not the noise's"):
            judge(world, ReferenceController(designed))


def test_a_controller_that_overruns_the_deadline_gets_no_bound_above_its_own_loss():
    risks = risk(within(3), ReferenceController(within(9)))
    assert risks.least_loss is None and not risks.is_optimal


def test_a_lead_on_a_formula_can_be_simulated():
    experiment = ONE_BIT.replace(
        unknowns=["a", "b", "c"],
        ports=["p", "q"],
        system={"": ["a", "b & !c"]},
        prior={"b": "1/3", "c": "1/4"},
        schedule=[{"port": "p", "repeats": 3}, {"port": "q", "lead": 2, "repeats": 4}],
    )
    chances = experiment.prior.values(experiment.reading("", "q"))
    assert chances == ((Fraction(3, 4), 0), (Fraction(1, 4), 1))
    # The lead takes two more observations if its first two differ.
    assert simulate(experiment, runs=4000).observations == pytest.approx(5 + 2 * 0.32, abs=0.06)
