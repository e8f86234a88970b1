"""Whether a certificate's statement is as strong as a query. A certificate may state anything, even what is vacuous.

It must have the query's relation, alphabet and answer. It may cover more lengths and a wider box, and may assume less.
The languages need no comparison: a certificate names none, and is read as one about the query's, in the query's order.
"""

from collections.abc import Sequence

from gmpy2 import mpq

from uhatsmt.checker.meaning.arithmetic import Reading
from uhatsmt.checker.statement import Statement, accepts
from uhatsmt.checker.terms import RejectedError
from uhatsmt.languages.names import listed


def require_as_strong(stated: Statement, asked: Statement) -> None:
    if stated.relation != asked.relation:
        raise RejectedError(f"it states {stated.relation}, and the query is {asked.relation}")
    if stated.answer != asked.answer or isinstance(stated.answer, bool) != isinstance(asked.answer, bool):
        raise RejectedError("it states another answer than that of the query's word")
    _require_alphabet(stated.signature.alphabet or (), asked.signature.alphabet or ())
    _require_lengths(stated, asked)
    _require_assumptions(stated, asked)
    _require_box(stated, asked)


def _require_alphabet(stated: Sequence[str], asked: Sequence[str]) -> None:
    if set(stated) != set(asked):
        ours, theirs = (f"strings over {listed(symbols)}" if symbols else "numbers" for symbols in (stated, asked))
        raise RejectedError(f"it is about {ours}, and the query is about {theirs}")


def _require_lengths(stated: Statement, asked: Statement) -> None:
    if stated.lengths is None:
        return
    if asked.lengths is None:
        raise RejectedError("it covers only some lengths, and the query is about all")
    if missing := set(asked.listed_lengths()).difference(stated.listed_lengths()):
        raise RejectedError(f"it does not cover length {min(missing)}")


def _require_assumptions(stated: Statement, asked: Statement) -> None:
    """They are compared by what they mean, since one name or text can stand for two languages."""
    if not stated.assumptions:
        return
    reading = Reading(asked.signature)
    granted = {accepts(assumption, reading) for assumption in asked.assumptions}
    for assumption, text in zip(stated.assumptions, stated.assumed_texts, strict=True):
        if accepts(assumption, reading) not in granted:
            shown = repr(text[:200]) + "..." * (len(text) > 200)
            raise RejectedError(f"it assumes {shown}, and the query does not")


def _require_box(stated: Statement, asked: Statement) -> None:
    wanted = _limits(asked)
    for (name, position), (low, high) in _limits(stated).items():
        inner = wanted.get((name, position))
        if inner is None or inner[0] < low or inner[1] > high:
            raise RejectedError(f"it covers {name} at letter {position} only from {low} to {high}")


def _limits(statement: Statement) -> dict[tuple[str, int], tuple[mpq, mpq]]:
    return {
        (name, position): ends
        for name, limits in zip(statement.signature.inputs, statement.box, strict=False)
        for position, ends in enumerate(limits, 1)
    }
