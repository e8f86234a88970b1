"""What a language does on one word: every layer's choices and values, or every subformula's truth, exactly."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from operator import itemgetter, mul
from typing import Any

from uhatsmt.errors import InputError
from uhatsmt.evidence.traces.formulas import MAX_ROWS, Outline, outline
from uhatsmt.exact.numbers import ZERO, Number
from uhatsmt.languages.answers import Answer, Kind, answer_fields
from uhatsmt.languages.automaton import Automaton
from uhatsmt.languages.brasp import BraspProgram
from uhatsmt.languages.crasp import OUTPUT, CraspProgram
from uhatsmt.languages.formula import Formula
from uhatsmt.languages.language import Language, Signature, accepts
from uhatsmt.languages.rasp.language import RaspProgram
from uhatsmt.languages.transformer import Attention, Nonlinearity, Read, Rectifier, State, Transformer
from uhatsmt.languages.word import Word
from uhatsmt.programs.argmax import winners
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import Graph, Program
from uhatsmt.programs.nodes import Head, Id, Pick, Softmax, Tie, operands
from uhatsmt.programs.unroll import Scoring, columns

MAX_LETTERS = 2000
MAX_SCORED_LETTERS = 64  # past this only the best score is kept, as there are n² of them
MAX_STATES = 100
MAX_DEFINITIONS = 500

Values = dict[str, Sequence["Number | None"]]  # at each position; None where a window leaves the word


@dataclass(frozen=True)
class Look:
    """What one position sees in one layer. Positions count from 1, and the end marker is n + 1."""

    picked: tuple[int, ...]  # none if the mask allows nothing, and several if ties are averaged
    tied: tuple[int, ...]  # all that have the best score
    scores: dict[int, Number]


@dataclass(frozen=True)
class LayerTrace:
    title: str
    looks: tuple[Look, ...]
    values: Values  # what the layer computes: by the user's names, or else as v1, v2, ... by coordinate
    used: frozenset[int] = frozenset()  # the positions whose pick is carried to the answer


@dataclass(frozen=True)
class TruthRow:
    text: str
    depth: int
    holds: Sequence[bool]


@dataclass(frozen=True)
class Trace:
    source: str
    word: Word
    answer: Answer
    layers: tuple[LayerTrace, ...] = ()
    truths: tuple[TruthRow, ...] = ()  # a formula's subformulas, or the states that an automaton can be in
    values: tuple[tuple[str, Sequence["Number | None"]], ...] = ()  # a formula's named terms
    end_marker: bool = False
    read: int | None = 1  # the position that gives the answer; none for outputs
    margin: "Number | None" = None
    named: bool = False  # whether the user named the layers' values
    outputs: Values = field(default_factory=dict)  # the outputs that are numbers
    strings: dict[str, Sequence[str]] = field(default_factory=dict)  # outputs and sequences that are symbols

    @property
    def accepted(self) -> bool | None:
        return self.answer if isinstance(self.answer, bool) else None

    def to_json(self) -> dict[str, Any]:
        data = {"source": self.source, **answer_fields(self.answer), "word": self.word.to_json()}
        if self.layers:
            layers = [
                {"title": layer.title, "attention": list(map(_look_json, layer.looks)), "values": _json(layer.values)}
                for layer in self.layers
            ]
            reading = {} if self.margin is None else {"read": self.read, "margin": str(self.margin)}
            return data | {"layers": layers} | reading
        values = _json(dict(self.values)) | {name: list(texts) for name, texts in self.strings.items()}
        return data | {"truths": [vars(row) for row in self.truths], "values": values}


def _look_json(look: Look) -> dict[str, Any]:
    return vars(look) | {"scores": {str(j): str(score) for j, score in look.scores.items()}}


def _json(values: Values) -> dict[str, list[str | None]]:
    return {name: [None if value is None else str(value) for value in column] for name, column in values.items()}


def trace_of(language: Language, signature: Signature, word: Word, kind: Kind | None = None) -> Trace:
    """`kind` chooses the outputs of a model that also has another answer."""
    if len(word) > MAX_LETTERS:
        raise InputError(f"a trace or a report takes at most {MAX_LETTERS} letters, and the word has {len(word)}")
    if isinstance(language, Transformer):
        answer = language.answer_columns(signature, kind).on(word)
        return _with_layers(Trace(language.source, word, answer), language, signature)
    if isinstance(language, RaspProgram):
        return _with_sequences(Trace(language.source, word, language.answer_columns(signature).on(word)), language)
    trace = Trace(language.source, word, accepts(language.program(signature), word))
    if isinstance(language, Formula):
        return _with_truths(trace, outline(language, signature))
    if isinstance(language, BraspProgram):
        defined = language.lowering(graph := Graph(), signature).columns
        rows = [(name, 0, column) for name, column in zip(language.names, defined, strict=True)]
        shown = [rows.pop(language.output), *rows[:MAX_DEFINITIONS]]
        return replace(_with_truths(trace, Outline(graph, shown, [])), read=len(word))
    if isinstance(language, CraspProgram):
        rules = language.columns(graph := Graph(), signature)
        named = [(OUTPUT, rules.pop(OUTPUT)), *islice(rules.items(), MAX_ROWS)]
        conditions = [(name, 0, id) for name, id in named if graph.is_truth(id)]
        counts = [(name, id, graph.truth(True)) for name, id in named if not graph.is_truth(id)]
        return replace(_with_truths(trace, Outline(graph, conditions, counts)), read=len(word))
    if isinstance(language, Automaton):
        run = language.run(graph := Graph(), signature)
        states = enumerate(language.states[:MAX_STATES])
        rows = [(f"in {name}", 0, graph.add(replace(run, accepting=frozenset([k])))) for k, name in states]
        return replace(
            _with_truths(trace, Outline(graph, [("accepting", 0, graph.add(run)), *rows], [])), read=len(word)
        )
    return trace


def _everywhere(graph: Graph, ids: Sequence[Id], word: Word, end_marker: bool = False) -> dict[Id, Any]:
    wanted = dict.fromkeys(ids, range(len(word) + end_marker))
    return columns(Program(graph, graph.truth(True), end_marker), Exact(), word.columns, len(word), wanted)


def _with_truths(trace: Trace, parts: Outline) -> Trace:
    ids = [id for *_, id in parts.truths] + [id for _, *pair in parts.terms for id in pair]
    found = _everywhere(parts.graph, ids, trace.word)
    values = tuple(
        (name, [value if inside else None for value, inside in zip(found[id], found[defined], strict=True)])
        for name, id, defined in parts.terms
    )
    return replace(trace, truths=tuple(TruthRow(t, depth, found[id]) for t, depth, id in parts.truths), values=values)


def _with_sequences(trace: Trace, program: RaspProgram) -> Trace:
    """Those with a name that the output is computed from. Where one fails, its values mean nothing."""
    lowering = program.lowering
    graph, named = lowering.graph, sorted(program.names.items(), key=itemgetter(1))
    ids = [(name, lowering.columns[step]) for name, step in named if step in lowering.columns][-MAX_ROWS:]
    conditions = [(name, 0, id) for name, id in ids if graph.is_truth(id)]
    numbers = [(name, id, graph.truth(True)) for name, id in ids if not graph.is_truth(id)]
    strings: dict[str, Sequence[str]] = {}
    for name, step in [pair for pair in named if pair[1] in lowering.spellings][-MAX_ROWS:]:
        spelling = lowering.spellings[step]
        found = _everywhere(graph, list(spelling.values()), trace.word)
        strings[name] = ["|".join(t for t, id in spelling.items() if found[id][i]) for i in range(len(trace.word))]
    return replace(_with_truths(trace, Outline(graph, conditions, numbers)), strings=strings, read=None)


def _with_layers(trace: Trace, model: Transformer, signature: Signature) -> Trace:
    graph, length = Graph(), len(trace.word)
    states = list(model.states(graph, signature))
    has_outputs = isinstance(trace.answer, tuple)
    last, names = states[-1].vector, model.output_names() if has_outputs else ()
    results = last[: len(names)] if has_outputs else [model.margin(graph, last)]
    heads = {state.head: node for state in states if state.head and isinstance(node := graph[state.head], Head)}
    ids = [id for state in states for id in state.vector] + [id for h in heads.values() for id in (*h.query, *h.key)]
    found = _everywhere(graph, [*ids, *results], trace.word, model.end_marker)
    seen = set(states[0].vector[len(model.position) :])
    looks = {id: _looks(head, found, length + model.end_marker) for id, head in heads.items()}
    read = {Read.FIRST: 1, Read.LAST: length, Read.END: length + 1}[model.read]
    positions_read = range(1, length + 1) if has_outputs else [read]
    used, layers = _used(graph, results, positions_read, looks, length + model.end_marker), []
    for number, state in enumerate(states):
        values = {name: found[id] for name, id in _news(model, number, state, seen).items()}
        layer = LayerTrace(_title(model, number), (), values)
        if state.head is not None:
            layer = replace(layer, looks=looks[state.head], used=frozenset(used[state.head]))
        layers.append(layer)
    outputs = {name: found[id][:length] for name, id in zip(names, results, strict=False)}
    symbols = model.output_symbols
    return replace(
        trace,
        layers=tuple(layers),
        end_marker=model.end_marker,
        read=None if has_outputs else read,
        margin=None if has_outputs else found[results[0]][0],
        named=bool(model.names),
        outputs={name: column for name, column in outputs.items() if name not in symbols},
        strings={f"output {name}": [symbols[name][int(k)] for k in outputs[name]] for name in symbols},
    )


def _used(
    graph: Graph, results: Sequence[Id], read: Sequence[int], looks: dict[Id, tuple[Look, ...]], count: int
) -> dict[Id, set[int]]:
    """For each node, the positions at which the answer uses it, given what the heads picked."""
    used: dict[Id, set[int]] = defaultdict(set, {id: set(read) for id in results})
    for id in reversed(graph.cone(results)):
        node = graph[id]
        here, there = operands(node), tuple[Id, ...]()
        if isinstance(node, Head):
            here, there = node.query, node.key
        elif isinstance(node, Pick):
            here, there = (node.head,), (node.value,)
            used[node.fallback] |= {i for i in used[id] if not looks[node.head][i - 1].picked}
        elif isinstance(node, Softmax):
            here, seen = (
                (*node.query, node.fallback),
                {j + 1 for i in used[id] for j in node.mask.allowed(i - 1, count)},
            )
            for operand in (*node.key, node.value):
                used[operand] |= seen
        for operand in here:
            used[operand] |= used[id]
        for operand in there:
            used[operand] |= {j for i in used[id] for j in looks[getattr(node, "head", id)][i - 1].picked}
    return used


def _news(model: Transformer, number: int, state: State, seen: set[Id]) -> dict[str, Id]:
    """The coordinates that are not copies of earlier ones."""
    names = model.names[number] if model.names else [f"v{k}" for k in range(1, len(state.vector) + 1)]
    news = {name: id for name, id in zip(names, state.vector, strict=True) if name and id not in seen}
    seen.update(news.values())
    return news


def _title(model: Transformer, number: int) -> str:
    if not number:
        return "positions"
    if isinstance(layer := model.layers[number - 1], Attention):
        mask = f" to {layer.mask}" if layer.mask.direction else ""
        written = f", from {model.place_within(number)}" if layer.place else ""
        return f"layer {number}: attention{mask}, {layer.tie if layer.softmax is None else 'softmax'}{written}"
    if isinstance(layer, Nonlinearity):
        return f"layer {number}: {layer.function}"
    return f"layer {number}: {'relu' if isinstance(layer, Rectifier) else 'affine'}"


def _looks(head: Head, found: dict[Id, Any], count: int) -> tuple[Look, ...]:
    queries, keys = ([tuple(found[id][i] for id in ids) for i in range(count)] for ids in (head.query, head.key))
    looks = []
    for i, tied in enumerate(winners(Scoring(range(count), queries, keys, [True] * count, head.mask, Tie.AVERAGE))):
        picked = tied if head.tie.averages else tied[:: head.tie.step][:1]
        scored = head.mask.allowed(i, count) if count <= MAX_SCORED_LETTERS + 1 else picked[:1]
        scores = {j + 1: sum(map(mul, queries[i], keys[j]), ZERO) for j in scored}
        looks.append(Look(tuple(j + 1 for j in picked), tuple(j + 1 for j in tied), scores))
    return tuple(looks)
