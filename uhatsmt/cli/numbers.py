"""`similar` and `feasible`."""

import click

from uhatsmt.cli.common import Command, json_option, limit_options, show, status_of
from uhatsmt.cli.status import Status


@click.command(cls=Command)
@click.argument("c")
@click.argument("d", required=False)
@click.option("-m", "size", type=int, required=True, metavar="M", help="The largest size of z and of each entry of w.")
@limit_options
@json_option
def similar_command(c: str, d: str | None, size: int, timeout: float, memory: int, as_json: bool) -> int:
    """Build a rational vector similar to C, or decide whether C and D are similar.

    Two vectors are similar when w·C - z and w·D - z have the same sign for all w and z of size at most M. A vector is
    constants with commas between them, such as 'sqrt(2), pi'.
    """
    from uhatsmt.queries.similar import approximate, similar

    if d is None:
        built = approximate(c, size, timeout=timeout, memory=memory)
        show(as_json, built.to_json(), str(built))
        return Status.HOLDS
    verdict = similar(c, d, size, timeout=timeout, memory=memory)
    show(as_json, data := verdict.to_json(), str(verdict))
    return status_of(data)


@click.command(cls=Command)
@click.argument("system")
@limit_options
@json_option
def feasible_command(system: str, timeout: float, memory: int, as_json: bool) -> int:
    """Find a rational solution of linear inequalities, or a proof that there is none.

    SYSTEM is text such as 'x > 0 & x + y <= 1', or a file that holds it.
    """
    from uhatsmt.queries.feasible import feasible

    verdict = feasible(system, timeout=timeout, memory=memory)
    show(as_json, data := verdict.to_json(), str(verdict))
    return status_of(data)
