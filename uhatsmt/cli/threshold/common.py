"""Options and printing that the `threshold` commands share."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

import click

from uhatsmt import threshold
from uhatsmt.cli.common import Command, json_option, limit_options, show, status_of
from uhatsmt.cli.outputs import output_option
from uhatsmt.evidence.base_verdict import PlainVerdict
from uhatsmt.file_kinds import CIRCUIT
from uhatsmt.processes.workers import Budget

circuit_output = output_option(CIRCUIT, help="Write the circuit here, as threshold/1.")


@click.group()
def threshold_command() -> None:
    """Threshold circuits, perceptrons and separators.

    A CIRCUIT is a threshold/1 file. BITS is a truth table: f(0..00), f(0..01), and so on.
    """


def subcommand(name: str) -> Callable[[Callable[..., Any]], click.Command]:
    """Adds a command, with --json, to the group."""
    return lambda function: json_option(threshold_command.command(name, cls=Command)(function))


def budgeted(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adds --timeout and --memory, and passes them as `budget`."""

    @wraps(function)
    def run(timeout: float, memory: int, **options: Any) -> Any:
        return function(budget=Budget(timeout, memory), **options)

    return limit_options(run)


def report(as_json: bool, finding: PlainVerdict, data: Mapping[str, Any] | None = None, *lines: str) -> int:
    result = finding.to_json() | dict(data or {})
    show(as_json, result, "\n".join([str(finding), *lines]))
    return status_of(result)


def saved(circuit: "threshold.Circuit", output: str | None) -> str:
    """Writes the circuit, if there is a file to write it to, and describes it."""
    if output is None:
        return str(circuit)
    threshold.save_circuit(circuit, output)
    return f"wrote {output}: {circuit}"
