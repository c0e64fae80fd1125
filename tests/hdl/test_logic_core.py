"""The logic core in Amaranth's own simulator: quick, and over many random experiments."""

import random
from collections import Counter

import pytest
from amaranth import ClockDomain, Fragment, Module
from amaranth.hdl._ir import build_netlist
from amaranth.hdl._nir import FlipFlop
from amaranth.sim import Simulator
from brute_force import number
from experiments import example, random_experiment
from sweeps import seeds

from tallygate.hdl.core.encoding import check_buildable
from tallygate.hdl.core.logic_core import LogicCore
from tallygate.model import ReferenceController, compile_program, paper_experiment
from tallygate.model.errors import LimitError
from tallygate.model.program.controller import context_number
from tallygate.model.program.layers import minimise, tabulate

KINDS = {
    "plain": {"blocks": 5, "repeats": 13},
    "skewed": {"repeats": 9, "skewed": True},
    "lead": {"lead": True, "repeats": 6, "skewed": True},
    "dependent": {"dependent": True, "blocks": 3, "repeats": 3, "skewed": True},
    "unobserved": {"unobserved": True},
}


def check_runs(core, seed, runs=12):
    controller = ReferenceController(core.program)
    channels = controller.program.experiment.channels
    rng = random.Random(seed)
    top = Module()
    top.domains.sync = domain = ClockDomain()
    top.submodules.core = core

    def has(port):
        return port in core.signature.members

    def expect(context, port, value):
        assert not has(port) or context.get(getattr(core, port)) == value, port

    def offer(context, port, value):
        if has(port):
            context.set(getattr(core, port), value)

    async def bench(context):
        for _ in range(runs):
            context.set(domain.rst, 1)
            await context.tick()
            context.set(domain.rst, 0)
            states, turn, bias = [controller.initial] * channels, 0, rng.uniform(0.2, 0.8)
            shown = rng.choice([0, channels - 1])
            offer(context, "result_channel", shown)
            while not controller.finished(states[-1]):
                probe = controller.probe(states[turn])
                expect(context, "probe_context", context_number(probe.context))
                expect(context, "probe_port", probe.port)
                expect(context, "probe_channel", turn)
                expect(context, "done", 0)
                valid, observation = rng.random() < 0.8, int(rng.random() < bias)
                offer(context, "obs_valid", valid)
                offer(context, "obs_data", observation)
                await context.tick()
                if valid:
                    states[turn] = controller.step(states[turn], observation)
                    turn = (turn + 1) % channels
            for _ in range(6):
                query = rng.choice(controller.contexts or [None])
                guess = rng.getrandbits(controller.shape.guesses)
                offer(context, "query", context_number(query or ""))
                offer(context, "random_bits", guess)
                readout = controller.readout(states[shown], query, guess)
                expect(context, "done", 1)
                expect(context, "response", number(readout.response))
                expect(context, "diagnosis", number(readout.diagnosis))
                shown = rng.randrange(channels)
                offer(context, "result_channel", shown)
                offer(context, "obs_valid", rng.getrandbits(1))
                offer(context, "obs_data", rng.getrandbits(1))
                await context.tick()

    simulator = Simulator(top)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


def register_bits(core):
    netlist = build_netlist(Fragment.get(core, None), [])
    return Counter(
        signal.name
        for signal, nets in netlist.signals.items()
        for net in nets
        if signal.name in ("clock", "data") and isinstance(netlist.cells[net.cell], FlipFlop)
    )


@pytest.mark.parametrize("optimize", ["registers", "speed"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", seeds(3, 6))
def test_random_experiments(optimize, kind, seed):
    check_runs(LogicCore(random_experiment(seed, **KINDS[kind]), optimize=optimize), seed)


@pytest.mark.parametrize("optimize", ["registers", "speed"])
@pytest.mark.parametrize(
    ("n", "r"), [(3, 3), (1, 1), (5, 9), (4, 3), (33, 2), (2, 21), (8, 8), (5, 231)]
)
def test_the_papers_experiment(optimize, n, r):
    check_runs(LogicCore(paper_experiment(n, r), optimize=optimize), n, runs=3)


@pytest.mark.parametrize("kind", ["plain", "dependent"])
@pytest.mark.parametrize("seed", range(6))
def test_channels(kind, seed):
    experiment = random_experiment(seed, **KINDS[kind])
    check_runs(LogicCore(experiment.replace(channels=2 + seed % 3, secret=seed > 2)), seed, runs=4)


def test_the_default_core_has_a_five_bit_clock_and_nine_data_bits():
    assert register_bits(LogicCore(paper_experiment())) == {"clock": 5, "data": 9}
    assert register_bits(LogicCore(paper_experiment().with_interface("prediction"))) == {
        "clock": 5,
        "data": 7,
    }
    assert register_bits(LogicCore(example("xor_chain"))) == {"clock": 6, "data": 3}


@pytest.mark.parametrize("seed", range(20))
def test_the_data_register_has_the_least_bits(seed):
    core = LogicCore(random_experiment(seed, blocks=5, repeats=13, skewed=True))
    peak = max(
        minimise(
            ReferenceController(core.program), tabulate(ReferenceController(core.program))
        ).widths
    )
    assert register_bits(core)["data"] == (peak - 1).bit_length()


def test_too_much_channel_memory_is_refused():
    with pytest.raises(LimitError, match="9,437,184 bits"):
        check_buildable(compile_program(paper_experiment().replace(channels=1 << 20)), "speed")
