"""Reading `uhat/1`, a transformer as matrices in JSON."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from gmpy2 import mpq

from uhatsmt.constructions.blocks import AttentionHead, feed_forward, multi_head, with_residual
from uhatsmt.constructions.spelling import ONLY_OUTPUTS, argmax_sizes, spelt
from uhatsmt.errors import located
from uhatsmt.exact.numbers import ZERO
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.grammar.parsing import parse
from uhatsmt.formats.json_text import parse_json
from uhatsmt.formats.matrices.values import MatrixEntry
from uhatsmt.languages.alphabet import Embedding, check_symbols
from uhatsmt.languages.answers import VERDICT, Kind
from uhatsmt.languages.expression import Expression
from uhatsmt.languages.language import check_inputs
from uhatsmt.languages.lowering import lower_position
from uhatsmt.languages.transformer import (
    FIXED,
    LIVE,
    Affine,
    Attention,
    Empty,
    Layer,
    Nonlinearity,
    PositionCoordinate,
    Read,
    Rectifier,
    Transformer,
    width_after,
)
from uhatsmt.programs.graph import Graph
from uhatsmt.programs.nodes import Function, Mask, Tie

FORMAT = "uhat/1"
MAX_DIMENSION = 100_000

_KEYS = (
    "format",
    "dimension",
    "inputs",
    "alphabet",
    "position",
    "end_marker",
    "layers",
    "accept",
    "acceptance",
    "predict",
    "outputs",
    "symbols",
    "read",
)
_RULES = ("mask", "tie", "empty")
_SCORING = ("softmax", "rotary")
_EACH_COORDINATE = "one for each coordinate that comes in"


def read_matrices(text: str, source: str) -> Transformer:
    with located(source):
        model = MatrixEntry(parse_json(text), "", {})
        if "format" in model:
            model["format"].option([FORMAT])
        model.allow(*_KEYS)
        model["format"].of(str)
        inputs = _inputs(model)
        position = tuple(map(_position, model.get("position", [LIVE]).items()))
        layers: list[Layer] = []
        width = len(position) + len(inputs)
        for entry in model["layers"].items():
            layers += _placed(_layer(entry, width), f"{source}: {entry.place}")
            width = width_after(width, layers[-1])
        kind = _kind(model)
        transformer = Transformer(
            inputs,
            position,
            tuple(layers),
            () if kind is Kind.OUTPUT else model[kind].numbers(width, "one for each coordinate of the output"),
            model.get("read", "first").option(list(Read)),
            model.get("end_marker", True).of(bool),
            model.get("acceptance", ">").option([">", ">="]) == ">",
            _embedding(model["alphabet"], len(inputs)) if "alphabet" in model else None,
            source,
            kind=kind,
            outputs=_outputs(model["outputs"], width, kind) if "outputs" in model else (),
            predicts_verdict=kind is Kind.ACCEPT and "predict" in model,
        )
        return _with_symbols(transformer, model["symbols"]) if "symbols" in model else transformer


def _with_symbols(model: Transformer, entry: MatrixEntry) -> Transformer:
    if model.kind is not Kind.OUTPUT:
        raise entry.error(ONLY_OUTPUTS)
    entry.allow(*model.outputs)
    symbols = {name: [item.of(str) for item in entry[name].items()] for name in model.outputs if name in entry}
    for name, size in zip(model.outputs, argmax_sizes(model), strict=True):
        if name in symbols:
            with located(entry[name].place):
                check_symbols(symbols[name])
            if size != len(symbols[name]):
                raise entry[name].error(
                    "this output must be the result of an argmax with one coordinate for each symbol"
                )
    return spelt(model, symbols)


def _kind(model: MatrixEntry) -> Kind:
    kind = Kind.OUTPUT if "outputs" in model else Kind.ACCEPT
    kind = Kind.ACCEPT if "accept" in model else Kind.PREDICT if "predict" in model else kind
    for key in {Kind.ACCEPT: ["predict"], Kind.PREDICT: ["acceptance"], Kind.OUTPUT: ["acceptance", "read"]}[kind]:
        if key in model and not (key == "predict" and model[key].value == VERDICT):
            raise model[key].error(f"this has no meaning in a model that {kind.verb}")
    return kind


def _outputs(entry: MatrixEntry, width: int, kind: Kind) -> tuple[str, ...]:
    """A prediction may read further coordinates, after the outputs."""
    names = [item.of(str) for item in entry.items()]
    if not 0 < len(names) <= width or (len(names) < width and kind is not Kind.PREDICT):
        raise entry.error(f"expected a name for each coordinate of the output, so {width}, not {len(names)}")
    with located(entry.place):
        check_inputs(names)
    return tuple(names)


def default_inputs(dimension: int) -> tuple[str, ...]:
    return ("x",) if dimension == 1 else tuple(f"x{k}" for k in range(1, dimension + 1))


def position_rule(text: str) -> Expression:
    """A checked expression in `i` and `n`. Its text is one line without comments, so that either form can hold it."""
    with located(excerpt(text)):
        rule = parse(text)
        lower_position(Graph(), rule, "")
    plain = " ".join(re.sub("#.*", "", text).split())
    return rule if plain == text else parse(plain)


def _inputs(model: MatrixEntry) -> tuple[str, ...]:
    dimension = model["dimension"].whole()
    if not 0 < dimension <= MAX_DIMENSION:
        raise model["dimension"].error(f"expected a number from 1 to {MAX_DIMENSION}")
    if "inputs" not in model:
        return default_inputs(dimension)
    names = [entry.of(str) for entry in model["inputs"].items()]
    with located("inputs"):
        check_inputs(names)
    if len(names) != dimension:
        raise model["inputs"].error(f"expected as many names as the dimension, {dimension}, not {len(names)}")
    return tuple(names)


def _embedding(entry: MatrixEntry, dimension: int) -> Embedding:
    if isinstance(entry.value, list):
        symbols = [item.of(str) for item in entry.items()]
        if len(symbols) != dimension:
            raise entry.error(f"a list of symbols is one-hot, so the dimension must be {len(symbols)}, not {dimension}")
        with located(entry.place):
            return Embedding.one_hot(symbols)
    vectors = tuple(entry[symbol].numbers(dimension, "the dimension") for symbol in entry.of(dict))
    with located(entry.place):
        return Embedding(tuple(entry.value), vectors)


def _position(entry: MatrixEntry) -> PositionCoordinate:
    if isinstance(entry.value, dict):
        entry.allow("table")
        if not entry["table"].of(list):
            raise entry["table"].error("the table is empty")
        return tuple(item.number() for item in entry["table"].items())
    text = entry.of(str) if isinstance(entry.value, str | list | bool | None) else str(entry.number())
    with located(entry.place):
        return position_rule(text)


def _layer(entry: MatrixEntry, width: int) -> list[Layer]:
    if "kind" not in entry:
        entry.allow("kind", *(key for _, keys in _KINDS.values() for key in keys))
    read, keys = _KINDS[entry["kind"].option(list(_KINDS))]
    entry.allow("kind", *keys)
    return read(entry, width)


def _placed(layers: list[Layer], place: str) -> Iterator[Layer]:
    """One entry of the file may make several layers. If it has several heads, those come first."""
    has_heads = sum(isinstance(layer, Attention) for layer in layers) > 1
    for k, layer in enumerate(layers):
        own = f"{place}.heads[{k}]" if has_heads else place
        yield replace(layer, place=own) if isinstance(layer, Attention | Nonlinearity) else layer


def _matrix(entry: MatrixEntry, width: int, reason: str = _EACH_COORDINATE) -> Affine:
    rows = tuple([row.row(width, reason) for row in entry["weights"].items()])
    bias = entry["bias"].numbers(len(rows), "one for each row") if "bias" in entry else (ZERO,) * len(rows)
    return Affine(rows, bias)


def _map(entry: MatrixEntry, width: int, reason: str = _EACH_COORDINATE) -> Affine:
    entry.allow("weights", "bias")
    return _matrix(entry, width, reason)


def _score(entry: MatrixEntry, width: int) -> tuple[Affine, Affine]:
    query, key = _map(entry["query"], width), _map(entry["key"], width)
    if len(query.rows) != len(key.rows):
        raise entry.error(f"query and key need the same number of rows, not {len(query.rows)} and {len(key.rows)}")
    return query, key


def _rules(entry: MatrixEntry) -> tuple[Mask, Tie, Empty]:
    mask, tie = entry.get("mask", "none").option(list(Mask)), entry.get("tie", "leftmost").option(list(Tie))
    return mask, tie, entry.get("empty", "self").option(list(Empty))


def _is_residual(entry: MatrixEntry) -> bool:
    return entry.get("residual", False).of(bool)


def _summed(entry: MatrixEntry, width: int, output: Affine) -> Affine:
    if not _is_residual(entry):
        return output
    with located(entry.place):
        return with_residual(width, output)


def _attention(entry: MatrixEntry, width: int) -> list[Layer]:
    query, key = _score(entry, width)
    output = _map(entry["output"], 2 * width, f"{width} for the position's own vector, then {width} for the picked one")
    origin = FIXED if entry.get("fixed", False).of(bool) else None
    head = Attention(query, key, _summed(entry, width, output), *_rules(entry), origin=origin)
    return [replace(head, softmax=_softmax(entry), rotary=_rotary(entry, len(query.rows)))]


def _softmax(head: MatrixEntry) -> mpq | None:
    return _above_zero(head["softmax"]) if "softmax" in head else None


def _rotary(head: MatrixEntry, rows: int) -> tuple[mpq, ...]:
    angles = tuple(map(_above_zero, head.get("rotary", []).items()))
    if 2 * len(angles) > rows:
        raise head["rotary"].error(f"each angle turns two rows of the query, which has {rows}")
    return angles


def _above_zero(entry: MatrixEntry) -> mpq:
    if not isinstance(value := entry.number(), mpq) or value <= 0:
        raise entry.error("expected a rational number above 0")
    return value


def _affine(entry: MatrixEntry, width: int) -> list[Layer]:
    return [_summed(entry, width, _matrix(entry, width))]


def _coordinates(entry: MatrixEntry, width: int) -> tuple[int, ...]:
    for item in entry["coordinates"].items():
        if not 1 <= item.whole() <= width:
            raise item.error(f"expected a coordinate from 1 to {width}")
    return tuple(item.whole() - 1 for item in entry["coordinates"].items())


def _relu(entry: MatrixEntry, width: int) -> list[Layer]:
    return [Rectifier(frozenset(_coordinates(entry, width)))]


def _nonlinearity(entry: MatrixEntry, width: int) -> list[Layer]:
    function, coordinates = Function(entry["kind"].value), _coordinates(entry, width)
    if not 0 < len(coordinates) == len(set(coordinates)):
        raise entry["coordinates"].error("expected at least one coordinate, and none twice")
    if function is Function.GATE and len(coordinates) % 2:
        raise entry["coordinates"].error("a gate multiplies one half by the other, so their number must be even")
    return [Nonlinearity(function, coordinates, _above_zero(entry["epsilon"]) if function.is_norm else ZERO)]


def _multi_head(entry: MatrixEntry, width: int) -> list[Layer]:
    heads = []
    for head in entry["heads"].items():
        head.allow("query", "key", "value", *_RULES, *_SCORING)
        query, key = _score(head, width)
        scoring = _softmax(head), _rotary(head, len(query.rows))
        heads.append(AttentionHead(query, key, _map(head["value"], width), *_rules(head), *scoring))
    output = _map(entry["output"], sum(len(head.value.rows) for head in heads), "one for each value of each head")
    residual = _is_residual(entry)
    with located(entry.place):
        return multi_head(width, heads, output, residual)


def _feed_forward(entry: MatrixEntry, width: int) -> list[Layer]:
    hidden = _map(entry["hidden"], width)
    output, residual = _map(entry["output"], len(hidden.rows), "one for each hidden unit"), _is_residual(entry)
    with located(entry.place):
        return feed_forward(width, hidden, output, residual)


_KINDS: dict[str, tuple[Callable[[MatrixEntry, int], list[Layer]], tuple[str, ...]]] = {
    "attention": (_attention, ("query", "key", "output", "residual", "fixed", *_RULES, *_SCORING)),
    "affine": (_affine, ("weights", "bias", "residual")),
    "relu": (_relu, ("coordinates",)),
    "gelu": (_nonlinearity, ("coordinates",)),
    "gelu_tanh": (_nonlinearity, ("coordinates",)),
    "layer_norm": (_nonlinearity, ("coordinates", "epsilon")),
    "rms_norm": (_nonlinearity, ("coordinates", "epsilon")),
    "silu": (_nonlinearity, ("coordinates",)),
    "gate": (_nonlinearity, ("coordinates",)),
    "argmax": (_nonlinearity, ("coordinates",)),
    "multihead": (_multi_head, ("heads", "output", "residual")),
    "feedforward": (_feed_forward, ("hidden", "output", "residual")),
}
