"""Which words of a batch a language accepts, and which refute a question. A batch has a row of letters for each word.

Models over tokens run in balls. Other languages run exactly, on value tables whose conditions have a bit for each word.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias, TypeVar

import numpy as np
from gmpy2 import mpq, mpz

from uhatsmt.decide.letters import spelt
from uhatsmt.decide.rows import distinct_rows
from uhatsmt.decide.tokens.balls import Array
from uhatsmt.decide.tokens.model import TokenModel
from uhatsmt.decide.tokens.reading import Asked, compared_by, models_beside_rasp, read_by
from uhatsmt.decide.tokens.running import run
from uhatsmt.decide.tokens.scope import is_token_model
from uhatsmt.decide.values.conditions import Sets
from uhatsmt.decide.values.tables import Tables
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.question import Question
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.languages.answers import Kind, differ
from uhatsmt.languages.language import Language, Signature, accepts
from uhatsmt.languages.mismatches import Disagreement, Violation, disagreement
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import Graph, Program
from uhatsmt.programs.nodes import Letter
from uhatsmt.programs.unroll import evaluate

C = TypeVar("C")
Test: TypeAlias = Callable[[Array], Array]  # from a batch to a truth value for each word
_Column: TypeAlias = tuple[Sequence[Number], Array]  # values, and the index of one for each word and position

_FEW_WORDS = 8  # these are quicker to run one by one
_MOST_DOUBTS = 64  # words that cannot be settled, before a search gives up


def acceptance(language: Language, signature: Signature, length: int) -> Test:
    if isinstance(language, Disagreement) and len(models := models_beside_rasp(language, signature)) == 1:
        return _against_rasp(language, TokenModel(models[0], signature, length))
    if isinstance(language, Disagreement) and all(map(is_token_model, language.sides)):
        first, second = (TokenModel(asked, signature, length) for asked in compared_by(language, signature))
        return partial(differing, first, second, position=language.position)
    if isinstance(language, Violation) and language.answers_named and is_token_model(language.model):
        return _violation(language, signature, length)
    if is_token_model(language):
        model = TokenModel(Asked(language), signature, length)
        return lambda words: run(model, words).answers[:, 0] > 0
    return partial(_accepted, language.program(signature), signature)


def differing(first: TokenModel, second: TokenModel, words: Array, position: int | None = None) -> Array:
    if position is not None and position >= words.shape[1]:
        return np.zeros(len(words), bool)
    ours, theirs = (run(model, words, None if position is None else [position]).answers for model in (first, second))
    pairs = np.column_stack([ours.ravel(), theirs.ravel()])
    examples, index = distinct_rows(pairs)
    values = [(first.reader.values[a], second.reader.values[b]) for a, b in pairs[examples].tolist()]
    found = [a != b if first.asked.kind is Kind.ACCEPT else differ((a,), (b,)) for a, b in values]
    return np.array(found)[index].reshape(ours.shape).any(1)


def _against_rasp(compared: Disagreement, model: TokenModel) -> Test:
    """The program is run on the words, with the model's outputs as further coordinates of their letters."""
    place, graph = 0 if compared.sides[0] is model.model else 1, Graph()
    sides = list(compared.columns(model.signature))
    outputs = tuple(graph.add(Letter(1 + k)) for k in range(len(sides[place].ids)))
    sides[place] = replace(sides[place], graph=graph, ids=outputs, end_marker=False)
    program, codes = disagreement(sides[0], sides[1], compared.position), list(map(mpq, range(model.space.symbols)))

    def test(words: Array) -> Array:
        answers = run(model, words).answers
        columns = [(values, answers) for values in zip(*model.reader.values, strict=True)]
        return _on_tables(program, [(codes, words), *columns])

    return test


