"""Traces as HTML, with no script and nothing to fetch. Every name from a user's file is escaped."""

from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files

from uhatsmt.evidence.traces.numbers import short_text
from uhatsmt.evidence.traces.recording import Trace
from uhatsmt.evidence.traces.text import heading, margin_text
from uhatsmt.languages.answers import answer_text
from uhatsmt.pictures.strips import LONG, Strips

_MAX_CURVES = 32
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def style() -> str:
    return f"<style>{files('uhatsmt.pictures').joinpath('page.css').read_text('utf-8')}</style>"


def badge(text: str) -> str:
    return f'<span class="badge {text}">{text}</span>'


def page(traces: Sequence[Trace]) -> str:
    title = _title(traces)
    return (
        '<!doctype html>\n<html lang="en" style="background:#f4f6f9"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}"><title>{title}</title>{style()}</head>\n'
        f'<body class="uhatsmt page"><h1>{title}</h1><p>{_legend(traces)}</p>\n{cards(traces)}</body></html>\n'
    )


def cards(traces: Sequence[Trace]) -> str:
    count = max(len(trace.word) + trace.end_marker for trace in traces)
    sections = ("\n".join(_card(Strips(trace, count), traces[0])) for trace in traces)
    kind = "card long" if count > LONG else "card"
    return (
        '<div class="sides">' + "".join(f'<section class="{kind}">{inner}</section>' for inner in sections) + "</div>"
    )


def _title(traces: Sequence[Trace]) -> str:
    if all(trace.answer == traces[0].answer for trace in traces):
        accepted = traces[0].accepted
        return "Why this word gets its answer" if accepted is None else f"Why this word is {answer_text(accepted)}"
    if traces[0].word.inputs != traces[1].word.inputs or (traces[0].accepted is None) != (traces[1].accepted is None):
        return "A model and its specification, on one word"
    return "One word, two answers" if list(traces[0].word) == list(traces[1].word) else "Two close words, two answers"


def _legend(traces: Sequence[Trace]) -> str:
    notes = []
    if any(layer.looks for trace in traces for layer in trace.layers):
        notes.append("Arrows point to what is picked, and are faint if the answer does not use it. Dashes are ties.")
    if any(trace.truths for trace in traces):
        notes.append("Green is true.")
    if len({trace.source for trace in traces}) < len(traces) or sum(bool(trace.outputs) for trace in traces) > 1:
        notes.append("Orange marks what changed.")
    return " ".join([*notes, "Point at a mark for its numbers."])


def _card(strips: Strips, first: Trace) -> Iterator[str]:
    trace, word = strips.trace, strips.trace.word
    if trace.accepted is None:
        yield f"<h2>{escape(heading(trace))}</h2>"
    else:
        yield f"<h2>{badge(answer_text(trace.accepted))}{escape(trace.source)}</h2>"
    yield strips.axis()
    if word.symbols:
        yield strips.cells("symbol", word.symbols) or f"<h3>{escape(' '.join(word.symbols))}</h3>"
    else:
        before = first.word if first.word.inputs == word.inputs else word
        for name, column, old in list(zip(word.inputs, word.columns, before.columns, strict=True))[:_MAX_CURVES]:
            changed = {i for i, (a, b) in enumerate(zip(column, old, strict=True), 1) if a != b}
            yield f"<h3>{escape(name)}</h3>{strips.curve(column, changed)}"
    for name, values in trace.values[:_MAX_CURVES]:
        yield f"<h3>{escape(name)}</h3>{strips.curve(values)}"
    for name, texts in trace.strings.items():
        yield strips.cells(name, texts)
    for row in trace.truths:
        yield f'<h3 style="margin-left:{min(row.depth, 12) * 12}px">{escape(row.text)}</h3>{strips.truth(row.holds)}'
    yield from _layers(strips, first)
    yield from _outputs(strips, first)
    if margin := margin_text(trace):
        yield f'<p class="note">{margin[0].upper()}{escape(margin[1:])}.</p>'


def _outputs(strips: Strips, first: Trace) -> Iterator[str]:
    ours, theirs = strips.trace.outputs, first.outputs
    for (name, column), other in list(zip(ours.items(), [*theirs.values(), *ours.values()], strict=False))[
        :_MAX_CURVES
    ]:
        changed = {i for i, (a, b) in enumerate(zip(column, theirs.get(name, other), strict=True), 1) if a != b}
        yield f'<h3 class="layer">output {escape(name)}</h3>{strips.curve(column, changed)}'


def _layers(strips: Strips, first: Trace) -> Iterator[str]:
    trace = strips.trace
    earlier = first.layers if first.source == trace.source and len(first.layers) == len(trace.layers) else trace.layers
    for layer, before in zip(trace.layers, earlier, strict=True):
        rows = [strips.cells(name, list(map(short_text, v))) for name, v in layer.values.items() if trace.named]
        if layer.looks:
            pairs = zip(layer.looks, before.looks, strict=False)
            changed = {i for i, (look, old) in enumerate(pairs, 1) if look.picked != old.picked}
            rows.insert(0, strips.arrows(layer.looks, layer.used, changed))
        if any(rows):
            yield f'<h3 class="layer">{escape(layer.title)}</h3>{"".join(rows)}'
