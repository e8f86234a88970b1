import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

import uhatsmt
from uhatsmt.__main__ import cli as commands
from uhatsmt.cli.common import Command
from uhatsmt.cli.outputs import OUTPUT_OPTIONS
from uhatsmt.errors import InputError
from uhatsmt.files import Access, read_text, write_file

CLAIMS = '[[claim]]\nname = "a"\nquery = "run true [1]"\nexpect = "accepted"\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.uhat").write_text(read_text("bundled:double.uhat"))
    Path("link.uhat").symlink_to("m.uhat")
    os.link("m.uhat", "hard.uhat")
    Path("c.claims.toml").write_text(CLAIMS)
    Path("word.json").write_text("[1, 2]")
    Path("data.csv").write_text("x,label\n1,a\n2,b\n")
    Path("notes.txt").write_text("keep me")
    Path("pom.xml").write_text('<?xml version="1.0"?><project/>')
    uhatsmt.save(uhatsmt.load("m.uhat"), "m.json")
    Path("locked.uhat").write_text("# mine")
    Path("locked.uhat").chmod(0o444)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("convert m.uhat -o ./m.uhat", "is an input"),
        ("convert m.uhat -o link.uhat", "is an input"),
        ("convert m.uhat -o hard.uhat", "is an input"),
        ("threshold lift data.csv -o data.csv", "is an input"),
        ("check --junit c.claims.toml", "a JUnit report cannot replace a file of another kind"),
        ("check c.claims.toml --junit pom.xml", "cannot replace an XML document"),
        ("convert m.uhat -o word.json", "cannot replace JSON data"),
        ("threshold build --parity 2 -o m.json", "cannot replace a file in the format uhat"),
        ("threshold lift data.csv -o notes.txt", "another kind"),
        ("threshold svm data.csv -o m.uhat", "text cannot replace"),
        # The output is checked first, so no work is lost: these inputs are never opened.
        ("convert absent.uhat -o word.json", "cannot replace JSON data"),
        ("import absent.npz -o word.json", "cannot replace JSON data"),
        ("import absent.npz -o notes.txt", "must end in .json or .uhat"),
        ("rationalize absent.uhat --weights -n 1 -o word.json", "cannot replace JSON data"),
        ("empty absent.uhat --certificate m.json", "cannot replace a file in the format uhat"),
        ("dfa absent.uhat -o notes.txt", "must end in .sfa"),
        ("threshold majority absent.json -o m.json", "cannot replace a file in the format uhat"),
        ("threshold draw absent.json -o pom.xml", "cannot replace an XML document"),
        ("dfa a --alphabet a,b -o m.uhat", "m.uhat"),
        ("run x>0 [1] --report data.csv", "another kind"),
        ("empty x>0 -n 1 --emit-smt2 m.uhat", "another kind"),
        ("convert m.uhat -o locked.uhat", "write-protected"),
        ("empty x>0 -n 1 --emit-smt2 new --report ./new", "two outputs"),
        ("convert m.uhat -o absent/m.json", "there is no folder"),
    ],
)
def test_no_file_is_lost(cli, command, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = cli(*command.split())
    assert (result.status, message in result.err) == (2, True), result
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.slow_after(2)
@pytest.mark.parametrize(
    "command",
    [
        "convert m.uhat -o m.json",
        "convert m.json -o new.uhat",
        "threshold build --parity 2 -o circuit",
        "threshold lift data.csv -o new.csv",
        "dfa a --alphabet a,b -o new.sfa",
        "subset x>1 x>0 -n 1 --emit-smt2 script",
        "run x>0 [1] --report page",
        "check c.claims.toml --no-cache --junit report",
    ],
)
def test_an_output_replaces_its_earlier_self(cli, command):
    assert [cli(*command.split()).status for _ in range(2)] == [0, 0]


def test_python_writers_keep_the_same_rules():
    for path, message in [("word.json", "cannot replace"), ("locked.uhat", "write-protected")]:
        with pytest.raises(InputError, match=message):
            uhatsmt.save(uhatsmt.load("m.uhat"), path)


def test_every_option_that_writes_is_declared():
    def leaves(command):
        if not isinstance(command, click.Group):
            return [command]
        context = click.Context(command)
        return [leaf for name in command.list_commands(context) for leaf in leaves(command.get_command(context, name))]

    for command in leaves(commands):
        for option in command.params:
            if (
                isinstance(option, click.Option)
                and not option.is_flag
                and re.search(r"\b[Ww]rite\b", option.help or "")
            ):
                assert isinstance(command, Command)
                assert OUTPUT_OPTIONS.keys() & option.opts, (command.name, option.opts)


@pytest.mark.parametrize("mode", ["a", "w"])
def test_a_log_behind_a_descriptor_is_added_to(mode):
    Path("alias").symlink_to("/dev/stdout")
    with Path("log").open(mode) as log:
        print("before", file=log, flush=True)
        names = ["/dev/stdout", "/dev/stderr", f"/dev/fd/{log.fileno()}", "alias"]
        code = f"from uhatsmt.files import *\nfor n in {names}: write_file(n, n + ' ')\nprint('after', flush=True)\n"
        code += "write_file('log', '')"
        subprocess.run([sys.executable, "-c", code], stdout=log, stderr=log, pass_fds=[log.fileno()], check=False)
    assert read_text("log").startswith(f"before\n{' '.join(names)} after\n")
    assert "prints to that file" in read_text("log")


def test_access_is_confined_to_roots():
    for name in ("project", "scratch"):
        Path(name).mkdir()
        Path(name, "out.txt").symlink_to("../notes.txt")
    Path("project/own.txt").write_text("a\rb\r\n")
    with pickle.loads(pickle.dumps(Access.within(["project"], ["scratch"], "widen it"))).applied():
        write_file("scratch/new.txt", read_text("project/own.txt"))
        assert read_text("scratch/new.txt") == "a\nb\n"
        assert read_text("bundled:double.ltl")
        for path in ("notes.txt", "project/out.txt", "project/../notes.txt", "bundled:../README.md"):
            with pytest.raises(InputError, match="may be read; widen it"):
                read_text(path)
        for path in ("project/own.txt", "scratch/out.txt", "/dev/stdout"):
            with pytest.raises(InputError, match="may be written"):
                write_file(path, "x")
    assert read_text("notes.txt") == "keep me"
