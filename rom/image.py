"""The image, as users make, store and run it."""

from ..model.errors import InputError
from ..model.experiment import Experiment
from ..model.files import StrPath, read_bytes, write_files
from .compiler import compile_tables
from .encoding import decode, encode
from .interpreter import RomController
from .layout import MAX_BYTES
from .tables import Tables


class RomImage:
    """A controller for one channel as dense tables. `layout` has its sizes.

    It holds rules and no observations, so `channels` and `secret` do not change it.
    """

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.layout = tables.layout

    @classmethod
    def compile(cls, experiment: Experiment) -> "RomImage":
        """The reference controller in the least number of states at its widest time."""
        return cls(compile_tables(experiment))

    @classmethod
    def from_bytes(cls, content: bytes) -> "RomImage":
        return cls(decode(content))

    @classmethod
    def load(cls, path: StrPath) -> "RomImage":
        """Read an image file, and refuse a damaged one."""
        content = read_bytes(path, MAX_BYTES)
        try:
            return cls.from_bytes(content)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def to_bytes(self) -> bytes:
        return encode(self.tables)

    def save(self, path: StrPath) -> None:
        write_files({path: self.to_bytes()})

    def controller(self) -> RomController:
        """The interpreter: a `Controller` that needs nothing but the image."""
        return RomController(self.tables)
