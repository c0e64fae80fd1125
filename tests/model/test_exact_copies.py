"""A copy of an experiment, and its saved file, have the very same numbers."""

from fractions import Fraction

import pytest

from tallygate.model import Experiment, paper_experiment


@pytest.mark.parametrize(
    "rate", [Fraction(1, 3), Fraction(1, 7000), Fraction(123456789012, 10**13)]
)
def test_a_rate_is_not_rounded_in_a_copy_or_a_file(rate, tmp_path):
    experiment = paper_experiment(noise=rate)
    experiment.save(tmp_path / "saved.toml")
    copies = Experiment.load(tmp_path / "saved.toml"), experiment.with_interface("prediction")
    for copy in copies:
        assert {block.noise.zero_to_one for block in copy.schedule} == {rate}
