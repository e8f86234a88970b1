"""What every strategy is given, and the way from a suggested word to a witness."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

from gmpy2 import mpq

from uhatsmt.decide.encoding.boxed import Limits
from uhatsmt.decide.encoding.formulas import Encoding
from uhatsmt.decide.encoding.words import NoWord, find_word
from uhatsmt.decide.letters import has_finite_letters
from uhatsmt.decide.settings import Settings
from uhatsmt.evidence.question import Question
from uhatsmt.evidence.shrinking import DEFAULT_TRIALS, shrink
from uhatsmt.evidence.verdicts import Witness
from uhatsmt.exact.numbers import size
from uhatsmt.languages.language import accepts
from uhatsmt.languages.lowered import Lowered
from uhatsmt.languages.nearby import Nearby
from uhatsmt.languages.word import Word
from uhatsmt.programs import nodes
from uhatsmt.programs.dependence import Dependence
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import FALSE, Program
from uhatsmt.programs.nodes import Call, Head, Linear, Mean, Node, Sum, operands
from uhatsmt.rewriting.normal_form import NormalForm

if TYPE_CHECKING:
    from uhatsmt.decide.strings.machine import BitMachine, WordMachine

_SHRINKING_STEPS = 1_000_000  # over all trials: a few tenths of a second
_NETWORK = 100  # weights
_OF_THE_QUESTION = ("has_finite_letters", "kinds", "has_heads_or_products", "has_network")


class Product(StrEnum):
    """What one strategy makes for others. Each is a field of the task."""

    NORMAL_FORM = "normal"
    CIRCUIT = "circuit"
    MERGED_CIRCUIT = "merged"


@dataclass(frozen=True)
class Task:
    question: Question
    lengths: Sequence[int]
    settings: Settings
    normal: NormalForm | None = None
    endless: bool = False  # whether the question is about all lengths, of which `lengths` are the first
    by_default: bool = False  # whether that is only because the user named no lengths
    box: Limits | None = None  # for one length: the assumptions say just that the word lies in this box
    counts: bool = False  # whether the counterexamples are to be counted
    prefix: tuple[int, ...] = ()  # for a piece of a count: only the strings that begin with these letters
    counterexamples: tuple[Word, ...] = ()  # known ones, of any length, on which each translation is tested
    circuit: "WordMachine | None" = None
    merged: "BitMachine | None" = None  # the circuit's machine, with the signals merged that were proved equal

    def has(self, product: Product) -> bool:
        return getattr(self, product) is not None

    def given(self, product: Product, value: Any) -> "Task":
        task = replace(self, **{product.value: value})
        # What is known of the question alone takes long to work out again for a large one.
        vars(task).update({name: vars(self)[name] for name in _OF_THE_QUESTION if name in vars(self)})
        return task

    @property
    def nearby(self) -> Nearby | None:
        """The assumption of `robust --changes`."""
        return next((language for language in self.question.assumptions if isinstance(language, Nearby)), None)

    @property
    def may_have_box(self) -> bool:
        return bool(self.question.assumptions) and not self.question.signature.alphabet

    @property
    def is_as_stated(self) -> bool:
        """Whether the prover of lemmas can take the user's languages as they are. A dense network needs rewriting."""
        question = self.question
        is_own = question.stands_for is None and not any(isinstance(side, Lowered) for side in question.sides)
        return is_own and self.box is None and not self.has_network

    @property
    def is_trivial(self) -> bool:
        """Whether normalising left nothing to prove."""
        return self.normal is not None and self.normal.root == FALSE

    @property
    def dimension(self) -> int:
        return len(self.question.signature.inputs)

    @cached_property
    def has_finite_letters(self) -> bool:
        """Whether its words are strings, or as good as sequences of sets of propositions."""
        return self.box is None and self.settings.size is None and has_finite_letters(self.question)

    @cached_property
    def kinds(self) -> set[type]:
        """Of the nodes of the question's programs."""
        return set(map(type, self._nodes()))

    @cached_property
    def has_counters(self) -> bool:
        """Whether it counts or averages, over symbols or propositions. The normal form knows best."""
        if not self.has_finite_letters:
            return False
        if self.normal is not None:
            return any(isinstance(node, Sum | Mean) for node in self.normal.graph.nodes)
        heads = (node for node in self._nodes() if type(node) is Head)
        return Sum in self.kinds or (Head in self.kinds and any(head.tie.averages for head in heads))

    def _nodes(self) -> Iterator[Node]:
        return chain.from_iterable(program.graph.nodes for program in self.question.programs)

    @property
    def has_selectors(self) -> bool:
        """Whether it has what only a RASP program has, which few strategies take."""
        return not self.kinds.isdisjoint({nodes.Total, nodes.Division})

    @property
    def has_position_calls(self) -> bool:
        return Call in self.kinds

    @cached_property
    def has_heads_or_products(self) -> bool:
        return any(isinstance(node, Head | nodes.Product) for node in self.question.programs[0].graph.nodes)

    @cached_property
    def has_network(self) -> bool:
        return has_network(self.question)

    @cached_property
    def programs(self) -> Sequence[Program]:
        """Programs with the answers of the question's own. The normal form is the smaller unless products remain."""
        if self.normal is None or (self.is_nonlinear and not self.has_position_calls):
            return self.question.programs
        return [Program(self.normal.graph, answer) for answer in self.normal.answers]

    @cached_property
    def is_nonlinear(self) -> bool:
        """Whether letters may be multiplied, so that the solver is slow even on short words."""
        programs = self.question.programs if self.normal is None else [self.normal.program]
        return any(Dependence(program.graph)[program.root].multiplies_letters for program in programs)

    @cached_property
    def has_general_parts(self) -> bool:
        """Whether it has products, or heads that ask something else at each position."""
        return self.is_nonlinear or any(program.has_varying_query for program in self.programs)

    def solve(self, encoding: Encoding, length: int, seconds: float | None = None) -> Word | NoWord:
        return find_word(encoding.graph, encoding.goal, encoding.letters, length, self.question, self.settings, seconds)

    def is_in_domain(self, word: Word) -> bool:
        bound = self.settings.size
        return bound is None or all(isinstance(x, mpq) and size(x) <= bound for xs in word.columns for x in xs)

    def looks_refuting(self, word: Word) -> bool:
        """A quick exact test. It may use the normal form, so a word that passes must still be replayed."""
        if not self.is_in_domain(word):
            return False
        return self.question.refutation(Exact(), [accepts(program, word) for program in self.programs])

    def simplified(self, word: Word) -> Word:
        found = [program.graph[id] for program in self.programs for id in program.graph.cone([program.root])]
        steps = sum(50 + (7 + len(word)) * len(operands(node)) for node in found)
        return shrink(word, self.looks_refuting, min(DEFAULT_TRIALS, _SHRINKING_STEPS // steps))

    def witness(self, word: Word) -> Witness:
        """The replayed witness, with small numbers, for a word that was found to be a counterexample."""
        return self.question.replay(self.simplified(word) if self.box is None else word)  # small numbers leave a box


def has_network(question: Question) -> bool:
    """Whether it has dense layers, as a trained model has."""
    found = (node for program in question.programs for node in program.graph.nodes)
    return sum(len(node.terms) for node in found if isinstance(node, Linear) and len(node.terms) > 3) > _NETWORK


def ladder(longest: int) -> Iterator[int]:
    """1, 2, 3, 4, 6, 8, 12, ... up to `longest`."""
    length = 1
    while length <= longest:
        yield length
        length += max(1, 1 << length.bit_length() >> 2)
