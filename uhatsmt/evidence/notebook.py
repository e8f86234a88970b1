"""A verdict as a cell of a notebook."""

from html import escape

from uhatsmt.evidence.traces.numbers import exact_text
from uhatsmt.languages.display.tables import html_table
from uhatsmt.languages.word import Word

_SHOWN = 40
_COLOURS = {"holds": "#0f766e", "refuted": "#c2410c", "unknown": "#667085"}


def verdict_html(verdict: str, text: str, word: Word | None = None) -> str:
    style = f"padding:6px 12px;border-left:5px solid {_COLOURS[verdict]};white-space:pre-wrap;overflow-x:auto"
    return f'<div style="{style}">{escape(text)}{"" if word is None else _table(word)}</div>'


def _table(word: Word) -> str:
    rows = [("position", map(str, range(1, min(len(word), _SHOWN) + 1)))]
    if word.symbols:
        rows.append(("symbol", map(str, word.symbols[:_SHOWN])))
    else:
        rows += [(name, map(exact_text, c[:_SHOWN])) for name, c in zip(word.inputs, word.columns, strict=True)]
    return html_table((name, [*cells, *"…" * (len(word) > _SHOWN)]) for name, cells in rows)
