"""The blocks of a schedule, and their checks."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from .. import fields
from ..errors import InputError
from .noise import Noise

MAX_BLOCKS = 8192
MAX_REPEATS = 10_000_000


@dataclass(frozen=True)
class Block:
    """Consecutive observations of one probe.

    With `lead` or under a deadline, `repeats` is only a cap, and may be None.
    """

    context: str
    port: str
    repeats: int | None
    noise: Noise
    lead: int | None = None

    def to_table(self, usual_noise: Noise | None) -> dict[str, object]:
        """As the experiment file holds it."""
        own_noise = None if self.noise == usual_noise else self.noise.to_value()
        entries = vars(self) | {"noise": own_noise}
        return {key: value for key, value in entries.items() if value is not None}


def blocks_in_words(numbers: Sequence[int]) -> str:
    """Some blocks as a message names them, such as "3 blocks (0, 1, 4)"."""
    listed = ", ".join(map(str, numbers[:12])) + (", ..." if len(numbers) > 12 else "")
    return f"{len(numbers):,} blocks ({listed})"


def parse_block(
    value: object,
    field: str,
    contexts: Collection[str],
    ports: Collection[str],
    usual_noise: Noise | None,
    *,
    has_deadline: bool = False,
) -> Block:
    entries = value.to_table(None) if isinstance(value, Block) else fields.table(value, field)
    needed = {
        "context": len(contexts) > 1,
        "port": len(ports) > 1,
        "repeats": "lead" not in entries and not has_deadline,
        "noise": False,
        "lead": False,
    }
    required = [key for key in needed if needed[key]]
    fields.check_keys(entries, field, required, [key for key in needed if not needed[key]])

    context = entries.get("context", next(iter(contexts)))
    port = entries.get("port", next(iter(ports)))
    noise = Noise.parse(entries["noise"], f"{field}.noise") if "noise" in entries else usual_noise
    if noise is None:
        raise InputError(f"missing key 'noise': give it above the first table, or in {field}")
    repeats, lead = (
        fields.count(entries[key], f"{field}.{key}", MAX_REPEATS) if key in entries else None
        for key in ("repeats", "lead")
    )
    if lead and has_deadline:
        raise InputError(
            f"{field}.lead: under a deadline the controller chooses when to leave a block; "
            "drop lead or deadline"
        )
    if lead and not noise.symmetric:
        raise InputError(
            f"{field}.lead: under skewed noise or levels a one and a zero do not cancel; use "
            "repeats alone, and price an observation under [loss] to stop early"
        )
    return Block(
        fields.member(context, f"{field}.context", contexts, "a context of [system]"),
        fields.member(port, f"{field}.port", ports, "one of the ports"),
        repeats,
        noise,
        lead,
    )
