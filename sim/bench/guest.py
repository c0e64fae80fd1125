"""The cocotb module that stands in for a user's bench, and runs it in the user's own folder."""

import os
import sys
import warnings
from importlib import import_module

from .exchange import receive_job

_bench, _working_folder = receive_job()
# Its warnings about cocotb's own interface would bury what the bench prints.
warnings.filterwarnings("ignore", category=DeprecationWarning, module="cocotbext")
os.chdir(_working_folder)
# As for a script, imports look beside the file, and not in the working folder, which is "".
sys.path[:] = [str(_bench.parent), *filter(None, sys.path)]
_names = vars(import_module(_bench.stem))
globals().update({name: value for name, value in _names.items() if not name.startswith("__")})
