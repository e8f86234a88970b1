"""`recheck`. It borrows the arguments and options of the query's own command, so the two read a line alike."""

from copy import copy
from typing import Any

import click

from uhatsmt.cli import compare, robust, ties
from uhatsmt.cli.common import Command, json_option, limit_options, show, status_of
from uhatsmt.errors import InputError
from uhatsmt.queries.certificates import recheck
from uhatsmt.queries.robustness.posing import coordinates

_QUERIES: dict[str, click.Command] = {
    "equiv": compare.equiv_command,
    "subset": compare.subset_command,
    "empty": compare.empty_command,
    "satisfies": compare.satisfies_command,
    "ties": ties.ties_command,
    "robust": robust.robust_command,
}
# These say what is asked, or how it is checked and shown.
_USED = {"lengths", "assume", "inputs", "alphabet", "over", "size", "outputs", "average", "radius", "changes", "only"}
_USED |= {"timeout", "memory", "as_json"}
# These only steered the search for the certificate. Any other option is refused, as it may change the meaning.
_IGNORED = {"certificate", "certify", "cross_check", "cross_solver", "encoding", "jobs", "stats", "strategy"}


_EXPLAIN = click.Option(["--explain"], is_flag=True, help="Once it is accepted, outline the proof with your own names.")


class _Recheck(Command):
    def make_context(
        self, info_name: str | None, args: list[str], parent: click.Context | None = None, **extra: Any
    ) -> click.Context:
        if (query := next((word for word in args[1:] if word in _QUERIES), None)) is None:
            return super().make_context(info_name, args, parent, **extra)
        return _command_for(query).make_context(info_name, args, parent, **extra)


@click.command(cls=_Recheck, params=[_EXPLAIN], context_settings={"ignore_unknown_options": True})
@click.argument("file")
@click.argument("query", nargs=-1)
@limit_options
@json_option
def recheck_command(**_: Any) -> int:
    """Check that the certificate in FILE proves QUERY, which is typed as it was asked.

    For example: recheck proof.json subset A B -n 1..8 --assume F
    """
    raise InputError(
        "recheck needs the query as it was asked, as in: recheck proof.json subset A B -n 1..8. "
        f"It begins with one of {', '.join(_QUERIES)}"
    )


def _command_for(query: str) -> Command:
    parameters: list[click.Parameter] = [
        click.Argument(["file"]),
        click.Argument(["query"], type=click.Choice([query]), metavar=query),
        _EXPLAIN,
    ]
    for parameter in _QUERIES[query].params:
        # The options for tables expose no value: they reach the query with its word.
        if isinstance(parameter, click.Argument) or parameter.name in _USED or not parameter.expose_value:
            parameters.append(parameter)
        elif isinstance(parameter, click.Option) and parameter.name in _IGNORED:
            ignored = copy(parameter)
            ignored.expose_value, ignored.hidden = False, True
            parameters.append(ignored)
    return Command("recheck", params=parameters, callback=_answer, help="Check that FILE proves this query.")


def _answer(file: str, query: str, as_json: bool, **options: Any) -> int:
    arguments = [options.pop(str(each.name)) for each in _QUERIES[query].params if isinstance(each, click.Argument)]
    if "only" in options:
        options["only"] = coordinates(options["only"])
    outcome = recheck(file, query, *arguments, **options)
    show(as_json, data := outcome.to_json(), str(outcome))
    return status_of(data)
