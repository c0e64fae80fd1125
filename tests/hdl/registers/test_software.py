"""The SystemRDL and the C driver, read by their compilers and run against the core."""

import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from experiments import named_experiment
from odds import one_bit
from systemrdl import RDLCompiler

from tallygate.hdl import CoreOptions, c_header, verilog_files
from tallygate.hdl.buses.choice import choose_bus
from tallygate.model import Experiment
from tallygate.model.errors import ExperimentError, InputError
from tallygate.sim.bench.runner import run_bench

HERE = Path(__file__).parent
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wconversion", "-Wshadow"]
LEVELS = {"given_0": [9, 5, 3, 2, 1], "given_1": [1, 2, 3, 5, 9]}
FAR, NEAR = "1" + "01" * 19, "0" * 38 + "1"
# Its contexts, responses and diagnoses all take more than one word.
WIDE = Experiment(
    name="wide",
    unknowns=["a", "b"],
    ports=[f"p{number}" for number in range(34)],
    system={NEAR: ["a", "b"] * 17, FAR: ["b", "a ^ b ^ 1"] * 17},
    noise=LEVELS,
    schedule=[
        {"context": FAR, "port": "p32", "repeats": 8},
        {"context": NEAR, "port": "p0", "repeats": 2},
    ],
    queries=[FAR],
    diagnoses=["a", "b ^ 1", "a ^ b", "a ^ 1", "b"] * 13,
)
LEADS = [{"context": context, "port": "p0", "lead": 2} for context in (NEAR, FAR)]
SOFT = one_bit(LEVELS, 3, queries=["0"], loss={"unsure": 0.2})
CASES = {
    "wide": (WIDE, {"bus": "apb"}),
    "ends early": (
        WIDE.replace(noise="1/5", schedule=LEADS, diagnoses=["a", "a ^ 1"]),
        {"bus": "axil"},
    ),
    "lanes": (SOFT.replace(channels=14, secret=True), {"bus": "apb", "lanes": 12}),
}


def written(folder, experiment, **options):
    files = verilog_files(experiment, CoreOptions(name="dut", **options), ["<%die%>??/"])
    for name, text in files.items():
        (folder / name).write_text(text)
    return files


@pytest.mark.parametrize(("experiment", "options"), CASES.values(), ids=CASES)
def test_the_description_and_the_driver_are_true(experiment, options, tmp_path, monkeypatch):
    files, firmware = written(tmp_path, experiment, **options), HERE / "firmware.c"
    subprocess.run(
        ["g++", "-xc++", "-fsyntax-only", *STRICT, f"-I{tmp_path}", firmware], check=True
    )
    job = SimpleNamespace(
        bus=choose_bus(experiment, CoreOptions(name="dut", **options)),
        seed=0,
        firmware=firmware,
        header=tmp_path / "dut_regs.h",
        flags=["-std=c99", *STRICT],
        description=str(tmp_path / "dut.rdl"),
    )
    monkeypatch.syspath_prepend(HERE)
    result = run_bench("cpu_bench", files["dut.v"], "dut", job)
    assert result.passed, result.log[-3000:]
    assert result.report.readouts


def test_names_stay_text_and_both_headers_fit_one_program(tmp_path, capfd):
    names = ['"; <%die%>', "`include x", "*/ int x; /*", "trigraph??/", "slash\\", "${p} é"]
    experiment = named_experiment(names)
    files = written(tmp_path, experiment, bus="apb")
    assert "<%" not in files["dut.rdl"] and "int x;" in files["dut_regs.h"]
    compiler = RDLCompiler()
    compiler.compile_file(str(tmp_path / "dut.rdl"))
    diagnosis = compiler.elaborate().find_by_path("dut_regs.DIAGNOSIS.diagnosis")
    assert diagnosis.width == len(names) and not capfd.readouterr().err

    (tmp_path / "dut.h").write_text(c_header(experiment, "dut"))
    (tmp_path / "main.c").write_text("""
        #include "dut.h"
        #include "dut_regs.h"
        int main(void) {
            uint32_t memory[16] = {0}, x = 0x80;
            dut_regs_observe((uintptr_t)memory, (uint8_t)x);
            return memory[DUT_REGS_OBS_DATA / 4] != 1;
        }
    """)
    subprocess.run(["gcc", "-std=c99", *STRICT[:4], "main.c"], cwd=tmp_path, check=True)
    subprocess.run([tmp_path / "a.out"], check=True)


def test_what_has_no_meaning_is_refused():
    with pytest.raises(InputError, match="must stay until software"):
        verilog_files(SOFT, CoreOptions(bus="apb", continuous=True))
    with pytest.raises(ExperimentError, match="C does not allow"):
        verilog_files(SOFT, CoreOptions(bus="axil", name="a$b"))
