"""Experiments of any size, written as lists of the unknowns that each parity holds."""

from tallygate.model import Experiment


def parity_experiment(reads, diagnoses=(), queries=(), noises=("1/10",), repeats=(1,)):
    """A block for each of `reads`. A query is a list of parities. Noises and repeats cycle."""
    size = 1 + max(unknown for read in reads for unknown in read)
    ports = max(map(len, queries), default=1)

    def spell(parities):
        spelled = [" ^ ".join(f"u{unknown}" for unknown in parity) for parity in parities]
        return spelled + ["0"] * (ports - len(spelled))

    probes = {f"0{at:013b}": spell([read]) for at, read in enumerate(reads)}
    asked = {f"1{at:013b}": spell(query) for at, query in enumerate(queries)}
    return Experiment(
        name="parities",
        unknowns=[f"u{unknown}" for unknown in range(size)],
        ports=[f"p{port}" for port in range(ports)],
        system=probes | asked,
        queries=list(asked),
        diagnoses=spell(diagnoses)[: len(diagnoses)],
        schedule=[
            {
                "context": context,
                "port": "p0",
                "noise": noises[at % len(noises)],
                "repeats": repeats[at % len(repeats)],
            }
            for at, context in enumerate(probes)
        ],
    )


def each(size):
    return [[unknown] for unknown in range(size)]
