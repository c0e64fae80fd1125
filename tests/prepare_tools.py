"""Find, fetch or compile every outside tool once, before the tests run side by side."""

import sys
from concurrent.futures import ThreadPoolExecutor

from compilers import COMPILERS
from lint import verilator_folder

from tallygate.hdl import verilog_files
from tallygate.hdl.flow.tools import TOOLS, prepare_tool
from tallygate.model import TallygateError, paper_experiment
from tallygate.sim.icarus import icarus_folder

try:
    print(f"Icarus Verilog: {icarus_folder()}\nVerilator: {verilator_folder()}")
    print(f"C and C++: {COMPILERS.folder()}")
    verilog_files(paper_experiment())
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(prepare_tool, TOOLS))
except TallygateError as error:
    sys.exit(f"error: {error}")
