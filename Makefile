# Every target installs what it needs into .venv.
PYTHON ?= python3
BIN := .venv/bin
TALLYGATE := $(BIN)/tallygate
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
PACKAGES := model rom hdl sim cli
BENCHES := hardware lanes decoders adaptive memory_cap key_job jobs verbs risk memory plan odds \
           witness c_header rom captures fit prove

.PHONY: verilog test test-sweep test-vhdl tools lint types synth prove prove-sweep mutate bitstream bench \
        bench-moments bench-hypotheses witness-generator clean

verilog: .venv/has-base
	$(TALLYGATE) verilog
	$(TALLYGATE) verilog --core rom
	$(TALLYGATE) rom

# Many tests start the command, and would each compile it anew where Python keeps no bytecode.
test: tools
	$(BIN)/python -m compileall -q model rom hdl sim cli
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist worksteal

# The same, with every seed of the random sweeps.
test-sweep:
	TALLYGATE_TEST_SWEEP=1 $(MAKE) test

# GHDL cannot be fetched without root, so these tests stand apart. They need it on PATH.
test-vhdl: tools
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist worksteal tests/ghdl

# Fetches the simulator, the linter and GCC unless they are on PATH, and compiles the WebAssembly tools.
tools: .venv/has-dev
	$(BIN)/python tests/prepare_tools.py

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy must see the folders under the name that they are installed as.
types: .venv/has-dev
	mkdir -p build/types/tallygate
	for package in $(PACKAGES); do ln -sfn ../../../$$package build/types/tallygate/$$package; done
	cd build/types && ../../$(BIN)/mypy --config-file ../../pyproject.toml $(PACKAGES:%=-p tallygate.%)

synth: .venv/has-synth
	$(TALLYGATE) synth

prove: .venv/has-synth
	for interface in joint prediction; do \
	  for core in "--optimize registers" "--optimize speed" "--core rom"; do \
	    $(TALLYGATE) prove --netlist --interface $$interface $$core || exit 1; \
	  done; \
	done

prove-sweep: .venv/has-dev
	$(BIN)/python bench/prove_sweep.py

mutate: .venv/has-all
	$(BIN)/python bench/mutants.py

bitstream: .venv/has-board
	$(BIN)/python examples/icebreaker/demo.py

bench: $(BENCHES:%=bench-%)

bench-%: .venv/has-dev
	$(BIN)/python bench/$*.py

bench-moments: .venv/has-bench
	OPENBLAS_NUM_THREADS=1 $(BIN)/python bench/moments.py
	OPENBLAS_NUM_THREADS=1 $(BIN)/python bench/moments_experiments.py

bench-hypotheses: .venv/has-base
	OPENBLAS_NUM_THREADS=1 PYTHONPATH=bench $(BIN)/python -m hypotheses

witness-generator: .venv/has-base
	OPENBLAS_NUM_THREADS=1 PYTHONPATH=bench $(BIN)/python -m hypotheses.training

clean:
	rm -rf build

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.PRECIOUS: .venv/has-%
.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@
