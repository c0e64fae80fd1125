"""Finding a tool's programs: on PATH, else from conda-forge into the user's cache, without root."""

import asyncio
import shutil
import sys
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ..model.errors import ToolError, import_extra


class Tool(NamedTuple):
    """`packages` tells a user what to install. `only` leaves out all other conda packages."""

    title: str
    programs: tuple[str, ...]
    specification: str
    packages: str
    only: Collection[str] = ()

    def folder(self) -> Path:
        """The folder that holds the programs."""
        found = shutil.which(self.programs[0])
        if found and self._is_in(Path(found).parent):
            return Path(found).absolute().parent
        cache: Path = import_extra("platformdirs", "sim").user_cache_path("tallygate")
        prefix = cache / self.title.split()[0].lower()
        if not self._is_in(prefix / "bin"):
            self._fetch(prefix)
        return prefix / "bin"

    def _is_in(self, folder: Path) -> bool:
        return all(shutil.which(program, path=folder) for program in self.programs)

    def _fetch(self, prefix: Path) -> None:
        """Install beside `prefix`, then rename. Of several processes, the first to finish wins."""
        rattler = import_extra("rattler", "sim")
        print(f"tallygate: fetching {self.title} from conda-forge into {prefix}", file=sys.stderr)

        async def install(scratch: Path) -> None:
            records = await rattler.solve(
                ["conda-forge"],
                [self.specification],
                gateway=rattler.Gateway(cache_dir=scratch / "index"),
                virtual_packages=rattler.VirtualPackage.detect(),
            )
            await rattler.install(
                [one for one in records if not self.only or one.name.normalized in self.only],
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
            if self._is_in(prefix / "bin"):
                return
            mend = f"delete the damaged {prefix}, or install" if prefix.exists() else "install"
            raise ToolError(
                f"{self.title} is not on PATH, and fetching it failed ({str(error).strip()}); "
                f"{mend} the package {self.packages}"
            ) from None
