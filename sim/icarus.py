"""Finding Icarus Verilog: on PATH, else from conda-forge into the user's cache, without root."""

import asyncio
import shutil
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from ..model.errors import TallygateError, ToolError, import_extra

SPECIFICATION = "iverilog >=12,<14"
_PROGRAMS = ("iverilog", "vvp")


@cache
def icarus_folder() -> Path:
    """The folder that holds `iverilog` and `vvp`."""
    found = shutil.which("iverilog")
    if found and _has_programs(Path(found).parent):
        return Path(found).absolute().parent
    prefix: Path = import_extra("platformdirs", "sim").user_cache_path("tallygate") / "icarus"
    if not _has_programs(prefix / "bin"):
        _fetch(prefix)
    return prefix / "bin"


def _has_programs(folder: Path) -> bool:
    return all(shutil.which(program, path=folder) for program in _PROGRAMS)


def _fetch(prefix: Path) -> None:
    """Install beside `prefix`, then rename. Of several processes, the first to finish wins."""
    rattler = import_extra("rattler", "sim")
    print(f"tallygate: fetching Icarus Verilog from conda-forge into {prefix}", file=sys.stderr)

    async def install(scratch: Path) -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [SPECIFICATION],
            gateway=rattler.Gateway(cache_dir=scratch / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records,
            scratch / "draft",
            cache_dir=scratch / "packages",
            alternative_target_prefix=prefix,
            show_progress=False,
        )

    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=prefix.parent) as scratch:
            asyncio.run(install(Path(scratch)))
            Path(scratch, "draft").rename(prefix)
    except Exception as error:  # py-rattler's errors share no narrower base.
        if _has_programs(prefix / "bin"):
            return
        mend = f"delete the damaged {prefix}, or install" if prefix.exists() else "install"
        raise ToolError(
            f"Icarus Verilog is not on PATH, and fetching it failed ({str(error).strip()}); {mend} "
            "the package iverilog (apt, dnf, conda) or icarus-verilog (Homebrew)"
        ) from None


if __name__ == "__main__":
    try:
        print(icarus_folder())
    except TallygateError as error:
        print(f"tallygate: error: {error}", file=sys.stderr)
        sys.exit(2)
