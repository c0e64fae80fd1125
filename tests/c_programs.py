"""Building programs around C headers, and the reference's version of what they print."""

import random
import subprocess
from itertools import islice

from tallygate.hdl import c_header
from tallygate.model import ReferenceController

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wconversion", "-Wshadow"]
AS_C, AS_CPP = ["cc", "-std=c99", *STRICT], ["c++", "-x", "c++", "-std=c++11", *STRICT]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
_MOST_LISTED, _RANDOM_RUNS, _MOST_QUERIES = 300, 12, 6

_START = """
#include <stdio.h>
#include <string.h>
static unsigned long long given(void) {
  unsigned long long number = 0;
  return scanf("%llu", &number) == 1 ? number : 0;
}
static void show(unsigned long long number) { printf("%llu ", number); }
"""

# It also reads before the end and past each range, and steps once too often.
_PLAYER = """
static void play_NAME(void) {{
  for (unsigned long long runs = given(); runs; runs--) {{
    NAME_state s;
    memset(&s, 0xa5, sizeof s);
    NAME_init(&s);
    {guesses}
    while (!NAME_done(&s)) {{
      {context}
      show(NAME_probe_port(&s));
      if (NAME_diagnosis(&s, 0)) show(99);
      NAME_step(&s, (uint32_t)given());
    }}
    NAME_step(&s, 1);
    {context}
    show(NAME_probe_port(&s));
    for (uint32_t i = 0; i != NAME_DIAGNOSES + 1; i++) show((unsigned)({diagnosis}));
    if (NAME_diagnosis(&s, 0xffffffffu)) show(99);
    {responses}
    puts("");
  }}
}}
"""
_GUESSES = (
    "for (uint32_t i = 0; i <= NAME_RANDOM_BITS; i++) "
    "NAME_set_random_bit(&s, i, (uint32_t)given());"
)
_EACH_WORD = "for (int at = 0; at < NAME_CONTEXT_WORDS; at++)"
_WIDE_CONTEXT = (
    f"uint32_t words[NAME_CONTEXT_WORDS]; NAME_probe_context(&s, words); {_EACH_WORD} "
    "show(words[at]);"
)
_WIDE_QUERY = f"uint32_t query[NAME_CONTEXT_WORDS]; {_EACH_WORD} query[at] = (uint32_t)given();"
_RESPONSES = """for (unsigned long long queries = given(); queries; queries--) {{
      {query}
      show((unsigned)NAME_query_known(query));
      for (uint32_t i = 0; i <= NAME_PORTS; i++) show((unsigned)NAME_response(&s, query, i));
    }}"""


def build(folder, compiler, source, *flags):
    """The path of what the compiler made. A missing compiler raises."""
    (folder / "main.c").write_text(source)
    command = [*compiler, "main.c", *flags, "-o", "made"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0 and not result.stderr, result.stderr
    return folder / "made"


def output_of(program, given=""):
    # The leak checker needs to trace the process, which a container may forbid.
    environment = {"ASAN_OPTIONS": "detect_leaks=0"}
    result = subprocess.run([program], input=given, capture_output=True, text=True, env=environment)
    assert result.returncode == 0 and not result.stderr, result.stderr
    return result.stdout


def include(folder, name, program):
    (folder / f"{name}.h").write_text(c_header(program, name))
    return f'#include "{name}.h"\n'


def players(folder, programs):
    """One C program that plays runs on each of these controllers in turn."""
    parts = [include(folder, name, program) * 2 for name, program in programs.items()]
    parts += [_START, *(_player(one).replace("NAME", name) for name, one in programs.items())]
    return "".join([*parts, "int main(void) {", *(f"play_{one}();" for one in programs), "}\n"])


def _player(program):
    shape = program.shape
    is_wide, bits = shape.context_bits > 64, 32 if shape.context_bits <= 32 else 64
    query = _WIDE_QUERY if is_wide else f"const uint{bits}_t query = (uint{bits}_t)given();"
    return _PLAYER.format(
        guesses=_GUESSES * bool(shape.guesses),
        context=f"{{ {_WIDE_CONTEXT} }}" if is_wide else "show(NAME_probe_context(&s));",
        diagnosis="NAME_diagnosis(&s, i)" + " + 2 * NAME_unsure(&s, i)" * shape.may_be_unsure,
        responses=_RESPONSES.format(query=query) * bool(program.responses),
    )


def _every_transcript(controller):
    """It stops at one that is too long to be among few."""
    pending = [(controller.initial, [])]
    while pending:
        state, taken = pending.pop()
        if len(taken) > 12:
            yield from [None] * (_MOST_LISTED + 1)
        elif controller.finished(state):
            yield taken
        else:
            levels = range(controller.shape.levels)
            pending += [(controller.step(state, one), [*taken, one]) for one in levels]


def _random_transcript(controller, rng):
    """Now and then an observation is past the levels."""
    state, taken, levels = controller.initial, [], controller.shape.levels
    weights = [rng.random() + 0.1 for _ in range(levels)]
    while not controller.finished(state):
        taken += rng.choices([*range(levels), 2**32 - 1], [*weights, 0.02])
        state = controller.step(state, taken[-1])
    return taken


def runs_of(program):
    """What to give its player, and the lines that it must print. The runs are all, if few."""
    controller, shape, rng = ReferenceController(program), program.shape, random.Random(0)
    transcripts = list(islice(_every_transcript(controller), _MOST_LISTED + 1))
    if len(transcripts) > _MOST_LISTED:
        transcripts = [_random_transcript(controller, rng) for _ in range(_RANDOM_RUNS)]

    def words(context):
        number, bits = int("0" + context, 2), shape.context_bits
        return [number >> at & 0xFFFFFFFF for at in range(0, bits, 32)] if bits > 64 else [number]

    given, lines = [len(transcripts)], []
    for transcript in transcripts:
        state, shown, guess = controller.initial, [], rng.getrandbits(shape.guesses)
        given += [*(guess >> at & 1 for at in range(shape.guesses)), 1] * bool(shape.guesses)
        given += transcript
        for observation in transcript:
            context, port = controller.probe(state)
            shown += [*words(context), port]
            state = controller.step(state, observation)
        diagnoses = controller.readout(state, None, guess).diagnosis
        shown += [*words("0"), 0, *(2 if one is None else one for one in diagnoses), 0]
        if program.responses:
            queries = rng.sample(program.contexts, min(len(program.contexts), _MOST_QUERIES))
            queries.append("".join(rng.choices("01", k=shape.context_bits)))
            given += [len(queries), *(word for one in queries for word in words(one))]
            for query in queries:
                if query in program.responses:
                    shown += [1, *controller.readout(state, query, guess).response, 0]
                else:
                    shown += [0] * (shape.ports + 2)
        lines.append(" ".join(str(int(one)) for one in shown))
    return " ".join(map(str, given)), lines


def check_against_reference(folder, programs, compiler, *flags):
    made = build(folder, compiler, players(folder, programs), *flags)
    runs = {name: runs_of(program) for name, program in programs.items()}
    printed = iter(output_of(made, " ".join(given for given, _ in runs.values())).splitlines())
    for name, (_, lines) in runs.items():
        assert [line.strip() for line in islice(printed, len(lines))] == lines, name
