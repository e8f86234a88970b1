"""An automaton for one length, for a language that has none for all lengths: it counts, or it reads a model's outputs.

The language is worked out on value tables over decision diagrams. An output at a letter is one more table, whose
conditions are made from the model's cubes. The nodes of the resulting diagram are the states of the automaton.
"""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any, TypeAlias

import numpy as np
from gmpy2 import mpq

from uhatsmt.decide.strings.diagrams import Diagram, within_limit
from uhatsmt.decide.strings.machine import FALSE, TRUE
from uhatsmt.decide.tokens.balls import Array
from uhatsmt.decide.tokens.batches import columns_seen
from uhatsmt.decide.tokens.cubes import Space
from uhatsmt.decide.tokens.layered_dfa import LayeredDfa, TooLargeError, union_of
from uhatsmt.decide.tokens.model import TokenModel
from uhatsmt.decide.tokens.reading import Asked
from uhatsmt.decide.tokens.tabulating import Partition
from uhatsmt.decide.values.conditions import Diagrams, diagram_variables, symbols_spelled
from uhatsmt.decide.values.tables import Tables
from uhatsmt.exact.numbers import Number
from uhatsmt.languages.answers import Kind
from uhatsmt.languages.language import Language, Signature
from uhatsmt.languages.mismatches import Violation
from uhatsmt.programs.graph import Program
from uhatsmt.programs.unroll import evaluate

_Cases: TypeAlias = list[dict[int, Diagram]]  # for each position, the words on which each value stands there

_MOST_MOVES = 1 << 17  # at one position
_MOST_STATES = 1 << 17  # of a union of cubes


def automaton_of(language: Language, signature: Signature, length: int, prefix: Sequence[int]) -> LayeredDfa:
    """It is right on the words that begin with `prefix`."""
    with within_limit():
        words = _Words(signature, length, prefix)
        if not isinstance(language, Violation):
            codes = list(map(mpq, range(len(signature.names))))
            return words.automaton(words.accepted(language.program(signature), [(codes, words.letters)]))
        program = language.specification.program(Signature(language.specification.inputs))
        return words.automaton(~words.accepted(program, columns_seen(language, signature, words.letter, words.answer)))


class _Words:
    def __init__(self, signature: Signature, length: int, prefix: Sequence[int]) -> None:
        self.signature, self.space, self.prefix = signature, Space(len(signature.names), length), prefix
        self.width = (self.space.symbols - 1).bit_length()
        self.everything, self._bits = diagram_variables(length * self.width, for_large_diagrams=False)
        self.sets = Diagrams(self.everything)
        self.letters: _Cases = [dict(enumerate(self._letters_at(position))) for position in range(length)]

    def _letters_at(self, position: int) -> list[Diagram]:
        if position < len(self.prefix):
            cells = [TRUE if code == self.prefix[position] else FALSE for code in range(self.space.symbols)]
        else:
            bits = self._bits[position * self.width : (position + 1) * self.width]
            cells = symbols_spelled(self.sets, list(map(self.sets.literal, bits)), self.space.symbols)
        return list(map(self.sets.words, cells))

    def letter(self, code: int) -> _Cases:
        return [{0: ~letters[code], 1: letters[code]} for letters in self.letters]

    def answer(self, asked: Asked) -> tuple[Sequence[Any], _Cases]:
        length = self.space.length
        partition = Partition(TokenModel(asked, self.signature, length), None, self.prefix)
        if asked.kind is Kind.OUTPUT:
            return partition.values, [self._cases(partition, position) for position in range(length)]
        return partition.values, [self._cases(partition, None)] * length

    def _cases(self, partition: Partition, position: int | None) -> dict[int, Diagram]:
        """The words of each answer. Those of the answer with the most cubes are found as the complement of the rest."""
        batches, size = [], 0
        for cubes, _, answers in partition.answers(self.space.beginning(self.prefix), position):
            batches.append((cubes, answers))
            if (size := size + len(cubes)) > _MOST_STATES:
                raise TooLargeError(f"an answer takes more than {_MOST_STATES} cubes")
        cubes, answers = map(np.concatenate, zip(*batches, strict=True))
        numbers, sizes = np.unique(answers, return_counts=True)
        *others, commonest = numbers[sizes.argsort()].tolist()
        cases = {number: self._union(cubes[answers == number]) for number in others}
        return cases | {commonest: ~reduce(or_, cases.values(), ~self.everything)}

    def _union(self, cubes: Array) -> Diagram:
        union = union_of(self.space, cubes, _MOST_STATES)
        later = [self.everything if is_inside else ~self.everything for is_inside in union.accepting]
        for step, letters in zip(union.steps[::-1], self.letters[::-1], strict=True):
            later = [reduce(or_, (letters[k] & later[target] for k, target in enumerate(row))) for row in step.tolist()]
        return later[0]

    def accepted(self, program: Program, columns: Sequence[tuple[Sequence[Number], _Cases]]) -> Diagram:
        tables, literal = Tables(self.sets), self.sets.literal
        inputs = [
            [tables.number(tables.table([(values[k], literal(words)) for k, words in at.items()])) for at in cases]
            for values, cases in columns
        ]
        return self.sets.words(tables.literal(evaluate(program, tables, inputs, self.space.length)))

    def automaton(self, accepted: Diagram) -> LayeredDfa:
        states, steps = {accepted: 0}, []
        for position in range(self.space.length):
            if len(states) * self.space.symbols > _MOST_MOVES:
                raise TooLargeError(f"its automaton has more than {_MOST_MOVES} moves at one letter")
            targets = [self._after(state, position) for state in states]
            states = {}
            steps.append(np.array([[states.setdefault(target, len(states)) for target in row] for row in targets]))
        return LayeredDfa(self.space, steps, [(state == self.everything,) for state in states])

    def _after(self, state: Diagram, position: int) -> list[Diagram]:
        """What is left of a diagram after each letter. It begins at this position or later."""
        parts = [state]
        for level in range(position * self.width, (position + 1) * self.width):
            halves = [part.cofactors() if part.node_level() == level else (part, part) for part in parts]
            parts = [*(clear for _, clear in halves), *(is_set for is_set, _ in halves)]
        return parts[: self.space.symbols]
