"""`run`."""

from typing import Any

import click

from uhatsmt.cli.common import Command, alphabet_option, inputs_option, json_option, limit_options, loaded, show
from uhatsmt.cli.explain import explain, explanation_options
from uhatsmt.cli.status import Status
from uhatsmt.cli.table_options import as_source, table_options
from uhatsmt.decide.membership import Trial
from uhatsmt.evidence.question import View
from uhatsmt.formats.binary_words import to_binary
from uhatsmt.formats.sources import DataSource
from uhatsmt.languages.answers import Kind
from uhatsmt.processes.workers import Budget, confined
from uhatsmt.queries.membership import trial


@click.command(cls=Command)
@click.argument("language", metavar="LANG")
@click.argument("word", callback=as_source)
@table_options()
@inputs_option
@alphabet_option
@click.option("--outputs", is_flag=True, help="Print the outputs of a model that also accepts or predicts.")
@click.option("--binary", is_flag=True, help="Also print the word in the paper's binary encoding.")
@explanation_options
@limit_options
@json_option
def run_command(
    language: str,
    word: str | DataSource,
    inputs: list[str] | None,
    alphabet: list[str] | None,
    outputs: bool,
    binary: bool,
    trace: bool,
    report: str | None,
    timeout: float,
    memory: int,
    as_json: bool,
) -> int:
    """Decide exactly whether LANG has WORD, or print what it predicts or outputs.

    WORD is a CSV or JSON file, JSON such as '[1, 2.5, "7/3"]' or '[[1, 2], [3, 4]]', a string of symbols, or the
    paper's binary encoding.
    """

    tried = loaded(language, alphabet)

    def answer() -> tuple[dict[str, Any], list[str], Trial | None]:
        given = trial(tried, word, inputs)
        result = given.result(outputs)
        data, lines = result.to_json(), [str(result)]
        if given.table is not None and given.table.hints:
            data["hints"] = list(given.table.hints)
        if binary:
            data["binary"] = to_binary(given.word)
            lines.append(data["binary"])
        return data, lines, given if trace or report is not None else None

    data, lines, given = confined(answer, Budget(timeout, memory))
    if given is not None:
        view = View(given.language, given.signature, given.word, Kind.OUTPUT if outputs else None)
        additions, text = explain([view], trace, report)
        data, lines = data | additions, [*lines, text]
    show(as_json, data, "\n".join(lines))
    return Status.HOLDS if data.get("accepted", True) else Status.REFUTED
