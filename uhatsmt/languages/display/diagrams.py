"""An automaton as SVG. Its states stand in a row; edges to the right arch above it, and those to the left below."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from html import escape

from uhatsmt.languages.names import cut
from uhatsmt.terminal import legible

MAX_STATES = 24

_RADIUS, _MARGIN, _CHARACTER = 20, 70, 7
_LOOP, _RISE = 62, 30  # the height of a loop, and what each state that an arch passes adds to it
_ARROW = (
    '<marker id="uhatsmt-arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" orient="auto">'
    '<path d="M0 0L8 4L0 8z"/></marker>'
)


def automaton_svg(
    states: Sequence[str], initial: Collection[str], accepting: Collection[str], edges: Iterable[tuple[str, str, str]]
) -> str | None:
    """An edge is a state, a guard and a state. With too many states to draw it gives None, as a notebook expects."""
    if len(states) > MAX_STATES:
        return None
    places, guards = {state: place for place, state in enumerate(states)}, defaultdict(list)
    for source, guard, target in edges:
        guards[places[source], places[target]].append(" ".join(guard.split()))
    labels = {ends: cut(", ".join(texts)) for ends, texts in guards.items()}
    step = max(100, 30 + _CHARACTER * max(map(len, labels.values()), default=0))
    above = max([_LOOP, *(_height(target - source) for source, target in labels if target > source)]) + 20
    below = max([_RADIUS, *(_height(source - target) for source, target in labels if target < source)]) + 24
    shapes = [_edge(step * source, step * target, target - source, text) for (source, target), text in labels.items()]
    for state, place in places.items():
        x = step * place
        radii = (_RADIUS, _RADIUS - 4) if state in accepting else (_RADIUS,)
        shapes += [f'<circle cx="{x}" r="{radius}" fill="white" stroke="black"/>' for radius in radii]
        shapes += [_text(x, 4, state), *[_arrow(f"M{x - _RADIUS - 24} 0h24")] * (state in initial)]
    margin = max(_MARGIN, step // 2)
    width, height = step * (len(states) - 1) + 2 * margin, above + below
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        f' viewBox="{-margin} {-above} {width} {height}" font-family="sans-serif" font-size="12" text-anchor="middle">'
        f'{_ARROW}<rect x="{-margin}" y="{-above}" width="{width}" height="{height}" fill="white"/>'
        f"{''.join(shapes)}</svg>"
    )


def _height(span: int) -> int:
    """An arch over other states must clear their loops."""
    return _RADIUS + 4 if span == 1 else _LOOP + _RISE * (span - 1)


def _edge(start: int, end: int, span: int, label: str) -> str:
    if not span:
        return _arrow(f"M{start - 8} -18c-20 -45 36 -45 16 0") + _text(start, 4 - _LOOP, label)
    side, height = (1 if span > 0 else -1), _height(abs(span))
    x, y = (18, 8) if abs(span) == 1 else (14, 14)  # where it meets a circle
    control = -side * (2 * height - y)
    path = f"M{start + side * x} {-side * y}Q{(start + end) // 2} {control} {end - side * x} {-side * y}"
    return _arrow(path) + _text((start + end) // 2, -height - 5 if side > 0 else height + 14, label)


def _arrow(path: str) -> str:
    return f'<path d="{path}" fill="none" stroke="black" marker-end="url(#uhatsmt-arrow)"/>'


def _text(x: int, y: int, text: str) -> str:
    return f'<text x="{x}" y="{y}">{escape(legible(text))}</text>'
