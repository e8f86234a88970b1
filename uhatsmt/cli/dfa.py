"""`dfa`."""

import click

from uhatsmt.cli.common import Command, alphabet_option, json_option, limit_options, loaded, show
from uhatsmt.cli.outputs import output_option
from uhatsmt.decide.strings.minimal_dfa import FORMATS, format_of
from uhatsmt.errors import InputError
from uhatsmt.queries.regular import minimal_dfa


@click.command(cls=Command)
@click.argument("language", metavar="LANG")
@output_option(*FORMATS.values(), metavar="FILE", help="Write it to this .sfa, .dot or .hoa file.  [default: print it]")
@click.option("--format", type=click.Choice(list(FORMATS)), help="How to print it.  [default: sfa]")
@alphabet_option
@limit_options
@json_option
def dfa_command(
    language: str,
    output: str | None,
    format: str | None,
    alphabet: list[str] | None,
    timeout: float,
    memory: int,
    as_json: bool,
) -> None:
    """Build the minimal DFA of a language of strings.

    LANG is a model or an automaton with an alphabet, or a formula of propositions.
    """
    if output is not None and format_of(output) != (format or format_of(output)):
        raise InputError(f"{output}: with --format {format}, the file must end in .{format}")
    dfa = minimal_dfa(loaded(language, alphabet), timeout=timeout, memory=memory)
    if output is not None:
        dfa.save(output)
    report = f"wrote {output}: {dfa.states} state{'s' * (dfa.states > 1)}{dfa.caveat and '; '}{dfa.caveat}"
    text = dfa.pieces(format or "sfa") if output is None and not as_json else report
    show(as_json, dfa.to_json() if as_json else {}, text, is_file=output is None)
