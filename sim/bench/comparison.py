"""Runs as batches for the bench, with the reference's outputs; and a failure put into words."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...model.errors import LimitError
from ...model.progress import waiting
from .batches import BATCH_CYCLES, CYCLE_NS, SAMPLE_NS, Batch, Failure
from .coverage import MAX_CYCLES
from .harness import Harness
from .oracle import Oracle
from .stimulus import RunInputs


@dataclass(frozen=True)
class Mismatch:
    """The first wrong value, in binary. `observations` were taken since the run's reset."""

    run: int
    time_ns: int
    signal: str
    expected: str
    found: str
    inputs: dict[str, str]
    observations: str

    def __str__(self) -> str:
        inputs = " ".join(f"{name}={bits}" for name, bits in self.inputs.items())
        return (
            f"{self.signal} is {self.found}, not {self.expected}, at {self.time_ns:,} ns\n"
            f"  inputs: {inputs}\n  observations since reset: {self.observations or 'none'}"
        )


@waiting("working out the reference")
def make_batches(runs: Iterable[RunInputs], oracle: Oracle, harness: Harness) -> list[Batch]:
    batches, total = [], 0
    inspector, sample = harness.inspector, harness.sample
    for number, run in enumerate(runs):
        total += len(run.cycles)
        if total > 2 * MAX_CYCLES:
            raise LimitError(f"the runs take more than {2 * MAX_CYCLES:,} clocks; lower `cycles`")
        if run.garbage:
            oracle.forget()
        for start in range(0, len(run.cycles), BATCH_CYCLES):
            cycles = run.cycles[start : start + BATCH_CYCLES]
            expected = meaningful = 0
            for inputs in cycles:
                word, mask = sample.pack_expected(oracle.clock(harness.levels(inputs)))
                if inspector and (states := oracle.states(inputs.owner)):
                    held, registers = sample.pack(inspector.expected(states))
                    word, mask = word | held, mask | registers
                expected = expected << sample.width | word
                meaningful = meaningful << sample.width | mask
            stimuli = "".join(map(harness.spell, cycles))
            garbage = None if start else run.garbage
            erases = run.erases and start + len(cycles) == len(run.cycles)
            batches.append(
                Batch(number, len(cycles), stimuli, expected, meaningful, garbage, erases)
            )
    return batches


def explain(failure: Failure, batches: list[Batch], harness: Harness, oracle: Oracle) -> Mismatch:
    batch = batches[failure.batch]
    width, step = harness.sample.width, harness.stimulus.width
    expected, meaningful = (
        f"{word:0{len(failure.samples)}b}" for word in (batch.expected, batch.meaningful)
    )
    if failure.unerased:
        cycle, signal = batch.cycles - 1, ", ".join(failure.unerased[:8])
        wanted, found = "erased", "as before the reset"
    else:
        triples = zip(failure.samples, expected, meaningful, strict=True)
        cycle = next(at for at, (a, b, on) in enumerate(triples) if on == "1" and a != b) // width
        seen, right, cares = (
            harness.sample.split(bits[cycle * width :][:width])
            for bits in (failure.samples, expected, meaningful)
        )
        signal = next(name for name in seen if "1" in cares[name] and seen[name] != right[name])
        wanted, found = right[signal], seen[signal]

    # A run's first cycle still shows the state that the run before it left.
    earlier = batches[: failure.batch]
    is_first = not cycle and earlier and earlier[-1].run != batch.run and not failure.unerased
    run = earlier[-1].run if is_first else batch.run
    stimuli = "".join(one.stimuli for one in earlier if one.run == run)
    stimuli += batch.stimuli[: (cycle + 1) * step]
    *past, now = (
        harness.stimulus.split(stimuli[start : start + step])
        for start in range(0, len(stimuli), step)
    )
    now.pop("owner")
    oracle.forget()
    for inputs in past:
        oracle.clock({name: int(bits.replace("X", "0"), 2) for name, bits in inputs.items()})
    time = (sum(one.cycles for one in earlier) + cycle) * CYCLE_NS + SAMPLE_NS
    return Mismatch(run, time, signal, wanted, found, now, oracle.spell(oracle.taken))
