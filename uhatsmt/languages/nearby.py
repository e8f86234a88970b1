"""A word with its answer, and the strings that differ from one in a few letters."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from uhatsmt.errors import InputError, InternalError
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.languages.answers import Answer, Crash, Kind, differ
from uhatsmt.languages.language import Language, Signature, accepts
from uhatsmt.languages.lowered import Lowered, both
from uhatsmt.languages.mismatches import as_network
from uhatsmt.languages.transformer import Transformer
from uhatsmt.languages.word import Word
from uhatsmt.programs.graph import Graph, Program
from uhatsmt.programs.nodes import At, Run


class Change(NamedTuple):
    position: int  # from 1
    input: str
    old: "Number | str"
    new: "Number | str"


@dataclass(frozen=True)
class Centre:
    language: Language
    signature: Signature
    word: Word
    answer: Answer
    assumption: Language | None = None  # about the words near it

    @cached_property
    def assumed(self) -> Program | None:
        return None if self.assumption is None else self.assumption.program(self.signature)

    def meets_assumption(self) -> bool:
        return self.assumed is None or accepts(self.assumed, self.word)

    def changes(self, word: Word) -> list[Change]:
        letters = ([(symbol,) for symbol in side.symbols] if side.symbols else side for side in (self.word, word))
        return [
            Change(position, name, old, new)
            for position, pair in enumerate(zip(*letters, strict=True), 1)
            for name, old, new in zip(word.inputs, *pair, strict=True)
            if old != new
        ]

    def other_answer(self, word: Word) -> Answer:
        """That of a counterexample that has been replayed."""
        if isinstance(self.answer, bool):
            return not self.answer
        if not differ(found := as_network(self.language).answer_columns(self.signature).on(word), self.answer):
            raise InternalError(f"the counterexample {word} does not replay on the model alone")
        return found

    def constant(self) -> Language:
        """A language that gives this answer to every word of this length."""
        source = "the word's answer"
        if isinstance(self.answer, bool):
            return Lowered(source, self.signature.inputs, Program(graph := Graph(), graph.truth(self.answer)))
        model, rows = as_network(self.language), self.answer
        if isinstance(rows, tuple):
            tables = tuple(model.answer_columns(self.signature).numbers_of(rows))
        else:
            assert not isinstance(rows, Crash)
            tables = ((rows,) * len(self.word),)
        if model.is_enclosed and any(type(value) is not type(ONE) for table in tables for value in table):
            raise InputError(f"the answer of {model.source} is only enclosed, so no other can be shown to equal it")
        accept = (ONE, *[ZERO] * len(model.inputs)) if model.kind is Kind.PREDICT else ()
        names = model.output_names() if model.kind is Kind.OUTPUT else ()
        parts = {"end_marker": False, "embedding": model.embedding, "kind": model.kind, "outputs": names}
        constant = Transformer(model.inputs, tables, (), accept, source=source, **parts)  # type: ignore[arg-type]
        return replace(constant, spellings=model.spellings)


@dataclass(frozen=True)
class Nearby(Language):
    """The strings as long as `word` that differ from it in at most `changes` letters, and meet the assumption."""

    word: tuple[str, ...]
    changes: int
    symbols: tuple[str, ...]
    assumption: Language | None = None
    inputs: tuple[str, ...] = ()
    declares_inputs = False

    @property
    def source(self) -> str:  # type: ignore[override]
        return "the strings nearby" if self.assumption is None else f"{self.assumption.source}, near the word"

    @property
    def alphabet(self) -> tuple[str, ...]:
        return self.symbols

    def program(self, signature: Signature) -> Program:
        """An automaton whose state is the number of letters read, and of changes among them."""
        graph, width, edges = Graph(), self.changes + 1, []
        here = signature.symbols(graph)
        for position, symbol in enumerate(self.word):
            for made in range(min(position + 1, width)):
                state = position * width + made
                edges.append((state, here[symbol], state + width))
                edges += [(state, graph.negation(here[symbol]), state + width + 1)] * (made < self.changes)
        last = len(self.word) * width
        run = graph.add(Run(frozenset([0]), tuple(edges), frozenset(range(last, last + width))))
        near = Program(graph, graph.add(At(run, -1)))
        return near if self.assumption is None else both(near, self.assumption.program(signature))
