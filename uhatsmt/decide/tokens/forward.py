"""The forward pass of a model over tokens, on a batch of words of one length.

Only what the answer needs is computed, so the last layer runs only where it is read. Each vector is computed once for
all the words that agree in the letters that it depends on: once for each symbol if that is a single letter, and
otherwise once for each run of words with the same beginning. In a causal model, a word then costs little more than its
last letter, if the words come in order.

The bound on rounding grows by a factor of up to some hundreds with each softmax layer. So from four layers on, many
words may need enclosures.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from math import gcd
from typing import NamedTuple, assert_never

import numpy as np

from uhatsmt.decide.tokens import columns
from uhatsmt.decide.tokens.balls import Array, Balls
from uhatsmt.decide.tokens.columns import Columns, Seen
from uhatsmt.decide.tokens.cubes import in_whole_runs
from uhatsmt.decide.tokens.rounds import candidates_of
from uhatsmt.decide.tokens.steps import Apply, Attend, Input, Step, Sum, Turn, sources
from uhatsmt.walks import parts_first

COLUMNS_AT_ONCE = 2048  # fewer would fit the cache better, but pay more for Python
# Once it has freed a block of this many bytes, glibc stops giving smaller ones back to the system after each step.
_LARGEST_REUSED = 30 << 20
_MOST_KEPT = 1 << 25  # numbers, of all positions together
_SHARING = 8  # askers, for which a product of matrices beats copying the keys


class _Part(NamedTuple):
    """Every `stride`th word of a range."""

    start: int
    stop: int
    stride: int


def positions_seen(step: Attend, position: int, count: int) -> range:
    """Those whose values it needs."""
    head, seen = step.head, candidates_of(step.head, position, count)
    is_blind = not step.scoring and head.softmax is None and not head.tie.averages
    return seen[:: head.tie.step][:1] if is_blind else seen


class Forward:
    def __init__(self, last: Step, symbols: Array, positions: Array, length: int) -> None:
        """The two arrays have a column for each symbol, and for each position with any end marker."""
        self.last, self.symbols, self.positions, self.length = last, symbols, positions, length
        self.count = positions.shape[1]
        self.reads, self.table = cache(self._reads), cache(self._table)
        self.table_of_singles = cache(lambda step, position: self.table(step, position).as_singles())
        np.empty(_LARGEST_REUSED, np.uint8)
        steps = list(parts_first([last], sources))
        uses = Counter(source for step in steps for source in sources(step))
        attended = {source for step in steps if isinstance(step, Attend) for source in (step.value, *step.scoring[1:])}
        self.kept = attended | {step for step in steps if uses[step] > 1}

    def needs(self, step: Step, position: int) -> list[tuple[Step, int]]:
        """For a head: its values, and then its keys and its query if it has a choice to make."""
        if not isinstance(step, Attend):
            return [(source, position) for source in sources(step)]
        seen = positions_seen(step, position, self.count)
        values = [(step.value, j) for j in seen]
        if len(seen) < 2 or not step.scoring:
            return values
        return [*values, *((step.scoring[1], j) for j in seen), (step.scoring[0], position)]

    def _reads(self, step: Step, position: int) -> range:
        """A range with all the letters that it depends on."""
        if isinstance(step, Input):
            return range(position, position + (step.is_letter and position < self.length))
        found = [letters for need in self.needs(step, position) if (letters := self.reads(*need))]
        return range(min(r.start for r in found), max(r.stop for r in found)) if found else range(0)

    def _table(self, step: Step, position: int) -> Columns:
        """For a step that depends on one letter, with a column for each symbol; or on none, with a single column."""
        if isinstance(step, Input):
            letter = self.symbols if position < self.length else np.zeros((len(self.symbols), 1))
            return Columns.rounded(letter if step.is_letter else self.positions[:, [position]])
        given = [self.table(*need) for need in self.needs(step, position)]
        count = max((len(x.distance) for x in given), default=1)
        given = [x if len(x.distance) == count else x[np.zeros(count, np.intp)] for x in given]
        if isinstance(step, Attend) and len(seen := positions_seen(step, position, self.count)) > 1:
            values, keys = given[: len(seen)], given[len(seen) : -1]
            scored = Seen([], keys, count).scores(given[-1]) if step.scoring else None
            return _attention(step, Seen([], values, count), scored)
        return pointwise(step, position, given)

    def vectors(self, words: Array, positions: Sequence[int], in_singles: bool = False) -> Balls:
        """The last vectors, with a row for each word and then each of these positions."""
        batch, parts = _Batch(self, words, in_singles), []
        for start in range(0, len(words), batch.size):
            part = _Part(start, min(start + batch.size, len(words)), 1)
            parts.append([batch.spread(self.last, position, part) for position in positions])
        middle = np.concatenate([np.array([x.middle for x in part]).transpose(2, 0, 1) for part in parts])
        distance = np.concatenate([np.array([x.distance for x in part]).T for part in parts]).ravel()
        return Columns(middle.reshape(len(distance), -1).T, distance).as_balls()


def pointwise(step: Step, position: int, given: Sequence[Columns]) -> Columns:
    match step:
        case Sum():
            return columns.summed(step, given)
        case Apply():
            return columns.applied(step, given)
        case Turn():
            return columns.turned(step, position, *given)
        case Attend():  # with one position to look at, or none
            return given[0] if given else Columns.rounded(np.zeros((step.width, 1)))
        case Input():
            raise TypeError("an input is a table")
    assert_never(step)


def _attention(step: Attend, values: Seen, scored: tuple[Array, Array] | None) -> Columns:
    if scored is None:
        return columns.soft_mean(np.zeros((values.count, values.askers), values.dtype), 0.0, values)
    return (columns.hard_pick if step.head.softmax is None else columns.soft_mean)(*scored, values)


class _Batch:
    def __init__(self, forward: Forward, words: Array, in_singles: bool) -> None:
        self._table = forward.table_of_singles if in_singles else forward.table
        self.forward, self.letters = forward, np.ascontiguousarray(words.T)
        # For each position, a number of words that divides every run that agrees up to there.
        self.runs, changes = list[int](), np.zeros(len(words) - 1, bool)
        for letters in self.letters:
            if not self.runs or self.runs[-1] > 1:
                changes |= letters[1:] != letters[:-1]
                run = int(np.gcd.reduce(changes.nonzero()[0] + 1, initial=len(words)))
            self.runs.append(run)
        room = _MOST_KEPT // (forward.count * sum(step.width for step in forward.kept) + 1) + 1
        self.size = in_whole_runs(min(COLUMNS_AT_ONCE * (1 + in_singles), room), self.runs)
        self._latest: dict[tuple[Step, int], tuple[_Part, Columns]] = {}

    def _run_of(self, step: Step, position: int) -> int:
        letters = self.forward.reads(step, position)
        return self.runs[letters[-1]] if letters else self.letters.shape[1]

    def spread(self, step: Step, position: int, wanted: _Part) -> Columns:
        """With a column for each word of the part. Its stride divides the run of the step."""
        if len(letters := self.forward.reads(step, position)) < 2:
            table = self._table(step, position)
            symbols = self.letters[letters[0] if letters else 0, slice(*wanted)]
            return table[symbols if letters else np.zeros_like(symbols)]
        # The parts of longer runs are larger, and each holds whole parts of the shorter runs.
        run = self._run_of(step, position)
        start = wanted.start - wanted.start % (self.size * run)
        part = _Part(start, min(start + self.size * run, self.letters.shape[1]), run)
        if (latest := self._latest.get((step, position))) is None or latest[0] != part:
            latest = part, self._computed(step, position, part)
            if step in self.forward.kept or part != wanted:
                self._latest[step, position] = latest
        return latest[1] if part == wanted else latest[1][(np.arange(*wanted) - start) // run]

    def _computed(self, step: Step, position: int, part: _Part) -> Columns:
        needs = self.forward.needs(step, position)
        if not isinstance(step, Attend) or len(needs) < 2:
            return pointwise(step, position, [self.spread(*need, part) for need in needs])
        seen = positions_seen(step, position, self.forward.count)
        attended = step.value, *step.scoring[1:]
        runs = {j: gcd(part.start, part.stop, *(self._run_of(source, j) for source in attended)) for j in seen}
        shared = [j for j in seen if runs[j] >= _SHARING * part.stride]
        coarse, own = part._replace(stride=gcd(*(runs[j] for j in shared))), [j for j in seen if j not in shared]

        def gathered(source: Step) -> Seen:
            first, rest = [self.spread(source, j, coarse) for j in shared], [self.spread(source, j, part) for j in own]
            return Seen(first, rest, len(range(*part)))

        if not step.scoring:
            return _attention(step, gathered(step.value), None)
        query, key = step.scoring
        return _attention(step, gathered(step.value), gathered(key).scores(self.spread(query, position, part)))