def columns_seen(
    violation: Violation,
    signature: Signature,
    letter: Callable[[int], C],
    answer: Callable[[Asked], tuple[Sequence[Any], C]],
) -> list[tuple[Sequence[Number], C]]:
    """For each name that the specification reads: its values, and which of them stands where.

    `letter` tells where a symbol stands. `answer` gives the values of a model's reader, and where each of those does.
    """
    names = violation.specification.inputs
    columns: dict[str, tuple[Sequence[Number], C]]
    columns = {name: ((ZERO, ONE), letter(signature.places[name])) for name in signature.places.keys() & names}
    for asked, its_names in read_by(violation).items():
        values, where = answer(asked)
        for k, name in enumerate(its_names):
            columns[name] = (ZERO, ONE) if asked.kind is Kind.ACCEPT else [value[k] for value in values], where
    return [columns[name] for name in names]


def _violation(violation: Violation, signature: Signature, length: int) -> Test:
    program = violation.specification.program(Signature(violation.specification.inputs))
    models = {asked: TokenModel(asked, signature, length) for asked in read_by(violation)}

    def test(words: Array) -> Array:
        def answer(asked: Asked) -> tuple[Sequence[Any], Array]:
            return models[asked].reader.values, np.broadcast_to(run(models[asked], words).answers, words.shape)

        return ~_on_tables(program, columns_seen(violation, signature, lambda letter: words == letter, answer))

    return test


def _accepted(program: Program, signature: Signature, words: Array) -> Array:
    if len(words) <= _FEW_WORDS:
        return np.array([accepts(program, spelt(signature, word.tolist())) for word in words])
    return _on_tables(program, [(list(map(mpq, range(len(signature.names)))), words)])


def _on_tables(program: Program, columns: Sequence[_Column]) -> Array:
    count, length = columns[0][1].shape
    sets = Sets((mpz(1) << count) - 1)
    tables = Tables(sets)

    def condition(flags: Array) -> Any:
        return sets.literal(mpz(int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")))

    def number(values: Sequence[Number], index: Array) -> Any:
        present = np.bincount(index).nonzero()[0].tolist()
        return tables.number(tables.table([(values[k], condition(index == k)) for k in present]))

    inputs = [[number(values, row) for row in np.ascontiguousarray(index.T)] for values, index in columns]
    accepted = int(sets.words(tables.literal(evaluate(program, tables, inputs, length))))
    bits = np.frombuffer(accepted.to_bytes(-(-count // 8), "little"), np.uint8)
    return np.unpackbits(bits, count=count, bitorder="little").view(bool)


def assuming(assumptions: Iterable[Language], signature: Signature, length: int, test: Test) -> Test:
    """`test` is run only on the words that meet the assumptions, and is false on the others."""
    tests = [*(acceptance(language, signature, length) for language in assumptions), test]

    def all_pass(words: Array) -> Array:
        passed = np.ones(len(words), bool)
        for test in tests:
            if len(rows := passed.nonzero()[0]):
                passed[rows] = test(words[rows])
        return passed

    return all_pass


def refutation(question: Question, length: int) -> Test:
    sides = [acceptance(language, question.signature, length) for language in question.languages]

    def refutes(words: Array) -> Array:
        answers = np.column_stack([side(words) for side in sides])
        examples, index = distinct_rows(answers)
        return np.array([question.refutation(Exact(), row) for row in answers[examples].tolist()])[index]

    return assuming(question.assumptions, question.signature, length, refutes)


def first_passing(test: Test, batches: Iterable[Array]) -> list[int] | None:
    """A batch that cannot be settled is halved, since another of its words may still pass."""
    doubts = list[UndecidedError]()

    def settled(words: Array) -> Iterator[Array]:
        try:
            yield words[test(words)]
        except UndecidedError as error:
            if len(words) > 1:
                for half in np.array_split(words, 2):
                    yield from settled(half)
            else:
                doubts.append(error)
            if len(doubts) > _MOST_DOUBTS:
                raise

    for batch in batches:
        for passing in filter(len, settled(batch)):
            return list(passing[0].tolist())
    if doubts:
        raise doubts[0]
    return None
