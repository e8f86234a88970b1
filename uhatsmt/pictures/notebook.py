"""A verdict as a cell of a notebook."""

from collections.abc import Iterable
from html import escape

from uhatsmt.evidence.traces.numbers import exact_text
from uhatsmt.evidence.traces.text import answer_text
from uhatsmt.evidence.verdicts import Holds, Refuted, Verdict, describe
from uhatsmt.languages.word import Word
from uhatsmt.pictures.page import badge, style

_SHOWN = 40


def verdict_html(verdict: Verdict) -> str:
    notes, table = [], ""
    if isinstance(verdict, Holds):
        notes = [f"for {describe(verdict.lengths)}", *verdict.methods]
    elif isinstance(verdict, Refuted):
        word, answers = verdict.witness.word, " and ".join(map(answer_text, verdict.witness.accepted))
        notes, table = [f"by a word of length {len(word)}, which is {answers}"], _table(word)
        notes += ["some shorter lengths are undecided"] * (not verdict.shortest)
    else:
        notes = [verdict.reason]
    if verdict.lengths and not isinstance(verdict, Holds):
        notes.append(f"holds for {describe(verdict.lengths)}")
    summary = badge(verdict.to_json()["verdict"]) + escape("; ".join(notes))
    return f'{style()}<div class="uhatsmt result">{summary}{table}</div>'


def _table(word: Word) -> str:
    rows = [("position", map(str, range(1, min(len(word), _SHOWN) + 1)))]
    if word.symbols:
        rows.append(("symbol", map(str, word.symbols[:_SHOWN])))
    else:
        rows += [(name, map(exact_text, c[:_SHOWN])) for name, c in zip(word.inputs, word.columns, strict=True)]
    return f"<table>{''.join(_row(name, [*cells, *'…' * (len(word) > _SHOWN)]) for name, cells in rows)}</table>"


def _row(name: str, cells: Iterable[str]) -> str:
    return f"<tr><th>{escape(name)}</th>{''.join(f'<td>{escape(cell)}</td>' for cell in cells)}</tr>"
