"""The emitted file: what other tools make of it, its ports, its bytes and its header."""

import os
import random
import re
import shlex
import subprocess
import sys

import lint
import pyslang
import pytest
from experiments import EXAMPLES, example, named_experiment, random_experiment
from sweeps import seeds

from tallygate.cli.main import main
from tallygate.hdl import CoreOptions, verilog_files
from tallygate.hdl.buses.choice import choose_bus
from tallygate.hdl.emit.comments import as_comment
from tallygate.hdl.verilog import verilog
from tallygate.model import Experiment, TallygateError, paper_experiment
from tallygate.model.output_files import write_files
from tallygate.sim.bench.runner import run_verilog

VARIANTS = [
    CoreOptions(),
    CoreOptions(optimize="speed", active_low_reset=True, restart=True),
    CoreOptions(async_reset=True),
    CoreOptions(bus="axis"),
    CoreOptions(bus="axis", async_reset=True),
    CoreOptions(probe_latency=4, async_reset=True, active_low_reset=True),
    CoreOptions("rom"),
    CoreOptions("rom", bus="axis", readmemh=True),
]
HOSTILE = [
    "two\nlines; endmodule",
    "a */ b /* c",
    '`include "x"',
    "ends in \\",
    "synthesis translate_off",
    "verilator lint_off ALL",
    "(* keep *)",
    "θ\r\u2028\x0c😀",
]


def emit(folder, experiment, options):
    files = verilog_files(experiment, options)
    write_files({folder / name: text for name, text in files.items()})
    return folder / next(iter(files))


def code_of(path):
    return re.sub(r"//.*", "", path.read_text())


def flags(options):
    return " ".join(options.flags())


@pytest.mark.parametrize("options", VARIANTS, ids=flags)
def test_every_variant_is_clean_and_has_the_listed_ports(options, tmp_path):
    experiment = paper_experiment()
    path = emit(tmp_path, experiment, options)
    assert lint.complaints(path) == ""

    compilation = pyslang.ast.Compilation()
    compilation.addSyntaxTree(pyslang.syntax.SyntaxTree.fromFile(str(path)))
    (top,) = compilation.getRoot().topInstances
    found = [(one.name, one.direction.name == "In", one.type.bitWidth) for one in top.body.portList]
    assert found == [port[:3] for port in choose_bus(experiment, options).ports.values()]
    assert [name for name, *_ in found[:2]] == [
        "clk",
        "rst_n" if options.active_low_reset else "rst",
    ]
    assert top.body.find("clock") and top.body.find("data")

    code = code_of(path)
    assert not re.search(r"always *@ *(?!\((pos|neg)edge)[^ ]", code)
    assert not re.search(r"\breg\b[^;]*=", code)
    assert re.findall(r"lint_off (\w+)", code) == ["TIMESCALEMOD"]
    assert ("initial" in code) == (options.core == "rom")


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_the_examples_are_clean(path, tmp_path):
    assert lint.complaints(emit(tmp_path, Experiment.load(path), CoreOptions())) == ""


@pytest.mark.parametrize("seed", seeds(7, 14))
def test_random_experiments_are_clean_in_random_variants(seed, tmp_path):
    rng = random.Random(seed)
    kinds = {key: rng.random() < 0.4 for key in ("skewed", "lead", "dependent", "unobserved")}
    experiment = random_experiment(seed, **kinds).replace(secret=rng.random() < 0.4)
    choices = [{}, {"bus": "axis"}]
    if experiment.length:
        experiment = experiment.replace(channels=rng.choice([1, 1, 2, 5]))
        choices.append({"probe_latency": rng.choice([1, 2, 7])})
    fits_rom = experiment.length and experiment.channels == 1 and not kinds["unobserved"]
    options = CoreOptions(
        "rom" if fits_rom and rng.random() < 0.5 else "logic",
        rng.choice(["registers", "speed"]),
        **rng.choice(choices),
        **{key: rng.random() < 0.4 for key in ("active_low_reset", "async_reset", "restart")},
    )
    assert lint.complaints(emit(tmp_path, experiment, options)) == ""


