"""CPU time of the witness calculator, without start-up, against the targets."""

import random
from functools import partial
from itertools import combinations

from large_experiments import Parities, each, parity_experiment
from stopwatch import Job, print_timings

from tallygate.model import Experiment, ReferenceController, paper_experiment, witness

UNKNOWNS = 1000


def pooled_parts(chance: random.Random) -> Experiment:
    """Parts of three unknowns. Their ORs in pairs are scheduled, and each can be read alone."""
    names = [f"u{at}" for at in range(3 * UNKNOWNS)]
    parts = [names[at : at + 3] for at in range(0, len(names), 3)]
    pools = [" | ".join(pair) for part in parts for pair in combinations(part, 2)]
    system = {f"{at:013b}": [text] for at, text in enumerate(pools + names)}
    return Experiment(
        name="pools",
        noise="1/10",
        unknowns=names,
        ports=["p"],
        system=system,
        diagnoses=names,
        schedule=[{"context": context, "repeats": 3} for context in list(system)[: len(pools)]],
        cost={context: str(chance.randint(1, 9)) for context in system},
    )


def ring_inquiry(radius: int, width: int, count: int, budget: int | None) -> Job:
    def job() -> str:
        rules = witness.nearby_rules(0, radius, 3, count)
        ring = witness.RingAutomata(rules, radius, width)
        inquiry = witness.identify(ring, partial(ring.step, rules[-1]), budget=budget)
        return f"{inquiry.status}, in {len(inquiry.steps)} rows"

    return job


def main() -> None:
    chance = random.Random(1)

    def suite(probes: Parities) -> Job:
        system = parity_experiment(probes, each(UNKNOWNS))
        costs = {context: chance.randint(1, 99) for context in system.system}
        return partial(witness.design_suite, system.replace(cost=costs))

    dense = [[at for at in range(UNKNOWNS) if chance.getrandbits(1)] for _ in range(2000)]
    sparse = [*each(UNKNOWNS), *(chance.sample(range(UNKNOWNS), 3) for _ in range(9000))]
    long_run = ReferenceController(paper_experiment(51, 51))
    witness.survey_automata(1)  # Pays for the late imports.
    jobs: list[tuple[str, Job, float | None]] = [
        ("automata, width 20", partial(witness.survey_automata, 20), 0.2),
        ("automata, width 256", partial(witness.survey_automata, 256), 5),
        ("suite, 1,000 unknowns, 2,000 dense probes", suite(dense), 5),
        ("suite, 1,000 unknowns, 10,000 sparse probes", suite(sparse), 5),
        ("repeats for 1e-9 at noise 0.49", partial(witness.fewest_repeats, "0.49", "1e-9"), None),
        ("controllers, n = r = 51", partial(witness.find_difference, long_run, long_run), None),
    ]
    jobs += [
        ("identify and confirm, radius 2, width 64, 128 rules", ring_inquiry(2, 64, 128, 12), 1),
        (
            "identify and confirm, radius 3, width 256, 1,024 rules",
            ring_inquiry(3, 256, 1024, 40),
            5,
        ),
        (
            "identify and confirm, radius 5, width 1,024, 8,192 rules",
            ring_inquiry(5, 1024, 8192, None),
            None,
        ),
    ]
    pools = pooled_parts(chance)
    jobs += [
        ("check, 1,000 parts of ORs", partial(witness.check_schedule, pools), 5),
        ("suite, 1,000 parts of ORs", partial(witness.design_suite, pools), 10),
    ]
    print_timings(jobs)


if __name__ == "__main__":
    main()
