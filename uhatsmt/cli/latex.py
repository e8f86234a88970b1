"""`latex`."""

import click

from uhatsmt.cli.common import Command, json_option, loaded, show
from uhatsmt.errors import InputError
from uhatsmt.languages.formula import Formula


@click.command(cls=Command)
@click.argument("formula")
@json_option
def latex_command(formula: str, as_json: bool) -> None:
    """Print FORMULA as LaTeX, for use in math mode."""
    if not isinstance(language := loaded(formula), Formula):
        raise InputError(f"{language.source}: only a formula can be printed as LaTeX; describe may find one for it")
    text = language.to_latex()
    show(as_json, {"latex": text}, text, is_file=True)
