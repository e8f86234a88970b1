"""`threshold`, a group of commands."""

import click

from uhatsmt.cli import threshold_circuits, threshold_functions, threshold_separators


@click.group(commands=[*threshold_functions.COMMANDS, *threshold_circuits.COMMANDS, *threshold_separators.COMMANDS])
def threshold_command() -> None:
    """Threshold circuits, perceptrons and separators.

    A CIRCUIT is a threshold/1 file. BITS is a truth table: f(0..00), f(0..01), and so on.
    """
