"""`robust`."""

from collections.abc import Sequence
from typing import Any

import click

from uhatsmt.cli.common import (
    Command,
    certificate_options,
    cross_check_option,
    encoding_option,
    inputs_option,
    json_option,
    limit_options,
    over_alphabet,
    over_option,
    progress_line,
    show,
    stats_option,
    status_of,
    strategy_option,
)
from uhatsmt.cli.explain import explain, explanation_options
from uhatsmt.cli.table_options import as_source, table_options
from uhatsmt.decide.settings import Settings
from uhatsmt.errors import InputError
from uhatsmt.evidence.question import View
from uhatsmt.evidence.traces.numbers import exact_text
from uhatsmt.evidence.verdicts import Holds, Refuted, Unknown, Verdict, dropped_text
from uhatsmt.formats.sources import DataSource
from uhatsmt.languages.answers import Answer, answer_fields, answer_text
from uhatsmt.languages.nearby import Change
from uhatsmt.queries.robustness.deciding import decide
from uhatsmt.queries.robustness.posing import Subject, coordinates, posed, settings_in
from uhatsmt.queries.robustness.radius import DEFAULT_TOLERANCE, bracket
from uhatsmt.queries.robustness.windows import Certification, certified_share

_LISTED = 12


@click.command(cls=Command)
@click.argument("language", metavar="LANG")
@click.argument("word", callback=as_source)
@table_options()
@click.option(
    "--radius", metavar="R|A=R,B=R", help="How far each number may move. Without it, the largest safe one is sought."
)
@click.option("--changes", type=int, metavar="K", help="For a string: how many letters may change.")
@click.option("--only", metavar="A,B", help="Move only these coordinates.")
@click.option("--assume", metavar="FORMULA", help="Keep only the nearby words that satisfy this at position 1.")
@click.option("--window", type=int, metavar="N", help="Decide each run of N letters, and report the certified share.")
@click.option("--stride", type=int, metavar="S", help="Start a window at every S-th letter.  [default: 1]")
@click.option("--each", is_flag=True, help="WORD holds many words: a JSON list, or one on each line.")
@click.option("--jobs", type=int, default=1, metavar="K", help="Spread the work over K cores.")
@click.option(
    "--tolerance", metavar="T", default=DEFAULT_TOLERANCE, show_default=True, help="The relative width of the bracket."
)
@inputs_option
@over_alphabet("language")
@over_option
@limit_options
@encoding_option
@strategy_option
@stats_option
@cross_check_option
@certificate_options
@explanation_options
@json_option
def robust_command(
    language: str,
    word: str | DataSource,
    radius: str | None,
    changes: int | None,
    window: int | None,
    stride: int | None,
    each: bool,
    tolerance: str,
    trace: bool,
    report: str | None,
    as_json: bool,
    **options: Any,
) -> int:
    """Decide whether every word near WORD gets its answer: within a radius, or with a few letters changed."""
    seeks_radius = radius is None and changes is None
    options["only"] = coordinates(options["only"])
    if each or window is not None or stride is not None:
        if trace or report or (each and window is not None):
            raise InputError("--each, --window and an explanation (--trace, --report) exclude each other")
        with progress_line() as progress:
            options["progress"] = progress
            many = certified_share(language, word, radius, changes=changes, window=window, stride=stride, **options)
        show(as_json, data := many.to_json(), _tally(many, "words" if each else "the windows from letters"))
        return status_of(data)
    given: Any = options
    with progress_line() as progress:
        settings = Settings(progress=progress, **settings_in(given))
        budget = settings.budget()
        subject, letters = posed(language, word, 0 if seeks_radius else radius, changes, given, budget)
        centre = (near := subject.near(letters, budget)).centre
        if seeks_radius:
            found = bracket(near, tolerance, settings, budget)
            data, lines, witness = found.to_json(), [f"{_answer(centre.answer)}: {found.summary}"], found.witness
            remarks = found.certification_line + dropped_text(found.dropped)
        else:
            verdict = decide(near, settings, budget)
            data, lines = verdict.to_json() | subject.to_json(), _summary(subject, centre.answer, verdict)
            witness = verdict.witness if isinstance(verdict, Refuted) else None
            remarks = "" if isinstance(verdict, Unknown) else dropped_text(verdict.dropped)  # its own text has them
    data, words = data | answer_fields(centre.answer), [centre.word]
    if witness is not None:
        moves = centre.changes(witness.word)
        data["witness"]["changes"] = [move._asdict() | {"old": str(move.old), "new": str(move.new)} for move in moves]
        lines += _changes(moves)
        words.append(witness.word)
    lines[-1] += remarks
    additions, text = explain([View(centre.language, centre.signature, word) for word in words], trace, report)
    show(as_json, data | additions, "\n".join([*lines, text] if text else lines))
    return status_of(data)


def _answer(answer: Answer) -> str:
    return answer_text(answer) if isinstance(answer, bool) else f"answered with {answer_text(answer)}"


def _summary(subject: Subject, answer: Answer, verdict: Verdict) -> list[str]:
    lines = [str(verdict)]
    if isinstance(verdict, Holds):
        lines = [f"holds: every word {subject} is {_answer(answer)}{verdict.scope}{verdict.certification_line}"]
    elif isinstance(verdict, Refuted):
        other = _answer(verdict.witness.answers[0])
        lines = [f"refuted: the word is {_answer(answer)}, but a word {subject} is {other}"]
    if verdict.confirmed is not None:
        lines.append(f"  the second opinion {'agrees' if verdict.confirmed else 'reached no verdict'}")
    return lines


def _changes(changes: Sequence[Change]) -> list[str]:
    def line(change: Change) -> str:
        old, new = (value if isinstance(value, str) else exact_text(value) for value in (change.old, change.new))
        return f"  letter {change.position}{'' if isinstance(change.old, str) else f', {change.input}'}: {old} -> {new}"

    lines, more = list(map(line, changes)), len(changes) - _LISTED
    return lines if more <= 1 else [*lines[:_LISTED], f"  and {more} more changes, which --json lists"]


def _tally(many: Certification, things: str) -> str:
    lines = [f"{many.verdict}: {many}"]
    for kind in (Refuted, Unknown):
        if found := [outcome for outcome in many.outcomes if isinstance(outcome.verdict, kind)]:
            numbers = ", ".join(str(outcome.number) for outcome in found[:_LISTED])
            more = f" and {len(found) - _LISTED} more, which --json lists" * (len(found) > _LISTED)
            reason = f"; the first: {first.reason}" if isinstance(first := found[0].verdict, Unknown) else ""
            lines.append(f"  {kind.verdict}: {things} {numbers}{more}{reason}")
    if many.certified:
        lines.append("  certified: the checker accepts a certificate for each word that is proved robust")
    elif many.counts["holds"]:
        lines.append("  not certified: many words get certificates only with --certify")
    lines += [f"  {many.advice}"] if many.advice else []
    return "\n".join(lines) + dropped_text(many.dropped)
