"""Polynomial constraints as text for people, and as SMT-LIB."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import Number
from uhatsmt.files import PathLike, write_file
from uhatsmt.formats.constants import constant
from uhatsmt.formats.grammar.parsing import is_name
from uhatsmt.formats.grammar.tokens import quoted
from uhatsmt.languages.formula_lowering import RESERVED
from uhatsmt.programs.plain import letter_name
from uhatsmt.semialgebraic.constraints.graphs import (
    Condition,
    Inequality,
    Junction,
    PolynomialConstraint,
    Representation,
)
from uhatsmt.semialgebraic.constraints.polynomials import Monomial, Polynomial, negated
from uhatsmt.solvers.smtlib import DEFAULT_PRECISION, irrational_definition, rational

_INLINE_DEPTH = 3


def writer_for(path: PathLike) -> Callable[[Any], str]:
    writers: dict[str, Callable[[Any], str]] = {"smt2": to_smtlib, "ltl": to_text, "txt": to_text}
    if (write := writers.get(os.fspath(path).rpartition(".")[2].lower())) is None:
        raise InputError(f"{path}: a constraint's file must end in .smt2, or in .ltl or .txt for text")
    return write


def save_constraint(constraint: PolynomialConstraint, path: PathLike) -> None:
    """Writes SMT-LIB to a `.smt2` file, or text to a `.ltl` or `.txt` file."""
    write_file(path, writer_for(path)(constraint))


# Text. `x[0]` is the first letter, so the text is also a formula for that length.


def to_text(constraint: PolynomialConstraint | Representation) -> str:
    """Shared parts become definitions `g1 := ...`. A representation lists `guard -> (values)` for each position."""
    inputs = constraint.signature.inputs
    prefix = "g" + "_" * max((len(name) for name in inputs if name.startswith("g")), default=0)

    def spell(roots: Sequence[int]) -> tuple[list[str], list[str]]:
        named, goals = _spelt_out(
            constraint.gates, roots, prefix, lambda gate: inequality_text(gate, inputs), _junction
        )
        return [f"{name} := {_bare(body)}" for name, body in named], list(map(_bare, goals))

    if isinstance(constraint, PolynomialConstraint):
        lines, goals = spell([len(constraint.gates) - 1])
        return "\n".join([*lines, *goals, ""])
    lines, guards = spell([piece.guard for pieces in constraint.pieces for piece in pieces])
    remaining = iter(guards)
    for position, pieces in enumerate(constraint.pieces, 1):
        lines.append(f"position {position}:")
        lines += [f"  {next(remaining)} -> ({', '.join(_sum(v, inputs) for v in piece.values)})" for piece in pieces]
    return "\n".join([*lines, ""])


def _spelt_out(
    gates: Sequence[Condition],
    roots: Sequence[int],
    prefix: str,
    inequality: Callable[[Inequality], str],
    junction: Callable[[bool, list[str]], str],
) -> tuple[list[tuple[str, str]], list[str]]:
    """Definitions for the gates that are shared or deep, and the text of each root."""
    uses = Counter(part for gate in gates if isinstance(gate, Junction) for part in gate.parts) + Counter(roots)
    definitions: list[tuple[str, str]] = []
    texts: list[str] = []
    depths: list[int] = []
    for index, gate in enumerate(gates):
        if isinstance(gate, Inequality):
            text, depth = inequality(gate), 0
        else:
            text = junction(gate.conjunctive, [texts[part] for part in gate.parts])
            depth = 1 + max((depths[part] for part in gate.parts), default=-1)
        if (uses[index] > 1 and text not in ("true", "false")) or (depth >= _INLINE_DEPTH and index < len(gates) - 1):
            definitions.append((f"{prefix}{len(definitions) + 1}", text))
            text, depth = definitions[-1][0], 0
        texts.append(text)
        depths.append(depth)
    return definitions, [texts[root] for root in roots]


def inequality_text(gate: Inequality, inputs: Sequence[str]) -> str:
    """With the negative terms moved to the other side, and letters on the left."""
    larger = tuple(term for term in gate.polynomial if term[1] > 0)
    smaller = negated(tuple(term for term in gate.polynomial if term[1] < 0))
    equal = "" if gate.strict else "="
    if not any(monomial for monomial, _ in larger):
        return f"{_sum(smaller, inputs)} <{equal} {_sum(larger, inputs)}"
    return f"{_sum(larger, inputs)} >{equal} {_sum(smaller, inputs)}"


def _junction(conjunctive: bool, parts: list[str]) -> str:
    """Square brackets mark the outer pair, which `_bare` drops and an enclosing junction keeps."""
    inner = [f"({part[1:-1]})" if part.startswith("[") else part for part in parts]
    return f"[{(' & ' if conjunctive else ' | ').join(inner)}]" if parts else str(conjunctive).lower()


def _bare(text: str) -> str:
    return text[1:-1] if text.startswith("[") else text


def _sum(polynomial: Polynomial, inputs: Sequence[str]) -> str:
    terms = sorted(polynomial, key=lambda term: (term[1] < 0, not term[0]))
    text = "".join(f" {'-' if c < 0 else '+'} {_term(monomial, -c if c < 0 else c, inputs)}" for monomial, c in terms)
    return "-" * text.startswith(" -") + text[3:] or "0"


def _term(monomial: Monomial, c: Number, inputs: Sequence[str]) -> str:
    number = str(c) if isinstance(c, mpq) or " " not in str(c) else f"({c})"
    factors = [number] if c != 1 or not monomial else []
    for index, repeats in groupby(monomial):
        position, coordinate = divmod(index, len(inputs))
        power = len(list(repeats))
        factors.append(f"{_quoted(inputs[coordinate])}[{position}]" + f"^{power}" * (power > 1))
    return "*".join(factors)


def _quoted(name: str) -> str:
    return name if is_name(name) and name not in RESERVED else quoted(name)


# A standard SMT-LIB script, with a definition for each shared gate.


def to_smtlib(constraint: PolynomialConstraint) -> str:
    """A script that `load` reads back. Other tools know a transcendental constant only by a narrow interval."""
    signature, dimension = constraint.signature, len(constraint.inputs)
    letters = [letter_name(p, c) for p in range(constraint.length) for c in range(dimension)]
    constants: dict[Number, str] = {}

    def number(value: Number) -> str:
        return rational(value) if isinstance(value, mpq) else constants.setdefault(value, f"real_{len(constants) + 1}")

    def term(polynomial: Polynomial) -> str:
        products = [[number(c)] * (c != 1) + [letters[index] for index in monomial] for monomial, c in polynomial]
        return _applied("+", [_applied("*", factors, "1.0") for factors in products], "0.0")

    def inequality(gate: Inequality) -> str:
        return f"({'>' if gate.strict else '>='} {term(gate.polynomial)} 0.0)"

    def junction(conjunctive: bool, parts: list[str]) -> str:
        return _applied("and", parts, "true") if conjunctive else _applied("or", parts, "false")

    definitions, (goal,) = _spelt_out(constraint.gates, [len(constraint.gates) - 1], "g", inequality, junction)
    names = (name if name.isidentifier() else json.dumps(name) for name in signature.names)
    lines = [
        f"; uhatsmt {'alphabet' if signature.alphabet else 'inputs'}: {', '.join(names)}",
        f"(set-logic QF_{'N' if constants or constraint.degree > 1 else 'L'}RA)",
        *(f"(declare-const {letter} Real)" for letter in letters),
        *(line for value, name in constants.items() for line in _definition(name, value)),
        *(f"(define-fun {name} () Bool {body})" for name, body in definitions),
    ]
    return "\n".join([*lines, f"(assert {goal})", "(check-sat)", ""])


def _applied(operator: str, parts: list[str], neutral: str) -> str:
    return f"({operator} {' '.join(parts)})" if len(parts) > 1 else parts[0] if parts else neutral


def _definition(name: str, value: Number) -> Iterator[str]:
    assert not isinstance(value, mpq)
    try:
        constant(str(value))
        yield f"; uhatsmt constant: {name} = {value}"
    except InputError:  # a zero of a polynomial has no expression, and needs none
        if value.minimal_polynomial() is None:
            raise InputError(f"the constant {value!r} cannot be written exactly") from None
    yield from irrational_definition(name, value, DEFAULT_PRECISION)
