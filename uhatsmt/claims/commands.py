"""Runs command lines, so that every command can be a claim with no code of its own."""

import importlib
import io
import json
from collections.abc import Iterable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from typing import Any

import click

from uhatsmt.claims.claim import with_options
from uhatsmt.cli.main import cli, execute
from uhatsmt.errors import InputError

COMPARISONS = ("equiv", "subset", "empty", "satisfies")


@dataclass(frozen=True)
class Reply:
    status: int
    data: dict[str, Any]  # what --json prints


def reply_to(command: Sequence[str]) -> Reply:
    """Runs a command line in this process."""
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()):
        status = execute(cli, list(with_options(command, "--json")))
    try:
        return Reply(status, json.loads(output.getvalue()))
    except json.JSONDecodeError:
        raise InputError(f"{command[0]} printed no JSON with these options, so there is nothing to judge") from None


def parameters(command: Sequence[str]) -> dict[str, Any]:
    """The arguments and options of a valid command line, by name."""
    found = cli.get_command(click.Context(cli), command[0])
    assert found is not None
    return found.make_context(command[0], list(command[1:])).params


def warm_up(commands: Iterable[str], certifies: bool) -> None:
    """Loads what each claim would spend most of its time loading. It only saves time, where workers inherit it."""
    for name in commands:
        cli.get_command(click.Context(cli), name)
    importlib.import_module("uhatsmt.solvers.z3_solver")
    if certifies:
        importlib.import_module("uhatsmt.decide.certification").load_sat_solver()
    importlib.import_module("uhatsmt.formats.loading").formula("G(x > 0)")
