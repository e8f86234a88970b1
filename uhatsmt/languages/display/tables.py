"""Rows of text as an HTML table."""

from collections.abc import Iterable
from html import escape


def html_table(rows: Iterable[tuple[str, Iterable[str]]]) -> str:
    """Each row has a heading and its cells."""
    return f"<table>{''.join(_row(name, cells) for name, cells in rows)}</table>"


def _row(name: str, cells: Iterable[str]) -> str:
    return f"<tr><th>{escape(name)}</th>{''.join(f'<td>{escape(cell)}</td>' for cell in cells)}</tr>"