@pytest.mark.parametrize("name", ["data", "verilator", "address", "probe_context_table"])
def test_a_module_may_have_the_name_of_a_signal(name, tmp_path):
    assert lint.complaints(emit(tmp_path, paper_experiment(), CoreOptions(name=name))) == ""


def test_the_front_ends_do_complain(tmp_path):
    path = tmp_path / "wrong.v"
    path.write_text("module wrong(input wire [1:0] a, output wire b); assign b = a; endmodule\n")
    assert "WIDTH" in lint.verilator(path)
    path.write_text("module wrong(output wire b); assign b = missing; endmodule\n")
    assert lint.slang(path) and lint.icarus(2001, path) and lint.icarus(2012, path)


def test_two_cores_live_in_one_design():
    cores = [(example("qubit"), CoreOptions()), (example("qubit"), CoreOptions("rom"))]
    cores.append((example("qubit").replace(noise="1/5"), CoreOptions(name="majority")))
    source = "".join(text for core in cores for text in verilog_files(*core).values())
    shared = ".clk(clk), .rst(rst), .obs_valid(1'b1), .obs_data(bits[0])"
    source += f"""
    module both;
      reg clk = 0, rst = 1;
      reg [5:0] bits = 6'b001100;
      wire a, b, c;
      qubit first ({shared}, .diagnosis(a));
      qubit_rom second ({shared}, .diagnosis(b));
      majority third ({shared}, .diagnosis(c));
      always #5 clk = ~clk;
      always @(posedge clk) begin rst <= 0; bits <= bits >> 1; end
      initial begin #100 $display("%b%b%b", a, b, c); $finish; end
    endmodule
    """
    assert run_verilog(source, "both", standard="2001").split()[0] == "110"


def test_the_bytes_depend_on_no_folder_and_no_hash_seed(tmp_path):
    program = "import sys; from tallygate.cli.main import main; sys.exit(main())"
    texts = set()
    for seed in ("1", "2"):
        folder = tmp_path / f"folder {seed}"
        example("hamming").save(folder / "in.toml")
        words = ["verilog", folder / "in.toml", "--bus", "axis", "--channels", "3", "-o", folder]
        environment = os.environ | {"PYTHONHASHSEED": seed}
        subprocess.run([sys.executable, "-c", program, *words], env=environment, check=True)
        texts.add((folder / "hamming.v").read_bytes())
    (text,) = texts
    assert text.isascii() and b"\r" not in text and not re.search(rb"/\w+/|\.py", text)


