"""`plot`."""

from typing import Any

import click

from uhatsmt.cli.common import Command, inputs_option, json_option, limit_options, over_alphabet, show
from uhatsmt.cli.outputs import output_option
from uhatsmt.cli.table_options import as_source, table_options
from uhatsmt.file_kinds import PNG, SVG
from uhatsmt.processes.workers import Budget, confined


@click.command(cls=Command)
@click.argument("a")
@click.argument("b", required=False)
@output_option(SVG, PNG, required=True, help="The picture to write, as .svg or .png.")
@click.option(
    "--word",
    callback=as_source,
    metavar="WORD",
    help="The word whose other numbers stay as they are.  [default: zeros]",
)
@click.option("--x", metavar="NAME@POSITION", help="The number on the horizontal axis.  [default: the first]")
@click.option("--y", metavar="NAME@POSITION", help="The number on the vertical axis.  [default: the second]")
@click.option("--x-range", metavar="A..B", help="The ends of that axis.  [default: the word's number ± 5]")
@click.option("--y-range", metavar="A..B", help="The ends of that axis.  [default: the word's number ± 5]")
@click.option("--resolution", type=int, metavar="CELLS", help="The cells along each axis.  [default: 300]")
@table_options()
@inputs_option
@over_alphabet("a", "b")
@limit_options
@json_option
def plot_command(
    a: str, b: str | None, output: str, timeout: float, memory: int, as_json: bool, **options: Any
) -> None:
    """Draw the words that A accepts as two of their numbers vary, or where A and B differ."""
    from uhatsmt.pictures.regions import plot, require_matplotlib

    require_matplotlib()
    given = {name: value for name, value in options.items() if value is not None}
    region = confined(lambda: plot(a, b, **given), Budget(timeout, memory))
    region.save(output)
    data = region.to_json()
    count, what = (data["accepted"][0], "accepted") if b is None else (data["different"], "different")
    show(as_json, {"output": output} | data, f"wrote {output}: {what} in {count} of {data['cells']} cells")
