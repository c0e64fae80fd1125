"""The experiment that a given controller, such as a ROM image, is judged against."""

from itertools import groupby

from ..compile.compiler import compile_program
from ..errors import InputError
from ..experiment import Experiment
from ..program.controller import Controller, Probe, State, clock_probe
from ..program.program import Program
from ..program.reference import ReferenceController


def judged(
    source: Experiment | Program, controller: Controller | None
) -> tuple[Experiment, Controller | None]:
    """The experiment to judge by, and the controller to judge.

    The controller is None where it is the compiler's own, which makes the Bayes decisions.
    """
    if controller is None and isinstance(source, Experiment) and source.state_bits is not None:
        source = compile_program(source)
    if isinstance(source, Program):
        if controller is None and (source.has_own_rules or source.is_capped):
            controller = ReferenceController(source)
        source = source.experiment
    if controller is None:
        return source, None
    experiment, levels = _matched(source, controller), controller.shape.levels
    if levels != experiment.levels:
        raise InputError(
            f"the controller reads {levels} levels, not the noise's {experiment.levels}"
        )
    return experiment, controller


def program_of(experiment: Experiment, controller: Controller) -> Program | None:
    """The controller's program, if it just runs one and that has the experiment's blocks."""
    if type(controller) is not ReferenceController:
        return None
    theirs, ours = (
        [(b.context, one.port_number(b.port), b.repeats, b.lead) for b in one.schedule]
        for one in (controller.program.experiment, experiment)
    )
    return controller.program if theirs == ours else None


def _matched(experiment: Experiment, controller: Controller) -> Experiment:
    """The experiment with the controller's own schedule, and only the outputs that it has."""
    shape = controller.shape
    if shape.diagnoses == 0 and shape.has_queries and experiment.queries and experiment.diagnoses:
        experiment = experiment.with_interface("prediction")
    sizes = {
        "context bits": (shape.context_bits, experiment.context_bits),
        "ports": (shape.ports, len(experiment.ports)),
        "diagnoses": (shape.diagnoses, len(experiment.diagnoses) or shape.diagnoses),
    }
    for what, (has, needs) in sizes.items():
        if has != needs:
            raise _misfit(f"it has {has} {what}, and the experiment {needs}")
    for query in sorted(set(experiment.queries) - set(controller.contexts))[:1]:
        raise _misfit(f"it does not answer query {query}")
    if program_of(experiment, controller):
        return experiment

    listed = [
        (Probe(block.context, experiment.port_number(block.port)), block.repeats or 1)
        for block in experiment.schedule
    ]
    clocks = sum(repeats for _, repeats in listed)
    if shape.length is None and not controller.finished(State(clocks, 0)):
        raise _misfit("its blocks end early, and not as the schedule says")
    taken = [_probe(controller, clock) for clock in range(shape.length or clocks)]
    scheduled = [probe for probe, repeats in listed for _ in range(repeats)]
    if taken == scheduled and shape.length == experiment.length:
        return experiment
    noises = {block.noise for block in experiment.schedule} or {*filter(None, [experiment.noise])}
    if shape.length is None or len(noises) != 1:
        raise _misfit("it reads other probes than the schedule, whose noise is then unknown")
    schedule = []
    for (context, port), run in groupby(taken):
        if context not in experiment.system or port >= shape.ports:
            raise _misfit(f"it reads port {port} at context {context}, which the system lacks")
        repeats = len(list(run))
        schedule.append({"context": context, "port": experiment.ports[port], "repeats": repeats})
    return experiment.replace(noise=noises.pop(), schedule=schedule)


def _probe(controller: Controller, clock: int) -> Probe:
    if probe := clock_probe(controller, clock):
        return probe
    raise InputError(
        f"at clock {clock:,} the controller looks at its data to choose a probe, so it follows no "
        "schedule; to get its risks, write it as a Rule and give the Program"
    )


def _misfit(cause: str) -> InputError:
    return InputError(
        f"the controller does not fit the experiment: {cause}; name the experiment it was made for"
    )
