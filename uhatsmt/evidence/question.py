"""What a query asks, and the exact replay that confirms a counterexample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, TypeVar

from gmpy2 import mpq

from uhatsmt.errors import InputError, InternalError
from uhatsmt.evidence.verdicts import Witness
from uhatsmt.languages.answers import Kind
from uhatsmt.languages.language import Language, Signature, accepts, hints_about, style_of
from uhatsmt.languages.mismatches import Disagreement, Mismatch, Violation, with_outputs
from uhatsmt.languages.rasp.language import RaspProgram
from uhatsmt.languages.word import Word
from uhatsmt.languages.word_text import Style
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import Graph, Program
from uhatsmt.programs.unroll import Algebra

B = TypeVar("B")
R = TypeVar("R")


class Relation(StrEnum):
    EQUIV = "equiv"
    SUBSET = "subset"
    EMPTY = "empty"
    # `posed` turns these, and the equivalence of models that do not accept, into emptiness.
    SAME_OUTPUTS = "equiv --outputs"
    SATISFIES = "satisfies"


class View(NamedTuple):
    """A language and a word, to be explained."""

    language: Language
    signature: Signature
    word: Word
    kind: Kind | None = None  # of the answer, if not the language's own


class Assertion(NamedTuple):
    """A question in the user's terms, which is how a certificate states it."""

    relation: str
    languages: tuple[Language, ...]
    signature: Signature
    assumptions: tuple[Language, ...] = ()
    box: Sequence[Sequence[tuple[mpq, mpq]]] = ()
    answer: "bool | mpq | None" = None  # for robust


@dataclass(frozen=True)
class Question:
    relation: Relation
    languages: tuple[Language, ...]
    assumptions: tuple[Language, ...]
    signature: Signature
    stands_for: Assertion | None = None  # if the languages were built to answer some other question

    @classmethod
    def posed(
        cls, relation: Relation, sides: tuple[Language, ...], assumptions: tuple[Language, ...], signature: Signature
    ) -> "Question":
        """For languages with any kind of answer."""
        if signature.alphabet:  # a RASP program may have learnt its alphabet from another language
            sides = tuple(side.over(signature.alphabet) if isinstance(side, RaspProgram) else side for side in sides)
        first, second = sides[0], sides[-1]
        if relation is Relation.SATISFIES:
            first = first.read_by(second) if isinstance(first, RaspProgram) else first
            return cls(Relation.EMPTY, (Violation(with_outputs(first), second),), assumptions, signature)
        shared = next((kind for kind in first.kinds if kind in second.kinds), None)
        if (kind := shared if relation is Relation.EQUIV else Kind.OUTPUT) is None:
            mixed = f"{first.source} {first.kind.verb}, but {second.source} {second.kind.verb}"
            raise InputError(f"{mixed}; equiv --outputs compares outputs, and satisfies checks a formula about them")
        if relation is Relation.SAME_OUTPUTS or (relation is Relation.EQUIV and kind is not Kind.ACCEPT):
            differing = Disagreement(with_outputs(first), with_outputs(second), kind)
            return cls(Relation.EMPTY, (differing,), assumptions, signature)
        return cls(relation, sides, assumptions, signature)

    @property
    def mismatch(self) -> Mismatch | None:
        """For a question about numbers or outputs: its one language, that of the counterexamples."""
        return self.languages[0] if isinstance(self.languages[0], Mismatch) else None

    @property
    def sides(self) -> tuple[Language, ...]:
        """The languages as the user gave them."""
        return self.languages if self.mismatch is None else self.mismatch.sides

    @property
    def assertion(self) -> Assertion:
        relation = self.relation
        if isinstance(self.mismatch, Violation):
            relation = Relation.SATISFIES
        elif self.mismatch is not None:
            own = all(self.mismatch.kind_compared in side.kinds for side in self.sides)
            relation = Relation.EQUIV if own else Relation.SAME_OUTPUTS
        return self.stands_for or Assertion(relation.value, self.sides, self.signature, self.assumptions)

    @property
    def hints(self) -> list[str]:
        """Remarks on what is probably not meant, or not asked."""
        languages = [*self.sides, *self.assumptions, *filter(None, [self.mismatch])]
        hints = hints_about(languages)
        compared = self.mismatch.kind_compared if self.mismatch else self.relation is Relation.EQUIV and Kind.ACCEPT
        if compared in (Kind.ACCEPT, Kind.PREDICT) and all(getattr(side, "outputs", ()) for side in self.sides):
            hints.append("both models also have outputs, which were not compared; --outputs compares them")
        return hints

    def views(self, word: Word) -> list[View]:
        """What each side is shown of a word."""
        kind = self.mismatch.kind_compared if self.mismatch else None
        views = [View(side, self.signature, word, kind) for side in self.sides]
        if isinstance(self.mismatch, Violation):
            if self.mismatch.crash_on(self.signature, word):  # the specification has nothing to read
                return views[:1]
            views[1] = View(self.mismatch.specification, *self.mismatch.seen(self.signature, word))
        return views

    @cached_property
    def programs(self) -> tuple[Program, ...]:
        """Those of the languages, then those of the assumptions."""
        return tuple(language.program(self.signature) for language in (*self.languages, *self.assumptions))

    @cached_property
    def _style(self) -> Style:
        return style_of([*self.languages, *self.assumptions], self.signature)

    def refutation(self, algebra: Algebra[R, B] | Graph, answers: Sequence[B]) -> B:
        """Whether a word is a counterexample, given the answer of each program to it."""
        logic: Algebra[R, B] = algebra  # type: ignore[assignment]
        sides, assumed = answers[: len(self.languages)], answers[len(self.languages) :]
        if self.relation is Relation.EMPTY:
            return logic.conjunction([*assumed, *sides])
        orders = [sides, sides[::-1]] if self.relation is Relation.EQUIV else [sides]
        only = [logic.conjunction([inside, logic.negation(outside)]) for inside, outside in orders]
        return logic.conjunction([*assumed, logic.disjunction(only)])

    def witness(self, word: Word) -> Witness | None:
        """Runs the original languages on the word, and gives the witness if it is one."""
        answers = [accepts(program, word) for program in self.programs]
        if not self.refutation(Exact(), answers):
            return None
        shown = (
            answers[: len(self.languages)] if self.mismatch is None else self.mismatch.evidence(self.signature, word)
        )
        if shown is None:
            raise InternalError(f"the counterexample {word} does not replay on each side alone")
        word = self.signature.presented(word)
        return Witness(word if word.symbols else replace(word, style=self._style), tuple(shown))

    def replay(self, word: Word) -> Witness:
        """The witness for a word that a solver claims to be one."""
        if (witness := self.witness(word)) is None:
            raise InternalError(f"the counterexample {word} does not replay")
        return witness
