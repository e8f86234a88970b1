"""A statement's certificate, as text."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from uhatsmt.certifying.arguments import NoStatementError, Part
from uhatsmt.certifying.diagrams import TooLargeError
from uhatsmt.certifying.lemmas import Axiom, Lemma, Use, names_of, needed_for, written
from uhatsmt.certifying.proving import prove
from uhatsmt.checker.certificate import FORMAT
from uhatsmt.checker.columns import N
from uhatsmt.checker.statement import Statement
from uhatsmt.checker.terms import TRUE, RejectedError, Term
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.verdicts import runs_of
from uhatsmt.files import read_text
from uhatsmt.formats.loading import is_language_file
from uhatsmt.languages.formula import Formula
from uhatsmt.languages.language import Language
from uhatsmt.languages.regex.language import Regex
from uhatsmt.solvers.z3_solver import memory_errors

_MAIN_CLAIM = "the statement"
_RECURSION = 5000  # diagrams are walked by recursion


class _Argued(Lemma):
    """The lemma of an argument, with the strategy that answers for it."""

    def __init__(self, lemma: Lemma, strategy: str) -> None:
        super().__init__(lemma.role, lemma.claim, lemma.instances)
        self.strategy = strategy


def theorems(statement: Statement, seconds: float, parts: Sequence[Part] = ()) -> list[Lemma]:
    """One for each claim of the statement, within these seconds of processor time. Call this only inside a worker."""
    deadline, proved = time.process_time() + seconds, []
    for name, claim in _claims(statement).items():
        if claim is TRUE:
            continue
        with proving(f"no proof of {name}"):
            proved.append(_from_parts(claim, statement, parts if name == _MAIN_CLAIM else (), deadline))
    return proved or [Lemma("theorem", TRUE, [])]


@contextmanager
def proving(subject: str = "none") -> Iterator[None]:
    """Turns each way in which the prover gives up into an `UndecidedError` about the subject. For a worker."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION))
    try:
        with memory_errors():
            yield
    except UndecidedError as error:
        raise UndecidedError(f"{subject} was found {error}") from None
    except (TooLargeError, RecursionError, RejectedError, OverflowError):
        raise UndecidedError(f"{subject} was found, as the languages are too large or too deep") from None


def main_claim(statement: Statement) -> Term:
    return _claims(statement)[_MAIN_CLAIM]


def _claims(statement: Statement) -> dict[str, Term]:
    try:
        return statement.claims()
    except UndecidedError as error:
        raise NoStatementError(str(error)) from None
    except RejectedError as error:
        raise NoStatementError(f"the checker has no such statement: {error}") from None


def _from_parts(claim: Term, statement: Statement, parts: Sequence[Part], deadline: float) -> Lemma:
    """Each argument proves its own lengths. Those that none proves are left to one search."""
    lemmas, left = list[Lemma](), list[int]()
    for lengths, argument, strategy in parts:
        lemma = None
        if argument is not None:
            with suppress(UndecidedError):
                own = statement if lengths is None or len(parts) == 1 else _restricted(statement, lengths)
                lemma = argument.lemma(claim if own is statement else main_claim(own), own, deadline)
        if lemma is None:
            left += lengths or ()
        else:
            lemmas.append(_Argued(lemma, strategy))
    if not lemmas:
        return prove(claim, statement, deadline)
    if left:
        rest = _restricted(statement, left)
        lemmas.append(prove(main_claim(rest), rest, deadline))
    return lemmas[0] if len(parts) == 1 else Lemma("theorem", claim, [Axiom(N), *map(Use, lemmas)])


def _restricted(statement: Statement, lengths: Sequence[int]) -> Statement:
    return replace(statement, lengths=runs_of(lengths))


def authors(proved: Sequence[Lemma]) -> dict[str, str]:
    """The strategy behind each lemma that came from an argument, by the lemma's name in the certificate."""
    names = names_of(needed_for(proved))
    argued = [lemma for lemma in names if isinstance(lemma, _Argued)]
    return {names[lemma]: top.strategy for top in argued for lemma in needed_for([top])}


def certificate_text(statement: Statement, proved: Sequence[Lemma]) -> str:
    """JSON, with a line for each term and each lemma."""
    proof = written(proved)
    head = f'{{"format": "{FORMAT}",\n"statement": {json.dumps(_statement(statement))}'
    tables = [
        f'"{key}": [\n' + ",\n".join(json.dumps(entry, separators=(",", ":")) for entry in entries) + "\n]"
        for key, entries in proof.items()
    ]
    return ",\n".join([head, *tables]) + "}\n"


def _statement(statement: Statement) -> dict[str, Any]:
    signature, answer = statement.signature, statement.answer
    data: dict[str, Any] = {"relation": statement.relation, "lengths": statement.lengths or "all"}
    if signature.names:
        data["alphabet" if signature.alphabet else "inputs"] = signature.names
    if statement.assumptions:
        data["assume"] = [file_of(language) for language in statement.assumptions]
    if statement.box:
        data["box"] = [[[str(low), str(high)] for low, high in limits] for limits in statement.box]
    return data if answer is None else data | {"answer": answer if isinstance(answer, bool) else str(answer)}


def file_of(language: Language) -> tuple[str, str]:
    """An extension and a text that give this language."""
    if isinstance(language, Formula):
        definitions = [f"{name} := ({expression.text.strip()})\n" for name, expression in language.used_definitions]
        return ".ltl", "".join(definitions) + language.expression.text.strip()
    if is_language_file(language.source):
        return PurePath(language.source).suffix, read_text(language.source)
    if isinstance(language, Regex):
        return ".re", language.text
    raise UndecidedError(f"a certificate holds the text of its assumption, and {language.source} has none; save it")
