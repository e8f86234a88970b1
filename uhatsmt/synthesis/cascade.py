"""A formula for any star-free language, from a cascade of its DFA in the manner of the holonomy decomposition.

At each position we know a set that holds the DFA's state, and for each such set we have a past formula that says when
it is the one. At first there is one set, of all the states. Each round replaces some of the largest sets by smaller
ones, until every set is a single state.

A move is a set, a letter and the set that may come next, which holds the image of the first. It *carries* if it maps
one of the largest sets one to one onto another. A round takes a strongly connected component of such moves that no
other leads to. Any other move into the component has a smaller image, which *resets* what we know. Carrying moves then
take that image along. A cycle of them permutes a set, and in a star-free language it must fix every state. So all ways
between two sets of the component map them alike, and the image depends only on the last reset and on the present set.
"The last reset was of this kind" is one `S`.

The dead state is left out. The formulas are right until the word first dies, and a `G` says that it never does.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple, TypeAlias

from uhatsmt.errors import UndecidedError
from uhatsmt.synthesis.tables import Table
from uhatsmt.synthesis.terms import FALSE, LAST, TRUE, Term, Vocabulary, all_of, any_of, negation, term, written_size
from uhatsmt.walks import reached

MAX_SETS = 2000
States: TypeAlias = frozenset[int]


class _Move(NamedTuple):
    source: States
    letter: int
    target: States


class _Direction(NamedTuple):
    """The operators that look at what was read before."""

    strong: str
    weak: str
    since: str


_FORWARDS, _BACKWARDS = _Direction("Y", "Z", "S"), _Direction("X", "wX", "U")


def constructed(table: Table, vocabulary: Vocabulary) -> Term:
    """The shortest from reading the word in either direction, for the language or its complement."""
    if formulas := list(_formulas(table, vocabulary)):
        return min(formulas, key=written_size)
    raise UndecidedError(f"the cascade of its DFA passed the limit of {MAX_SETS} sets of states")


def _formulas(table: Table, vocabulary: Vocabulary) -> Iterator[Term]:
    for own, direction in (table, _FORWARDS), (table.reversal(4 * len(table.rows)), _BACKWARDS):
        if own is None:
            continue
        with suppress(UndecidedError):
            yield _Cascade(own, vocabulary, direction).formula()
        if any(own.accepting[sink] for sink in own.sinks):
            with suppress(UndecidedError):
                yield negation(_Cascade(own.complement(), vocabulary, direction).formula())


class _Cascade:
    def __init__(self, table: Table, vocabulary: Vocabulary, direction: _Direction) -> None:
        self.table, self.vocabulary, self.direction = table, vocabulary, direction
        self.live = self.initial = frozenset(table.live)  # the second is the set before the first letter
        self.formulas = {self.live: TRUE}
        self._image = cache(lambda states, letter: self.live.intersection([table.rows[q][letter] for q in states]))
        self._alike: Counter[object] = Counter()  # in this round, the moves with each letter, and with each source too
        self.moves = [_Move(self.live, a, self.live) for a in table.letters if self._image(self.live, a)]

    def formula(self) -> Term:
        if not self.live:
            return FALSE
        rounds = 0
        while max(map(len, self.formulas)) > 1:
            self._refine(self._component())
            if (rounds := rounds + 1) + len(self.formulas) > MAX_SETS:
                raise UndecidedError
        deaths, endings = [], []
        for states, formula in self.formulas.items():
            fatal = [letter for letter in self.table.letters if not self._image(states, letter)]
            deaths.append(all_of([self._before(states), self.vocabulary.one_of(fatal)]))
            endings += [formula] * self.table.accepting[min(states)]
        ending = TRUE if len(endings) == len(self.formulas) else any_of(endings)
        if self.direction is _FORWARDS and ending is not TRUE:
            ending = term("F", all_of([LAST, ending]))
        death = any_of(deaths)
        return ending if death is FALSE else all_of([term("G", negation(death)), ending])

    def _before(self, states: States) -> Term:
        formula = self.formulas[states]
        if states == self.initial:
            return TRUE if formula is TRUE else term(self.direction.weak, formula)
        return FALSE if formula is FALSE else term(self.direction.strong, formula)

    def _carries(self, move: _Move) -> bool:
        return len(self._image(move.source, move.letter)) == len(move.target)

    def _component(self) -> dict[States, dict[int, int]]:
        """For each of its sets, the state of the first set that each state stands for."""
        first = max(self.formulas, key=len)
        onward, back = defaultdict(list), defaultdict(list)
        for move in self.moves:
            if len(move.source) == len(move.target) == len(first) and self._carries(move):
                onward[move.source].append(move)
                back[move.target].append(move)
        while True:
            above = dict.fromkeys(reached([first], lambda states: (move.source for move in back[states])))
            below = dict.fromkeys(reached([first], lambda states: (move.target for move in onward[states])))
            if not (higher := [states for states in above if states not in below]):
                break
            first = higher[-1]
        names = {first: {state: state for state in first}}
        for states in below:
            for _, letter, target in onward[states] if states in above else ():
                if target in above and target not in names:
                    names[target] = {self.table.rows[state][letter]: name for state, name in names[states].items()}
        return names

    def _refine(self, names: dict[States, dict[int, int]]) -> None:
        def named(states: States, whole: States) -> States:
            return frozenset(names[whole][state] for state in states)

        def part(kind: States, whole: States) -> States:
            return frozenset(state for state, name in names[whole].items() if name in kind)

        entering = [move for move in self.moves if move.target in names]
        carrying = [move for move in entering if self._carries(move)]
        images = {m: named(self._image(m.source, m.letter), m.target) for m in entering if not self._carries(m)}
        start = [named(frozenset({0}), self.initial)] if self.initial in names and 0 in self.initial else []
        # A larger kind serves for those that it contains, and fewer kinds make a shorter formula.
        kinds: list[States] = []
        for kind in sorted(dict.fromkeys([*images.values(), *start]), key=len, reverse=True):
            kinds += [] if any(kind <= other for other in kinds) else [kind]
        resets = {move: next(kind for kind in kinds if image <= kind) for move, image in images.items()}
        first_kind = next((kind for kind in kinds if start and start[0] <= kind), None)
        self._alike = _tally(self.moves)
        conditions = {kind: self._last_reset(kind, resets, carrying, kind == first_kind) for kind in kinds}

        moves = [move for move in self.moves if move.source not in names and move.target not in names]
        for move in (move for move in self.moves if move.source in names or move.target in names):
            for source in [part(kind, move.source) for kind in kinds] if move.source in names else [move.source]:
                if image := self._image(source, move.letter):
                    target = image if move.target in names else move.target
                    target = part(resets[move], move.target) if move in resets else target
                    moves.append(_Move(source, move.letter, target))
        self.moves = list(dict.fromkeys(moves))
        entered = {move.target for move in self.moves}
        for whole in names:
            formula = self.formulas.pop(whole)
            for kind in kinds:
                states = part(kind, whole)
                own = all_of([formula, conditions[kind]]) if states in entered else FALSE
                self.formulas[states] = any_of([self.formulas.get(states, FALSE), own])
        if first_kind:
            self.initial = part(first_kind, self.initial)

    def _last_reset(self, kind: States, resets: dict[_Move, States], carrying: list[_Move], is_first: bool) -> Term:
        """It need only be right inside the component. With `is_first`, it also holds if there has been no reset."""
        own = self._taken([move for move in resets if resets[move] == kind])
        if not carrying and not is_first:
            return own
        others = self._taken([move for move in resets if resets[move] != kind])
        if others is FALSE and is_first:
            return TRUE
        if not carrying:
            return own
        goal, spoiler = (others, own) if is_first else (own, others)
        hold = min(self._taken(carrying), negation(spoiler), key=lambda formula: formula.size)
        since = term(self.direction.since, hold, goal)
        return negation(since) if is_first else since

    def _taken(self, chosen: list[_Move]) -> Term:
        """That the move into this position is one of these. It tests no more than tells them from the others."""
        tally = _tally(chosen)
        letters: dict[tuple[Term, Term], list[int]] = defaultdict(list)
        for source, letter, target in chosen:
            before = self._before(source) if tally[letter] < self._alike[letter] else TRUE
            after = self.formulas[target] if tally[source, letter] < self._alike[source, letter] else TRUE
            letters[before, after].append(letter)
        befores: dict[tuple[Term, Term], list[Term]] = defaultdict(list)
        for (before, after), own in letters.items():
            befores[self.vocabulary.one_of(own), after].append(before)
        return any_of(all_of([letter, any_of(own), after]) for (letter, after), own in befores.items())


def _tally(moves: list[_Move]) -> Counter[object]:
    return Counter([move.letter for move in moves] + [move[:2] for move in moves])
