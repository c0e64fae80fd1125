"""What the comments in the examples claim, from their stated formulas."""

import re
from itertools import pairwise, product
from math import comb, pi, prod, tan
from pathlib import Path
from statistics import NormalDist

import pytest
from experiments import example

from tallygate.hdl import verilog_files
from tallygate.model import Experiment, risk

NORMAL = NormalDist()


@pytest.mark.parametrize(("name", "mean_rate"), [("sram_puf", 0.15), ("xor_puf", 0.04)])
def test_a_spread_follows_its_formula(name, mean_rate):
    experiment, deviation = example(name), tan(pi * mean_rate)
    noise, votes = experiment.noise, experiment.schedule[0].repeats
    edges = [float(low + high) / 2 for low, high in pairwise(noise.rates)]
    below = [0, *(2 * NORMAL.cdf(deviation * NORMAL.inv_cdf(edge)) for edge in edges), 1]
    shares = [high - low for low, high in pairwise(below)]
    assert list(map(float, noise.shares)) == pytest.approx(shares, abs=2e-4)

    # The few rates stand for the whole curve: a vote errs within a tenth of what it does there.
    ways = {k: float(comb(votes, k)) for k in range(votes // 2 + 1, votes + 1)}
    step, error = deviation / 200, 0
    for mismatch in (step * (at + 0.5) for at in range(300)):
        rate = NORMAL.cdf(-mismatch / deviation)
        wrong = sum(count * rate**k * (1 - rate) ** (votes - k) for k, count in ways.items())
        error += 2 * NORMAL.pdf(mismatch) * step * wrong
    xor = (1 - (1 - 2 * error) ** len(experiment.schedule)) / 2
    assert risk(experiment).diagnosis[0].value == pytest.approx(xor, rel=0.1)


def test_sram_cells_need_an_outer_code():
    cells = example("sram_puf")
    risks = risk(cells)
    assert (round(risks.diagnosis[0].value, 3), round(risks.any_channel.value, 2)) == (0.031, 0.98)
    for sweeps, corrected in ((47, 16), (1, 40)):
        voted = cells.replace(schedule=[{"repeats": sweeps}])
        enough, fewer = (risk(voted, tolerate=corrected - less).any_channel for less in (0, 1))
        assert enough.value <= 1e-6 < fewer.value


def test_the_xor_puf_errs_in_spite_of_its_votes():
    chains = example("xor_puf")
    once = chains.replace(schedule=[{"context": one, "repeats": 1} for one in chains.system])
    assert round(risk(chains).diagnosis[0].value, 3) == 0.066
    assert round(risk(once).diagnosis[0].value, 2) == 0.46


def test_decay_would_spoil_the_qubit():
    def wrong(reads_as_one, truth):
        ones = [1 - 0.0161] * reads_as_one + [0.00146] * (5 - reads_as_one)
        return sum(
            prod(one if bit else 1 - one for bit, one in zip(bits, ones, strict=True))
            for bits in product((0, 1), repeat=5)
            if (sum(bits) >= 2) != truth
        )

    on_one = sum(0.99 ** (k - 1) * (0.01 if k < 5 else 1) * wrong(k, 1) for k in range(1, 6))
    assert f"{(wrong(0, 0) + on_one) / 2:.1e}" == "5.1e-03"


def test_the_readme_shows_what_its_experiment_gives(tmp_path):
    readme = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    (tmp_path / "sensor.toml").write_text(re.search(r"<<'END'\n(.*?)\nEND", readme, re.S)[1])
    core = verilog_files(Experiment.load(tmp_path / "sensor.toml"))["sensor.v"]
    assert re.search(r"```verilog\n(.*?)```", readme, re.S)[1] in core
    flip_flops = sum(int(top) + 1 for top in re.findall(r"^  reg \[(\d+):0\]", core, re.M))
    assert f"has {flip_flops} flip-flops" in readme

    a = sum(comb(9, wrong) * 0.1**wrong * 0.9 ** (9 - wrong) for wrong in range(5, 10))
    shown = re.search(r"with chance (\S+), and `b` with (\S+)\. ", readme).groups()
    assert list(map(float, shown)) == pytest.approx([a, 2 * a * (1 - a)], rel=1e-8)
