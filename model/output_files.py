"""Writing outputs whole or not at all."""

import os
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from pathlib import Path

from .errors import InputError
from .files import StrPath


def write_files(
    files: Mapping[Path, str | bytes] | Mapping[StrPath, str | bytes],
    *,
    overwrite: bool = True,
    private: Collection[Path] = (),
) -> None:
    """Write the files beside their places, then rename: a failure leaves earlier ones whole.

    Only their owner can read those that are `private`.
    """
    contents = {Path(path): content for path, content in files.items()}
    drafts: dict[Path, tuple[Path, Path]] = {}
    with ExitStack() as cleanup:
        try:
            for path, content in contents.items():
                _refuse_occupied(path, overwrite)
                target = Path(os.path.realpath(path))  # Through a link, not over it.
                target.parent.mkdir(parents=True, exist_ok=True)
                draft = target.with_name(f".tallygate.{os.getpid()}.{len(drafts)}.part")
                drafts[path] = (draft, target)
                cleanup.callback(draft.unlink, missing_ok=True)
                if path in private:
                    draft.touch(0o600, exist_ok=False)
                draft.write_bytes(content.encode() if isinstance(content, str) else content)
            for path in drafts:
                draft, target = drafts[path]
                if not overwrite:
                    target.touch(exist_ok=False)  # Fails if another program was quicker.
                draft.replace(target)
        except OSError as error:
            # Asked for a folder where a file is, mkdir says only "File exists".
            blocked = isinstance(error, FileExistsError) and not path.parent.is_dir()
            cause = f"{path.parent} is not a folder" if blocked else error.strerror
            raise InputError(f"{path}: cannot be written: {cause}") from None


def _refuse_occupied(path: Path, overwrite: bool) -> None:
    if not overwrite and os.path.lexists(path):
        raise InputError(f"{path}: exists already, and is left as it is; give another name")
    if path.exists() and not path.is_file():  # Renaming would fail, or replace a device or pipe.
        raise InputError(f"{path}: cannot be written: it is not a plain file; give another name")
