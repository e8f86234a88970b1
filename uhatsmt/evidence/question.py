"""What a query asks, and the exact replay that confirms a counterexample."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TypeVar

from uhatsmt.errors import InternalError
from uhatsmt.evidence.verdicts import Witness
from uhatsmt.languages.language import Language, Signature, accepts
from uhatsmt.languages.word import Word
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import Graph, Program
from uhatsmt.programs.unroll import Algebra

B = TypeVar("B")
R = TypeVar("R")


class Relation(StrEnum):
    EQUIV = "equiv"
    SUBSET = "subset"
    EMPTY = "empty"


@dataclass(frozen=True)
class Question:
    relation: Relation
    languages: tuple[Language, ...]
    assumptions: tuple[Language, ...]
    signature: Signature

    @cached_property
    def programs(self) -> tuple[Program, ...]:
        """Those of the languages, then those of the assumptions."""
        return tuple(language.program(self.signature) for language in (*self.languages, *self.assumptions))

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
        return Witness(self.signature.presented(word), tuple(answers[: len(self.languages)]))

    def replay(self, word: Word) -> Witness:
        """The witness for a word that a solver claims to be one."""
        if (witness := self.witness(word)) is None:
            raise InternalError(f"the counterexample {word} does not replay")
        return witness
