"""Arithmetic within one position. Comparing case by case makes logic that was compiled to numbers logic again."""

from gmpy2 import mpq

from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.programs.graph import FALSE, NOUGHT, TRUE, UNIT, Graph
from uhatsmt.programs.nodes import Choice, Id, Not, Positive, Product, Relu
from uhatsmt.rewriting.cases import cases_of, from_cases
from uhatsmt.rewriting.rewriter import Rewriter

_MAX_MONOMIALS = 64


def sign_by_bounds(graph: Rewriter, node: Positive) -> Id | None:
    low, high = graph.bounds(node.operand)
    if low is not None and low > 0:
        return TRUE
    if high is not None and high <= 0:
        return FALSE
    if low is not None and (cases := cases_of(graph, node.operand)) is not None:
        return graph.disjunction([guard for value, guard in cases.items() if value > 0])
    return None


def scaled_comparison(graph: Rewriter, node: Positive) -> Id:
    scale = abs(graph.leading(node.operand))
    return graph.apply(graph.rules.comparison, node if scale == 1 else Positive(graph.scaled(node.operand, 1 / scale)))


def relu_by_bounds(graph: Rewriter, node: Relu) -> Id | None:
    low, high = graph.bounds(node.operand)
    if low is not None and low >= 0:
        return node.operand
    if high is not None and high <= 0:
        return NOUGHT
    if low is not None and (cases := cases_of(graph, node.operand)) is not None:
        return from_cases(graph, [(max(value, ZERO), guard) for value, guard in cases.items()])
    return None


def scaled_relu(graph: Rewriter, node: Relu) -> Id:
    scale = abs(graph.leading(node.operand))
    unit, opposite = graph.scaled(node.operand, 1 / scale), graph.scaled(node.operand, -1 / scale)
    if (mirrored := graph.find(Relu(opposite))) is not None:  # relu(h) = relu(-h) + h
        return graph.linear([(mirrored, scale), (node.operand, ONE)])
    return graph.scaled(graph.add(Relu(unit)), scale)


def negated_test(graph: Rewriter, node: Choice) -> Id | None:
    test = graph.nodes[node.test]
    return graph.choice(test.operand, node.otherwise, node.then) if type(test) is Not else None


def constant_gap(graph: Rewriter, node: Choice) -> Id | None:
    (terms, constant), (other_terms, other_constant) = graph.form(node.then), graph.form(node.otherwise)
    if terms != other_terms:
        return None
    indicator = graph.add(Choice(node.test, UNIT, NOUGHT))
    return graph.linear([(node.otherwise, ONE), (indicator, constant - other_constant)])


def choice_by_cases(graph: Rewriter, node: Choice) -> Id | None:
    if (first := cases_of(graph, node.then)) is None or (second := cases_of(graph, node.otherwise)) is None:
        return None
    least, *others = sorted({*first, *second})
    guarded = [(value, graph.either(node.test, first.get(value, FALSE), second.get(value, FALSE))) for value in others]
    return from_cases(graph, [(least, TRUE), *guarded])


def common_terms(graph: Rewriter, node: Choice) -> Id | None:
    (terms, constant), (other_terms, other_constant) = graph.form(node.then), graph.form(node.otherwise)
    common = graph.linear(set(terms).intersection(other_terms), constant if constant == other_constant else ZERO)
    if common == NOUGHT:
        return None
    rest = Choice(node.test, graph.difference(node.then, common), graph.difference(node.otherwise, common))
    return graph.total([common, graph.add(rest)])


def gated_product(graph: Rewriter, node: Product) -> Id | None:
    for factor, other in ((node.left, node.right), (node.right, node.left)):
        if graph.is_finite(factor):
            terms, constant = graph.form(factor)
            gated = [(graph.choice(graph.test_of(atom), other, NOUGHT), weight) for atom, weight in terms]
            return graph.linear([*gated, (other, constant)])
    return None


def multiplied_out(graph: Rewriter, node: Product) -> Id:
    first, second = graph.monomials(node.left), graph.monomials(node.right)
    if len(first) * len(second) > _MAX_MONOMIALS:
        return Graph.product(graph, *sorted([node.left, node.right]))
    return graph.linear([(_monomial(graph, a, b), v * w) for a, v in first for b, w in second])


def _monomial(graph: Rewriter, left: Id, right: Id) -> Id:
    for factor, other in ((left, right), (right, left)):
        if graph.is_indicator(factor):
            return graph.choice(graph.test_of(factor), other, NOUGHT)
        if (value := graph.number(factor)) is not None and not isinstance(value, mpq):
            return _irrational_multiple(graph, value, other)
    return Graph.product(graph, *sorted([left, right]))


def _irrational_multiple(graph: Rewriter, value: Number, atom: Id) -> Id:
    """Irrational weights multiply out, and split over a basis, so that -2√2·x is a rational multiple of √2·x."""
    from uhatsmt.exact.reals.real import components, member

    if (other := graph.number(atom)) is not None:
        return graph.constant(value * other)
    if (multiple := graph.as_multiple(atom)) is not None:
        return graph.scaled(multiple[1], value * multiple[0])
    parts = components(value).items()
    return graph.linear([(graph.add(Product(graph.constant(member(m)), atom)) if m else atom, w) for m, w in parts])


def compacted(graph: Rewriter, id: Id) -> Id:
    """The same sum with fewer indicators, if it can be: min(a, b) has two of them, `a and b` has one."""
    finite = graph.linear([term for term in graph.form(id)[0] if graph.is_indicator(term[0])])
    count = len(graph.atoms(finite))
    if count < 2 or (cases := cases_of(graph, finite)) is None or len(cases) > count:
        return id
    return graph.total([graph.difference(id, finite), from_cases(graph, cases.items())])
