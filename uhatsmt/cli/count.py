"""`count`."""

import sys
from typing import Any

import click

from uhatsmt.cli.common import (
    Command,
    alphabet_option,
    cluster_at,
    inputs_option,
    jobs_option,
    json_option,
    limit_options,
    loaded,
    progress_line,
    scheduler_option,
    show,
    stats_option,
    strategy_option,
)
from uhatsmt.cli.status import Status
from uhatsmt.evidence.counts import Count, UnfinishedCountError
from uhatsmt.evidence.verdicts import remarks_json
from uhatsmt.queries.count import count


@click.command(cls=Command)
@click.argument("a")
@click.argument("b", required=False)
@click.option("-n", "lengths", metavar="N|A..B", help="The lengths of the strings.  [default: a position table's]")
@click.option("--assume", metavar="FORMULA", help="Count only among the strings that satisfy this at position 1.")
@click.option("--per-token", is_flag=True, help="Also count the differences at each position.")
@alphabet_option
@inputs_option
@strategy_option
@stats_option
@limit_options
@jobs_option
@scheduler_option
@json_option
def count_command(a: str, b: str | None, lengths: str | None, as_json: bool, **options: Any) -> int:
    """Count the strings in A, or those on which A and B give different answers.

    If B is a formula about the outputs or the answer of the model A, count the strings on which it fails.
    """
    assume = options.pop("assume")
    first = loaded(a, options["alphabet"])
    second = b if b is None or b.replace(".", "").isdigit() else loaded(b)  # digits are the lengths
    found: Count | UnfinishedCountError
    try:
        with cluster_at(options.pop("scheduler")) as executor, progress_line() as progress:
            options |= {"executor": executor, "progress": progress}
            found = count(first, second, lengths, assume=assume and loaded(assume), **options)
    except UnfinishedCountError as error:
        found = error
    prefix, status = ("", Status.HOLDS) if isinstance(found, Count) else ("unknown: ", Status.UNKNOWN)
    digits = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)  # the limit guards against input, and these numbers are ours
    try:
        data = found.to_json() if as_json else remarks_json(found.stats, ())  # long numbers are slow to write twice
        show(as_json, data, "" if as_json else f"{prefix}{found}")
    finally:
        sys.set_int_max_str_digits(digits)
    return status
