"""`--trace` and `--report`, for the commands that have a word to explain."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

from uhatsmt.languages.language import Language, Signature
from uhatsmt.languages.word import Word

F = TypeVar("F", bound=Callable[..., Any])


def explanation_options(function: F) -> F:
    trace = click.option("--trace", is_flag=True, help="Show what happens on the word, step by step.")
    report = click.option("--report", type=click.Path(dir_okay=False), help="Write an HTML page that explains it.")
    return trace(report(function))


def explain(
    languages: Sequence[Language], signature: Signature, word: Word, trace: bool, report: str | None
) -> tuple[dict[str, Any], str]:
    """What to add to the JSON and to the text. The report is written here."""
    return explain_pairs([(language, word) for language in languages], signature, trace, report)


def explain_pairs(
    pairs: Sequence[tuple[Language, Word]], signature: Signature, trace: bool, report: str | None
) -> tuple[dict[str, Any], str]:
    if not trace and report is None:
        return {}, ""
    from uhatsmt.evidence.trace import trace_of
    from uhatsmt.pictures.explanation import Explanation

    explanation = Explanation(tuple(trace_of(language, signature, word) for language, word in pairs))
    data: dict[str, Any] = {}
    lines = []
    if trace:
        data["trace"] = explanation.to_json()
        lines += ["", str(explanation)]
    if report is not None:
        explanation.save(report)
        data["report"] = report
        lines.append(f"wrote {report}")
    return data, "\n".join(lines)
