"""Whole numbers as C types, literals and constant arrays."""

from collections.abc import Iterable, Mapping, Sequence

from ..emit.comments import filled


def type_for(largest: int) -> str:
    """The smallest unsigned type that holds the numbers up to this one."""
    return f"uint{next(bits for bits in (8, 16, 32, 64) if largest >> bits == 0)}_t"


def literal(value: int) -> str:
    if value < 0:
        raise ValueError(f"a word is never negative, but this one is {value}")
    return f"{value}u"


def braced(numbers: Iterable[int]) -> str:
    return "{" + ", ".join(map(literal, numbers)) + "}"


def constant_array(declaration: str, items: Iterable[str]) -> str:
    """`declaration` is the type and the name, with any brackets but the first."""
    kind, name = declaration.rsplit(" ", 1)
    stem, bracket, rest = name.partition("[")
    body = f"  {filled(list(items), 2)}\n"
    return f"static const {kind} {stem}[]{bracket}{rest} = {{\n{body}}};"


def number_array(name: str, numbers: Sequence[int]) -> str:
    """An empty one gets a 0, since C has no empty arrays."""
    numbers = numbers or [0]
    return constant_array(f"{type_for(max(numbers))} {name}", map(literal, numbers))


def record_array(name: str, records: Sequence[Mapping[str, int]]) -> str:
    """The array `{name}s`, and the structure `name` that it holds."""
    largest = {field: max(record[field] for record in records) for field in records[0]}
    fields = "".join(f"  {type_for(top)} {field};\n" for field, top in largest.items())
    items = (braced(record.values()) for record in records)
    return f"typedef struct {{\n{fields}}} {name};\n" + constant_array(f"{name} {name}s", items)
