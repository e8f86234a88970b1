"""The table of commands, and how one is run. A command's module is imported only when it is used."""

import copy
import gc
import importlib
import json
import os
import sys
from collections.abc import Mapping
from typing import NoReturn

import click

from uhatsmt.cli.status import Status
from uhatsmt.errors import InputError, InternalError, UndecidedError
from uhatsmt.processes.streams import guard
from uhatsmt.processes.supervision import become_command
from uhatsmt.terminal import legible

# Each module defines its commands under the name NAME_command.
_MODULES = {
    "run": "run",
    "equiv": "compare",
    "subset": "compare",
    "empty": "compare",
    "satisfies": "compare",
    "recheck": "recheck",
    "count": "count",
    "robust": "robust",
    "monotone": "ties",
    "ties": "ties",
    "compile": "models",
    "convert": "models",
    "compose": "models",
    "import": "weights",
    "constraints": "constraints",
    "cell": "constraints",
    "rationalize": "constraints",
    "similar": "numbers",
    "feasible": "numbers",
    "pump": "pump",
    "dfa": "dfa",
    "describe": "describe",
    "learn": "describe",
    "latex": "latex",
    "plot": "plot",
    "circuit": "circuit",
    "threshold": "threshold",
}


class _Commands(click.Group):
    modules: Mapping[str, str] = {name: f"uhatsmt.cli.{module}" for name, module in _MODULES.items()}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.modules:
            return None
        command: click.Command = getattr(importlib.import_module(self.modules[cmd_name]), f"{cmd_name}_command")
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="uhatsmt")
def cli() -> None:
    """An exact verifier for unique-hard-attention transformers.

    A language is a .json, .uhat, .ltl, .sfa, .re, .rasp, .brasp, .crasp or .smt2 file, or a formula. bundled:NAME is
    one of the files that come with the package, such as bundled:double.uhat.

    The exit status is 0 for holds or accepted, 1 for refuted or rejected, 2 for bad input, 3 for unknown and 4 for an
    internal error.
    """


def extended(**modules: str) -> click.Group:
    """The same commands, and those that these modules define."""
    group = copy.copy(cli)
    group.modules = {**cli.modules, **modules}
    return group


def execute(commands: click.Group, arguments: list[str], owns_process: bool = False) -> int:
    """Runs a command line and returns its exit status. A command returns its own, or None when it is done.

    One that owns the process may go on in a fork of it, and end it.
    """

    def fail(status: Status, message: str) -> int:
        if "--json" in arguments:
            click.echo(json.dumps({"error": message}))
        click.echo(legible(f"uhatsmt: {message}"), err=True)
        return status

    try:
        return int(commands.main(arguments, "uhatsmt", standalone_mode=False, obj=owns_process) or Status.HOLDS)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return Status.BAD_INPUT
    except click.ClickException as error:
        return fail(Status.BAD_INPUT, error.format_message())
    except InputError as error:
        return fail(Status.BAD_INPUT, str(error))
    except (UndecidedError, MemoryError) as error:
        from uhatsmt.evidence.verdicts import Unknown

        unknown = Unknown(str(error) or "out of memory")
        click.echo(json.dumps(unknown.to_json()) if "--json" in arguments else legible(str(unknown)))
        return Status.UNKNOWN
    except click.Abort:
        return fail(Status.INTERRUPTED, "interrupted")
    except InternalError as error:
        return fail(Status.INTERNAL_ERROR, f"internal error: {error}")
    except Exception as error:  # Python's own exit status, 1, would read as "refuted"
        if os.environ.get("UHATSMT_DEBUG"):
            raise
        return fail(Status.INTERNAL_ERROR, f"internal error: {error!r}; UHATSMT_DEBUG=1 shows where")


def run_program(commands: click.Group) -> NoReturn:
    become_command()
    output, errors = guard("stdout", 1), guard("stderr", 2)
    status = execute(commands, sys.argv[1:], owns_process=True)
    sys.stdout.flush()
    if output.failure and not isinstance(output.failure, BrokenPipeError):
        click.echo(f"uhatsmt: standard output: {output.failure.strerror}", err=True)
    sys.stderr.flush()
    if (failure := output.failure or errors.failure) and status in (Status.HOLDS, Status.REFUTED):
        status = Status.CLOSED_PIPE if isinstance(failure, BrokenPipeError) else Status.BAD_INPUT
    gc.freeze()  # a last collection would only delay the exit
    sys.exit(status)
