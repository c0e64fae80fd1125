# Every target installs what it needs into .venv.
PYTHON ?= python3
BIN := .venv/bin
TALLYGATE := $(BIN)/tallygate
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
PACKAGES := model rom hdl sim cli

.PHONY: verilog test lint types synth clean

verilog: .venv/has-base
	$(TALLYGATE) verilog
	$(TALLYGATE) verilog --core rom
	$(TALLYGATE) rom

test: .venv/has-dev
	$(BIN)/pytest --numprocesses auto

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

clean:
	rm -rf build

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@
