"""The register map in SystemRDL 2.0."""

from collections.abc import Iterator

from ...emit.comments import as_comment
from .layout import WORD_BITS, FieldAccess, RegisterField, RegisterWord
from .preamble import preamble
from .register_bus import RegisterBus

_PROPERTIES = {
    FieldAccess.READING: "sw = r; hw = w;",
    FieldAccess.SETTING: "sw = rw; hw = r; reset = 0;",
    FieldAccess.COMMAND: "sw = w; hw = r; singlepulse; reset = 0;",
    FieldAccess.EVENT: (
        "sw = rw; hw = w; posedge intr; onwrite = woclr; precedence = hw; reset = 0;"
    ),
    FieldAccess.OBSERVATION: "sw = w; hw = r; swmod;",
}


def system_rdl(bus: RegisterBus, made_by: list[str]) -> str:
    """The user's names stand only in comments, since tools read a `desc` as markup."""
    name = bus.module_name
    comment = preamble(bus, f"The registers of {name}, in SystemRDL 2.0.", made_by)
    lines = [
        f"addrmap {name}_regs {{",
        f'  name = "{name}";',
        f'  desc = "Decides hidden bits from noisy probes. Its bus is {bus.protocol}.";',
        "  littleendian;",
        f"  default regwidth = {WORD_BITS};",
        *(line for one in bus.registers for word in one.words() for line in _register(word)),
        "",
        "  IRQ_PENDING.irq_pending->enable = IRQ_ENABLE.irq_enable;",
        "};",
    ]
    # SystemRDL's preprocessor runs what follows "<%" as Perl.
    header = "".join(map(as_comment, comment)).replace("<%", "\\u003c%")
    return header + "\n" + "\n".join(lines) + "\n"


def _register(word: RegisterWord) -> Iterator[str]:
    yield ""
    yield "  reg {"
    for field in word.fields:
        yield from _field(field)
    yield f"  }} {word.name.upper()} @ 0x{word.address:02x};"


def _field(field: RegisterField) -> Iterator[str]:
    yield "    field {"
    yield f'      desc = "{field.meaning}";'
    yield f"      {_PROPERTIES[field.access]}"
    yield f"    }} {field.name}[{field.low + field.width - 1}:{field.low}];"
