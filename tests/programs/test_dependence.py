"""Each promise of the analysis is held against the interpreter, on every column of random graphs."""

from random import Random

import pytest
from gmpy2 import mpq

from uhatsmt.programs import nodes
from uhatsmt.programs.dependence import Dependence
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import TRUE, UNIT, Graph, Program
from uhatsmt.programs.unroll import columns


def random_graph(random):
    graph = Graph()
    numbers = [UNIT, *map(graph.add, [nodes.Letter(0), nodes.Index(), nodes.Length()])]
    for _ in range(6):
        a, b, c = (random.choice(numbers) for _ in range(3))
        step, among = random.choice([1, -1]), random.choice([TRUE, graph.greater(b, c)])
        head = nodes.Head((a,), (b,), among, random.choice(list(nodes.Mask)), random.choice(list(nodes.Tie)))
        made = [
            graph.product(a, b),
            graph.maximum(a, b),
            graph.add(nodes.Shift(a, step)),
            graph.add(nodes.At(a, min(step, 0))),
            graph.indicator(graph.add(nodes.Until(among, graph.greater(a, b), step))),
            graph.add(nodes.Pick(graph.add(head), c, random.choice(numbers))),
        ]
        numbers.append(random.choice(made))
    return graph, numbers


@pytest.mark.slow
def test_what_is_promised_holds():
    for seed in range(200):
        random = Random(seed)
        graph, numbers = random_graph(random)
        word, other = ([mpq(random.randint(-3, 3)) for _ in range(5)] for _ in range(2))
        here, there, shorter, alone = (
            columns(Program(graph, TRUE), Exact(), [w], len(w), dict.fromkeys(numbers, range(len(w))))
            for w in (word, other, word[:3], [*other[:2], word[2], *other[3:]])
        )
        for id in numbers:
            depends = Dependence(graph)[id]
            assert depends.letters or here[id] == there[id]
            assert depends.position or len(set(here[id])) == 1
            assert depends.length or here[id][:3] == shorter[id]
            assert depends.others or here[id][2] == alone[id][2]


def test_letters_are_multiplied_only_by_letters():
    graph = Graph()
    x, i = graph.add(nodes.Letter(0)), graph.add(nodes.Index())
    heads = [graph.add(nodes.Head((query,), (x,), TRUE, nodes.Mask.NONE, nodes.Tie.LEFTMOST)) for query in (i, x)]
    ids = [graph.product(x, i), graph.relu(graph.product(x, x)), *heads]
    assert [Dependence(graph)[id].multiplies_letters for id in ids] == [False, True, False, True]
