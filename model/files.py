"""Reading users' files, and writing outputs whole or not at all."""

import os
import stat
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from .errors import InputError, LimitError

StrPath = str | os.PathLike[str]


def read_bytes(path: StrPath, limit: int) -> bytes:
    """The content of a file or pipe of at most `limit` bytes."""
    try:
        with Path(path).open("rb") as file:
            status = os.fstat(file.fileno())
            size = status.st_size if stat.S_ISREG(status.st_mode) else limit
            content = file.read(size + 1) if size <= limit else b""
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if max(size, len(content)) > limit:
        raise LimitError(f"{path}: the file is larger than the limit of {limit:,} bytes")
    return content


def read_text(path: StrPath, limit: int) -> str:
    """A UTF-8 file, with or without a byte-order mark."""
    content = read_bytes(path, limit)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}: line {line} is not UTF-8 text; save it as UTF-8") from None


def write_files(files: Mapping[Path, str | bytes] | Mapping[StrPath, str | bytes]) -> None:
    """Write the files beside their places, then rename: a failure leaves earlier ones whole."""
    contents = {Path(path): content for path, content in files.items()}
    drafts = {path: path.parent / f".{path.name}.{os.getpid()}.part" for path in contents}
    with ExitStack() as cleanup:
        try:
            for path, content in contents.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                cleanup.callback(drafts[path].unlink, missing_ok=True)
                drafts[path].write_bytes(content.encode() if isinstance(content, str) else content)
            for path, draft in drafts.items():
                draft.replace(path)
        except OSError as error:
            raise InputError(f"{path}: cannot be written: {error.strerror}") from None
