"""The functions that a user of the header calls. They follow the ports of the plain core."""

from textwrap import dedent, indent
from typing import NamedTuple

from ...model.program.program import Program
from .layout import NUMBER_BITS


class CFunction(NamedTuple):
    result: str
    name: str
    parameters: tuple[str, ...]
    meaning: str
    body: str

    @property
    def declaration(self) -> str:
        return f"{self.result} NAME_{self.name}({', '.join(self.parameters)})"

    @property
    def definition(self) -> str:
        return f"NAME_API {self.declaration} {{\n{indent(dedent(self.body).strip(), '  ')}\n}}"

    @property
    def dpi_import(self) -> str:
        parameters = ", ".join(map(_in_system_verilog, self.parameters))
        result = _SYSTEM_VERILOG_TYPES[self.result]
        return f'import "DPI-C" function {result} NAME_{self.name}({parameters});'


_CHANGED, _READ, _INDEX = "NAME_state *s", "const NAME_state *s", "uint32_t i"
_SYSTEM_VERILOG_TYPES = {
    "void": "void",
    "int": "int",
    "uint32_t": "int unsigned",
    "uint64_t": "longint unsigned",
    "NAME_state *": "inout NAME_bits",
    "const NAME_state *": "input NAME_bits",
    "uint32_t *": "output NAME_context",
    "const uint32_t *": "input NAME_context",
}


def _in_system_verilog(parameter: str) -> str:
    kind, _, name = parameter.replace("*", "* ").rpartition(" ")
    return f"{'input ' * ('*' not in kind)}{_SYSTEM_VERILOG_TYPES[kind]} {name}"


_INIT = CFunction(
    "void",
    "init",
    (_CHANGED,),
    "Starts a run. Call it before any other function.",
    """
    unsigned char *bytes = (unsigned char *)s;
    for (uint32_t at = 0; at < sizeof *s; at++) bytes[at] = 0;
    """,
)
_STEP = CFunction(
    "void",
    "step",
    (_CHANGED, "uint32_t observation"),
    "Takes the answer to the next probe. A value past the block's levels counts as the highest. "
    "Once the run is over it does nothing.",
    """
    if (NAME_done(s)) return;
    const NAME_stage *stage = &NAME_stages[s->stage];
    const NAME_word state = NAME_current(s);
    const NAME_move move = NAME_apply_rule(s, state, observation);
    NAME_flip(s->data, stage->offset, stage->width, state ^ move.state);
    for (uint32_t at = 0; at < stage->decisions && (NAME_SECRET || move.fold >> at); at++) {
      NAME_flip_mask(s->data, stage->first_mask + at, move.fold >> at & 1u);
    }
    if (move.ends) {
      s->stage++;
      s->seen = 0;
    } else if (s->seen < stage->last_seen) {
      s->seen++;
    }
    """,
)
_DONE = CFunction(
    "int", "done", (_READ,), "Whether the run is over.", "return s->stage >= NAME_STAGES;"
)
_PORT = CFunction(
    "uint32_t",
    "probe_port",
    (_READ,),
    "The number of the port to measure next, or 0 once the run is over.",
    "return NAME_done(s) ? 0u : NAME_upcoming(s)->port;",
)
_CONTEXT_ARRAY = CFunction(
    "void",
    "probe_context",
    (_READ, "uint32_t *words"),
    "Gives the context to measure next as NAME_CONTEXT_WORDS words, the lowest first. They are 0 "
    "once the run is over.",
    """
    for (uint32_t at = 0; at < NAME_CONTEXT_WORDS; at++) {
      words[at] = NAME_done(s) ? 0u : NAME_contexts[NAME_upcoming(s)->context][at];
    }
    """,
)
_DIAGNOSIS = CFunction(
    "int",
    "diagnosis",
    (_READ, _INDEX),
    "Diagnosis i. Like every result it is 0 until the run is over, and past the last index.",
    "return NAME_readable(s, i, NAME_DIAGNOSES) ? NAME_output(s->data, NAME_diagnoses[i]) : 0;",
)
_DIAGNOSIS_IF_SURE = _DIAGNOSIS._replace(
    body="""
    if (!NAME_readable(s, i, NAME_DIAGNOSES)) return 0;
    return NAME_output(s->data, NAME_diagnoses[i]) & ~NAME_unsure(s, i);
    """
)
_UNSURE = CFunction(
    "int",
    "unsure",
    (_READ, _INDEX),
    "Whether diagnosis i is left unanswered. It then reads 0.",
    "return NAME_readable(s, i, NAME_DIAGNOSES) ? NAME_output(s->data, NAME_unanswered[i]) : 0;",
)
_RANDOM_BIT = CFunction(
    "void",
    "set_random_bit",
    (_CHANGED, _INDEX, "uint32_t value"),
    "Gives the fair bit that stands for guessed unknown i, at any time in a run. It starts as 0.",
    """
    if (i >= NAME_RANDOM_BITS) return;
    const uint32_t at = NAME_DATA_BITS + i;
    NAME_flip(s->data, at, 1, NAME_read(s->data, at, 1) ^ NAME_less(0u, value));
    """,
)
_WIPE = CFunction(
    "void",
    "wipe",
    (_CHANGED,),
    "Erases the state with stores that a compiler may not drop. It is then as after NAME_init.",
    """
    // The pointer is volatile too, or GCC drops the stores to a small local state.
    volatile unsigned char *volatile bytes = (volatile unsigned char *)s;
    for (uint32_t at = 0; at < sizeof *s; at++) bytes[at] = 0;
    """,
)


