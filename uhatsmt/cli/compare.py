"""`equiv`, `subset` and `empty`."""

from collections.abc import Callable
from typing import Any

import click

from uhatsmt.cli.common import (
    Command,
    inputs_option,
    json_option,
    memory_option,
    progress_line,
    show,
    status_of,
    timeout_option,
)
from uhatsmt.evidence.question import Relation
from uhatsmt.queries.compare import ask, pose
from uhatsmt.queries.settings import Settings

_OPTIONS = [
    click.option("-n", "lengths", metavar="N|A..B|all", help="The lengths of the words.  [default: 1..8]"),
    click.option("--assume", metavar="FORMULA", help="Keep only the words that satisfy this at position 1."),
    inputs_option,
    click.option("--over", type=click.Choice(["rationals", "reals"]), default="rationals", show_default=True),
    click.option("-m", "size", type=int, metavar="M", help="Keep only the words whose entries have size at most M."),
    timeout_option,
    memory_option,
    click.option("--jobs", type=int, default=1, metavar="K", help="Spread the work over K cores."),
    click.option("--cross-check", is_flag=True, help="Confirm the verdict with the plain encoding, on cvc5."),
    json_option,
]


def _query(function: Callable[..., int]) -> click.Command:
    for option in reversed(_OPTIONS):
        function = option(function)
    return click.command(cls=Command)(function)


@_query
@click.argument("a")
@click.argument("b")
def equiv_command(a: str, b: str, **options: Any) -> int:
    """Decide whether A and B have the same words."""
    return _answer(Relation.EQUIV, [a, b], **options)


@_query
@click.argument("a")
@click.argument("b")
def subset_command(a: str, b: str, **options: Any) -> int:
    """Decide whether every word of A is in B."""
    return _answer(Relation.SUBSET, [a, b], **options)


@_query
@click.argument("a")
def empty_command(a: str, **options: Any) -> int:
    """Decide whether A has no word."""
    return _answer(Relation.EMPTY, [a], **options)


def _answer(
    relation: Relation,
    languages: list[str],
    lengths: str | None,
    assume: str | None,
    inputs: list[str] | None,
    as_json: bool,
    **options: Any,
) -> int:
    question = pose(relation, languages, assume, inputs)
    with progress_line() as progress:
        verdict = ask(question, lengths, Settings(progress=progress, **options))
    show(as_json, verdict.to_json(), str(verdict))
    return status_of(verdict.to_json())
