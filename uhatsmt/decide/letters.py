"""Questions that have finitely many letters."""

from gmpy2 import mpq

from uhatsmt.evidence.question import Question
from uhatsmt.languages.language import Signature
from uhatsmt.programs.graph import Program
from uhatsmt.programs.nodes import Head, Letter, Positive, Shift, Symbol, operands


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


def letters_of(signature: Signature) -> list[tuple[mpq, ...]]:
    if signature.alphabet:
        return [(mpq(code),) for code in range(len(signature.alphabet))]
    width = len(signature.inputs)
    return [tuple(mpq(code >> bit & 1) for bit in range(width)) for code in range(1 << width)]
