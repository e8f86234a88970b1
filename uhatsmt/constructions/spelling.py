"""Outputs that are symbols.

Such an output is the result of an argmax with one score for each symbol, so it names a symbol on every word, and under
every tie rule. Its coordinate holds the symbol's place in sorted order, as `Model.output_symbols` says.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.languages.answers import Kind
from uhatsmt.languages.transformer import Affine, Nonlinearity, Row, Transformer
from uhatsmt.programs.graph import Graph
from uhatsmt.programs.nodes import Function, Nonlinear, Variable

ONLY_OUTPUTS = "a model that accepts or predicts cannot also output symbols"


def argmax_sizes(model: Transformer) -> list[int]:
    """For each coordinate of the last vector, the number of scores of the argmax that it is, or else 0."""
    graph = Graph()
    start = [graph.add(Variable(f"v{k}")) for k in range(model.widths[0])]
    *_, last = model.states_from(graph, start, heads_apart=True)
    nodes = [graph[id] for id in last.vector]
    return [len(n.arguments) if isinstance(n, Nonlinear) and n.function is Function.ARGMAX else 0 for n in nodes]


def spelt(model: Transformer, symbols: Mapping[str, Sequence[str]]) -> Transformer:
    """The model in which these outputs are symbols. Each must be the number of its symbol in its list, from 0."""
    if not symbols:
        return model
    if model.kind is not Kind.OUTPUT:
        raise InputError(ONLY_OUTPUTS)
    for coordinate, (name, size) in enumerate(zip(model.outputs, argmax_sizes(model), strict=True)):
        # With a start marker, a head has moved the argmax since. So it is taken once more.
        if (listed := symbols.get(name)) and (size != len(listed) or list(listed) != sorted(listed)):
            model = _renumbered(model, coordinate, listed, sorted(listed))
    return replace(model, spellings=tuple(tuple(sorted(symbols.get(name, ()))) for name in model.outputs))


def widened(model: Transformer, more: Sequence[str]) -> Transformer:
    """The same outputs, with places among these symbols, which include all its own and are sorted."""
    for coordinate, own in enumerate(model.spellings):
        if own and own != tuple(more):
            model = _renumbered(model, coordinate, own, more)
    return replace(model, spellings=tuple(tuple(more) if own else () for own in model.spellings))


def _renumbered(model: Transformer, coordinate: int, old: Sequence[str], new: Sequence[str]) -> Transformer:
    """For the old number y, a symbol with the old number k scores 2ky - k², which is highest where k is y."""
    width, numbers = model.widths[-1], {symbol: mpq(k) for k, symbol in enumerate(old)}
    ks = [numbers.get(symbol, -ONE) for symbol in new]
    copies: list[Row] = [((k, ONE),) for k in range(width)]
    scores: list[Row] = [((coordinate, 2 * k),) if k else () for k in ks]
    scoring = Affine((*copies, *scores), (*[ZERO] * width, *(-k * k for k in ks)))
    choosing = Nonlinearity(Function.ARGMAX, tuple(range(width, width + len(new))))
    copies[coordinate] = ((width, ONE),)
    layers = (*model.layers, scoring, choosing, Affine(tuple(copies), (ZERO,) * width))
    names = (*model.names, *[("",) * (width + len(new))] * 2, ("",) * width) if model.names else ()
    return replace(model, layers=layers, names=names)
