"""Traces as text for a terminal."""

from collections.abc import Iterable, Sequence
from itertools import groupby, zip_longest

from uhatsmt.evidence.traces.numbers import short_text
from uhatsmt.evidence.traces.recording import LayerTrace, Look, Trace
from uhatsmt.languages.answers import said_by

_STRIP = 32  # longer words get ranges instead of a mark for each letter
_LISTED_SCORES = 6
_LISTED_VALUES = 8  # of those without a name
_LISTED_RUNS = 8
_SIDE_BY_SIDE = 200


def heading(trace: Trace) -> str:
    """Outputs get rows of their own."""
    return f"outputs of {trace.source}" if trace.outputs else said_by(trace.source, trace.answer)


def position_text(trace: Trace, position: int) -> str:
    return "end" if position > len(trace.word) else str(position)


def runs(flags: Iterable[bool]) -> list[tuple[int, int]]:
    """The first and last position, from 1, of each stretch in which the flag holds."""
    groups = [list(group) for flag, group in groupby(enumerate(flags, 1), lambda pair: pair[1]) if flag]
    return [(group[0][0], group[-1][0]) for group in groups]


def scores_text(trace: Trace, look: Look) -> str:
    """The best few, in order of position."""
    best = sorted(sorted(look.scores, key=look.scores.__getitem__, reverse=True)[:_LISTED_SCORES])
    listed = " ".join(f"{position_text(trace, j)}:{short_text(look.scores[j])}" for j in best)
    return listed + " ..." * (len(best) < len(look.scores))


def margin_text(trace: Trace) -> str:
    if trace.margin is None or trace.read is None:
        return ""
    place = "the end marker" if trace.read > len(trace.word) else f"position {trace.read}"
    return f"the output at {place} is {short_text(trace.margin)}"


def traces_text(traces: Sequence[Trace]) -> str:
    """Next to each other, unless that is too wide for any terminal."""
    blocks = [_lines(trace) for trace in traces]
    widths = [max(map(len, block)) for block in blocks]
    if sum(widths) > _SIDE_BY_SIDE:
        return "\n\n".join("\n".join(block) for block in blocks)
    rows = zip_longest(*blocks, fillvalue="")
    return "\n".join("  |  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _lines(trace: Trace) -> list[str]:
    word, margin = trace.word, margin_text(trace)
    lines = [heading(trace)]
    letters = {"symbol": list(word.symbols)} if word.symbols else {}
    named = [*(() if word.symbols else zip(word.inputs, word.columns, strict=True)), *trace.values]
    named += [(f"output {name}", column) for name, column in trace.outputs.items()]
    letters |= {name: list(map(short_text, column)) for name, column in named}
    letters |= {name: list(texts) for name, texts in trace.strings.items()}
    if len(word) <= _STRIP:
        rows = [["i", *map(str, range(1, len(word) + 1))], *([name, *cells] for name, cells in letters.items())]
        rows += [["  " * row.depth + row.text, *(".T"[flag] for flag in row.holds)] for row in trace.truths]
        lines += _table(rows)
    else:
        lines += _table([["  " * row.depth + row.text, _where(row.holds)] for row in trace.truths])
    for layer in trace.layers:
        lines += _layer(trace, layer)
    return [*lines, margin] if margin else lines


def _where(holds: Sequence[bool]) -> str:
    if all(holds) or not any(holds):
        return "everywhere" if holds[0] else "nowhere"
    if 2 * sum(holds) > len(holds):
        return f"except at {_ranges(runs(not flag for flag in holds))}"
    return f"at {_ranges(runs(holds))}"


def _ranges(stretches: Sequence[tuple[int, int]]) -> str:
    listed = [str(first) if first == last else f"{first}..{last}" for first, last in stretches[:_LISTED_RUNS]]
    return ", ".join(listed) + ", ..." * (len(stretches) > _LISTED_RUNS)


def _layer(trace: Trace, layer: LayerTrace) -> list[str]:
    positions = range(1, len(trace.word) + trace.end_marker + 1)
    columns = [["i", *(position_text(trace, i) for i in positions)]]
    if layer.looks:
        columns.append(["picks", *(_positions(trace, look.picked) or "none" for look in layer.looks)])
        columns.append(["tied", *(_positions(trace, look.tied) * (len(look.tied) > 1) for look in layer.looks)])
        columns.append(["scores", *(scores_text(trace, look) for look in layer.looks)])
    names = list(layer.values)[: None if trace.named else _LISTED_VALUES]
    columns += [[name, *map(short_text, layer.values[name])] for name in names]
    more = f" ({len(names)} of {len(layer.values)} values)" * (len(names) < len(layer.values))
    return [layer.title + more, *_table(list(zip(*columns, strict=True)))] if len(columns) > 1 else []


def _positions(trace: Trace, positions: Sequence[int]) -> str:
    listed = ",".join(position_text(trace, j) for j in positions[:_LISTED_SCORES])
    return listed + ",..." * (len(positions) > _LISTED_SCORES)


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows]
