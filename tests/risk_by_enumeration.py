"""Risks by listing every mechanism and transcript. Only the controller's answers are taken."""

from collections import defaultdict
from itertools import product

from brute_force import mechanisms, truth
from gmpy2 import mpq

from tallygate.model import run
from tallygate.model.risks import Bursts

BURSTS = [Bursts("1/10", "1/3"), Bursts("1/4", "1", {"zero_to_one": 0.9, "one_to_zero": 0.2})]


def chances(experiment, mechanism, true_noise=None, bursts=None):
    """By transcript, at one rate a block. Blocks that end early need a cap."""
    enter, leave = (mpq(bursts.enter), mpq(bursts.leave)) if bursts else (mpq(0), mpq(1))
    runs = {(): (leave / (enter + leave), enter / (enter + leave))}
    for block in experiment.schedule:
        value = truth(experiment.reading(block.context, block.port), mechanism)
        usual = true_noise or block.noise
        noises = (usual, bursts.bad if bursts else usual)
        flips = [mpq(noise.one_to_zero if value else noise.zero_to_one) for noise in noises]
        growing = [(transcript, (), weights) for transcript, weights in runs.items()]
        runs = {}
        for before, own, weights in growing:
            if len(own) == block.repeats or abs(2 * sum(own) - len(own)) == block.lead:
                runs[before + own] = weights
                continue
            for bit in (0, 1):
                good, bad = (
                    weight * (1 - flip if bit == value else flip)
                    for weight, flip in zip(weights, flips, strict=True)
                )
                moved = (good * (1 - enter) + bad * leave, good * enter + bad * (1 - leave))
                growing.append((before, (*own, bit), moved))
    return {transcript: sum(weights) for transcript, weights in runs.items()}


def losses_by_mechanism(experiment, controller, true_noise=None, bursts=None):
    """For each loss of the controller, and for "observations", a list by mechanism."""
    table = defaultdict(lambda: [0] * len(mechanisms(experiment)))
    ends = {transcript: run(controller, transcript) for transcript in chances(experiment, 0)}
    guesses = range(1 << controller.shape.guesses)
    for mechanism in mechanisms(experiment):
        by_state = defaultdict(int)
        for transcript, chance in chances(experiment, mechanism, true_noise, bursts).items():
            by_state[ends[transcript]] += chance
            table["observations"][mechanism] += chance * len(transcript)
        queries = experiment.queries or [None]
        for (state, chance), query, guess in product(by_state.items(), queries, guesses):
            response, diagnosis = controller.readout(state, query, guess)
            seen = {}
            if query is not None:
                pairs = zip(response, experiment.system[query], strict=True)
                wrong = [bit != truth(parity, mechanism) for bit, parity in pairs]
                seen |= {"hamming": mpq(sum(wrong), len(wrong)), "vector": any(wrong)}
            pairs = zip(diagnosis, experiment.diagnoses, strict=True)
            if wrong := [bit != truth(parity, mechanism) for bit, parity in pairs]:
                seen |= {f"diagnosis[{at}]": one for at, one in enumerate(wrong)}
                seen["any_diagnosis"] = any(wrong)
            for key, loss in seen.items():
                table[key][mechanism] += chance * loss / (len(queries) * len(guesses))
    return dict(table)


def best_guess_errors(experiment, true_noise=None, bursts=None):
    """By mechanism, the error of the likeliest one under the declared noise; ties are drawn."""
    declared = [chances(experiment, mechanism) for mechanism in mechanisms(experiment)]
    actual = [chances(experiment, one, true_noise, bursts) for one in mechanisms(experiment)]
    errors = [1] * len(declared)
    for transcript in declared[0]:
        best = max(law[transcript] for law in declared)
        winners = [at for at, law in enumerate(declared) if law[transcript] == best]
        for winner in winners:
            errors[winner] -= actual[winner][transcript] / len(winners)
    return errors


def least_error(experiment, parity):
    """The Bayes risk of one target: no rule at all can do better."""
    odds = defaultdict(lambda: [mpq(0), mpq(0)])
    for mechanism in mechanisms(experiment):
        for transcript, chance in chances(experiment, mechanism).items():
            odds[transcript][truth(parity, mechanism)] += chance
    return sum(map(min, odds.values())) / len(mechanisms(experiment))
