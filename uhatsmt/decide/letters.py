"""Questions that have finitely many letters."""

from collections.abc import Sequence

from gmpy2 import mpq

from uhatsmt.evidence.question import Question
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.languages.language import Signature
from uhatsmt.languages.word import Word
from uhatsmt.programs.graph import Program
from uhatsmt.programs.nodes import Head, Letter, Positive, Shift, Symbol, operands
from uhatsmt.programs.symbols import symbol_index


def is_propositional(program: Program) -> bool:
    """Whether it only ever asks of a coordinate whether it is positive."""
    graph, raw = program.graph, set()
    for id in graph.cone([program.root]):
        node = graph[id]
        if isinstance(node, Symbol):  # beside the hidden inputs of `ties`, a symbol is a range of one coordinate
            return False
        reads = isinstance(node, Letter) or any(operand in raw for operand in operands(node))
        if reads and isinstance(node, Letter | Shift):
            raw.add(id)
        elif reads and not isinstance(node, Positive):
            return False
    return True


def has_heads(program: Program) -> bool:
    return Head in set(map(type, program.graph.nodes))


def has_finite_letters(question: Question) -> bool:
    return bool(question.signature.alphabet) or all(map(is_propositional, question.programs))


def number_of_letters(signature: Signature) -> int:
    return len(signature.alphabet) if signature.alphabet else 1 << len(signature.inputs)


def letters_of(signature: Signature) -> list[tuple[mpq, ...]]:
    if signature.alphabet:
        return [(mpq(code),) for code in range(len(signature.alphabet))]
    width = len(signature.inputs)
    return [tuple(mpq(code >> bit & 1) for bit in range(width)) for code in range(1 << width)]


def spelt(signature: Signature, codes: Sequence[int]) -> Word:
    if signature.alphabet:
        return signature.spell([signature.alphabet[code] for code in codes])
    columns = [[ONE if code >> bit & 1 else ZERO for code in codes] for bit in range(len(signature.inputs))]
    return Word(signature.inputs, tuple(columns), len(codes))


def letter_codes(signature: Signature, word: Word) -> list[int]:
    """The places of its letters among `letters_of`, which `spelt` turns back into a word."""
    if signature.alphabet:
        return [symbol_index(carrier, len(signature.alphabet)) for carrier in word.columns[0]]
    return [sum((number > 0) << bit for bit, number in enumerate(letter)) for letter in word]