def context_type(program: Program) -> str | None:
    """The type of a context's number. None if it is too wide for one."""
    bits = program.shape.context_bits
    return "uint32_t" if bits <= 32 else "uint64_t" if bits <= NUMBER_BITS else None


def query_type(program: Program) -> str:
    """Its text up to the name that it declares."""
    return f"{kind} " if (kind := context_type(program)) else "const uint32_t *"


def _probe_context(program: Program) -> CFunction:
    if not (kind := context_type(program)):
        return _CONTEXT_ARRAY
    meaning = "The context to measure next, read as a binary number, or 0 once the run is over."
    body = "return NAME_done(s) ? 0u : NAME_contexts[NAME_upcoming(s)->context];"
    return CFunction(kind, "probe_context", (_READ,), meaning, body)


def _query_functions(query: str) -> list[CFunction]:
    known = "return NAME_query_place(query) < NAME_QUERIES;"
    response = """
    const uint32_t place = NAME_query_place(query);
    if (place == NAME_QUERIES || !NAME_readable(s, port, NAME_PORTS)) return 0;
    return NAME_output(s->data, NAME_responses[place * NAME_PORTS + port]);
    """
    meaning = "A port's value at the context `query`, or 0 if that cannot be answered."
    return [
        CFunction("int", "query_known", (query,), "Whether this context can be answered.", known),
        CFunction("int", "response", (_READ, query, "uint32_t port"), meaning, response),
    ]


def public_functions(program: Program) -> list[CFunction]:
    functions = [_INIT, _DONE, _probe_context(program), _PORT, _STEP]
    functions += [_DIAGNOSIS_IF_SURE, _UNSURE] if program.unsure else [_DIAGNOSIS]
    functions += _query_functions(f"{query_type(program)}query") if program.responses else []
    functions += [_RANDOM_BIT] if program.shape.guesses else []
    return functions + ([_WIPE] if program.experiment.secret else [])


def c_interface(program: Program, name: str) -> list[tuple[str, str]]:
    """Each function's declaration and meaning, for a datasheet."""
    return [
        (one.declaration.replace("NAME", name), one.meaning.replace("NAME", name))
        for one in public_functions(program)
    ]
