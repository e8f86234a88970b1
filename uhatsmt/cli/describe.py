"""`describe` and `learn`."""

from typing import Any

import click

from uhatsmt.cli.common import Command, alphabet_option, json_option, limit_options, loaded, progress_line, show
from uhatsmt.cli.outputs import output_option
from uhatsmt.cli.status import Status
from uhatsmt.file_kinds import TEXT
from uhatsmt.files import write_file
from uhatsmt.queries.describing.results import Description, Fit

_output_option = output_option(TEXT, help="Write the formula to this .ltl file, if there is one.")
_effort_option = click.option(
    "--effort", type=float, default=1, show_default=True, help="How hard to look for a smaller formula, as a factor."
)


@click.command(cls=Command)
@click.argument("language", metavar="LANG")
@click.option("-n", "lengths", metavar="N|A..B", help="Agree at these lengths.  [default: all, or a position table's]")
@_output_option
@alphabet_option
@_effort_option
@limit_options
@json_option
def describe_command(
    language: str, alphabet: list[str] | None, output: str | None, as_json: bool, **options: Any
) -> int:
    """Say whether a language of strings is star-free, and find a short formula for it."""
    from uhatsmt.queries.describing.describing import describe  # it loads NumPy, which --help does not need

    with progress_line() as progress:
        found = describe(loaded(language, alphabet), progress=progress, **options)
    return _deliver(found, output, as_json)


@click.command(cls=Command)
@click.argument("data")
@_output_option
@alphabet_option
@_effort_option
@limit_options
@json_option
def learn_command(data: str, output: str | None, as_json: bool, **options: Any) -> int:
    """Find a small formula that fits labelled words.

    A line of the file DATA is +,word or -,word.
    """
    from uhatsmt.queries.describing.learning import learn  # it loads NumPy, which --help does not need

    with progress_line() as progress:
        found = learn(data, progress=progress, **options)
    return _deliver(found, output, as_json)


def _deliver(found: Description | Fit, output: str | None, as_json: bool) -> int:
    data, text = found.to_json(), str(found)
    if output is not None and found.formula is not None:
        remarks = [f"# {line.strip()}" for line in text.splitlines() if not line.startswith(("  formula:", "    "))]
        write_file(output, "\n".join([*remarks, found.formula, ""]), TEXT)
        data, text = data | {"output": output}, f"{text}\nwrote {output}"
    show(as_json, data, text)
    return Status.HOLDS if found.is_answered else Status.UNKNOWN
