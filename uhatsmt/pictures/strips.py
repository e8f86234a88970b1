"""Rows of SVG that share one axis of positions: a curve, attention arrows, truth values. Floats only place the ink."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from html import escape
from math import atan2, degrees

from uhatsmt.evidence.traces.numbers import exact_text, short_text
from uhatsmt.evidence.traces.recording import Look, Trace
from uhatsmt.evidence.traces.text import position_text, runs, scores_text
from uhatsmt.exact.numbers import Number

LONG = 24  # more positions than this get a card of full width
_MARGIN = 58
_LETTER_WIDTH = 6.2
_FROM, _TO = 6, 46  # the heights of an arrow's ends
_DOTTED = 100
_DRAWN_TIES = 400


def _svg(width: int, height: int, shapes: Iterable[str]) -> str:
    return f'<svg viewBox="0 0 {width} {height}" role="img">{"".join(shapes)}</svg>'


def _text(x: float, y: float, text: str, kind: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" class="{kind}">{escape(text)}</text>'


def _dot(x: float, y: float, radius: float, kind: str, tip: str = "") -> str:
    title = f"<title>{escape(tip)}</title>" if tip else ""
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}" class="{kind}">{title}</circle>'


@dataclass(frozen=True)
class Strips:
    trace: Trace
    count: int  # of positions, the same for all the traces on a page

    @property
    def width(self) -> int:
        return 1200 if self.count > LONG else 560

    @property
    def step(self) -> float:
        return (self.width - _MARGIN) / self.count

    def x(self, position: float) -> float:
        return _MARGIN + (position - 0.5) * self.step

    def fits(self, texts: Iterable[str]) -> bool:
        return _LETTER_WIDTH * max(map(len, texts), default=0) < self.step

    def axis(self) -> str:
        positions = range(1, len(self.trace.word) + self.trace.end_marker + 1)
        every = next(k for k in (1, 2, 5, 10, 20, 50, 100, 200) if k * self.step > 20)
        labels = [_text(self.x(i), 11, position_text(self.trace, i), "soft") for i in positions if i % every == 0]
        rule = f'<path class="rule" d="M{_MARGIN} 17H{self.width}"/>'
        return _svg(self.width, 18, [_text(_MARGIN - 8, 11, "position", "side"), *labels, rule])

    def cells(self, name: str, texts: Sequence[str]) -> str:
        """Nothing, if they do not fit."""
        if not self.fits(texts):
            return ""
        label = _text(_MARGIN - 8, 12, name if len(name) < 10 else name[:8] + "…", "side")
        return _svg(self.width, 16, [label, *(_text(self.x(i), 12, text) for i, text in enumerate(texts, 1))])

    def curve(self, values: Sequence["Number | None"], changed: Collection[int] = ()) -> str:
        known = {i: value for i, value in enumerate(values, 1) if value is not None}
        if not known:
            return ""
        low, high = min(known.values()), max(known.values())
        top, bottom = 14, 46 if self.count <= LONG else 70
        ys = {
            i: bottom - (bottom - top) * (float((v - low) / (high - low)) if high > low else 0.5)
            for i, v in known.items()
        }
        shapes = [f'<polyline class="curve" points="{" ".join(f"{self.x(i):.1f},{y:.1f}" for i, y in ys.items())}"/>']
        labelled = self.fits(short_text(value) for i, value in known.items() if i not in changed)
        for i, y in ys.items():
            kind = "changed" if i in changed else ""
            if len(known) <= _DOTTED or kind:
                shapes.append(_dot(self.x(i), y, 3.5 if kind else 2.4, kind or "dot", f"{i}: {exact_text(known[i])}"))
            if labelled or (kind and len(changed) <= LONG):
                shapes.append(_text(self.x(i), y - 6, short_text(known[i]), kind))
        if not labelled:
            ends = {top: high, bottom: low} if high > low else {(top + bottom) // 2: low}
            shapes += [_text(_MARGIN - 8, y + 4, short_text(end), "side") for y, end in ends.items()]
        return _svg(self.width, bottom + 5, shapes)

    def truth(self, holds: Sequence[bool]) -> str:
        shapes = []
        if self.step >= 14:
            for i, flag in enumerate(holds, 1):
                shapes += [self._bar(i, i, flag, 1), _text(self.x(i), 13, "FT"[flag], "on" if flag else "off")]
        else:
            for flag in sorted((False, True), key=holds.count, reverse=True):  # the rarer on top
                shapes += [self._bar(*run, flag, 0) for run in runs(value == flag for value in holds)]
        return _svg(self.width, 18, shapes)

    def _bar(self, first: int, last: int, flag: bool, gap: int) -> str:
        width = max((last - first + 1) * self.step - 2 * gap, 2.5)
        place = f'x="{self.x(first - 0.5) + gap:.1f}" y="1" width="{width:.1f}" height="16" rx="{3 * gap}"'
        kind = str(flag).lower()
        return f'<rect {place} class="{kind}"><title>{kind} at {first}{f"..{last}" * (last > first)}</title></rect>'

    def arrows(self, looks: Sequence[Look], used: Collection[int], changed: Collection[int]) -> str:
        """From each position, above, to the one that it picks, below."""
        top, bottom = _FROM, _TO
        shapes = [_text(_MARGIN - 8, top + 4, "from", "side"), _text(_MARGIN - 8, bottom + 4, "to", "side")]
        if len(looks) <= _DOTTED:
            shapes += [_dot(self.x(i + 1), y, 2, "stop") for i in range(len(looks)) for y in (top, bottom)]
        few = sum(len(look.tied) for look in looks) <= _DRAWN_TIES
        for i, look in enumerate(looks, 1):
            idle = " idle" * (i not in used)
            for j in set(look.tied if few else ()) - set(look.picked):
                shapes.append(f'<path class="tie{idle}" d="M{self.x(i):.1f} {top}L{self.x(j):.1f} {bottom}"/>')
            kind = f"arrow{idle}{' changed' * (i in changed)}"
            shapes += [self._arrow(i, j, look, kind) for j in (look.picked if few else look.picked[:1])]
        return _svg(self.width, bottom + 6, shapes)

    def _arrow(self, i: int, j: int, look: Look, kind: str) -> str:
        trace, start, end = self.trace, self.x(i), self.x(j)
        tip = f"{position_text(trace, i)} picks {position_text(trace, j)}; scores {scores_text(trace, look)}"
        turn = f"translate({end:.1f} {_TO}) rotate({degrees(atan2(_TO - _FROM, end - start)):.0f})"
        return (
            f'<g class="{kind}"><title>{escape(tip)}</title><path d="M{start:.1f} {_FROM}L{end:.1f} {_TO}"/>'
            f'<path d="M-1 0l-6 -2.3v4.6z" transform="{turn}"/></g>'
        )
