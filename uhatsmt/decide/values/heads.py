"""Attention on tables.

For one value of the query, the values of the keys fall into levels of equal score. The head takes the best level that
some visible position reaches. Levels are followed only until one is sure to be reached, so a head that points at a
position costs one level for each value of its query.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from operator import mul
from typing import NamedTuple, TypeAlias, cast

from uhatsmt.decide.strings.machine import FALSE, TRUE, Literal
from uhatsmt.decide.values.partitions import Partition, Table, Truth, places
from uhatsmt.decide.values.sums import Sum, Sums
from uhatsmt.exact.numbers import ONE, ZERO, Number, ranks
from uhatsmt.programs.unroll import Scoring

Vector: TypeAlias = tuple[Number, ...]


@dataclass(eq=False)
class _Level:
    """The visible positions whose keys may have one score, in the order of the tie rule, and when they do."""

    candidates: list[tuple[int, Truth]]
    is_reached: Literal
    winners: list[tuple[int, Truth, Literal]] | None = None  # with the condition that each is the first


class _Outcome(NamedTuple):
    """The levels that matter, best first. If the last is not sure to be reached, the head may find nothing."""

    levels: tuple[_Level, ...]
    is_sure: bool


class Attention:
    def __init__(self, algebra: Sums, scoring: Scoring[Sum, Truth]) -> None:
        self.algebra, self.logic, self.scoring = algebra, algebra.logic, scoring
        self.partitions: list[Partition] = []  # of each position's key
        self.holders: dict[Vector, dict[int, int]] = {}  # for each value of a key: positions, and their cells with it
        for j, (key, among) in enumerate(zip(scoring.keys, scoring.among, strict=True)):
            table = algebra.paired(algebra.vectors(key), algebra.flags(among))
            self.partitions.append(table.partition)
            for (vector, is_among), cells in table.groups().items():
                if is_among:
                    self.holders.setdefault(vector, {})[j] = cells
        self.keys, self.places = list(self.holders), list(self.holders.values())
        self._ranking, self._level = cache(self._ranked), cache(self._visible)
        self._taken = cache(self._levels_taken)
        self._levels: dict[tuple[tuple[int, int], ...], _Level] = {}
        outcomes = cache(self._outcomes)
        allowed = (scoring.mask.allowed(i, len(scoring.keys)) for i in scoring.asking)
        self.choices = list(map(outcomes, scoring.queries, allowed))

    def _ranked(self, query: Vector) -> list[tuple[int, ...]]:
        """The numbers of the keys, in groups of equal score, best first."""
        groups: dict[int, list[int]] = {}
        for number, rank in enumerate(ranks([sum(map(mul, query, key), ZERO) for key in self.keys])):
            groups.setdefault(rank, []).append(number)
        return [tuple(groups[rank]) for rank in sorted(groups, reverse=True)]

    def _visible(self, keys: tuple[int, ...], allowed: range) -> _Level:
        cells: dict[int, int] = {}
        for key in keys:
            for j, some in self.places[key].items():
                if j in allowed:
                    cells[j] = cells.get(j, 0) | some
        holders = sorted(cells.items())[:: self.scoring.tie.step]
        sure = (k for k, (j, some) in enumerate(holders, 1) if some == self.partitions[j].everywhere)
        kept = tuple(holders if self.scoring.tie.averages else holders[: next(sure, None)])
        if kept not in self._levels:
            candidates = [(j, self.algebra.among(self.partitions[j], some)) for j, some in kept]
            is_reached = self.algebra.literal(self.algebra.disjunction([truth for _, truth in candidates]))
            self._levels[kept] = _Level(candidates, is_reached)
        return self._levels[kept]

    def _outcomes(self, query: tuple[Sum, ...], allowed: range) -> Table[_Outcome]:
        table = self.algebra.vectors(query)
        found = {
            vector: self._outcome(self._ranking(vector), allowed, Truth(table.partition, cells))
            for vector, cells in table.groups().items()
        }
        return Table(table.partition, tuple(map(found.__getitem__, table.values)))

    def _outcome(self, ranking: Sequence[tuple[int, ...]], allowed: range, asked: Truth) -> _Outcome:
        """For the words in which the query has one value."""
        levels, is_open = list[_Level](), self.algebra.literal(asked)
        left = {asked.partition: asked.cells}  # the cells in which none of the levels so far is reached
        for keys in ranking:
            if levels and len(keys) > 1:  # to miss the better levels often rules out all keys but one
                keys = tuple([key for key in keys if self._may_reach(self._level((key,), allowed), is_open)])
            if (level := self._level(keys, allowed)).is_reached == FALSE:
                continue
            if level.is_reached == TRUE:
                return _Outcome((*levels, level), True)
            for _, (partition, cells) in level.candidates:
                left[partition] = left.get(partition, partition.everywhere) & ~cells
                if not left[partition]:
                    return _Outcome((*levels, level), True)
            if (still_open := self.logic.both(is_open, -level.is_reached)) == FALSE:
                return _Outcome((*levels, level), True)
            if still_open != is_open:
                levels.append(level)
            is_open = still_open
        return _Outcome(tuple(levels), False)

    def _levels_taken(self, choice: Table[_Outcome]) -> Table[_Level | None]:
        """None where the head finds nothing. Queries that end at one level share the work of reading it."""
        if all(len(levels) == is_sure for levels, is_sure in choice.values):
            return Table(choice.partition, tuple([levels[0] if levels else None for levels, _ in choice.values]))
        cases: list[tuple[_Level | None, Literal]] = []
        for (levels, is_sure), is_open in self.algebra.cases(choice):
            for level in levels[:-1] if is_sure else levels:
                cases.append((level, self.logic.both(is_open, level.is_reached)))
                is_open = self.logic.both(is_open, -level.is_reached)
            cases.append((levels[-1] if is_sure else None, is_open))
        return self.algebra.table(cases)

    def _may_reach(self, level: _Level, condition: Literal) -> bool:
        return self.logic.both(condition, level.is_reached) != FALSE

    def select(self, values: Sequence[Sum], fallbacks: Sequence[Sum]) -> list[Sum]:
        algebra = self.algebra
        of_level = cache(lambda level: (self._mean if self.scoring.tie.averages else self._first)(level, values))

        @cache
        def picked(choice: Table[_Outcome], fallback: Sum | None) -> Sum:
            def result(level: _Level | None) -> Sum:
                return cast(Sum, fallback) if level is None else of_level(level)

            partition, levels = self._taken(choice)
            results = tuple(map(result, levels))
            if all(result is results[0] for result in results):
                return results[0]
            if not any(result.terms for result in results):
                return algebra.number(Table(partition, tuple([result.constant for result in results])))
            return algebra.selected([(cell, part) for part, cell in algebra.cases(Table(partition, results))])

        return [
            picked(choice, None if all(outcome.is_sure for outcome in choice.values) else fallback)
            for choice, fallback in zip(self.choices, fallbacks, strict=True)
        ]

    def _first(self, level: _Level, values: Sequence[Sum]) -> Sum:
        """What the level gives if it is reached. So its last candidate need not be tested."""
        if level.winners is None:
            level.winners = list(self._winners(level))
        parts = [self._narrowed(values[j], truth) for j, truth, _ in level.winners]
        if len(parts) == 1:
            return parts[0]
        return self.algebra.selected([(wins, part) for (*_, wins), part in zip(level.winners, parts, strict=True)])

    def _winners(self, level: _Level) -> Iterator[tuple[int, Truth, Literal]]:
        is_open = TRUE
        for j, truth in level.candidates[:-1]:
            literal = self.algebra.literal(truth)
            if (wins := self.logic.both(is_open, literal)) != FALSE:
                yield j, truth, wins
            is_open = self.logic.both(is_open, -literal)
        yield *level.candidates[-1], is_open

    def _narrowed(self, value: Sum, truth: Truth) -> Sum:
        """A number that is the same where `truth` holds. A head that picks its own key knows what it gets."""
        if not value.terms or truth.partition is self.algebra.whole:
            return value
        if (table := self.algebra.values(value)).partition is not truth.partition:
            return value
        inside = table.values[places(truth.cells)[0]]
        entries = [entry if truth.cells >> place & 1 else inside for place, entry in enumerate(table.values)]
        return self.algebra.number(Table(truth.partition, tuple(entries)))

    def _mean(self, level: _Level, values: Sequence[Sum]) -> Sum:
        algebra, nothing, unit = self.algebra, Sum(ZERO), Sum(ONE)
        if len(level.candidates) == 1:
            return self._first(level, values)
        total = algebra.total([(algebra.choice(truth, values[j], nothing), ONE) for j, truth in level.candidates])
        count = algebra.total([(algebra.choice(truth, unit, nothing), ONE) for _, truth in level.candidates])
        if not count.terms:
            return algebra.total([(total, ONE / count.constant)])
        return algebra.number(
            algebra.joined(lambda a, b: a / max(b, ONE), algebra.values(total), algebra.values(count))
        )
