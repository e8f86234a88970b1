"""The language that is being described, as the search may question it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from math import inf
from random import Random

from uhatsmt.decide.asking import ask
from uhatsmt.decide.lengths import LengthsArgument, resolve_lengths
from uhatsmt.decide.letters import is_propositional, letter_codes, spelt
from uhatsmt.decide.obstacles import enclosed_part
from uhatsmt.decide.scheduler import load_strategies
from uhatsmt.decide.settings import Settings
from uhatsmt.errors import InputError, InternalError, UndecidedError
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.evidence.verdicts import Holds, Lengths, Refuted, Verdict
from uhatsmt.formats.labelled_words import MAX_LENGTH
from uhatsmt.formats.ltl import read_formula
from uhatsmt.languages.formula import Formula
from uhatsmt.languages.language import Language, Signature, accepts, signature_of, with_alphabet
from uhatsmt.processes.workers import Budget
from uhatsmt.programs.graph import Program
from uhatsmt.queries.describing.watching import vocabulary_of
from uhatsmt.synthesis.samples import Codes
from uhatsmt.synthesis.tables import Table, mutated, random_words, short_words
from uhatsmt.synthesis.terms import Term, Vocabulary, has_counts

_MOST_WORDS = 1500
_SAMPLE_WORK = 1_000_000  # nodes of the program times letters, for the words that the search starts with
_STAND_IN = 40  # operators
_NEAR_MISSES = 12  # words near a counterexample that are labelled with it


@dataclass
class Subject:
    language: Language
    signature: Signature
    vocabulary: Vocabulary
    budget: Budget
    lengths: Lengths = "all"
    enclosed: str | None = None  # names a part that no solver takes, such as softmax
    table: Table | None = None  # it answers as the language does at these lengths, and far sooner
    patience: float = inf  # seconds of processor time for one comparison
    work: int = 0  # of running the language, in nodes times letters
    _labels: dict[Codes, bool] = field(default_factory=dict)

    @cached_property
    def _program(self) -> Program:
        return self.language.program(self.signature)

    @property
    def limits(self) -> Settings:
        return Settings(max(self.budget.remaining, 0.01) + 1, self.budget.memory, certify=False)

    def accepts(self, word: Codes) -> bool:
        if self.table:
            return self.table.accepts(word)
        if word not in self._labels:
            self.work += len(self._program.graph.nodes) * len(word)
            self._labels[word] = accepts(self._program, spelt(self.signature, word))
        return self._labels[word]

    def sample(self, lengths: Sequence[int]) -> dict[Codes, bool]:
        """As many labelled words as come cheaply: the shortest, and random ones."""
        letters, labels, end = self.vocabulary.letters, dict[Codes, bool](), self.work + _SAMPLE_WORK
        short = (word for word in short_words(letters) if len(word) in lengths)
        for word in islice(chain(short, random_words(letters, lengths)), _MOST_WORDS):
            if self.work < end or len(labels) < 64:
                labels[word] = self.accepts(word)
        return labels

    def formula(self, formula: Term) -> Formula:
        return read_formula(self.vocabulary.text(formula), "the formula that was found")

    def compare(self, other: Language) -> Verdict:
        load_strategies()
        question = Question.posed(Relation.EQUIV, (self.language, other), (), self.signature)
        return ask(question, self.lengths, self.limits, self.patience)

    def confirms(self, other: Language, what: str) -> bool:
        """Whether `equiv` proves what must be true."""
        if isinstance(verdict := self.compare(other), Refuted):
            raise InternalError(f"the {what} of {self.language.source} differs from it on {verdict.witness.word}")
        return isinstance(verdict, Holds)

    def counterexample(self, verdict: Refuted) -> Codes:
        return tuple(letter_codes(self.signature, verdict.witness.word))

    def prove(self, formula: Term) -> bool | dict[Codes, bool]:
        """The prover of a search. Once proved, a small formula stands in for the language, to speed later proofs."""
        verdict = self.compare(language := self.formula(formula))
        if isinstance(verdict, Holds) and formula.size <= _STAND_IN and not has_counts(formula):
            self.language = replace(language, source=self.language.source)
        if not isinstance(verdict, Refuted):
            return isinstance(verdict, Holds)
        word, draw = self.counterexample(verdict), Random(0)
        labels = {word: verdict.witness.accepted[0]}
        for _ in range(_NEAR_MISSES):
            near = mutated(word, self.vocabulary.letters, draw)
            if self.lengths == "all" or len(near) in self.lengths:
                with suppress(UndecidedError):  # a value is only enclosed
                    labels[near] = self.accepts(near)
        return labels


def subject_of(language: Language, lengths: LengthsArgument, budget: Budget) -> Subject:
    signature = signature_of([language])
    program = language.program(signature)
    if not signature.alphabet and not is_propositional(program):
        raise InputError(f"{language.source} reads numbers; this needs an alphabet, or a formula of propositions")
    wanted = resolve_lengths(lengths, [language], [program])
    if wanted != "all" and wanted[-1] > MAX_LENGTH:
        raise InputError(f"a formula is sought at lengths up to {MAX_LENGTH}, not {wanted[-1]}; give others with -n")
    language = with_alphabet(language, signature.alphabet) if signature.alphabet else language
    return Subject(
        language, signature, vocabulary_of(signature, language.source), budget, wanted, enclosed_part(program)
    )
