"""The algebra of Lemma 6: numbers are piecewise polynomial in the letters, and truth values are constraints.

Listing the pieces of every coordinate would multiply them at each sum, and forget that two coordinates follow the same
head. So a choice is a new variable, a *switch*, and only a comparison opens the switches that it mentions, all those of
one decision together. A comparison that mentions k heads costs up to n^k inequalities. The number of decisions that
it opens on any path depends on the model alone, and so does the number of alternations.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from typing import TypeAlias, TypeVar

from gmpy2 import mpq

from uhatsmt.errors import UndecidedError
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.programs.graph import FALSE, TRUE
from uhatsmt.programs.nodes import Id
from uhatsmt.programs.unroll import Scoring, Selector
from uhatsmt.semialgebraic.constraints import polynomials
from uhatsmt.semialgebraic.constraints.guards import Guards
from uhatsmt.semialgebraic.constraints.polynomials import Polynomial, combination, difference, dot, split_constant

MAX_SPLIT_ENTRIES = 1_000_000  # for the cases of one value, which multiply: stop well before the limit of the whole

T = TypeVar("T")

Polynomials: TypeAlias = tuple[Polynomial, ...]
_GuardedWinners: TypeAlias = tuple[Id, tuple[int, ...]]  # a guard, and the positions that are attended to under it


@dataclass(frozen=True)
class _Switch:
    decision: int
    options: Polynomials  # one for each guard of the decision
    finite: bool  # whether they are all constants


class Pieces(polynomials.Arithmetic):
    def __init__(self, variables: int) -> None:
        self.guards = Guards()
        self.truth, self.negation = self.guards.truth, self.guards.negation
        self.conjunction, self.disjunction = self.guards.conjunction, self.guards.disjunction
        self._first_switch = variables
        self._switches: dict[int, _Switch] = {}
        self._variables: dict[_Switch, int] = {}
        self._decisions: dict[tuple[Id, ...], int] = {}  # guards of which exactly one holds
        self._guards_of: list[tuple[Id, ...]] = []
        self._signs = cache(self._above_zero)
        self._cases = cache(self._scalar_pieces)

    def product(self, left: Polynomial, right: Polynomial) -> Polynomial:
        self.guards.spend(len(left) * len(right))
        return dot([left], [right])

    def positive(self, operand: Polynomial) -> Id:
        return self._signs(polynomials.primitive(operand))

    def choice(self, test: Id, then: Polynomial, otherwise: Polynomial) -> Polynomial:
        return self._switch([(test, then), (self.negation(test), otherwise)])

    def relu(self, operand: Polynomial) -> Polynomial:
        if self._is_finite(operand):
            return self._merged(
                (guard, value if split_constant(value)[0] > 0 else ()) for guard, value in self._cases(operand)
            )
        last = operand[-1][1]
        if isinstance(last, mpq) and last < 0:  # so that h and -h share one decision
            return combination([(self.relu(polynomials.negated(operand)), ONE), (operand, ONE)])
        return self.choice(self.positive(operand), operand, ())

    def pieces(self, vector: Polynomials) -> dict[Polynomials, Id]:
        """The different polynomials in the letters that a vector can be, each with its guard."""
        ways: dict[Polynomials, list[Id]] = {vector: [TRUE]}
        pending = [(-self._latest(vector), 0, vector)]
        arrivals, allowance = 0, self.guards.spent + MAX_SPLIT_ENTRIES
        while pending and -pending[0][0] >= self._first_switch:
            if self.guards.spent > allowance:
                raise UndecidedError(
                    f"the constraint is too large: heads and ReLUs split one value into {len(ways)} cases and more, "
                    f"past the limit of {MAX_SPLIT_ENTRIES} terms and wires; `cell` gives the part around one word"
                )
            latest, _, current = heapq.heappop(pending)
            reached = self.disjunction(ways.pop(current))
            for opened, step in self._joined(self._open(current, self._switches[-latest].decision)).items():
                if (guard := self.conjunction([reached, step])) != FALSE:
                    if opened not in ways:
                        heapq.heappush(pending, (-self._latest(opened), arrivals := arrivals + 1, opened))
                    ways.setdefault(opened, []).append(guard)
        return {values: guard for values, guard in self._joined(ways).items() if guard != FALSE}

    def _joined(self, ways: dict[T, list[Id]]) -> dict[T, Id]:
        """Of two exhaustive cases one is written as the negation of the other, so that they are seen to exclude."""
        if len(ways) != 2:
            return {value: self.disjunction(guards) for value, guards in ways.items()}
        (value, guards), (other, _) = sorted(ways.items(), key=lambda item: len(item[1]))
        return {value: (guard := self.disjunction(guards)), other: self.negation(guard)}

    def _scalar_pieces(self, operand: Polynomial) -> list[tuple[Id, Polynomial]]:
        return [(guard, value) for (value,), guard in self.pieces((operand,)).items()]

    def _above_zero(self, operand: Polynomial) -> Id:
        if self._latest((operand,)) < self._first_switch:
            self.guards.spend(len(operand))
            return self.guards.above_zero(operand)
        tests = [(guard, self.guards.above_zero(value)) for guard, value in self._scalar_pieces(operand)]
        if len({test for _, test in tests}) == 1:
            return tests[0][1]
        return self.disjunction([self.conjunction(pair) for pair in tests])

    # Switches

    def _latest(self, vector: Polynomials) -> int:
        return max([monomial[-1] for value in vector for monomial, _ in value if monomial], default=-1)

    def _is_finite(self, operand: Polynomial) -> bool:
        first, switches = self._first_switch, self._switches
        return all(index >= first and switches[index].finite for monomial, _ in operand for index in monomial)

    def _switch(self, options: Iterable[tuple[Id, Polynomial]]) -> Polynomial:
        """From guards of which exactly one holds. Options that take finitely many values become those values."""
        live = [option for option in options if option[0] != FALSE]
        if (
            len(live) > 1
            and any(split_constant(value)[1] for _, value in live)
            and all(self._is_finite(v) for _, v in live)
        ):
            cases = [(self.conjunction([g, inner]), v) for g, value in live for inner, v in self._cases(value)]
            return self._merged(cases)
        return self._variable(live)

    def _merged(self, options: Iterable[tuple[Id, Polynomial]]) -> Polynomial:
        ways: dict[Polynomial, list[Id]] = {}
        for guard, value in options:
            if guard != FALSE:
                ways.setdefault(value, []).append(guard)
        return self._variable([(guard, value) for value, guard in self._joined(ways).items() if guard != FALSE])

    def _variable(self, options: list[tuple[Id, Polynomial]]) -> Polynomial:
        guards, values = zip(*sorted(options, key=lambda option: option[0]), strict=True)
        if len(set(values)) == 1:
            only: Polynomial = values[0]
            return only
        if (decision := self._decisions.setdefault(guards, len(self._decisions))) == len(self._guards_of):
            self._guards_of.append(guards)
        switch = _Switch(decision, values, not any(split_constant(value)[1] for value in values))
        index = self._variables.setdefault(switch, self._first_switch + len(self._variables))
        self._switches[index] = switch
        return polynomials.variable(index)

    def _open(self, vector: Polynomials, decision: int) -> dict[Polynomials, list[Id]]:
        """What the vector becomes under each guard of a decision."""
        mentioned = {index for value in vector for monomial, _ in value for index in monomial} & self._switches.keys()
        options = {i: self._switches[i].options for i in mentioned if self._switches[i].decision == decision}
        ways: dict[Polynomials, list[Id]] = {}
        for k, guard in enumerate(self._guards_of[decision]):
            images = {index: values[k] for index, values in options.items()}
            opened = tuple([polynomials.substituted(value, images) for value in vector])
            self.guards.spend(sum(map(len, opened)))
            ways.setdefault(opened, []).append(guard)
        return ways

    # Attention

    def attend(self, scoring: Scoring[Polynomial, Id]) -> Selector[Polynomial]:
        rivals = _Rivals(scoring, self.guards, self.positive)

        @cache
        def outcomes(query: Polynomials, allowed: range) -> list[_GuardedWinners]:
            self.guards.spend(len(allowed))
            candidates = [j for j in allowed[:: scoring.tie.step] if scoring.among[j] != FALSE]
            scores = {j: dot(query, scoring.keys[j]) for j in candidates}
            contenders = _undominated(scores, scoring)
            if scoring.tie.averages:
                found = self._ties(contenders, scoring.among)
            elif all(map(self._is_finite, contenders.values())):
                found = self._ranked(contenders, scoring.among)
            else:
                found = rivals.winners(query, list(contenders), allowed if len(contenders) == len(scores) else None)
            nobody = self.negation(self.disjunction([scoring.among[j] for j in candidates]))
            return [*found, (nobody, ())]

        def select(values: Sequence[Polynomial], fallbacks: Sequence[Polynomial]) -> list[Polynomial]:
            def mean(tied: tuple[int, ...]) -> Polynomial:
                return values[tied[0]] if len(tied) == 1 else combination([(values[j], ONE / len(tied)) for j in tied])

            views = [scoring.mask.allowed(i, len(values)) for i in scoring.asking]
            return [
                self._switch([(guard, mean(tied) if tied else own) for guard, tied in outcomes(query, allowed)])
                for query, allowed, own in zip(scoring.queries, views, fallbacks, strict=True)
            ]

        return select

    def _ranked(self, scores: dict[int, Polynomial], among: Sequence[Id]) -> Iterator[_GuardedWinners]:
        """Scores with finitely many values are sorted once: the first case that holds wins."""
        cases = [
            (split_constant(value)[0], j, guard) for j, score in scores.items() for guard, value in self._cases(score)
        ]
        left, nothing_yet = Counter(j for _, j, _ in cases), TRUE
        for _, j, guard in sorted(cases, key=lambda case: case[0], reverse=True):
            left[j] -= 1
            holds = self.conjunction([among[j], guard]) if left[j] else among[j]  # its other cases have failed
            yield self.conjunction([nothing_yet, holds]), (j,)
            if (nothing_yet := self.conjunction([nothing_yet, self.negation(holds)])) == FALSE:
                return

    def _ties(self, scores: dict[int, Polynomial], among: Sequence[Id]) -> Iterator[_GuardedWinners]:
        """Averaging needs an outcome for each set of positions that can tie."""
        groups: dict[Id, list[int]] = {}
        for j, score in scores.items():
            beaten = [self.conjunction([among[k], self.positive(difference(scores[k], score))]) for k in scores]
            groups.setdefault(self.conjunction([among[j], self.negation(self.disjunction(beaten))]), []).append(j)
        for chosen in product((True, False), repeat=len(groups)):
            if tied := tuple(j for inside, group in zip(chosen, groups.values(), strict=True) if inside for j in group):
                tests = [top if inside else self.negation(top) for inside, top in zip(chosen, groups, strict=True)]
                yield self.conjunction(tests), tied


def _undominated(scores: dict[int, Polynomial], scoring: Scoring[Polynomial, Id]) -> dict[int, Polynomial]:
    """Of scores that differ by a constant only the best can win, so a head on positions takes linear time."""
    if any(scoring.among[j] != TRUE for j in scores):
        return scores
    best: dict[Polynomial, tuple[Number, list[int]]] = {}
    for j, score in scores.items():
        height, rest = split_constant(score)
        top, tied = best.get(rest, (ZERO, []))
        if not tied or height > top:
            best[rest] = height, [j]
        elif scoring.tie.averages and height >= top:
            tied.append(j)
    kept = {j for _, tied in best.values() for j in tied}
    return {j: score for j, score in scores.items() if j in kept}


# When a position wins a head: it is above those that the tie rule prefers, and no other is above it.
#
# Under a mask, n views of up to n positions would list n³ comparisons. But views differ only in where they end, so
# `Rivals` grows each position's conjunction outwards, a rival at a time, and every view takes a part of that: n² in
# all.


class _Rivals:
    """Keys that agree wherever the queries differ form a group, and compare alike for every query."""

    def __init__(self, scoring: Scoring[Polynomial, Id], guards: Guards, positive: Callable[[Polynomial], Id]) -> None:
        self.scoring, self.guards, self.positive = scoring, guards, positive
        first = scoring.queries[0]
        varying = [c for c in range(len(first)) if any(query[c] != first[c] for query in scoring.queries)]
        classes: dict[Polynomials, int] = {}
        self.groups = [classes.setdefault(tuple([key[c] for c in varying]), len(classes)) for key in scoring.keys]
        self._above_in_group = cache(partial(self._above, first))
        self._negation = cache(guards.negation)
        self._chains: dict[tuple[int, int], list[Id]] = {}  # from a position, in a direction

    def winners(self, query: Polynomials, ranked: Sequence[int], whole_view: range | None) -> Iterator[_GuardedWinners]:
        """`ranked` has the preferred first. `whole_view` is the view, if all of its candidates are ranked."""
        view = whole_view if self.scoring.mask.direction and len(self.scoring.asking) > 1 else None
        outsiders = cache(lambda group: [k for k in ranked if self.groups[k] != group])
        demands = {j: [self.scoring.among[j]] for j in ranked}
        for rank, j in enumerate(ranked):
            if view is not None:
                demands[j] += self._outlasts_group(j, view[0]), self._outlasts_group(j, view[-1])
            rivals = ranked[:rank] if view is None else [k for k in outsiders(self.groups[j]) if self._prefers(k, j)]
            self.guards.spend(len(rivals))
            for k in rivals:
                above = self._above_in_group(j, k) if self.groups[j] == self.groups[k] else self._above(query, j, k)
                demands[j].append(self._if_among(k, above))
                demands[k].append(self._if_among(j, self._negation(above)))
        return ((self.guards.conjunction(parts), (j,)) for j, parts in demands.items())

    def _outlasts_group(self, j: int, end: int) -> Id:
        """Whether j wins against the others of its group, from j to `end`."""
        step = 1 if end > j else -1
        chain = self._chains.setdefault((j, step), [TRUE])
        for k in range(j + step * len(chain), end + step, step):
            if self.groups[k] != self.groups[j] or self.scoring.among[k] == FALSE:
                chain.append(chain[-1])
                continue
            wins = self._above_in_group(j, k) if self._prefers(k, j) else self._negation(self._above_in_group(k, j))
            chain.append(self.guards.conjunction([chain[-1], self._if_among(k, wins)]))
        return chain[abs(end - j)]

    def _prefers(self, j: int, k: int) -> bool:
        return (k - j) * self.scoring.tie.step > 0

    def _above(self, query: Polynomials, j: int, k: int) -> Id:
        return self.positive(dot(query, map(difference, self.scoring.keys[j], self.scoring.keys[k])))

    def _if_among(self, k: int, demand: Id) -> Id:
        among = self.scoring.among[k]
        return demand if among == TRUE else self.guards.implication(among, demand)
