"""`threshold`, a group of commands."""

import click

from uhatsmt.cli.threshold import circuits, functions, separators


@click.group(commands=[*functions.COMMANDS, *circuits.COMMANDS, *separators.COMMANDS])
def threshold_command() -> None:
    """Threshold circuits, perceptrons and separators.

    A CIRCUIT is a threshold/1 file. BITS is a truth table: f(0..00), f(0..01), and so on.
    """
