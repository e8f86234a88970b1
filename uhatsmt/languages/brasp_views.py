"""The ways that the position i can look to a B-RASP head.

Tests at i that read one symbol exclude each other, whether that is the symbol at i or the one that some head brought
there. They are split together, so comparing letters takes one view for each symbol, and not one for each set of them.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

from uhatsmt.errors import InputError
from uhatsmt.programs.graph import FALSE, TRUE, Graph
from uhatsmt.programs.nodes import And, Id, Not, Symbol, operands
from uhatsmt.walks import parts_first

MAX_VIEWS = 1 << 17
MAX_SPLITS = 64  # one inside another

# ("i", column), ("j", column, its value at the marker), or "&" or "|" and parts that are not all about one position.
Mixed: TypeAlias = tuple[Any, ...]
BraspView: TypeAlias = tuple[Mixed, Mixed]  # a score and a value

YES: Mixed = ("j", TRUE, True)
NO: Mixed = ("j", FALSE, False)


class _Test(NamedTuple):
    """A column that holds just when a source has one of `values` or, if it is `negated`, none of them."""

    source: Hashable
    values: frozenset[int]
    negated: bool = False


class Views:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.picks: dict[Id, tuple[Hashable, Id]] = {}  # for a column that a head picked: the head, and the original
        self._tests: dict[Id, _Test] = {}
        self._sources: dict[Hashable, int] = {}
        self._depth = self._count = 0

    def here(self, column: Id) -> Mixed:
        return YES if column == TRUE else NO if column == FALSE else ("i", column)

    def negation(self, mixed: Mixed) -> Mixed:
        if mixed[0] == "i":
            return "i", self.graph.negation(mixed[1])
        if mixed[0] == "j":
            return "j", self.graph.negation(mixed[1]), not mixed[2]
        return ("|" if mixed[0] == "&" else "&", *map(self.negation, mixed[1:]))

    def joined(self, kind: str, parts: Sequence[Mixed]) -> Mixed:
        neutral, decisive, join, fold = (
            (YES, NO, self.graph.conjunction, all) if kind == "&" else (NO, YES, self.graph.disjunction, any)
        )
        if decisive in parts:
            return decisive
        there = [part for part in parts if part[0] == "j" and part != neutral]
        if len(there) > 1:
            there = [("j", join([part[1] for part in there]), fold(part[2] for part in there))]
        kept = [part for part in parts if part[0] != "j"] + there
        if len(kept) > 1 and all(part[0] == "i" for part in kept):
            return self.here(join([part[1] for part in kept]))
        return (kind, *kept) if len(kept) > 1 else kept[0] if kept else neutral

    @contextmanager
    def split(self, score: Mixed, value: Mixed) -> Iterator[list[tuple[Id, BraspView]]]:
        """Cases of one source that the score reads at i. They exclude each other, and in no other does it hold."""
        score = self._opened(score)
        leaf = score
        while leaf[0] != "i":
            leaf = next(part for part in leaf[1:] if part[0] != "j")
        readers: dict[Id, _Test] = {}
        source = self._test(leaf[1]).source
        usual_score, scores = self._cases(score, source, readers)
        cases = dict.fromkeys(scores)
        usual_value, values = self._cases(value, source, readers)
        usual = usual_score, usual_value
        cases |= dict.fromkeys(values)
        tests = self._value_tests(readers)
        groups: dict[BraspView, list[Id]] = {}
        for case in cases:
            groups.setdefault((scores.get(case, usual_score), values.get(case, usual_value)), []).append(tests[case])
        groups.pop(usual, None)
        views = [(self.graph.disjunction(group), view) for view, group in groups.items()]
        if usual_score != NO:
            views.append((self.graph.negation(self.graph.disjunction([test for test, _ in views])), usual))
        self._count = len(views) + (self._count if self._depth else 0)
        if self._count > MAX_VIEWS or self._depth >= MAX_SPLITS:
            raise InputError(f"its score tells apart more cases at i than the limit of {MAX_VIEWS}")
        self._depth += 1
        yield [(test, view) for test, view in views if view[0] != NO]
        self._depth -= 1

    def _opened(self, mixed: Mixed) -> Mixed:
        """With a test such as `is_a & after_b` as the two tests that it is made of."""
        if mixed[0] in ("&", "|"):
            return (mixed[0], *map(self._opened, mixed[1:]))
        if mixed[0] == "i" and self._is_opaque(mixed[1]):
            negated = isinstance(node := self.graph[mixed[1]], Not)
            node = self.graph[node.operand] if isinstance(node, Not) else node
            if isinstance(node, And) and not any(map(self._is_opaque, node.parts)):
                both = ("&", *(("i", part) for part in node.parts))
                return self.negation(both) if negated else both
        return mixed

    def _is_opaque(self, column: Id) -> bool:
        return isinstance(self._test(column).source, tuple)

    def _cases(self, mixed: Mixed, source: Hashable, readers: dict[Id, _Test]) -> tuple[Mixed, dict[int, Mixed]]:
        """What is left for most values of the source, and for each of the others. Collects the tests that read it."""
        kind = mixed[0]
        if kind == "i" and (test := self._test(mixed[1])).source == source:
            readers[mixed[1]] = test
            return (YES, dict.fromkeys(test.values, NO)) if test.negated else (NO, dict.fromkeys(test.values, YES))
        if kind in ("i", "j"):
            return mixed, {}
        parts = [self._cases(part, source, readers) for part in mixed[1:]]
        standing = [part for part in parts if part[0] != (YES if kind == "&" else NO)]
        changed: dict[int, list[Mixed]] = {}
        for _, exceptions in parts:
            for case, part in exceptions.items():
                changed.setdefault(case, []).append(part)
        return self.joined(kind, [usual for usual, _ in standing]), {
            case: self.joined(kind, found + [usual for usual, exceptions in standing if case not in exceptions])
            for case, found in changed.items()
        }

    def _value_tests(self, readers: dict[Id, _Test]) -> dict[int, Id]:
        """For each value that a reader names, a column that holds at it, and at those that no reader tells apart."""
        graph = self.graph
        sets = {graph.negation(column) if test.negated else column: test.values for column, test in readers.items()}
        tests = {next(iter(values)): column for column, values in sets.items() if len(values) == 1}
        shared: dict[tuple[bool, ...], Id] = {}
        for value in {value for values in sets.values() for value in values} - tests.keys():
            if (pattern := tuple([value in values for values in sets.values()])) not in shared:
                signed = zip(sets, pattern, strict=True)
                shared[pattern] = graph.conjunction([c if inside else graph.negation(c) for c, inside in signed])
            tests[value] = shared[pattern]
        return tests

    def _test(self, root: Id) -> _Test:
        known = self._tests
        if root not in known:
            for column in parts_first([root], self._operands, known):
                given = [known[operand] for operand in self._operands(column)]
                known[column] = self._derived(column, given) or _Test(("column", column), frozenset([0]))
        return known[root]

    def _operands(self, column: Id) -> Sequence[Id]:
        if isinstance(node := self.graph[column], And | Not):
            return operands(node)
        return self.picks[column][1:] if column in self.picks else ()

    def _derived(self, column: Id, given: list[_Test]) -> _Test | None:
        """The source of the symbol at i is 0, and a source that a head brought gets a number of its own."""
        node = self.graph[column]
        if isinstance(node, Symbol):
            return _Test(0, frozenset([node.index]))
        if isinstance(node, Not):
            return given[0]._replace(negated=not given[0].negated)
        if len({test.source for test in given}) != 1 or isinstance(source := given[0].source, tuple):
            return None
        if isinstance(node, And):
            excluded = frozenset[int]().union(*(test.values for test in given if test.negated))
            if wanted := [test.values for test in given if not test.negated]:
                return _Test(source, frozenset.intersection(*wanted) - excluded)
            return _Test(source, excluded, negated=True)
        if given[0].negated:  # it would have to hold where the head finds nothing
            return None
        brought = self._sources.setdefault((self.picks[column][0], source), len(self._sources) + 1)
        return _Test(brought, given[0].values)
