"""The options that say how to read a table, for every command that takes a word or a data set."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from uhatsmt.errors import InputError
from uhatsmt.formats.sources import CHOICES, DataSource

F = TypeVar("F", bound=Callable[..., Any])

_KEY = "uhatsmt.table_options"
_HELP = {
    "decimal": "The decimal mark of the table.",
    "row_order": "The order of the letters, if the table's dates do not run forwards.",
    "totals": "What to do with rows that look like totals.",
}


def table_options(ordered: bool = True) -> Callable[[F], F]:
    """They go to the parameter whose callback is `as_source`. The rows of a word are `ordered`."""
    flags: dict[str, dict[str, Any]] = {
        "--row-names/--no-row-names": {"default": None, "help": "Whether the first column names the rows."},
        "--header/--no-header": {"default": None, "help": "Whether a first row that could be data is a header."},
        "--columns": {
            "metavar": "INPUT=COLUMN,..." if ordered else "A,B",
            "help": "The columns to read, by name or by number from 1.",
        },
    }
    for name, choices in CHOICES.items():
        if ordered or name != "row_order":
            kind = click.Choice(choices, case_sensitive=False)
            flags[f"--{name.replace('_', '-')}"] = {"type": kind, "help": _HELP[name]}

    def decorate(function: F) -> F:
        for flag, settings in flags.items():
            function = click.option(flag, expose_value=False, is_eager=True, callback=_keep, **settings)(function)
        return function

    return decorate


def as_source(context: click.Context, _parameter: click.Parameter, data: str | None) -> DataSource | str | None:
    source = DataSource(data, **context.meta.pop(_KEY, {}))
    if source.has_options and data is None:
        raise InputError("the options for tables need a word to read")
    return source if source.has_options else data


def _keep(context: click.Context, option: click.Parameter, value: Any) -> None:
    if value is not None:
        context.meta.setdefault(_KEY, {})[option.name] = _columns(value) if option.name == "columns" else value


def _columns(text: str) -> list[str] | dict[str, str]:
    parts = [[side.strip() for side in part.split("=", 1)] for part in text.split(",")]
    if all(len(part) == 1 for part in parts):
        return [name for (name,) in parts]
    return {part[0]: part[-1] for part in parts}
