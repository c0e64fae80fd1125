import json

import pytest
from vcd.reader import TokenKind, tokenize
from wrong_cores import baseline

from tallygate.cli.main import main


def prove(capsys, *words):
    status = main(["prove", *map(str, words)])
    return status, capsys.readouterr()


def test_the_papers_core_is_proved(capsys, tmp_path):
    status, printed = prove(capsys, "--json", "-o", tmp_path)
    report = json.loads(printed.out)
    assert (status, report["proved"], report["counterexample"]) == (0, True, None)
    assert "done is reachable" in report["claims"]
    assert not list(tmp_path.iterdir())


def test_a_refutation_writes_a_capture_and_a_waveform(capsys, tmp_path):
    folder = tmp_path / 'my "cores"; é'
    folder.mkdir()
    (folder / "mask.vh").write_text("`define MASK 2'b01\n")
    source = '`include "mask.vh"\n' + baseline(("^ decided[7:6]", "^ decided[7:6] & `MASK"))
    (core := folder / "-a core.v").write_text(source, encoding="utf-8-sig", newline="\r\n")
    status, printed = prove(capsys, "--verilog", core, "-o", folder, "--json")
    report = json.loads(printed.out)
    assert (status, report["proved"], report["verdict"]) == (1, False, "refuted")
    assert report["counterexample"][-3:].count("1") >= 2

    capture = folder / "audit_counterexample.txt"
    assert capture.read_text() == report["counterexample"] + "\n"
    assert main(["run", "--capture", str(capture), "--query", "010"]) == 0

    names, last, scope = {}, {}, None
    with (folder / "audit_counterexample.vcd").open("rb") as file:
        for token in tokenize(file):
            if token.kind is TokenKind.SCOPE:
                scope = token.scope.ident
            elif token.kind is TokenKind.VAR:
                names[token.var.id_code] = scope, token.var.reference
            elif token.kind in (TokenKind.CHANGE_VECTOR, TokenKind.CHANGE_SCALAR):
                last[names[token.data.id_code]] = token.data.value
    assert last["core", "diagnosis"] ^ last["reference", "diagnosis"] == 2
    assert (last["core", "done"], last["core", "block"]) == ("1", 8)


def test_running_out_of_time_is_unknown(capsys, tmp_path):
    (core := tmp_path / "large.v").write_text(baseline(("N = 3, R = 3", "N = 255, R = 255")))
    status, printed = prove(capsys, "-n", 255, "-r", 255, "--verilog", core, "--timeout", 1)
    assert status == 1
    assert printed.out.startswith("UNKNOWN: audit\n  no answer in 1 s")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--verilog", "absent.v"], "absent.v: cannot be read"),
        (["--verilog", "core.v", "--interface", "prediction"], "core.v: the ports are not"),
        (["--timeout", "nan"], "--timeout: nan is out of range"),
        (["--synthesis-flags", "; shell"], "--synthesis-flags"),
    ],
)
def test_bad_input_is_refused(capsys, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "core.v").write_text(baseline())
    status, printed = prove(capsys, *words)
    assert (status, printed.out) == (2, "")
    assert message in printed.err
