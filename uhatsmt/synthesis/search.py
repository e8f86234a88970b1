"""The search for a small formula that fits labelled words, and that a prover then accepts.

It works on a few dozen of the words. A formula that fits those is tried on all of them, and then given to the prover.
Each word that it fails on joins the few. Three methods take turns:

    enumerating   tries every formula, size by size, so it alone can show that a formula is the smallest
    shrinking     replaces parts of a formula that fits by smaller ones
    climbing      keeps the formulas of each size with the fewest errors, and tries their neighbours

Joining a formula with any other by a connective is one kind of neighbour, which gives Bolt's beam search for a cover.
"""

import heapq
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import TypeAlias

import numpy as np

from uhatsmt.synthesis.enumeration import Bank, Batch, binary, unary
from uhatsmt.synthesis.neighbours import Neighbours
from uhatsmt.synthesis.samples import Codes, Indices, Meter, Sample, fingerprints
from uhatsmt.synthesis.terms import FALSE, LAST, TRUE, Term, Vocabulary, written_size

# Whether the formula is proved right, or else words with their labels, on one of which it is wrong.
Prover: TypeAlias = Callable[[Term], bool | dict[Codes, bool]]
Steps: TypeAlias = Iterator[None]  # one for each time that there may be news

WORK = 2e9  # of a search with an effort of 1
_PROOF = 4e7  # what a call of the prover is charged
_FIRST_WORDS = 40
_SHORT = 8  # letters; the first words are no longer, if there are enough such words
_MOST_CELLS = 1 << 26  # to build one level from
_PASSES = 20  # the work of building a level, for each of its cells
_CLIMBING_WORDS = 128
_CLIMBING_CELLS = 1 << 22
_SUBSTITUTES, _OPERANDS = 2500, 150  # small formulas that may replace a part, or be joined to it
_LESSONS = 4  # mistakes of one formula that join the few words
_KEPT = 3  # neighbours of each size, from one batch
_MISSES = 24  # wrong formulas that fit the few words, before the search starts again with more
_SMALL = 12  # operators, up to which every size gets its turn in climbing


