"""Hand-written cores for the paper's experiment: the baseline, and ways to spoil it."""

from pathlib import Path

_BASELINE = Path(__file__).parents[1] / "bench" / "baseline" / "plain.v"

RARE_TRANSCRIPT = "011" * 7 + "100"


def replaced(source, *edits):
    """Each edit is an old text, which must stand just once, and the new one."""
    for old, new in edits:
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    return source


def baseline(*edits):
    """The baseline as module `audit`, with these edits."""
    return replaced(_BASELINE.read_text().replace("module plain", "module audit"), *edits)


def wrong_on_one_transition():
    """It misses the last observation, a 1, after seven decisions of 1 and a single 1."""
    rare = "block == 7 && seen == 2 && ones == 1 && &decided[6:0]"
    return baseline(("ones + obs_data;", f"ones + (obs_data && !({rare}));"))


def wrong_on_one_transcript():
    history = (
        "reg [23:0] past; always @(posedge clk) if (obs_valid && !done) past <= {past, obs_data};\n"
    )
    flip = f"(past == 24'b{RARE_TRANSCRIPT})"
    return baseline(
        ("  wire baseline", f"{history}  wire baseline"),
        ("^ decided[7:6]", f"^ decided[7:6] ^ {flip}"),
    )


def looping_without_delay():
    loop = "reg spin = 0; always @(spin) spin <= ~spin; initial #3 spin = 1;"
    return baseline(("endmodule", f"{loop} endmodule"))
