import pytest
from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.formats.grammar.parsing import parse
from uhatsmt.languages.lowering import Lowering, lower_position
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import Graph, Program
from uhatsmt.programs.nodes import Call, Linear, Variable
from uhatsmt.programs.unroll import columns


def values(text):
    graph = Graph()
    root = lower_position(graph, parse(text), "here")
    return columns(Program(graph, root, end_marker=True), Exact(), [], 3, {root: range(4)})[root]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("i <= n", [1, 1, 1, 0]),
        ("(i > 1 & !prime(i)) * n", [0, 0, 0, 3]),
        ("i^5 - 2*i*n + i^0", [-4, 21, 226, 1001]),
        ("1/2^i", [mpq(1, 2), mpq(1, 4), mpq(1, 8), mpq(1, 16)]),
        ("(-1)^i * i^-1", [-1, mpq(1, 2), mpq(-1, 3), mpq(1, 4)]),
        ("abs(i - n) + min(i, 2, n) + i % 2", [4, 3, 3, 3]),
        ("prime(i) + prime(7)", [1, 2, 2, 1]),
    ],
)
def test_position_expressions(text, expected):
    assert values(text) == expected


def test_polynomials_need_no_calls():
    graph = Graph()
    lower_position(graph, parse("(i + 1)^2 / 3 - n*i"), "here")
    assert not any(isinstance(node, Call) for node in graph.nodes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1/(n + 1 - i)", "here: division by zero"),
        ("i + x", "here: unknown name x"),
        ("F i > 1", "only be used in a formula"),
        ("root(i)", "takes 2 arguments"),
        ("i^99999999", "limit"),
        ("((i^100)^100)^100", "degree"),
        ("i & 1", "expected a condition"),
    ],
)
def test_errors(text, message):
    with pytest.raises(InputError, match=message):
        values(text)


def test_names_can_have_another_meaning():
    graph = Graph()
    lowering = Lowering(graph, "system", lambda step: graph.add(Variable(step.payload)))
    root = lowering.number(parse("2*(i + 1) - i/2 + y - y"))
    assert graph[root] == Linear(((graph.add(Variable("i")), mpq(3, 2)),), mpq(2))
    with pytest.raises(InputError, match="divisor"):
        lowering.number(parse("1/y"))
