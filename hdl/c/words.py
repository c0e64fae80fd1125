"""C expressions that share their parts, and the statements that work them out."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

_LONGEST_TERM = 56


@dataclass(frozen=True, eq=False)
class CWord:
    """`pattern` has a pair of braces for each operand. The value is at most `top`.

    A word `is_secret` if an observation can change it and the code must not show that.
    """

    pattern: str
    top: int
    operands: tuple["CWord", ...] = ()
    is_secret: bool = False
    value: int | None = None

    @property
    def is_infix(self) -> bool:
        return self.pattern.startswith("{} ")


# A statement with a pair of braces for each of these words.
CStatement = tuple[str, Sequence[CWord]]


def c_lines(
    statements: Sequence[CStatement], words: Sequence[CWord], names: Mapping[CWord, str]
) -> Iterator[str]:
    """`words` lists each word after its operands. Those that no statement needs are left out.

    A word gets a variable if it is read twice, is long, or has one of the `names`.
    """
    readers = Counter(word for _, operands in statements for word in operands)
    for word in reversed(words):
        readers.update(word.operands if readers[word] else ())
    texts: dict[CWord, str] = {}
    variables: set[CWord] = set()

    def operand(part: CWord, reader: CWord) -> str:
        needs_brackets = reader.is_infix and part.is_infix and part not in variables
        return f"({texts[part]})" if needs_brackets else texts[part]

    for word in filter(readers.get, words):
        text = word.pattern.format(*(operand(part, word) for part in word.operands))
        if word.operands and (readers[word] > 1 or len(text) > _LONGEST_TERM or word in names):
            variable = f"{names.get(word, 'term')}_{len(variables)}"
            yield f"const NAME_word {variable} = {text};"
            variables.add(word)
            text = variable
        texts[word] = text
    for pattern, operands in statements:
        yield pattern.format(*(texts[word] for word in operands))
