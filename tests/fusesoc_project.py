"""Running FuseSoC on a copy of the example project."""

import os
import shutil
import subprocess
import sys
import sysconfig

from experiments import EXAMPLES

from tallygate.sim.icarus import icarus_folder


def run_fusesoc(folder, *words, edits=None):
    """`edits` maps the name of a file of the example to a text in it and its replacement."""
    shutil.copytree(EXAMPLES, project := folder / "my project")
    for name, (old, new) in (edits or {}).items():
        path = project / "fusesoc" / name
        path.write_text(path.read_text().replace(old, new))
    library = subprocess.check_output([sys.executable, "-m", "tallygate.cli.fusesoc"], text=True)
    folders = [sysconfig.get_path("scripts"), str(icarus_folder()), os.environ["PATH"]]
    roots = ["--cores-root", library.strip(), "--cores-root", project]
    return subprocess.run(
        [sys.executable, "-m", "fusesoc.main", *roots, "run", *words, "readout"],
        cwd=folder,
        env=os.environ | {"PATH": os.pathsep.join(folders)},
        capture_output=True,
        text=True,
    )
