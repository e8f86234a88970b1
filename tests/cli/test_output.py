"""What every command adds to its output, and keeps out of it."""

import os
import pty

import pytest

from uhatsmt.files import write_file

FILES = {
    "mixed.ltl": "G(req -> X[!] ack) & G(ack -> X !ack)",
    "typo.brasp": "alphabet ok bad\nb = symbol bda\nseen = rightmost(b@j, true)\nout = b | seen",
    "escape.csv": "date,x\n\x1b]0;title\x07\x9b31mred,-1\nb,2\n",
    "escape.brasp": "alphabet a \x1bc\nout = symbol \x1bc",
}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, "utf-8")


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    "line",
    [
        "count mixed.ltl -n 2",
        "count req --assume mixed.ltl -n 2",
        "count typo.brasp -n 3",
        "run typo.brasp ok",
        "dfa typo.brasp -o out.sfa",
        "compile mixed.ltl -o out.uhat",
        "convert typo.brasp -o out.json",
        "constraints mixed.ltl -n 2 -o out.smt2",
        "robust typo.brasp ok --changes 1",
        "monotone mixed.ltl req -n 1",
        "empty typo.brasp",
    ],
)
def test_every_command_gives_a_hint_once(cli, line):
    (hint,) = cli(*line.split(), "--json").json["hints"]
    assert cli(*line.split()).out.count(f"hint: {hint}\n") == 1


def test_a_printed_file_has_no_hint_in_it(cli):
    outcome = cli("dfa", "typo.brasp")
    assert "hint" not in outcome.out and "hint: typo.brasp" in outcome.err


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "G(x>0)", "escape.csv"],
        ["run", "escape.brasp", "b"],
        ["empty", "escape.brasp", "--trace"],
        ["empty", "\x1b[2J.uhat"],
    ],
)
def test_control_characters_are_shown_as_text(cli, arguments):
    outcome = cli(*arguments)
    printed = outcome.out + outcome.err
    assert printed.replace("\n", "").isprintable() and ("\\x1b" in printed or "\\u001b" in printed)


def test_a_file_that_is_written_to_a_terminal_is_legible():
    reading, writing = pty.openpty()
    write_file(f"/dev/fd/{writing}", "a\x1bc")
    assert os.read(reading, 100) == b"a\\x1bc"
    os.close(reading)
    os.close(writing)
