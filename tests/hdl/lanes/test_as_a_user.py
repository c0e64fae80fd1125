"""Lanes, gapless runs and memory ports in plain Verilog benches, against counting by hand."""

import random

import pytest
from amaranth.back import rtlil
from experiments import EXAMPLES, VOTE, example
from lint import verilator

from tallygate.cli.main import main
from tallygate.hdl import CoreOptions, build_core
from tallygate.hdl.verilog import verilog
from tallygate.model import paper_experiment
from tallygate.sim.bench.runner import run_verilog


def played(experiment, options, words, body):
    """The lines that `body` prints. After one clock of reset, `word` is each of `words` in turn,
    moving on wherever `moves` is high. `now` counts the clocks from that reset."""
    source = f"""{verilog(experiment, options)}
    module bench;
      reg clk = 0, rst = 1;
      reg [63:0] words [0:{len(words)}];
      integer now = 0, given = 0;
      wire [63:0] word = words[given];
      wire moves;
      initial $readmemh("words.mem", words);
      always #5 clk = ~clk;
      always @(posedge clk)
        if (rst) rst <= 0; else begin now <= now + 1; given <= given + moves; end
      {body}
    endmodule
    """
    files = {"words.mem": "".join(f"{word:x}\n" for word in [*words, 0])}
    return [int(line) for line in run_verilog(source, "bench", files=files).split()]


def majority(first, second, third):
    return first & second | first & third | second & third


def random_words(number, bits):
    rng = random.Random(number)
    return [rng.getrandbits(bits) for _ in range(number)]


GAPLESS = {
    "continuous": (
        CoreOptions(continuous=True),
        """assign moves = 1;
        vote core (.clk(clk), .rst(rst), .obs_valid(1'b1), .obs_data(word[0]), .done(shows),
                   .diagnosis(result[0]));""",
        0,
    ),
    "late answers": (
        CoreOptions(continuous=True, probe_latency=5, optimize="speed"),
        """vote core (.clk(clk), .rst(rst), .obs_valid(1'b1), .obs_data(word[0]), .done(shows),
                      .obs_ready(moves), .diagnosis(result[0]));""",
        6,
    ),
    "stream": (
        CoreOptions(bus="axis"),
        """vote core (.clk(clk), .rst_n(!rst), .m_axis_probe_tready(1'b1), .s_axis_obs_tvalid(1'b1),
                      .s_axis_obs_tdata(word[7:0]), .s_axis_obs_tready(moves),
                      .m_axis_result_tready(1'b1), .m_axis_result_tvalid(shows),
                      .m_axis_result_tdata(result));""",
        1,
    ),
}


@pytest.mark.parametrize(("options", "instance", "idle"), GAPLESS.values(), ids=GAPLESS)
def test_1200_clocks_give_400_votes_of_three(options, instance, idle):
    bits = random_words(1200, 1)
    body = f"""wire shows; wire [7:0] result; {instance}
    always @(posedge clk) if (!rst) begin
      if (shows) $display("%0d %0d", now, result[0]);
      if (now == {1200 + idle}) $finish(0);
    end"""
    shown = played(VOTE, options, bits, body)
    assert shown[0::2] == list(range(idle + 3, idle + 1201, 3))
    assert shown[1::2] == list(map(majority, bits[0::3], bits[1::3], bits[2::3]))


def test_a_continuous_core_with_channels_leaves_time_to_read_them():
    """Eleven channels in three words, read in order from `done` on, while the next run goes on."""
    words = random_words(45, 4)
    body = """wire done; wire [3:0] diagnosis; reg [1:0] asked = 3, shown = 3;
    assign moves = 1;
    vote core (.clk(clk), .rst(rst), .obs_valid(1'b1), .obs_data(word[3:0]), .done(done),
               .result_channel(asked), .diagnosis(diagnosis));
    always @(posedge clk) if (!rst) begin
      {asked, shown} <= {done ? 2'd0 : asked + (asked != 3), asked};
      if (shown != 3) $display("%0d", diagnosis);
      if (now == 49) $finish(0);
    end"""
    expected = [
        majority(*words[run + word : run + 9 : 3]) & (0b0111 if word == 2 else 0b1111)
        for run in range(0, 45, 9)
        for word in range(3)
    ]
    options = CoreOptions(lanes=4, continuous=True)
    assert played(VOTE.replace(channels=11), options, words, body) == expected


def test_a_key_comes_a_word_at_a_time_from_a_memory_of_the_users_own():
    """The source stalls. The memory complains of a clash, and shows noise where it was not read."""
    key = example("sram_puf").replace(name="key", channels=100, schedule=[{"repeats": 5}])
    words = random_words(20, 32)
    body = """wire done, ready, write, read; wire [1:0] to, from; wire [31:0] diagnosis;
    wire [63:0] data; reg [63:0] memory [0:3], out; reg [2:0] asked = 0;
    assign moves = ready && now % 3;
    key core (.clk(clk), .rst(rst), .obs_valid(moves), .obs_data(word[31:0]), .obs_ready(ready),
              .done(done), .result_channel(asked[1:0]), .diagnosis(diagnosis), .mem_write(write),
              .mem_write_address(to), .mem_write_data(data), .mem_read(read),
              .mem_read_address(from), .mem_read_data(out));
    always @(posedge clk) begin
      if (write) memory[to] <= data;
      out <= read ? memory[from] : {$random, $random};
      if (write && read && to == from) $display("-1");
      if (!rst && done) asked <= asked + 1;
      if (asked) $display("%0d", diagnosis);
      if (asked == 4) $finish(0);
    end"""
    expected = [
        sum((sum(word >> lane & 1 for word in words[at::4]) > 2) << lane for lane in range(fields))
        for at, fields in enumerate([32, 32, 32, 4])
    ]
    assert played(key, CoreOptions(lanes=32, memory_ports=True), words, body) == expected


def test_the_component_has_the_memorys_ports_behind_any_bus():
    core = build_core(VOTE.replace(channels=8), CoreOptions(bus="axis", lanes=2, memory_ports=True))
    assert "mem_read_data" in rtlil.convert(core)
    assert (len(core.mem_write_address), len(core.mem_read_data)) == (2, 4)


def test_a_wide_core_passes_lint(tmp_path):
    text = verilog(paper_experiment().replace(channels=40), CoreOptions(lanes=16))
    (tmp_path / "audit.v").write_text(text)
    assert "In word 2 the fields from 8 up are spare" in " ".join(text.replace("//", "").split())
    assert not verilator(tmp_path / "audit.v")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("verilog --lanes 2", "--lanes: each of the 2 lanes needs a channel"),
        ("verilog --lanes 0 --channels 4", "--lanes"),
        ("verilog --lanes 1024 --channels 1024", "--lanes: a word of them holds"),
        ("verilog --channels 4 --lanes 4 --memory-ports", "this core has no memory"),
        ("verilog --core rom --continuous", "--continuous: the ROM core"),
        ("verilog --core rom --memory-ports", "--memory-ports: the ROM core"),
        ("verilog examples/sram_puf.toml --continuous", "at once with --lanes 128"),
        ("testbench --continuous", "--continuous: this bench"),
        ("testbench --channels 2 --memory-ports", "--memory-ports: this bench"),
    ],
)
def test_what_has_no_meaning_is_refused(words, cause, tmp_path, capsys):
    words = words.replace("examples", str(EXAMPLES)).split()
    assert main([*words, "-o", str(tmp_path)]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
