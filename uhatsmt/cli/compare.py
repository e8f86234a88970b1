"""`equiv`, `subset` and `empty`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import click

from uhatsmt.cli.common import (
    Command,
    certificate_options,
    cluster_at,
    cross_check_option,
    encoding_option,
    inputs_option,
    jobs_option,
    json_option,
    limit_options,
    over_alphabet,
    over_option,
    progress_line,
    scheduler_option,
    show,
    stats_option,
    status_of,
    strategy_option,
)
from uhatsmt.cli.explain import explain, explanation_options
from uhatsmt.decide.asking import ask, lengths_of
from uhatsmt.decide.reporting import witness_lines
from uhatsmt.decide.settings import Settings
from uhatsmt.errors import InputError, UndecidedError
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.evidence.verdicts import Holds, Refuted, Verdict
from uhatsmt.evidence.verdicts import describe as describe_lengths
from uhatsmt.files import write_file
from uhatsmt.languages.word_text import Style
from uhatsmt.queries.compare import export, export_aiger, pose

F = TypeVar("F", bound=Callable[..., Any])

_OUTPUT = click.Path(dir_okay=False)
_SHARED: list[Callable[[Any], Any]] = [
    click.option("-n", "lengths", metavar="N|A..B|all", help="The lengths of the words.  [default: every length]"),
    click.option("--assume", metavar="FORMULA", help="Keep only the words that satisfy this at position 1."),
    inputs_option,
    over_alphabet("a", "b", "model"),
    over_option,
    click.option("-m", "size", type=int, metavar="M", help="Keep only the words whose entries have size at most M."),
    limit_options,
    jobs_option,
    scheduler_option,
    encoding_option,
    strategy_option,
    stats_option,
    cross_check_option,
    click.option("--cross-solver", metavar="NAME", help="Cross-check on this solver of pySMT's instead."),
    certificate_options,
    json_option,
]
_OUTPUTS: list[Callable[[Any], Any]] = [
    click.option("--emit-smt2", type=_OUTPUT, help="Write a script that is sat if the claim fails over the reals."),
    click.option("--emit-proof", type=_OUTPUT, help="For all lengths, write the proof as a script of unsat checks."),
    click.option("--emit-aiger", type=_OUTPUT, help="Over strings, write a circuit that is safe if the claim holds."),
    explanation_options,
]


def query_options(function: F) -> F:
    """Adds `lengths`, `assume`, `inputs`, `as_json`, and the options that `settings_from` takes."""
    for option in reversed(_SHARED):
        function = option(function)
    return function


@contextmanager
def settings_from(options: dict[str, Any]) -> Iterator[Settings]:
    given = dict(options)
    given["cross_check"] = given.pop("cross_solver") or given["cross_check"]
    with cluster_at(given.pop("scheduler")) as executor, progress_line() as progress:
        yield Settings(executor=executor, progress=progress, **given)


def _query(function: Callable[..., int]) -> click.Command:
    for option in reversed(_OUTPUTS):
        function = option(function)
    return click.command(cls=Command)(query_options(function))


@_query
@click.argument("a")
@click.argument("b")
@click.option("--outputs", is_flag=True, help="Compare the outputs of models that also accept or predict.")
def equiv_command(a: str, b: str, outputs: bool, **options: Any) -> int:
    """Decide whether A and B have the same words, or predict or output the same on every word."""
    return _answer(Relation.SAME_OUTPUTS if outputs else Relation.EQUIV, [a, b], **options)


@_query
@click.argument("a", metavar="MODEL")
@click.argument("specification", metavar="FORMULA")
def satisfies_command(a: str, specification: str, **options: Any) -> int:
    """Decide whether FORMULA, over the inputs and outputs of MODEL, holds on every word.

    In it, `answer` is the number that the model predicts, and `accepted` says whether it accepts.
    """
    return _answer(Relation.SATISFIES, [a, specification], **options)


@_query
@click.argument("a")
@click.argument("b")
def subset_command(a: str, b: str, **options: Any) -> int:
    """Decide whether every word of A is in B."""
    return _answer(Relation.SUBSET, [a, b], **options)


@_query
@click.argument("a")
def empty_command(a: str, **options: Any) -> int:
    """Decide whether A has no word."""
    return _answer(Relation.EMPTY, [a], **options)


def _answer(
    relation: Relation,
    languages: list[str],
    *,
    lengths: str | None,
    assume: str | None,
    inputs: list[str] | None,
    as_json: bool,
    emit_smt2: str | None,
    emit_proof: str | None,
    emit_aiger: str | None,
    trace: bool,
    report: str | None,
    **options: Any,
) -> int:
    question = pose(relation, languages, assume, inputs)
    if emit_proof is not None and lengths_of(question, lengths := lengths or "all") != "all":
        raise InputError("--emit-proof is about all lengths; for given lengths, use --emit-smt2")
    with settings_from(options) as settings:
        script = None if emit_smt2 is None else export(question, lengths, settings)
        if emit_aiger is not None:  # at once, since it is most wanted where no verdict comes
            write_file(emit_aiger, export_aiger(question, lengths, settings, not emit_aiger.lower().endswith(".aag")))
        verdict = ask(question, lengths, settings)
    if emit_smt2 is not None and script is not None:
        write_file(emit_smt2, script)
    data, lines = verdict.to_json(), describe(question, verdict)
    if emit_proof is not None and isinstance(verdict, Holds):
        assert verdict.proof is not None
        try:
            write_file(emit_proof, verdict.proof.script())
        except UndecidedError as error:
            data["proof_not_written"] = str(error)
            lines.append(f"  {emit_proof} was not written: {error}")
    if isinstance(verdict, Refuted):
        additions, text = explain(question.views(verdict.witness.word), trace, report)
        data, lines = data | additions, [*lines, text] if text else lines
    if hints := question.hints:
        data["hints"] = hints
    show(as_json, data, "\n".join(lines))
    return status_of(data)


def describe(question: Question, verdict: Verdict) -> list[str]:
    lines = [str(verdict)]
    if isinstance(verdict, Refuted):
        if len(question.signature.inputs) > 1 and verdict.witness.word.style is Style.PLAIN:
            lines.append(f"  a letter is ({', '.join(question.signature.inputs)})")
        lines += [f"  {line}" for line in witness_lines(question, verdict.witness)]
    if verdict.confirmed is not None:
        lines.append(
            f"  the second opinion confirms {describe_lengths(verdict.confirmed) if verdict.confirmed else 'no length'}"
        )
    return lines
