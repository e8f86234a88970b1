"""Reads the terms and lemmas of a certificate, and checks each lemma. docs/checker.md gives the format.

A lemma claims that a term is true on every word, for all values of its variables. It must follow without quantifiers
from the instances that it lists, of axioms and of earlier lemmas. That is the only rule.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from gmpy2 import mpq

from uhatsmt.checker import columns, queries, terms
from uhatsmt.checker.terms import RejectedError, Sort, Term
from uhatsmt.errors import InputError, UndecidedError


class Step(NamedTuple):
    name: str
    claim: Term
    facts: list[Term]
    axioms: Sequence[list[Term]] = ()  # the terms of which it lists axioms; only an explanation reads them


class UnprovedLemmaError(RejectedError):
    def __init__(self, name: str) -> None:
        super().__init__(f"the lemma {name!r} does not follow from the instances that it lists")
        self.name = name


def read_steps(entries: list[Any], lemmas: list[Any]) -> list[Step]:
    table, steps = Table(), dict[str, Step]()
    for place, entry in enumerate(entries):
        with _reading(f"term {place}"):
            table.terms.append(table.read(entry))
    for place, lemma in enumerate(lemmas):
        with _reading(f"entry {place} of the lemmas"):
            match lemma:
                case {"name": str(name), "claim": claim, "axioms": list(axioms), "lemmas": list(uses)}:
                    if name in steps or not re.fullmatch(r"[\w -]{1,60}", name, re.ASCII):
                        raise RejectedError("its name is taken, or is not a few plain words")
                    instances = list(map(table.several, axioms))
                    facts = [columns.axiom(*instance) for instance in instances]
                    for used, bindings in uses:
                        if used not in steps:
                            raise RejectedError(f"it uses {str(used)[:60]!r}, which is not an earlier lemma")
                        facts.append(table.instance(steps[used].claim, bindings))
                    terms.expect(Sort.BOOL, table[claim])
                    steps[name] = Step(name, table[claim], facts, instances)
                case _:
                    raise ValueError
    return list(steps.values())


def check_step(step: Step) -> None:
    answer = queries.ask(step.facts, step.claim)
    if answer == "sat":
        raise UnprovedLemmaError(step.name)
    if answer != "unsat":
        raise UndecidedError(f"cvc5 could not decide the lemma {step.name!r}")


@contextmanager
def _reading(place: str) -> Iterator[None]:
    try:
        yield
    except (RejectedError, InputError) as error:
        raise RejectedError(f"{place}: {error}") from None
    except (TypeError, ValueError, IndexError, ArithmeticError):
        raise RejectedError(f"{place} is malformed") from None


def rational(text: Any) -> mpq:
    if not isinstance(text, str) or not re.fullmatch(r"-?[0-9]+(/[1-9][0-9]*)?", text):
        raise RejectedError('a number is written as a string, such as "-3/4"')
    return mpq(text)


class Table:
    """An entry refers to earlier ones by their places, from 0."""

    def __init__(self) -> None:
        self.terms: list[Term] = []

    def __getitem__(self, place: Any) -> Term:
        if type(place) is not int or not 0 <= place < len(self.terms):
            raise RejectedError("it refers to a term that does not come before it")
        return self.terms[place]

    def several(self, places: list[Any]) -> list[Term]:
        return [self[place] for place in places]

    def instance(self, term: Term, bindings: list[Any]) -> Term:
        return terms.substitute(term, {self[name]: self[value] for name, value in bindings})

    def read(self, entry: Any) -> Term:
        match entry:
            case ["variable", str(name), "Bool" | "Int" | "Real" as sort]:
                return terms.variable(name, Sort(sort))
            case ["sum", constant, *pairs]:
                return terms.linear([(self[place], rational(weight)) for weight, place in pairs], rational(constant))
            case ["mod", operand, int(modulus)]:
                return terms.remainder(self[operand], modulus)
            case ["product", *operands]:
                return terms.product(*self.several(operands))
            case ["and", *operands]:
                return terms.all_of(self.several(operands))
            case ["not", operand]:
                return ~self[operand]
            case ["if", test, then, otherwise]:
                return terms.choice(self[test], self[then], self[otherwise])
            case ["positive", operand]:
                return terms.positive(self[operand])
            case ["zero", operand]:
                return terms.zero(self[operand])
            case ["at", operand, *bindings]:
                return self.instance(self[operand], bindings)
            case ["length"]:
                return columns.N
            case ["arbitrary", str(label)]:
                return columns.arbitrary(label)
            case ["letter", str(name)] if name.startswith("\0"):  # release 0.2.0 wrote an arbitrary number so
                return columns.arbitrary(name[1:])
            case ["letter", str(name)]:
                return columns.letter(name)
            case ["symbol", int(count)]:
                return columns.symbol(count)
            case ["column", body]:
                return columns.column(self[body])
            case ["best", low, high, among, score, bool(leftmost)]:
                return columns.best(self[low], self[high], self[among], self[score], leftmost)
            case ["system", list(names), list(starts), list(steps)]:
                return columns.system(*map(self.several, (names, starts, steps)))
            case ["state", system, int(index)]:
                return columns.state(self[system], index)
            case ["call", str(function), *operands]:
                return columns.call(function, *self.several(operands))
            case ["power", base, exponent]:
                return columns.power(rational(base), self[exponent])
            case ["irrational", str(text), low, high]:
                return columns.irrational(text, rational(low), rational(high))
        raise ValueError
