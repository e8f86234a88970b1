"""From a graph of sums, ReLUs and picks to layers of matrices.

Only values that are still needed get a coordinate, so the width follows what is alive and not the length of the text.
Sums cost no layer: a value is held as a row over the current coordinates, and the output map of an attention layer
stays open to take in the sums that follow it. The time is about the size of the matrices written.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from uhatsmt.errors import InputError
from uhatsmt.exact.functions import bounded
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.languages.transformer import Affine, Attention, Empty, Layer, Nonlinearity, Origin, Rectifier
from uhatsmt.programs.graph import UNIT, Graph
from uhatsmt.programs.nodes import Head, Id, Linear, Node, Nonlinear, Pick, Product, Relu, operands

Weights: TypeAlias = dict[int, Number]  # by coordinate
_BIAS = -1
MAX_COORDINATES = 1 << 25  # in all layers together; each takes over a hundred bytes


def summands(graph: Graph, id: Id) -> list[tuple[Id, Number]]:
    """The terms of a `Linear` node, or of a `Product` with a constant."""
    node = graph[id]
    if isinstance(node, Linear):
        return [*node.terms, (UNIT, node.constant)]
    assert isinstance(node, Product)
    factor, operand = (node.right, node.left) if graph.number(node.left) is None else (node.left, node.right)
    value = graph.number(factor)
    assert value is not None
    return [(operand, value)]


def empty_rule(pick: Pick) -> Empty:
    return Empty.SELF if pick.fallback == pick.value else Empty.ZERO


def lay_out(
    graph: Graph, start: Sequence[Id], outputs: Sequence[Id], names: Mapping[Id, str], origins: Mapping[Id, Origin]
) -> tuple[tuple[Layer, ...], tuple[tuple[str, ...], ...]]:
    """The layers that take the vector `start` to `outputs`, and the names of the coordinates before and after each."""
    plan = _Plan(graph, outputs, names)
    layers = _Layers(graph, start, names, plan.uses)
    for number, step in enumerate(plan.steps):
        sums = plan.sums[number]
        if isinstance(graph[step[0]], Relu | Nonlinear):
            layers.add_up(sums)
            layers.activate(step)
        else:
            layers.add_up(id for id in sums if id not in plan.passing)
            if layers.open:
                layers.close()
            layers.add_up(id for id in sums if id in plan.passing)
            layers.attend(step, origins)
    layers.add_up(plan.sums[len(plan.steps)])
    layers.finish(outputs)
    return tuple(layers.layers), tuple(layers.labels)


def _reads(graph: Graph, step: Sequence[Id]) -> list[Id]:
    picks = [node for id in step if isinstance(node := graph[id], Pick)]
    if picks:
        return [*operands(graph[picks[0].head])[:-1], *(pick.value for pick in picks)]
    return [operand for id in step for operand in operands(graph[id])]


def _layer_of(node: Node) -> object:
    """Equal for the nodes that one pointwise layer can compute."""
    if not isinstance(node, Nonlinear):
        return type(node)
    return node.function if node.function.is_elementwise else replace(node, coordinate=0)


class _Steps:
    """In the order written: runs of ReLUs that do not need each other, and all that one head can pick at its turn."""

    def __init__(self, graph: Graph, cone: Sequence[Id]) -> None:
        self.graph = graph
        self.steps: list[list[Id]] = []
        self.missing = {id: len(set(operands(graph[id]))) for id in cone}
        self.users: dict[Id, list[Id]] = defaultdict(list)
        self.pickable: dict[tuple[Id, Empty], list[Id]] = defaultdict(list)
        for id in cone:
            for operand in set(operands(graph[id])):
                self.users[operand].append(id)
        self._finish([id for id in cone if not self.missing[id]])
        run: list[Id] = []
        for id in cone:
            node = graph[id]
            if id in self.missing and isinstance(node, Relu | Nonlinear | Pick):
                if run and (self.missing[id] or _layer_of(node) != _layer_of(graph[run[0]])):
                    self._take(run)
                    run = []
                if isinstance(node, Pick):
                    self._take(sorted(self.pickable.pop((node.head, empty_rule(node)))))
                else:
                    run.append(id)
        if run:
            self._take(run)

    def _take(self, step: list[Id]) -> None:
        self.steps.append(step)
        self._finish(list(step))

    def _finish(self, done: list[Id]) -> None:
        for id in done:
            del self.missing[id]
            for user in self.users[id]:
                self.missing[user] -= 1
                if not self.missing[user]:
                    if isinstance(node := self.graph[user], Pick):
                        self.pickable[node.head, empty_rule(node)].append(user)
                    elif not isinstance(node, Relu | Nonlinear):
                        done.append(user)


class _Plan:
    """The order of work: the steps, and the sums between them."""

    def __init__(self, graph: Graph, outputs: Sequence[Id], names: Mapping[Id, str]) -> None:
        self.graph = graph
        cone = graph.cone(outputs)
        self.steps = _Steps(graph, cone).steps
        self.sums: dict[int, list[Id]] = defaultdict(list)  # those due just before each step
        self.passing: set[Id] = set()  # sums that only the next step reads, and that need no coordinate
        self.uses = Counter(outputs)
        self._place([id for id in cone if isinstance(graph[id], Linear | Product)], outputs, names)

    def _place(self, sums: Sequence[Id], outputs: Sequence[Id], names: Mapping[Id, str]) -> None:
        """A sum is computed where it was written, or sooner if an earlier step reads it."""
        starts = [step[0] for step in self.steps]
        readers: dict[Id, set[int]] = defaultdict(set)
        lasting = set(outputs) | set(names)
        for number, step in enumerate(self.steps):
            for id in _reads(self.graph, step):
                readers[id].add(number)
                self.uses[id] += 1
        for id in reversed(sums):
            due = min([bisect_right(starts, id), *readers[id]])
            self.sums[due].append(id)
            if id not in lasting and readers[id] == {due}:
                self.passing.add(id)
            for operand, _ in summands(self.graph, id):
                readers[operand].add(due)
                self.uses[operand] += 1
                if id not in self.passing:
                    lasting.add(operand)
        for due_together in self.sums.values():
            due_together.reverse()
        made = {id: number for number, ids in (*enumerate(self.steps), *self.sums.items()) for id in ids}
        if sum(max(steps) - made.get(id, 0) for id, steps in readers.items() if steps) > MAX_COORDINATES:
            cause = f"its layers would have more than the limit of {MAX_COORDINATES} coordinates in all"
            raise InputError(f"{cause}, as a value is copied through every layer up to its last use")


def _affine(rows: Sequence[Weights]) -> Affine:
    weights = tuple(tuple([(k, row[k]) for k in sorted(row) if k != _BIAS and row[k] != 0]) for row in rows)
    return Affine(weights, tuple(row.get(_BIAS, ZERO) for row in rows))


class _Layers:
    def __init__(self, graph: Graph, start: Sequence[Id], names: Mapping[Id, str], uses: Counter[Id]) -> None:
        self.graph, self.names, self.uses = graph, names, uses
        self.layers: list[Layer] = []
        self.labels = [self._labels(start)]
        self.rows: dict[Id, Weights] = {id: {k: ONE} for k, id in enumerate(start)}
        self.open: Attention | None = None  # one whose output map is not fixed yet
        self.unseen: set[Id] = set()  # a named value is a coordinate at least once, so that a trace shows it

    def add_up(self, sums: Iterable[Id]) -> None:
        for id in sums:
            total: Weights = {}
            for operand, coefficient in summands(self.graph, id):
                for column, weight in self._take(operand).items():
                    total[column] = total.get(column, ZERO) + coefficient * weight
            self._hold(id, {column: bounded(weight) for column, weight in total.items() if weight != 0})

    def activate(self, step: Sequence[Id]) -> None:
        first, read = self.graph[step[0]], [self._take(id) for id in _reads(self.graph, step)]
        is_joint = isinstance(first, Nonlinear) and not first.function.is_elementwise
        rows = self.close(read[: len(operands(first))] if is_joint else read)
        for k, id in enumerate(step):
            self.rows[id] = rows[node.coordinate if isinstance(node := self.graph[id], Nonlinear) and is_joint else k]
        columns = tuple(column for row in rows for column in row)
        if isinstance(first, Nonlinear):
            places = {column: self.graph.places.get(id, "") for id in step for column in self.rows[id]}
            place = self.graph.places.get(step[0], "")
            self.layers.append(Nonlinearity(first.function, columns, first.epsilon, place, places))
        else:
            self.layers.append(Rectifier(frozenset(columns)))
        held = {column: id for id, row in self.rows.items() for column in row}
        self.labels.append(self._labels(held.get(k, -1) for k in range(len(self.labels[-1]))))

    def attend(self, step: Sequence[Id], origins: Mapping[Id, Origin]) -> None:
        pick = self.graph[step[0]]
        assert isinstance(pick, Pick)
        head = self.graph[pick.head]
        assert isinstance(head, Head)
        rows, rank = [self._take(id) for id in _reads(self.graph, step)], len(head.query)
        if empty_rule(pick) is Empty.ZERO and any(row.get(_BIAS, ZERO) != 0 for row in rows[2 * rank :]):
            rows = self.close(rows)  # a bias would be added even where the zero vector is picked
        query, key, width = _affine(rows[:rank]), _affine(rows[rank : 2 * rank]), len(self.labels[-1])
        written = origins.get(pick.head), self.graph.places.get(pick.head, "")
        self.open = Attention(query, key, _affine([]), head.mask, head.tie, empty_rule(pick), *written)
        for id, row in zip(step, rows[2 * rank :], strict=True):
            self._hold(id, {k if k == _BIAS else k + width: weight for k, weight in row.items()})

    def close(self, extra: Sequence[Weights] = ()) -> list[Weights]:
        """Gives a coordinate to each value that is still needed, and then to each of `extra`."""
        alive = [id for id in self.rows if self.uses[id] or id in self.unseen]
        self._emit([*(self.rows[id] for id in alive), *extra], self._labels(alive) + ("",) * len(extra))
        self.rows, self.unseen = {id: {k: ONE} for k, id in enumerate(alive)}, set()
        return [{len(alive) + k: ONE} for k in range(len(extra))]

    def finish(self, outputs: Sequence[Id]) -> None:
        if self.unseen - set(outputs):
            self.close()
        rows = [self._take(id) for id in outputs]
        if self.open or rows != [{k: ONE} for k in range(len(self.labels[-1]))]:
            self._emit(rows, self._labels(outputs))

    def _emit(self, rows: Sequence[Weights], labels: tuple[str, ...]) -> None:
        self.layers.append(replace(self.open, output=_affine(rows)) if self.open else _affine(rows))
        self.labels.append(labels)
        self.open = None

    def _take(self, id: Id) -> Weights:
        self.uses[id] -= 1
        value = self.graph.number(id)
        return self.rows[id] if value is None else {_BIAS: value}

    def _hold(self, id: Id, row: Weights) -> None:
        self.rows[id] = row
        if id in self.names:
            self.unseen.add(id)

    def _labels(self, ids: Iterable[Id]) -> tuple[str, ...]:
        return tuple(self.names.get(id, "") for id in ids)
