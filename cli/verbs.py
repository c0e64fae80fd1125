"""The verbs, by the step of a job at which each is used.

Each is a module here with `add_arguments(parser)` and `run(arguments)`.
"""

from difflib import get_close_matches

STEPS = {
    "Describe": {
        "init": "write a commented starter experiment",
        "fit": "fit the noise to a capture, and write the experiment",
        "check": "say whether the schedule determines the targets",
    },
    "Design": {
        "risk": "give the exact error rates",
        "plan": "choose the best repeats for a budget or an error rate",
        "memory": "give the least numbers of states",
        "witness": "find the cheapest probes that tell candidates apart",
        "run": "replay a capture, and print the decisions",
        "enrol": "bind a key to a memory's power-ups, and write its helper data",
        "rebuild": "check that later power-ups give the enrolled key",
    },
    "Generate": {
        "verilog": "write a core as Verilog",
        "vhdl": "write a core as VHDL",
        "c": "write the controller as a C header",
        "rom": "write the dense ROM image, or its tables as memory files",
    },
    "Verify": {
        "sim": "simulate the core against the reference, or in your own bench",
        "prove": "prove the core equal to the reference",
        "testbench": "write a Verilog test bench that detects stuck-at faults",
    },
    "Hand over": {
        "synth": "synthesize, place and route the core, for cells and clock rate",
        "report": "write the datasheet",
    },
    "Apart from these": {
        "moments": "estimate the mean activations of a deep ReLU network",
    },
}
VERBS = {verb: summary for step in STEPS.values() for verb, summary in step.items()}

_INTRODUCTION = """\
usage: tallygate VERB [EXPERIMENT] [FLAGS]

Generates the smallest controller that decides hidden bits from noisy reads,
with its exact error rates and a proof of the hardware. Try:

  tallygate init sensor.toml
  tallygate risk sensor.toml"""

_CLOSING = """\
`tallygate VERB --help` lists a verb's flags, and `tallygate init --help` the
starters: an SRAM key, a qubit and a self-test."""


def overview() -> str:
    """What `tallygate --help` prints."""
    width = max(map(len, VERBS))
    steps = (
        "\n".join([step, *(f"  {verb:{width}}  {summary}" for verb, summary in verbs.items())])
        for step, verbs in STEPS.items()
    )
    return "\n\n".join([_INTRODUCTION, *steps, _CLOSING])


def not_a_verb(word: str) -> str:
    close = get_close_matches(word.lower(), VERBS, n=1)
    mend = f"did you mean {close[0]}?" if close else "start with one from tallygate --help"
    return f"{word!r} is not a verb; {mend}"
