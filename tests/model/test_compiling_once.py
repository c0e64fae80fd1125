"""Callers in a row share an experiment's program, and nothing else does."""

from tallygate.model import compile_program, paper_experiment
from tallygate.model.program.rules import Skip


def test_only_the_same_experiment_without_own_rules_gets_the_same_program():
    experiment = paper_experiment()
    program = compile_program(experiment)
    assert compile_program(experiment) is program
    assert compile_program(experiment, {range(1): Skip(3)}).has_own_rules
    assert not compile_program(experiment).has_own_rules
    assert compile_program(experiment.replace(channels=2)).channels == 2
