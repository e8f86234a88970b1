"""A normal form as the checker's terms, so that the prover of lemmas can start from what rewriting has achieved."""

from collections.abc import Sequence
from typing import assert_never

from uhatsmt.checker import columns, terms
from uhatsmt.checker.columns import ONE, ZERO, I, J, N, at, best, column, found, pick, running_sum
from uhatsmt.checker.meaning.arithmetic import Arithmetic
from uhatsmt.checker.meaning.automata import run
from uhatsmt.checker.meaning.transformers import table
from uhatsmt.checker.terms import FALSE, Sort, Term, all_of, choice, equal, linear, substitute
from uhatsmt.errors import UndecidedError
from uhatsmt.languages.language import Signature
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import Graph
from uhatsmt.programs.nodes import Id, Mask
from uhatsmt.rewriting.normal_form import NormalForm

# A diagram takes two tests of a number to be unrelated, but has a branch for each symbol. Two symbols need one test.
_FEW_SYMBOLS = range(3, 65)
_RANGES = {
    Mask.NONE: (ONE, N),
    Mask.AFTER: (I + 1, N),
    Mask.FROM: (I, N),
    Mask.BEFORE: (ONE, I - 1),
    Mask.UP_TO: (ONE, I),
}


def acceptance(normal: NormalForm, signature: Signature) -> Term:
    """That the normal form accepts the word."""
    graph, images, symbols = normal.graph, dict[Id, Term](), len(signature.alphabet or ())
    inputs = [columns.symbol(symbols)] if symbols in _FEW_SYMBOLS else list(map(columns.letter, signature.inputs))
    for id in graph.cone([normal.root]):
        images[id] = _term(graph, id, inputs, [images[operand] for operand in nodes.operands(graph[id])])
    return at(images[normal.root], ONE)


def _term(graph: Graph, id: Id, inputs: Sequence[Term], given: Sequence[Term]) -> Term:
    match node := graph[id]:
        case nodes.Letter(coordinate):
            return inputs[coordinate]
        case nodes.Index():
            return I
        case nodes.Length():
            return N
        case nodes.Truth(value):
            return terms.truth(value)
        case nodes.Constant(value):
            return columns.constant(value)
        case nodes.Linear():
            return linear(zip(given, (weight for _, weight in node.terms), strict=True), node.constant)
        case nodes.Product():
            return terms.product(*map(column, given))
        case nodes.Relu():
            return column(choice(given[0] > 0, given[0], ZERO))
        case nodes.Choice():
            return column(choice(*given))
        case nodes.Positive():
            return given[0] > 0
        case nodes.Not():
            return ~given[0]
        case nodes.And():
            return column(all_of(given))
        case nodes.Shift(_, offset):
            inside, there = I + offset <= N if offset > 0 else I + offset >= 1, at(column(given[0]), I + offset)
            return inside & there if there.sort is Sort.BOOL else column(choice(inside, there, ZERO))
        case nodes.At(_, position):
            return at(column(given[0]), ONE + position if position >= 0 else N + (position + 1))
        case nodes.Until(step=step):
            hold, goal = map(column, given)
            low, high = _RANGES[Mask.FROM if step > 0 else Mask.UP_TO]
            return pick(best(low, high, at(goal | ~hold, J), ZERO, leftmost=step > 0), at(goal, J), FALSE)
        case nodes.Sum(step=step):
            return _total(at(given[0], J), *_RANGES[Mask.FROM if step > 0 else Mask.UP_TO])
        case nodes.Head():
            return best(*_RANGES[node.mask], at(given[-1], J), _score(given[:-1]), leftmost=node.tie.step > 0)
        case nodes.Pick():
            assert isinstance(given[0], columns.Best)
            return pick(given[0], at(given[1], J), given[2])
        case nodes.Mean():
            return _mean(node, given)
        case nodes.Call(function):
            return Arithmetic().function(function, given)
        case nodes.Lookup() if given[0].sort is Sort.INT:
            return at(table(list(map(columns.constant, node.table))), given[0])
        case nodes.Lookup():
            raise UndecidedError(graph.placed(id, "this table is read at an index that may not be whole"))
        case nodes.Run():
            edges = [
                (source, guard, target) for (source, _, target), guard in zip(node.transitions, given, strict=True)
            ]
            return substitute(run(node.initial, edges, node.accepting), {J: I})
        case nodes.Softmax():
            raise UndecidedError(graph.placed(id, nodes.ONLY_HARD))
        case nodes.Nonlinear():
            raise UndecidedError(graph.placed(id, nodes.ONLY_EVALUATED))
        case nodes.Variable() | nodes.Symbol() | nodes.Division() | nodes.Total():
            raise TypeError(f"{node} is no column of a normal form")
    assert_never(node)


def _score(queries_and_keys: Sequence[Term]) -> Term:
    queries, keys = queries_and_keys[: (half := len(queries_and_keys) // 2)], queries_and_keys[half:]
    return column(linear((column(query) * at(column(key), J), 1) for query, key in zip(queries, keys, strict=True)))


def _total(summand: Term, low: Term, high: Term) -> Term:
    total = running_sum(summand)
    return substitute(total, {J: high}) - substitute(total, {J: low - 1})


def _mean(node: nodes.Mean, given: Sequence[Term]) -> Term:
    """The candidate after the last letter is position n + 1. Its columns have a meaning only inside the word."""
    width, (low, high) = len(node.query), _RANGES[node.mask]
    queries, keys = given[:width], given[width : 2 * width]
    among, value, *end = given[2 * width :]
    if end and node.mask.direction < 0:  # a word that is read from the right begins with its end marker
        total, count = (_total(choice(at(among, J), each, ZERO), low, high) for each in (at(value, J), ONE))
        return column(columns.call("/", total + at(end[-1], ONE), count + 1))
    if end:
        pairs = zip([*keys, value], end, strict=True)
        *keys, value = (column(choice(I <= N, own, at(last, ONE))) for own, last in pairs)
        among, high = among | (I > N), N + 1
    score = _score([*queries, *keys])
    head = best(low, high, at(among, J), score, leftmost=True)
    is_tied = at(among, J) & equal(score, substitute(score, {J: head}))
    total, count = (_total(choice(is_tied, each, ZERO), low, high) for each in (at(value, J), ONE))
    return column(choice(found(head), columns.call("/", total, count), ZERO))
