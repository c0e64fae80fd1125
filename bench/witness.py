"""CPU time of the witness calculator and of `check`, without start-up, against the targets."""

import random
import time
from collections.abc import Callable, Sequence
from functools import partial

from tallygate.cli.output import print_table
from tallygate.model import Experiment, ReferenceController, paper_experiment, witness
from tallygate.model.system import Parity


def experiment(size: int, rows: Sequence[int], targets: Sequence[int], blocks: int) -> Experiment:
    """A probe for each row at a random cost; the first `blocks` of them are scheduled."""
    chance = random.Random(0)
    names = [f"u{index}" for index in range(size)]
    system = {f"{index:016b}": [Parity(row).spell(names)] for index, row in enumerate(rows)}
    return Experiment(
        name="bench",
        noise="1/5",
        unknowns=names,
        ports=["out"],
        system=system,
        cost={context: chance.randint(1, 99) for context in system},
        diagnoses=[Parity(target).spell(names) for target in targets],
        schedule=[{"context": context, "repeats": 3} for context in list(system)[:blocks]],
    )


def cases() -> list[tuple[str, Callable[[], object], float | None]]:
    chance = random.Random(1)
    units = [1 << bit for bit in range(4096)]
    dense = experiment(1000, [chance.getrandbits(1000) for _ in range(2000)], units[:1000], 0)
    triples = [sum(chance.sample(units[:1000], 3)) for _ in range(9000)]
    sparse = experiment(1000, units[:1000] + triples, units[:1000], 0)
    wide = experiment(4096, units, units, 4096)
    long_run = ReferenceController(paper_experiment(51, 51))
    return [
        ("automata, width 20", partial(witness.survey_automata, 20), 0.2),
        ("automata, width 256", partial(witness.survey_automata, 256), 5),
        ("automata, width 1,024", partial(witness.survey_automata, 1024), None),
        ("suite, 1,000 unknowns, 2,000 dense probes", partial(witness.design_suite, dense), 5),
        ("suite, 1,000 unknowns, 10,000 sparse probes", partial(witness.design_suite, sparse), 5),
        ("ranks, 4,096 unknowns and blocks", partial(witness.check_schedule, wide), None),
        ("repeats for 1e-9 at noise 0.49", partial(witness.fewest_repeats, "0.49", "1e-9"), None),
        ("controllers, n = r = 51", partial(witness.find_difference, long_run, long_run), None),
    ]


def main() -> None:
    witness.survey_automata(1)  # Pays for the late imports.
    rows = []
    for name, job, target in cases():
        start = time.process_time()
        job()
        seconds = time.process_time() - start
        verdict = "" if target is None else "met" if seconds <= target else "MISSED"
        rows.append((name, f"{seconds:.3f}", target or "", verdict))
    print_table(rows, ("job", "CPU seconds", "target", ""))


if __name__ == "__main__":
    main()
