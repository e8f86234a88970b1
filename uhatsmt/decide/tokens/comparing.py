"""The counterexamples to a question at one length, as cubes.

Each model over tokens splits the cubes that the one before it left. The other languages run side by side as one
automaton, over each cube at once. Outputs are compared at each letter alone, and the cubes that are found may overlap.
A formula about a model's answer is one automaton for each answer, which judges the cubes that get that answer.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple, cast

import numpy as np

from uhatsmt.decide.findings import Progress
from uhatsmt.decide.letters import spelt
from uhatsmt.decide.rows import distinct_rows
from uhatsmt.decide.tokens.balls import Array
from uhatsmt.decide.tokens.batches import acceptance
from uhatsmt.decide.tokens.cubes import Keep, Space, chunks
from uhatsmt.decide.tokens.layered_dfa import LayeredDfa, TooLargeError, union_of
from uhatsmt.decide.tokens.model import TokenModel
from uhatsmt.decide.tokens.one_round import OneRound
from uhatsmt.decide.tokens.reading import Asked, compared_by, read_by
from uhatsmt.decide.tokens.scope import is_token_model, is_trained
from uhatsmt.decide.tokens.specification import Specification
from uhatsmt.decide.tokens.sums import Sums
from uhatsmt.decide.tokens.tabulating import Listing, Partition
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.question import Question
from uhatsmt.exact.enclosed import Enclosed
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.languages.answers import Kind, differ
from uhatsmt.languages.mismatches import Disagreement, Violation
from uhatsmt.languages.word import Word
from uhatsmt.programs.exact import Exact

_HANDED_ON = 1 << 17  # cubes, from one model to the next
_ENDS_AT_ONCE = 1 << 22
_STATES_AT_ONCE = 1 << 17  # of a union of cubes; a larger one is split at its first letters


class Comparison:
    def __init__(self, question: Question, is_case: bool = False) -> None:
        assert question.signature.alphabet
        self.question, self.symbols = question, len(question.signature.alphabet)
        self.sides = _sides(question)
        self.asked = [*self.sides, *map(Asked, question.assumptions)]
        is_split = is_trained if any(is_trained(asked.language) for asked in self.asked) else is_token_model
        # A model may predict too many numbers to run the automata of all side by side. Each is made when it is met.
        self.goes_by_cases = isinstance(question.mismatch, Violation) and self.sides[0].kind is Kind.PREDICT
        self.case = cache(self._case)
        others = dict.fromkeys(self.asked[self.goes_by_cases :])
        specified = [asked for asked in others if not is_split(asked.language)]
        self.specification = Specification(specified, question.signature, by_diagrams=self.sides if is_case else ())

    def _case(self, answer: Any) -> "Comparison":
        violation = self.question.mismatch
        assert isinstance(violation, Violation)
        if isinstance(answer, Enclosed):
            raise UndecidedError(f"the answer of {violation.model.source} is only enclosed, and so has no automaton")
        failing = violation.given(answer, self.question.signature)
        return Comparison(replace(self.question, languages=(failing,)), is_case=True)

    def counts(self, length: int, prefix: Sequence[int] = ()) -> Iterator[Progress]:
        """Bounds on the counterexamples that begin with `prefix`. The last are exact."""
        search = _Search(self, length, prefix)
        if (sums := search.sums()) is not None:
            bounds = sums.search(with_bounds=True)
            words = search.space.size(search.root)
            return (Progress(length, 1 - (most - least) / words, least, most) for least, most, _ in bounds)
        return search.disjoint() if len(search.positions) == 1 else search.united()

    def counterexample(self, length: int) -> Word | None:
        search = _Search(self, length)
        if (sums := search.sums()) is not None:
            word = next((found.word for found in sums.search(with_bounds=False) if found.word), None)
            return None if word is None else spelt(self.question.signature, word)
        for position in search.positions:
            for dfa, cubes, ends in search.judged(search.root, position):
                if dfa.count(cubes, ends):
                    k = dfa.reaches(cubes, ends).argmax()
                    return spelt(self.question.signature, dfa.first_word(cubes[k], ends[k]))
        return None

    def refutes(self, given: Mapping[Asked, Any]) -> bool:
        """Whether a word with these answers is a counterexample. If the question goes by cases, whether it may be."""
        answers: list[Any] = [given[asked] for asked in self.asked]
        if isinstance(self.question.mismatch, Disagreement):
            answers[:2] = [differ((answers[0],), (answers[1],))]
        elif self.goes_by_cases:
            answers[0] = True
        elif len(self.sides) == 3:  # a formula about a verdict
            is_accepted, fails_if_rejected, fails_if_accepted = answers[:3]
            answers[:3] = [fails_if_accepted if is_accepted else fails_if_rejected]
        return self.question.refutation(Exact(), answers)


def _sides(question: Question) -> list[Asked]:
    mismatch, signature = question.mismatch, question.signature
    if isinstance(mismatch, Disagreement):
        return compared_by(mismatch, signature)
    if isinstance(mismatch, Violation):
        match list(read_by(mismatch)):
            case [Asked(kind=Kind.PREDICT) as prediction]:
                return [prediction]
            case [Asked(kind=Kind.ACCEPT) as verdict]:
                return [verdict, *(Asked(mismatch.given(answer, signature)) for answer in (ZERO, ONE))]
            case []:
                return [Asked(mismatch.given(ZERO, signature))]
    return list(map(Asked, question.languages))


class _Judged(NamedTuple):
    """Disjoint cubes. A word of one is a counterexample if it leads the automaton to one of the cube's ends."""

    dfa: LayeredDfa
    cubes: Array
    ends: Array


