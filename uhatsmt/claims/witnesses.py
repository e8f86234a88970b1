"""Expected witnesses. Witnesses are not unique, so one is replayed, never compared with ours."""

from collections.abc import Mapping, Sequence
from typing import Any

from gmpy2 import mpq

from uhatsmt.claims.commands import COMPARISONS, parameters
from uhatsmt.errors import InputError
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.exact.numbers import size
from uhatsmt.formats.words import read_word
from uhatsmt.queries.compare import pose


def question_of(query: Sequence[str]) -> Question:
    """What a valid `equiv`, `subset` or `empty` command line asks."""
    given = parameters(query)
    languages = [given[side] for side in "ab" if side in given]
    return pose(Relation(query[0]), languages, given["assume"], given["inputs"])


def witness_fault(query: Sequence[str], expected: Any, answer: Mapping[str, Any]) -> str | None:
    """Why `expected` is not as good a witness as the one in `answer`, if it is not."""
    if query[0] not in COMPARISONS:
        raise InputError(f"it can be replayed for {', '.join(COMPARISONS)} only; for {query[0]}, use values")
    question, given = question_of(query), parameters(query)
    word = read_word(expected, question.signature)
    if len(word) != (shortest := len(answer["witness"]["word"])):
        return f"the expected witness has length {len(word)}, but the shortest has length {shortest}"
    for entry in () if word.symbols or given["over"] == "reals" else (e for letter in word for e in letter):
        if not isinstance(entry, mpq):
            return f"the expected witness has the irrational entry {entry}, which needs --over reals"
        if given["size"] is not None and size(entry) > given["size"]:
            return f"the expected witness has the entry {entry}, whose size is above {given['size']}"
    return None if question.witness(word) else f"the expected witness {word} is no counterexample"
