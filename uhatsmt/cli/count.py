"""`count`."""

import sys
from typing import Any

import click

from uhatsmt.cli.common import (
    Command,
    alphabet_option,
    inputs_option,
    json_option,
    loaded,
    memory_option,
    progress_line,
    show,
    strategy_option,
    timeout_option,
)
from uhatsmt.queries.count import count


@click.command(cls=Command)
@click.argument("a")
@click.argument("b", required=False)
@click.option("-n", "lengths", metavar="N|A..B", help="The lengths of the strings.  [default: a position table's]")
@click.option("--assume", metavar="FORMULA", help="Count only among the strings that satisfy this at position 1.")
@alphabet_option
@inputs_option
@strategy_option
@timeout_option
@memory_option
@json_option
def count_command(a: str, b: str | None, lengths: str | None, as_json: bool, **options: Any) -> None:
    """Count the strings in A, or those on which A and B give different answers."""
    alphabet, assume = options.pop("alphabet"), options.pop("assume")
    first = loaded(a, alphabet)
    second = b if b is None or b.replace(".", "").isdigit() else loaded(b, alphabet)  # digits are the lengths
    with progress_line() as progress:
        found = count(first, second, lengths, assume=assume and loaded(assume), progress=progress, **options)
    digits = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)  # the limit guards against input, and these numbers are ours
    try:
        show(as_json, found.to_json() if as_json else {}, "" if as_json else str(found))
    finally:
        sys.set_int_max_str_digits(digits)