class _Search:
    def __init__(self, comparison: Comparison, length: int, prefix: Sequence[int] = ()) -> None:
        self.comparison, self.space, self.prefix = comparison, Space(comparison.symbols, length), prefix
        self.root = self.space.beginning(prefix)
        self.positions: Sequence[int | None] = range(length) if comparison.asked[0].kind is Kind.OUTPUT else [None]
        if isinstance(mismatch := comparison.question.mismatch, Disagreement) and mismatch.position is not None:
            self.positions = range(length)[mismatch.position :][:1]
        self._specified, self.dfa = comparison.specification.at_length(length, prefix)
        self._splitting = [asked for asked in dict.fromkeys(comparison.asked) if asked not in self._specified]
        # A language that can only be run comes last, on the smallest cubes.
        self._splitting.sort(key=lambda asked: (not is_trained(asked.language), not is_token_model(asked.language)))
        choices = [(False, True) if asked.kind is Kind.ACCEPT else ((0,), (1,)) for asked in self._splitting]
        self._matters = np.any([self._ends(answers) for answers in product(*choices)], axis=0)
        keep = None if self._matters.all() else partial(self.dfa.reaches, ends=self._matters)
        self._splitters = [self._splitter(asked, keep) for asked in self._splitting]
        self._ends_by_number = cache(
            lambda row: self._ends([splitter.values[k] for splitter, k in zip(self._splitters, row, strict=True)])
        )
        self._case = cache(lambda answer: _Search(comparison.case(answer), length, prefix))

    def _splitter(self, asked: Asked, keep: Keep) -> Partition | Listing:
        signature, length = self.comparison.question.signature, self.space.length
        if is_token_model(asked.language):
            return Partition(TokenModel(asked, signature, length), keep, self.prefix)
        return Listing(acceptance(asked.language, signature, length), self.space, keep)

    def _ends(self, answers: Sequence[Any]) -> Array:
        """The last states of the automaton in which a word with these answers is a counterexample."""
        asked, refutes = [*self._splitting, *self._specified], self.comparison.refutes
        verdicts = {said: refutes(dict(zip(asked, [*answers, *said], strict=True))) for said in set(self.dfa.answers)}
        return np.array([verdicts[said] for said in self.dfa.answers])

    def sums(self) -> Sums | None:
        """If the question is one for that method: the automaton tells which single class, if any, is right."""
        match self._splitters:
            case [Partition(one_round=OneRound(heads=[_], is_linear=True) as round)] if (
                not self.comparison.goes_by_cases
            ):
                values = [round.model.reader.values[round.answer_number(k)] for k in range(round.classes)]
                fails = np.array([self._ends([value]) for value in values])
                right = ~fails & fails.any(0)
                if (right.sum(0) <= 1).all():
                    sums = Sums(round, self.dfa, right, fails.all(0), self.root)
                    return sums if sums.is_small else None
        return None

    def _split(self, cubes: Array, position: int | None) -> Iterator[tuple[Array, Array]]:
        """Disjoint parts of the cubes, each with the number of each splitter's answer."""
        batches = iter([(cubes, np.zeros((len(cubes), 0), int))] if self._matters.any() else [])
        for asked, splitter in zip(self._splitting, self._splitters, strict=True):
            batches = _refined(splitter, batches, position if asked.kind is Kind.OUTPUT else None)
        return batches

    def _judged(self, parts: Array, answers: Array) -> Iterator[_Judged]:
        if self.comparison.goes_by_cases:
            column = self._splitting.index(self.comparison.sides[0])
            for number in np.unique(answers[:, column]).tolist():
                (answer,) = self._splitters[column].values[number]  # type: ignore[misc]
                yield from self._case(answer).judged(parts[answers[:, column] == number], None)
            return
        distinct, index = distinct_rows(answers)
        ends: Array = np.array([self._ends_by_number(tuple(row)) for row in answers[distinct].tolist()])
        for part in chunks(len(parts), _ENDS_AT_ONCE // len(self.dfa.answers)):
            yield _Judged(self.dfa, parts[part], ends[index[part]])

    def judged(self, cubes: Array, position: int | None) -> Iterator[_Judged]:
        for parts, answers in self._split(cubes, position):
            yield from self._judged(parts, answers)

    def _at_stake(self, cubes: Array) -> int:
        """The words of disjoint cubes that some answers of the models would make counterexamples."""
        if self._matters.all():
            return self.space.size(cubes)
        return self.dfa.count(cubes, np.broadcast_to(self._matters, (len(cubes), len(self._matters))))

    def disjoint(self) -> Iterator[Progress]:
        """Counts for a single answer, whose cubes do not overlap."""
        length, found = self.space.length, 0
        left = total = self._at_stake(self.root)
        for parts, answers in self._split(self.root, self.positions[0]):
            found += sum(dfa.count(cubes, ends) for dfa, cubes, ends in self._judged(parts, answers))
            left -= self._at_stake(parts)
            yield Progress(length, 1 - left / max(total, 1), found, found + left)
        yield Progress(length, 1.0, found, found)

    def united(self) -> Iterator[Progress]:
        """Counts for outputs, whose cubes overlap. The automaton has only assumptions, so all have the same ends.

        Until the union is counted, it has at least the words that differ at any one letter.
        """
        space, differing, total = self.space, [self.space.everything(0)], self._at_stake(self.root)
        by_letter = [0] * space.length
        for position in cast(range, self.positions):
            for _, cubes, ends in self.judged(self.root, position):
                differing.append(cubes[ends.any(1)])
                by_letter[position] += self._at_stake(differing[-1])
                yield Progress(space.length, position / (2 * space.length), max(by_letter), total)
        found, left = 0, space.size(self.root)
        assumed = LayeredDfa(space, self.dfa.steps, [(matters,) for matters in self._matters])
        pending = [(np.concatenate(differing), len(self.prefix))]
        while pending:
            cubes, fixed = pending.pop()
            try:
                union = union_of(space, cubes, _STATES_AT_ONCE + 2 * space.length)
            except TooLargeError:
                for bit in space.bits:
                    pending.append((narrowed := cubes[(cubes[:, fixed] & bit) != 0], fixed + 1))
                    narrowed[:, fixed] = bit
                continue
            both = assumed.beside(union)
            found += both.count(space.everything(), both.accepting[None])
            left -= space.symbols ** (space.length - fixed)
            done = 1 - left / (2 * space.size(self.root))
            yield Progress(space.length, done, max(found, *by_letter), min(found + left, sum(by_letter), total))
        yield Progress(space.length, 1.0, found, found)


def _refined(
    splitter: Partition | Listing, batches: Iterable[tuple[Array, ...]], position: int | None
) -> Iterator[tuple[Array, Array]]:
    """Adds a column of answers. A model ranks its states anew for each batch, so it is given large ones."""
    for cubes, answers in _gathered(batches):
        for parts, origins, more in splitter.answers(cubes, position):
            yield parts, np.column_stack([answers[origins], more])


def _gathered(batches: Iterable[tuple[Array, ...]]) -> Iterator[tuple[Array, ...]]:
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        if (size := size + len(batch[0])) >= _HANDED_ON:
            yield tuple(map(np.concatenate, zip(*held, strict=True)))
            held, size = [], 0
    if held:
        yield tuple(map(np.concatenate, zip(*held, strict=True)))
