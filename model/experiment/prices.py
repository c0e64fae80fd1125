"""The `[loss]` table: what each kind of wrong answer, and each observation, costs the user."""

from dataclasses import dataclass
from fractions import Fraction

from .. import fields
from ..errors import InputError

_PRICES = ("miss", "false_alarm", "unsure", "observation")


@dataclass(frozen=True)
class Prices:
    """The price of each kind of answer, and of an observation.

    `unsure` is None where every diagnosis must be answered, and `observation` is None where every
    block takes all its repeats. With `joint` the diagnoses are one word, which is right, wrong or
    unsure as a whole.
    """

    miss: Fraction = Fraction(1)
    false_alarm: Fraction = Fraction(1)
    unsure: Fraction | None = None
    observation: Fraction | None = None
    joint: bool = False

    @classmethod
    def parse(cls, value: object, *, has_diagnoses: bool) -> "Prices":
        entries = fields.table(value, "loss")
        fields.check_keys(entries, "loss", (), (*_PRICES, "joint"))
        given = {
            key: fields.amount(entries[key], f"loss.{key}") for key in _PRICES if key in entries
        }
        prices = cls(**given, joint=fields.flag(entries.get("joint", False), "loss.joint"))
        for key in ("miss", "false_alarm", "unsure"):
            if given.get(key) == 0:
                raise InputError(f"loss.{key}: at 0 that answer is always best; give more than 0")
        if prices.joint and not prices.miss == prices.false_alarm == 1:
            raise InputError(
                "loss.joint: any wrong word costs 1, so miss and false_alarm do not apply; "
                "drop them, or drop joint"
            )
        if not has_diagnoses and prices != prices.without_diagnoses():
            raise InputError("loss: it prices diagnoses, and there are none; list some")
        return prices

    def without_diagnoses(self) -> "Prices":
        return Prices(observation=self.observation)

    @property
    def pass_through_xor(self) -> bool:
        """Whether the best answer for an XOR of independent bits is the XOR of theirs."""
        return self.miss == self.false_alarm and self.unsure is None and not self.joint

    def to_value(self) -> dict[str, str | bool]:
        """As the experiment file holds it, less what is at its default."""
        changed = {key: own for key, own in vars(self).items() if own != getattr(Prices, key)}
        return {key: own if own is True else str(own) for key, own in changed.items()}