class Search:
    def __init__(
        self,
        vocabulary: Vocabulary,
        labels: dict[Codes, bool],
        prover: Prover | None = None,
        *,
        leaves: Sequence[Term] = (),  # beyond the names and constants
        max_depth: int | None = None,
    ) -> None:
        self.vocabulary, self.labels, self.prover, self.max_depth = vocabulary, labels, prover, max_depth
        self.leaves = [*vocabulary.atoms, TRUE, FALSE, LAST, *leaves]
        self.meter, self.random = Meter(), random.Random(0)
        self.everything = self._sample(list(labels))
        self.best: Term | None = None  # it fits, and is proved
        self.shallowest: Term | None = None  # so does this
        self.at_least = 0  # no formula with fewer operators fits
        self.nearest: dict[int, tuple[int, Term]] = {}  # by size, the fewest errors on all the words
        self._few = self._drawn(_FIRST_WORDS, _SHORT)
        self._promising: list[Term] = []  # from the last climb, for the next
        self._unproved: set[Term] = set()

    @property
    def is_smallest(self) -> bool:
        return self.best is not None and self.best.size <= self.at_least

    def front(self) -> list[tuple[int, Term]]:
        """Ever larger formulas with ever fewer errors, each after the number of those."""
        found: list[tuple[int, Term]] = []
        for _, (errors, formula) in sorted(self.nearest.items()):
            if not found or errors < found[-1][0]:
                found.append((errors, formula))
        return found

    def offer(self, formula: Term) -> bool:
        """Whether it fits and is proved. If it is wrong, the search learns from that."""
        if not self._fits(formula) or formula in self._unproved:
            return False
        if self.prover and formula is not self.best:
            self.meter.spent += _PROOF
            if (answer := self.prover(formula)) is not True:
                self._unproved.add(formula)
                if answer:
                    self.labels.update(answer)
                    self.everything, self.nearest = self._sample(list(self.labels)), {}
                    self._fits(formula)
                return False
        if self.best is None or written_size(formula) < written_size(self.best):
            self.best = formula
        self.shallowest = min(self.shallowest or formula, formula, key=lambda each: (each.depth, written_size(each)))
        return True

    def _fits(self, formula: Term) -> bool:
        if mistakes := self.everything.mistakes(formula):
            self._few[min(mistakes, key=len)] = None
        self._note(formula, len(mistakes))
        return not mistakes

    def _note(self, formula: Term, errors: int) -> None:
        if formula.size not in self.nearest or errors < self.nearest[formula.size][0]:
            self.nearest[formula.size] = errors, formula

    def _sample(self, words: Sequence[Codes]) -> Sample:
        return Sample({word: self.labels[word] for word in words}, self.vocabulary, self.meter)

    def _drawn(self, number: int, length: int) -> dict[Codes, None]:
        """As many with one label as with the other, if there are enough."""
        drawn: list[Codes] = []
        for label in (True, False):
            words = [word for word, own in self.labels.items() if own == label]
            self.random.shuffle(words)
            drawn += sorted(words, key=lambda word: max(len(word), length))[: number // 2]
        return dict.fromkeys(drawn)

    def _widen(self) -> None:
        """Errors are a poor guide on fewer words. This leaves room in the last block for counterexamples."""
        self._few |= self._drawn(max(0, _CLIMBING_WORDS - 16 - len(self._few)), 2 * _SHORT)

    def _bank(self, sample: Sample, cells: float) -> Bank:
        bank = Bank(sample, self.leaves, self.max_depth)
        while len(bank.levels) <= _SMALL and bank.next_cells() <= cells:
            bank.grow()
        return bank

    def _is_gain(self, size: int) -> bool:
        return self.best is None or size < written_size(self.best)

    # Enumerating

    def enumerating(self, work: float) -> Steps:
        end = self.meter.spent + work
        while not self.is_smallest and self.meter.spent < end:
            words = len(self._few)
            yield from self._by_size(Bank(self._sample(list(self._few)), self.leaves, self.max_depth), end)
            if len(self._few) == words:
                return

    def _by_size(self, bank: Bank, end: float) -> Steps:
        """Ends at the first size at which something fits the few words."""
        for size in count(self.at_least):
            while len(bank.levels) < size and self._can_grow(bank, end):
                bank.grow()
                yield
            if not self._is_gain(size) or size > 2 * len(bank.levels) or size > 2 * _SMALL:
                return
            tried = 0
            for formulas in bank.fits(size):
                if (
                    any(map(self.offer, formulas))
                    or self.meter.spent > end
                    or (tried := tried + len(formulas)) > _MISSES
                ):
                    yield
                    return
            if tried:
                return
            if size <= len(bank.levels) and size == self.at_least and self.max_depth is None:
                self.at_least += 1
            yield

    def _can_grow(self, bank: Bank, end: float) -> bool:
        return bank.next_cells() <= max(0, min(_MOST_CELLS, (end - self.meter.spent) / _PASSES))

    # Shrinking

    def shrinking(self, formula: Term, work: float) -> Steps:
        """The formula must fit all the words. The prover sees only where each descent ends."""
        end = self.meter.spent + work
        while self.meter.spent < end:
            words = len(self.labels)
            smaller = self._shrunk(formula, end)
            if self._is_gain(written_size(smaller)):
                self.offer(smaller)
            yield
            if len(self.labels) == words or not self._fits(formula):
                return

    def _shrunk(self, formula: Term, end: float) -> Term:
        self._widen()
        settled: set[Term] = set()  # parts for which nothing smaller was found
        sample = None
        while self.meter.spent < end:
            if sample is None or len(sample.words) < len(self._few):
                sample = self._sample(list(self._few))
                small = self._bank(sample, _CLIMBING_CELLS // 16).smallest(_SUBSTITUTES)
            around = Neighbours(sample, formula)
            for part in (part for part in around.parts if part.size and part not in settled):
                substitutes = Batch.joined([small, *around.regrouped(part)])
                whole = around.with_each(part, substitutes.only(np.flatnonzero(substitutes.sizes < part.size)))
                places = self._shallow(whole, sample.fitting(whole.columns[0]))
                fits = map(whole.term_at, places[np.argsort(whole.sizes[places], kind="stable")][:6].tolist())
                if smaller := next((each for each in fits if self._is_shrunk(each, formula)), None):
                    formula = smaller
                    break
                if len(sample.words) < len(self._few) or self.meter.spent > end:
                    break
                settled.add(part)
            else:
                break
        return formula

    def _is_shrunk(self, formula: Term, before: Term) -> bool:
        """A part that is smaller when written out may still lose the use of a definition."""
        self.meter.spent += 20_000 * written_size(before)
        return written_size(formula) <= written_size(before) and self._fits(formula)

    def _shallow(self, batch: Batch, places: Indices) -> Indices:
        return places if self.max_depth is None else places[batch.depths[places] <= self.max_depth]

    # Climbing

    def climbing(self, work: float) -> Steps:
        end = self.meter.spent + work
        self._widen()
        while not self.is_smallest and self.meter.spent < end:
            words = len(self._few)
            yield from self._climb(self._sample(list(self._few)), end)
            if len(self._few) == words:
                return

    def _rules(self, bank: Bank) -> Iterator[Batch]:
        """Each `G(a -> ...)` that no accepted word breaks, and each `F(a & ...)` that no other word meets.

        Specifications are often lists of these, and each is two operators beyond the bank.
        """
        sample, atoms = bank.sample, self.vocabulary.atoms
        bodies = bank.smallest(_CLIMBING_CELLS // (len(atoms) * sample.inside.size))
        for atom in atoms:
            trigger = Batch.of([atom], [sample.column(atom)])
            for outer, connective, judged in ("G", "->", sample.wanted), ("F", "&", ~sample.wanted):
                rules = unary(sample, outer, binary(sample, connective, trigger, bodies)).at_start()
                yield rules.only(np.flatnonzero(~((rules.columns[0] ^ sample.wanted) & judged).any(axis=0)))

    def _climb(self, sample: Sample, end: float) -> Steps:
        """Ends when the few words have proved too few."""
        bank, beam = self._bank(sample, _CLIMBING_CELLS), _Beam(sample, self.max_depth)
        outer = [unary(sample, operator, bank.levels[-1]) for operator in ("F", "G", "X")]
        covers = Batch.joined([batch.at_start() for batch in (*bank.levels, *outer, *self._rules(bank))]).distinct()
        substitutes, operands = bank.smallest(_SUBSTITUTES), bank.smallest(_OPERANDS)
        beam.add(covers, 10)
        if earlier := [*self._promising, *(formula for _, formula in self.front())]:
            beam.add(Batch.of(earlier, [sample.column(formula) for formula in earlier]).at_start())
        if self.best and self.best.size <= 4 * _SMALL:  # it may get errors on the way to a smaller one
            around = Neighbours(sample, self.best)
            for part in around.parts:
                beam.add(around.with_each(part, Batch.joined([substitutes, *around.regrouped(part)])))
        for errors, formula in beam.in_turn(self._is_gain):
            self._note(formula, len(mistakes := self.everything.mistakes(formula)))
            if not mistakes:
                yield from self.shrinking(formula, min(end - self.meter.spent, WORK / 20))
            elif errors == 0:
                self._few |= dict.fromkeys(sorted(mistakes, key=len)[:_LESSONS])
            if self.is_smallest or self.meter.spent > end or (mistakes and errors == 0):
                self._promising = beam.leaders()
                return
            around = Neighbours(sample, formula)
            own = around.batch([formula]).at_start()
            beam.add(Batch.joined([binary(sample, operator, own, covers) for operator in ("&", "|", "xor")]))
            parts = around.parts
            for part in parts if formula.size <= _SMALL else self.random.sample(parts, min(len(parts), 4)):
                changes = [substitutes, *around.wrapped(part, operands), *around.regrouped(part)]
                beam.add(around.with_each(part, Batch.joined(changes)))
            yield


class _Beam:
    """For each size, the formulas that wait for their turn, by their errors. No two label the words alike."""

    def __init__(self, sample: Sample, max_depth: int | None) -> None:
        self.sample, self.max_depth = sample, max_depth
        self.waiting: dict[int, list[tuple[int, int, Term]]] = defaultdict(list)
        self.sizes: dict[int, int] = {}  # the least for each way to label the words, by its hash
        self.arrivals = count()

    def add(self, batch: Batch, kept: int = _KEPT) -> None:
        if self.max_depth is not None:
            batch = batch.only(np.flatnonzero(batch.depths <= self.max_depth))
        errors, hashes = self.sample.errors(batch.columns[0]), fingerprints(batch.columns)
        order = np.argsort(batch.sizes * (len(self.sample.words) + 1) + errors, kind="stable")
        self.sample.meter.spent += 60 * len(batch) + 300_000
        for group in np.split(order, np.flatnonzero(np.diff(batch.sizes[order])) + 1) if len(order) else ():
            size, room = int(batch.sizes[group[0]]), kept
            for place in group[: 10 * kept].tolist():
                if room and size < self.sizes.get(key := int(hashes[place]), size + 1):
                    self.sizes[key], room = size, room - 1
                    heapq.heappush(self.waiting[size], (int(errors[place]), next(self.arrivals), batch.term_at(place)))

    def leaders(self) -> list[Term]:
        return [formula for queue in self.waiting.values() for *_, formula in heapq.nsmallest(_KEPT, queue)]

    def in_turn(self, is_wanted: Callable[[int], bool]) -> Iterator[tuple[int, Term]]:
        """Every fourth turn goes to the fewest errors of all, and the rest to the small sizes, one after another."""
        for turn in count():
            sizes = sorted(size for size, queue in self.waiting.items() if queue and is_wanted(size))
            if not sizes:
                return
            size = min(sizes, key=lambda size: self.waiting[size][0][0])
            small = [size for size in sizes if 4 <= size <= _SMALL]
            if turn % 4 and small and self.waiting[size][0][0]:
                size = small[(turn - turn // 4) % len(small)]
            errors, _, formula = heapq.heappop(self.waiting[size])
            yield errors, formula
