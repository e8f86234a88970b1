"""From the text of a certificate to the statement that it proves. It names no file, and nothing in it is run."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from uhatsmt.checker.proof import Step, check_step, rational, read_steps
from uhatsmt.checker.statement import RELATIONS, Statement
from uhatsmt.checker.strength import require_as_strong
from uhatsmt.checker.terms import TRUE, RejectedError
from uhatsmt.errors import InputError
from uhatsmt.formats.json_text import parse_json
from uhatsmt.formats.loading import read_language
from uhatsmt.languages.language import Language, signature_of, with_alphabet

FORMAT = "certificate/1"
MAX_CHARACTERS = 1 << 27
MAX_LENGTHS = 1_000_000


def check(text: str, languages: Sequence[Language]) -> Statement:
    """The certificate's statement about these languages, if it proves it."""
    statement, steps = read(text, languages)
    _require_proof(statement, steps)
    return statement


def check_against(text: str, asked: Statement) -> None:
    """Raises `RejectedError` unless the certificate proves at least what is asked."""
    statement, steps = read(text, asked.languages)
    with _rejecting():
        require_as_strong(statement, asked)
    _require_proof(statement, steps)


@contextmanager
def _rejecting() -> Iterator[None]:
    """The user's files have been read by now, so bad input is the certificate's fault."""
    try:
        yield
    except InputError as error:
        raise RejectedError(str(error)) from None


def _require_proof(statement: Statement, steps: Sequence[Step]) -> None:
    claimed = {TRUE, *(step.claim for step in steps)}
    with _rejecting():
        claims = statement.claims()
    for name, claim in claims.items():
        if claim not in claimed:
            raise RejectedError(f"no lemma claims {name}: it is about other languages or lengths, or is not whole")
    for step in steps:
        check_step(step)


def read(text: str, languages: Sequence[Language]) -> tuple[Statement, list[Step]]:
    if len(text) > MAX_CHARACTERS:
        raise RejectedError(f"it is longer than the limit of {MAX_CHARACTERS} characters")
    with _rejecting():
        match parse_json(text):
            case {"format": str(name), "statement": dict(statement), "terms": list(terms), "lemmas": list(lemmas)}:
                if name != FORMAT:
                    raise RejectedError(f"its format is {name[:40]!r}, and this version reads {FORMAT}")
                return _statement(statement, languages), read_steps(terms, lemmas)
    raise RejectedError("it is no certificate: that is a JSON object with a format, a statement, terms and lemmas")


def _statement(given: dict[str, Any], languages: Sequence[Language]) -> Statement:
    relation = given.get("relation")
    if not isinstance(relation, str) or relation not in RELATIONS:
        raise RejectedError(f"its relation must be one of {', '.join(RELATIONS)}")
    if unknown := given.keys() - {"relation", "lengths", "inputs", "alphabet", "assume", "box", "answer"}:
        raise RejectedError(f"its statement has the unknown key {min(unknown)[:40]!r}")
    if relation != "robust" and given.keys() & {"box", "answer"}:
        raise RejectedError("only a statement of robustness has a box or an answer")
    if len(languages) != RELATIONS[relation]:
        raise RejectedError(f"it states {relation}, which is about {('one language', 'two')[RELATIONS[relation] - 1]}")
    inputs, alphabet = (_names(given[key]) if key in given else None for key in ("inputs", "alphabet"))
    assumptions = [_assumption(each) for each in _list(given.get("assume", []))]
    # A specification may mention answers, which are no part of a letter.
    second = languages[-1]
    readers = languages[:1] if relation == "satisfies" and not (second.alphabet or second.reads_strings) else languages
    if alphabet is not None:
        readers = [with_alphabet(readers[0], alphabet), *readers[1:]]
    signature = signature_of([*readers, *assumptions], inputs)
    lengths = None if given.get("lengths") == "all" else [_run(run) for run in _list(given.get("lengths"))]
    box = [[tuple(map(rational, _pair(limits))) for limits in _list(each)] for each in _list(given.get("box", []))]
    if lengths == [] or (box and (signature.alphabet or len(box) != len(signature.inputs))):
        raise RejectedError("its statement has no length, or a box that does not fit the letters")
    if sum(longest - shortest + 1 for shortest, longest in lengths or ()) > MAX_LENGTHS:
        raise RejectedError(f"it lists more than the limit of {MAX_LENGTHS} lengths")
    if any(low > high for limits in box for low, high in limits):
        raise RejectedError("its box is empty")
    answer = given.get("answer")
    answer = answer if answer is None or isinstance(answer, bool) else rational(answer)
    texts = [text for _, text in given.get("assume", [])]
    return Statement(relation, languages, signature, lengths, assumptions, box, answer, texts)  # type: ignore[arg-type]


def _list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise RejectedError("its statement is malformed")
    return value


def _pair(value: Any) -> list[Any]:
    return _list(value if len(_list(value)) == 2 else None)


def _names(value: Any) -> list[str]:
    return _list(value if all(isinstance(name, str) for name in _list(value)) else None)


def _run(value: Any) -> tuple[int, int]:
    shortest, longest = _pair(value)
    if not (type(shortest) is type(longest) is int and 1 <= shortest <= longest < 10**18):
        raise RejectedError("a run of lengths is two whole numbers from 1, in order")
    return shortest, longest


def _assumption(value: Any) -> Language:
    suffix, text = _names(_pair(value))
    if not re.fullmatch(r"\.\w{1,10}", suffix) or suffix.lower() == ".rasp":  # that could load other files
        raise RejectedError("an assumption is the extension of a language file, and its text")
    return read_language(text, f"the assumption{suffix}")
