"""`pump`."""

import click

from uhatsmt.cli.common import Command, json_option, limit_options, over_alphabet, show
from uhatsmt.cli.status import Status
from uhatsmt.processes.workers import Budget, confined
from uhatsmt.queries.pumping import pump


@click.command(cls=Command)
@click.argument("automaton", metavar="A.sfa")
@over_alphabet("automaton")
@limit_options
@json_option
def pump_command(automaton: str, timeout: float, memory: int, as_json: bool) -> int:
    """Refute an automaton's claim to be Double, as Appendix C does.

    Prints a pumped word that the automaton wrongly accepts, or a word of Double that it rejects.
    """
    result = confined(lambda: pump(automaton), Budget(timeout, memory))
    show(as_json, result.to_json(), str(result))
    return Status.REFUTED
