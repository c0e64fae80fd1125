"""The usual next command after each verb. One that would refuse the experiment is not named."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..model.deadline import Deadline, OutOfTime
from ..model.errors import TallygateError
from .finished import Finished, argument, command, unused_name

# A hint is not worth a longer wait to learn whether its command takes the experiment.
_SECONDS = 0.5


class Suggestion(NamedTuple):
    purpose: str
    command: str


def print_next_step(done: Finished, status: int) -> None:
    """It goes to standard error, so that whatever reads the output never sees it."""
    verb = done.words[0]
    rule = (AFTER_FAILURE if status else AFTER_SUCCESS).get(verb)
    # A script may take any text on the standard error of `run` for its warning about the noise.
    if not rule or done.arguments.json or (verb == "run" and not sys.stderr.isatty()):
        return
    try:
        with Deadline(_SECONDS).enforced():
            step = rule(done)
    except (TallygateError, OutOfTime, OSError):
        return
    if step:
        print(f"\nNext, {step.purpose}:\n  {step.command}", file=sys.stderr)


def _risk_of(*words: str) -> Suggestion:
    return Suggestion("see its error rates", command("risk", *words))


def _saving(done: Finished, suffix: str) -> Suggestion:
    source = done.arguments.experiment
    path = source.with_name(f"{source.stem}_{suffix}.toml") if source else Path(f"{suffix}.toml")
    words = (*done.words, "--write", argument(unused_name(path)))
    return Suggestion("save it as an experiment", command(*words))


def _after_init(done: Finished) -> Suggestion:
    path = done.arguments.output / done.arguments.file
    return Suggestion("edit it, and check it", command("check", argument(path)))


def _after_fit(done: Finished) -> Suggestion:
    path = done.arguments.write
    return _risk_of(argument(path)) if path else _saving(done, "fitted")


def _after_check(done: Finished) -> Suggestion | None:
    from .foresight import check_risk

    if done.trail.is_too_large:
        return None
    check_risk(done.experiment)
    return _risk_of(*done.experiment_words())


def _mend_schedule(done: Finished) -> Suggestion | None:
    words = ("witness", "suite", *done.experiment_words(), "--extend", *done.flags(["output"]))
    mend = Suggestion("write the mended experiment", command(*words))
    return mend if done.trail.has_probes_to_add else None


def _after_witness(done: Finished) -> Suggestion | None:
    if done.arguments.job != "suite" or not done.trail.written:
        return None
    return Suggestion("check it", command("check", argument(done.trail.written[0])))


def _after_plan(done: Finished) -> Suggestion | None:
    from ..model.experiment import Experiment
    from .foresight import flags_for_logic

    if done.arguments.compare:
        return None
    if not (path := done.arguments.write):
        return _saving(done, "planned")
    words = (argument(path), *flags_for_logic(Experiment.load(path)), *done.flags(["output"]))
    return Suggestion("write its core", command("verilog", *words))


def _write_core(done: Finished) -> Suggestion | None:
    from .foresight import flags_for_logic

    if not done.trail.experiment or getattr(done.arguments, "rom", None):
        return None
    words = (*done.core_words(), *flags_for_logic(done.experiment))
    return Suggestion("write the core", command("verilog", *words))


def _after_enrol(done: Finished) -> Suggestion:
    return _key_core(argument(done.arguments.output / "key.toml"), *done.flags(["lanes"]))


def _after_rebuild(done: Finished) -> Suggestion:
    return _key_core(*done.core_words())


def _key_core(*words: str) -> Suggestion:
    words = ("verilog", *words, "--bus", "masked")
    return Suggestion("write the core that rebuilds the key", command(*words))


def _after_rom(done: Finished) -> Suggestion | None:
    from .foresight import check_rom_core

    check_rom_core(done.experiment, done.trail.written[0])
    words = ("verilog", *done.core_words(), "--core", "rom")
    return Suggestion("write a core that runs this image", command(*words))


def _after_c(done: Finished) -> Suggestion:
    from .foresight import flags_for_logic

    words = (*done.core_words(), *flags_for_logic(done.experiment, done.arguments.name))
    return Suggestion("write the datasheet, which lists the functions", command("report", *words))


def _prove(done: Finished) -> Suggestion:
    text = done.flags(["language", "verilog", "vhdl"])
    if done.words[0] == "vhdl":
        text = ["--language", "vhdl"]
    return Suggestion("prove it", command("prove", *done.core_words(), *text))


def _after_prove(done: Finished) -> Suggestion:
    return Suggestion("write the datasheet", command("report", *done.core_words()))


def _after_synth(done: Finished) -> Suggestion:
    words = ("report", *done.core_words(), "--synth", *done.flags(["target"]))
    return Suggestion("write the datasheet, with cells and clock rate", command(*words))


def _after_testbench(done: Finished) -> Suggestion:
    bench, core = done.trail.written[:2]
    program = argument(unused_name(bench.with_suffix(".vvp")))
    build = shlex.join(["iverilog", "-o", program, argument(bench), argument(core)])
    return Suggestion("run the bench", f"{build} && {shlex.join(['vvp', program])}")


def _after_report(done: Finished) -> Suggestion:
    return Suggestion("open it in a browser", done.trail.written[0].absolute().as_uri())


_Rule = Callable[[Finished], Suggestion | None]
AFTER_SUCCESS: dict[str, _Rule] = {
    "init": _after_init,
    "fit": _after_fit,
    "check": _after_check,
    "risk": _write_core,
    "plan": _after_plan,
    "memory": _write_core,
    "witness": _after_witness,
    "run": _write_core,
    "enrol": _after_enrol,
    "rebuild": _after_rebuild,
    "verilog": _prove,
    "vhdl": _prove,
    "c": _after_c,
    "rom": _after_rom,
    "sim": _prove,
    "prove": _after_prove,
    "testbench": _after_testbench,
    "synth": _after_synth,
    "report": _after_report,
}
AFTER_FAILURE: dict[str, _Rule] = {"check": _mend_schedule}
