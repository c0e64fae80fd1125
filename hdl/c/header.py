"""The whole of NAME.h."""

import textwrap
from collections.abc import Iterator, Sequence

from ...model.compile.compiler import as_program
from ...model.experiment import Experiment
from ...model.experiment.names import c_prefix
from ...model.program.program import Program
from ...model.progress import waiting
from ..emit.comments import as_c_comment, bullets
from ..emit.header import OWNERSHIP, provenance, result_rows, schedule_and_results
from ..options import CoreOptions
from . import support
from .interface import context_type, public_functions, query_type
from .layout import CLayout, clock_fields
from .rules import CRules

_LINKAGE = """\
#if !defined(NAME_DPI)
#define NAME_API static inline
#elif defined(__cplusplus)
#define NAME_API extern "C"
#else
#define NAME_API
#endif"""
_FIELD_NOTES = {"stage": "Where the run is.", "seen": "The stage's observations so far."}


@waiting("writing the C")
def c_header(
    experiment: Experiment | Program, name: str | None = None, words: Sequence[str] | None = None
) -> str:
    """The text of `NAME.h`, whose identifiers all start with `name`, or else the experiment's.

    `words` are the arguments that chose the experiment, for the command in the header.
    """
    program, options = as_program(experiment), CoreOptions(name=name)
    prefix = c_prefix(options.module_name(program.experiment))
    rules = CRules(program)
    layout = CLayout(program, rules)
    lines = [
        f"{prefix}: decides hidden bits from noisy probes. C99 or C++, with no allocation.",
        OWNERSHIP,
        "",
        *provenance(program, options, words, "c"),
        "",
        "Use",
        *bullets([one.replace("NAME", prefix) for one in _notes(program, rules)]),
        "",
        *schedule_and_results(program, result_rows(program.experiment)),
        "",
        *(line.replace("NAME", prefix) for line in _dpi(program, layout)),
    ]
    parts = [*_declarations(program, layout), *_definitions(program, rules, layout), "#endif\n"]
    return "".join(map(as_c_comment, lines)) + "\n" + "\n\n".join(parts).replace("NAME", prefix)


def _notes(program: Program, rules: CRules) -> Iterator[str]:
    yield (
        "Call NAME_init. Until NAME_done, measure port NAME_probe_port in the context "
        "NAME_probe_context, and give what it reads to NAME_step. Then read the results."
    )
    if program.channels > 1:
        yield (
            "A state is one channel's, so keep an array of NAME_CHANNELS. They take the same "
            "probes, and may be stepped in any order."
        )
    if not program.experiment.secret:
        return
    if rules.leak:
        yield (
            f"Secret, but NOT constant-time: {rules.leak}. The probes, and so the branches and "
            "addresses of this code, depend on the observations."
        )
    else:
        yield (
            "Secret: no branch and no address in this code depends on an observation. C cannot "
            "bind a compiler to that, so check the object code where it matters."
        )
    yield "Call NAME_wipe once the results are used. It cannot reach the stack or the registers."


def _dpi(program: Program, layout: CLayout) -> Iterator[str]:
    # The fields come widest first, so the only padding is at the end.
    sizes = [int(kind[4:-2]) for kind, _ in clock_fields(program)]
    unit = max(32, *sizes)
    bits = -(-(sum(sizes) + 8 * layout.data_bytes) // unit) * unit
    yield "From SystemVerilog: define NAME_DPI in one C or C++ file that includes this, and declare"
    yield f"  typedef bit [{bits - 1}:0] NAME_bits;"
    if not context_type(program):
        yield f"  typedef bit [{32 * _context_words(program) - 1}:0] NAME_context;"
    yield from (f"  {function.dpi_import}" for function in public_functions(program))


def _context_words(program: Program) -> int:
    return -(-program.shape.context_bits // 32)


def _defines(sizes: dict[str, int]) -> str:
    return "\n".join(f"#define NAME_{name} {size}" for name, size in sizes.items())


def _declarations(program: Program, layout: CLayout) -> Iterator[str]:
    shape = program.shape
    yield "#ifndef NAME_TALLYGATE_H\n#define NAME_TALLYGATE_H\n\n#include <stdint.h>"
    sizes = {
        "CHANNELS": program.channels,
        "LEVELS": shape.levels,
        "CONTEXT_BITS": shape.context_bits,
        **({} if context_type(program) else {"CONTEXT_WORDS": _context_words(program)}),
        "PORTS": shape.ports,
        "DIAGNOSES": shape.diagnoses,
        "RANDOM_BITS": shape.guesses,
        **({} if shape.length is None else {"OBSERVATIONS": shape.length}),
    }
    yield _defines(sizes)
    fields = "".join(
        f"  {kind} {name};  // {_FIELD_NOTES[name]}\n" for kind, name in clock_fields(program)
    )
    yield (
        f"typedef struct {{\n{fields}  uint8_t data[{layout.data_bytes}];  "
        "// The decisions so far, and the rule's state.\n} NAME_state;"
    )
    yield _LINKAGE
    for function in public_functions(program):
        comment = "".join(f"// {line}\n" for line in textwrap.wrap(function.meaning, 92))
        yield f"{comment}NAME_API {function.declaration};"


def _definitions(program: Program, rules: CRules, layout: CLayout) -> Iterator[str]:
    is_secret = program.experiment.secret
    widest = max(rules.largest.bit_length(), layout.widest_state)
    yield "// ---- All below is private ----"
    sizes = {"STAGES": len(program.stages), "DATA_BITS": program.data_bits}
    yield _defines(sizes | {"QUERIES": len(program.responses), "SECRET": int(is_secret)})
    yield f"typedef uint{32 if widest <= 32 else 64}_t NAME_word;"
    yield support.word_functions(is_secret)
    yield from map(support.scan_function, sorted(rules.tables.scanned))
    yield from (*layout.definitions(), support.DATA_ACCESS, *rules.tables.definitions())
    yield from (support.MOVE, *rules.functions(), *rules.dispatchers())
    yield support.NEXT_PROBE
    if program.responses:
        yield support.query_search(query_type(program))
    yield from (function.definition for function in public_functions(program))
