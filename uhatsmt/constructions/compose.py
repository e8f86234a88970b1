"""One transformer after another, under a positional encoding that joins theirs."""

from collections.abc import Sequence
from dataclasses import replace

from gmpy2 import mpq

from uhatsmt.constructions.network import Network
from uhatsmt.constructions.spelling import spelt
from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE
from uhatsmt.languages.alphabet import Embedding
from uhatsmt.languages.expression import Expression
from uhatsmt.languages.names import listed
from uhatsmt.languages.transformer import FIXED, LIVE, Attention, Empty, Transformer
from uhatsmt.programs.graph import NOUGHT, Graph
from uhatsmt.programs.nodes import Id, Mask


def composition(first: Transformer, second: Transformer, keep_marker: bool = False) -> Transformer:
    """Answers as `second` does on the word that `first` outputs.

    `second` expects the zero letter at the end marker. With `keep_marker` it gets what `first` left there instead.
    """
    for part in (first, second):
        part.require_plain_heads("a model with {} cannot be composed")
    _check_fit(first, second)
    if keep_marker and first.end_marker and second.embedding:  # its conditions and counts rely on the zero letter there
        raise InputError(
            f"{second.source} reads strings, so its end marker cannot hold a symbol; do not keep the marker"
        )
    net = Network(first.inputs, first.embedding, first.end_marker)
    letter = _applied(net, first, net.letter)
    if second.embedding:
        letter = _embedded(net.graph, letter[0], first.spellings[0], second.embedding)
    letter = letter[: len(second.inputs)]
    if first.end_marker and not keep_marker:
        letter = _zero_at_marker(net, letter)
    source = f"{second.source} after {first.source}"
    ending = second.accept, second.read, second.strict, source, second.kind, second.outputs
    model = net.transformer(_applied(net, second, letter), *ending)
    never_averaged = (*first.never_averaged, *second.never_averaged)
    model = replace(model, predicts_verdict=second.predicts_verdict, never_averaged=never_averaged)
    return spelt(model, second.output_symbols)


def _check_fit(first: Transformer, second: Transformer) -> None:
    if second.embedding:
        _check_symbols(first, second.source, second.embedding)
    else:
        _check_numbers(first, second)
    if first.end_marker != second.end_marker:
        raise InputError(f"only one of {first.source} and {second.source} has an end marker")


def _check_symbols(first: Transformer, second: str, embedding: Embedding) -> None:
    if len(first.outputs) != 1 or not first.output_symbols:
        advice = "it needs one output that is a symbol, as in output y = argmax(a: ..., b: ...)"
        raise InputError(f"{second} reads strings, so it cannot read the vectors that {first.source} outputs; {advice}")
    if unread := [symbol for symbol in first.spellings[0] if symbol not in embedding.symbols]:
        raise InputError(f"{first.source} may output {listed(unread)}, but {second} reads {listed(embedding.symbols)}")


def _check_numbers(first: Transformer, second: Transformer) -> None:
    if first.output_symbols:
        raise InputError(f"{first.source} outputs symbols, but {second.source} reads numbers")
    reads = f"{second.source} reads {listed(second.inputs)}"
    if (width := len(first.outputs) or first.widths[-1]) != len(second.inputs):
        raise InputError(f"{first.source} outputs {width} coordinate{'s' * (width != 1)}, but {reads}")
    names = first.outputs or (first.names[-1] if first.names else ())
    if names != second.inputs and set(names) == set(second.inputs):
        raise InputError(f"{first.source} outputs {listed(names)}, but {reads}; give them in one order")


def _embedded(graph: Graph, place: Id, symbols: Sequence[str], embedding: Embedding) -> list[Id]:
    """The letter of the symbol that has this place."""
    vectors = dict(zip(embedding.symbols, embedding.vectors, strict=True))
    ramps = [graph.relu(graph.linear([(place, ONE)], mpq(1 - k))) for k in range(len(symbols) + 2)]
    # At whole numbers, the second difference of relu(place - k) is 1 at k and 0 elsewhere.
    flags = [graph.linear(zip(ramps[k : k + 3], (ONE, -2 * ONE, ONE), strict=True)) for k in range(len(symbols))]
    columns = zip(*(vectors[symbol] for symbol in symbols), strict=True)
    return [graph.linear(zip(flags, column, strict=True)) for column in columns]


def _applied(net: Network, model: Transformer, letter: Sequence[Id]) -> list[Id]:
    positions = list(map(net.position, model.position))
    for coordinate, id in enumerate(positions):
        net.graph.places.setdefault(id, model.position_place(coordinate))
    states = list(model.states_from(net.graph, [*positions, *letter], heads_apart=True))
    for state, names in zip(states, model.names, strict=False):
        for value, name in zip(state.vector, names, strict=True):
            if name:
                net.name(name, value)
    numbers: dict[int, int] = {}
    for layer, state in zip(model.layers, states[1:], strict=True):
        if isinstance(layer, Attention) and layer.origin and state.head is not None:
            # The fixed heads of a file of matrices share one origin, although each is a head of its own.
            number = state.head if layer.origin == FIXED else numbers.setdefault(layer.origin.number, state.head)
            net.origins[state.head] = replace(layer.origin, number=number)
    return states[-1].vector


def _zero_at_marker(net: Network, vector: Sequence[Id]) -> list[Id]:
    """Costs two masked layers unless the vector is plainly zero there: their picks differ at the marker alone."""
    live = [id for rule, id in net.positions.items() if isinstance(rule, Expression) and rule.text == LIVE]
    at_marker = Graph().copy(net.graph, vector, dict.fromkeys([*net.letter, *live], NOUGHT))
    or_self, or_zero = (net.helper(Mask.AFTER, empty=empty) for empty in (Empty.SELF, Empty.ZERO))

    def cleared(value: Id) -> Id:
        return net.graph.linear([(value, ONE), (net.pick(or_self, value), -ONE), (net.pick(or_zero, value), ONE)])

    return [value if there == NOUGHT else cleared(value) for value, there in zip(vector, at_marker, strict=True)]