@pytest.mark.parametrize(
    "words",
    [
        "-n 5 -r 2 --noise 0.1 --interface prediction --optimize speed --name x --async-reset",
        "'my file.toml' --channels 3 --probe-latency 2",
    ],
)
def test_the_headers_command_makes_the_same_file(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example("qubit").save("my file.toml")
    assert main(["verilog", *shlex.split(words), "-o", "first"]) == 0
    (path,) = (tmp_path / "first").glob("*.v")
    (command,) = re.findall(r"^// +tallygate (verilog.*)", path.read_text(), re.MULTILINE)
    assert main(shlex.split(command)) == 0
    assert (tmp_path / "build" / path.name).read_bytes() == path.read_bytes()


def test_the_header_gives_ports_timing_and_schedule():
    (text,) = verilog_files(paper_experiment(5, 7)).values()
    header = " ".join(text[: text.index("\nmodule")].replace("//", "").split())
    for fact in (
        "query in 3",
        "Observations in a run: 44",
        "done rises at the edge",
        "3 111 1 (F2) 5 0.2 theta21",
        "7 110 0 (F1) 7 0.2 theta11 ^ gammaB",
        "diagnosis[1] gammaB",
    ):
        assert fact in header


def test_names_stay_text(tmp_path):
    path = emit(tmp_path, named_experiment(HOSTILE), CoreOptions())
    plain = emit(
        tmp_path / "plain",
        named_experiment([f"u{at}" for at in range(len(HOSTILE))]),
        CoreOptions(),
    )
    assert lint.complaints(path) == ""
    assert code_of(path) == code_of(plain)
    header = path.read_text().partition("\n\n")[0]
    assert not re.search(r"translate_off|verilator|[`*]|\\$", header, re.MULTILINE)
    for name in HOSTILE:
        assert as_comment(name)[3:-1].encode("ascii").decode("unicode_escape") == name


@pytest.mark.parametrize(
    ("experiment", "options", "message"),
    [
        ("early_stopping", {"probe_latency": 1}, "use blocks of fixed length"),
        ("audit", {"probe_latency": 1, "bus": "axis"}, "already run ahead"),
        ("audit", {"probe_latency": -1}, "`probe_latency`"),
        ("audit", {"probe_latency": 10**9}, "`probe_latency`"),
        ("audit", {"readmemh": True}, "only the ROM core"),
        ("audit", {"bus": "wishbone"}, "`bus`"),
        ("audit", {"name": "std"}, "built-in package"),
        ("audit", {"timescale": "1ns"}, "is no timescale"),
        ("audit", {"timescale": "1ns/1ps\n`define X"}, "is no timescale"),
        ("audit", {"timescale": "100ps/1ns"}, "coarser than the unit"),
        ("audit", {"name": "diagnosis"}, "one of the module's ports"),
    ],
)
def test_what_has_no_meaning_is_refused(experiment, options, message):
    with pytest.raises(TallygateError, match=message):
        verilog_files(example(experiment), CoreOptions(**options))


def test_the_options_need_no_amaranth():
    program = "import sys, tallygate.hdl.options; sys.exit('amaranth' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


@pytest.mark.parametrize("core", ["logic", "rom"])
def test_a_core_without_data_bits_is_clean(core, tmp_path):
    constant = example("qubit").replace(diagnoses=["1"])
    path = tmp_path / f"{CoreOptions(core).module_name(constant)}.v"
    path.write_text(verilog(constant, CoreOptions(core)))
    assert lint.complaints(path) == ""


def test_a_ram_has_no_initial_contents():
    assert "initial " not in verilog(paper_experiment().replace(channels=5)).split("\nmodule ")[1]


PARENT = """
module parent(input wire clk, rst, valid, seen, output wire [3:0] shown);
  qubit core (.clk(clk), .rst(rst), .obs_valid(valid), .obs_data(seen),
    .probe_context(shown[0]), .obs_ready(shown[1]), .done(shown[2]), .diagnosis(shown[3]));
endmodule
"""


@pytest.mark.parametrize("directive", ["", "`timescale 1ns/1ps"])
def test_a_core_is_clean_before_or_after_any_parent(directive, tmp_path):
    (parent := tmp_path / "parent.v").write_text(directive + PARENT)
    core = emit(tmp_path, example("qubit"), CoreOptions())
    assert lint.verilator(core, parent) == lint.verilator(parent, core) == ""


def test_a_timescale_serves_the_tools_that_insist(tmp_path):
    (parent := tmp_path / "parent.v").write_text("`timescale 1ns/1ps" + PARENT)
    assert lint.slang(emit(tmp_path, example("qubit"), CoreOptions()), parent)
    assert (
        main(["verilog", str(EXAMPLES / "qubit.toml"), "--timescale", "-o", f"{tmp_path}/t"]) == 0
    )
    core = tmp_path / "t" / "qubit.v"
    assert lint.complaints(core, parent) == lint.complaints(parent, core) == ""
    assert "\n`timescale 10ns/100ps\n" in verilog(
        example("qubit"), CoreOptions(timescale="10 ns / 100 ps")
    )


def test_a_rom_core_says_that_it_needs_initial_contents():
    for core in ("logic", "rom"):
        header = verilog(example("qubit"), CoreOptions(core)).partition("\n\n")[0]
        assert ("initial contents" in header) == ("ASIC" in header) == (core == "rom")
