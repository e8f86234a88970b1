"""`circuit`."""

import click

from uhatsmt.cli.common import Command, inputs_option, json_option, limit_options, over_alphabet, show
from uhatsmt.cli.threshold.common import circuit_output, saved


@click.command(cls=Command)
@click.argument("language", metavar="LANG")
@click.option("-n", "length", metavar="N", help="The length of the words.")
@click.option("-m", "bits", type=int, required=True, metavar="M", help="The bits of each numerator and denominator.")
@circuit_output
@inputs_option
@over_alphabet("language")
@limit_options
@json_option
def circuit_command(
    language: str,
    length: str | None,
    bits: int,
    output: str | None,
    inputs: list[str] | None,
    timeout: float,
    memory: int,
    as_json: bool,
) -> None:
    """Build a constant-depth threshold circuit (Proposition 11).

    Each coordinate of each letter takes 2M + 1 inputs: a sign, then numerator and denominator, high bit first.
    """
    from uhatsmt.queries.circuits import circuit

    built = circuit(language, length, bits, inputs=inputs, timeout=timeout, memory=memory)
    show(as_json, built.measures(), saved(built, output))
