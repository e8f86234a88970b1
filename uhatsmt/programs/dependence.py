"""What the value of a column may depend on. A field that is False is a promise; one that is True promises nothing."""

from typing import NamedTuple, assert_never

from uhatsmt.programs import nodes
from uhatsmt.programs.graph import Graph
from uhatsmt.programs.nodes import Id, Node, operands


class Depends(NamedTuple):
    letters: bool = False  # or the unknowns of a formula
    position: bool = False  # it may differ between two positions of one word
    length: bool = False  # it may change when letters are appended
    others: bool = False  # it looks at other positions
    multiplies_letters: bool = False  # somewhere in it, two numbers that depend on the letters are multiplied


class Dependence:
    """For the nodes of one graph, which may go on growing. Each is analysed once, when it is first needed."""

    def __init__(self, graph: Graph) -> None:
        self._nodes = graph.nodes
        self._known: list[Depends] = []

    def __getitem__(self, id: Id) -> Depends:
        known = self._known
        while len(known) <= id:
            known.append(self._analyse(self._nodes[len(known)]))
        return known[id]

    def is_uniform(self, id: Id) -> bool:
        """Whether it is the same at every position."""
        return not self[id].position

    def is_positional(self, id: Id) -> bool:
        """Whether it is arithmetic on i and n alone."""
        depends = self[id]
        return not (depends.letters or depends.others)

    def _joined(self, ids: tuple[Id, ...]) -> Depends:
        found = {self._known[id] for id in ids}
        return found.pop() if len(found) == 1 else Depends(*map(any, zip(*found, strict=True)))

    def _analyse(self, node: Node) -> Depends:
        given = self._joined(operands(node))
        if isinstance(node, nodes.Product) and self._known[node.left].letters and self._known[node.right].letters:
            return given._replace(multiplies_letters=True)
        if isinstance(node, nodes.Pointwise):
            return given
        match node:
            case nodes.Constant() | nodes.Truth():
                return Depends()
            case nodes.Variable():
                return Depends(letters=True)
            case nodes.Letter() | nodes.Symbol():
                return Depends(letters=True, position=True)
            case nodes.Index():
                return Depends(position=True)
            case nodes.Length():
                return Depends(length=True)
            case nodes.Shift(_, step) | nodes.Until(_, _, step) | nodes.Sum(_, step):
                return _looking(given, position=True, ahead=step > 0)
            case nodes.Run():
                return _looking(given, position=True, ahead=False)
            case nodes.At():
                return _looking(given, position=False, ahead=node.position != 0)
            case nodes.Head() | nodes.Mean():
                query, key, direction = self._joined(node.query), self._joined(node.key), node.mask.direction
                given = given._replace(multiplies_letters=given.multiplies_letters or (query.letters and key.letters))
                return _looking(given, position=query.position or direction != 0, ahead=direction >= 0)
            case nodes.Softmax():
                return _looking(given._replace(multiplies_letters=given.letters), position=True, ahead=True)
            case nodes.Total():
                queries = self._joined(tuple(each.query for each in node.comparisons))
                return _looking(given, position=queries.position, ahead=True)
            case nodes.Pick():
                return _looking(given, position=self._joined((node.head, node.fallback)).position, ahead=False)
        assert_never(node)


def _looking(given: Depends, position: bool, ahead: bool) -> Depends:
    return given._replace(position=position, length=given.length or ahead, others=True)
