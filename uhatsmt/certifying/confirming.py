"""Asks Z3 whether a claim follows from its instances. An uncertified "holds" rests on `follows`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from math import inf
from typing import Any

import z3
from gmpy2 import mpq

from uhatsmt.certifying.lemmas import Instance, Lemma
from uhatsmt.certifying.z3_terms import Effort, numeral_of, refutes, text_of
from uhatsmt.checker import queries
from uhatsmt.checker.terms import Product, Sort, Term, all_of, implies, subterms, variable
from uhatsmt.errors import UndecidedError
from uhatsmt.solvers.z3_solver import context

_QUICK_STEPS = 100_000  # of Z3, which most lemmas need a hundredth of
_SECONDS = 1.0  # for any other, before the checker is asked

_refuted: set[Term] = set()  # the formulas that Z3 has found unsatisfiable in this worker


class Solver:
    """It declares each function when it first meets it. With `is_linear`, a product is such a function."""

    def __init__(self, is_linear: bool) -> None:
        self.z3, self.is_linear = z3.SimpleSolver(context()), is_linear
        self._names: dict[object, str] = {}
        self._declarations: list[str] = []
        self._expression = cache(self._new_expression)

    def add(self, formula: Term, switches: Mapping[Term, str] = {}) -> None:
        known = len(self._names)
        text = text_of(formula, self._function, switches, self.is_linear)
        lines = [*(f"(declare-const {name} Bool)" for name in switches.values()), *self._declarations[known:]]
        self.z3.from_string(f"{''.join(lines)}(assert {text})")

    def _function(self, application: Term) -> str:
        if (key := (application.operator, len(application.args))) not in self._names:
            self._names[key] = f"f{len(self._names)}"
            sorts = " ".join([queries.domain(application)] * len(application.args))
            self._declarations.append(f"(declare-fun {self._names[key]} ({sorts}) {application.sort})")
        return self._names[key]

    def reader(self) -> Callable[[Term], bool | mpq]:
        """The value in its model of each term that it has met."""
        model = self.z3.model()

        def read(term: Term) -> bool | mpq:
            value = model.eval(self._expression(term), model_completion=True)
            return z3.is_true(value) if term.sort is Sort.BOOL else numeral_of(value)

        return read

    def _new_expression(self, term: Term) -> Any:
        text = text_of(term, self._function, linear=self.is_linear)
        (equation,) = z3.parse_smt2_string(f"{''.join(self._declarations)}(assert (= {text} {text}))", ctx=context())
        return equation.arg(0)


def _solvers(formula: Term, switches: Mapping[Term, str] = {}) -> Iterator[Any]:
    """One that forgets what multiplication is, as the checker does first; and then one that does not."""
    has_products = any(isinstance(part, Product) for part in subterms([formula]))
    for is_linear in (True, False) if has_products else (True,):
        (solver := Solver(is_linear)).add(formula, switches)
        yield solver.z3


def _counterexample(instances: Sequence[Instance], claim: Term) -> Term:
    return all_of([*(each.fact for each in instances), ~claim])


def sufficient(instances: Sequence[Instance], claim: Term, effort: Effort) -> list[Instance] | None:
    """Some of the instances that imply the claim, if Z3 finds that they all do. Fewer are quicker to check."""
    names = [f"on{k}" for k in range(len(instances))]
    switches: dict[Term, str] = {variable(name, Sort.BOOL): name for name in names}
    facts = map(implies, switches, (each.fact for each in instances))
    for solver in _solvers(all_of([*facts, ~claim]), switches):
        if refutes(solver, effort, *(z3.Bool(name, context()) for name in names)):
            needed = [instances[k] for k in sorted(int(switch.decl().name()[2:]) for switch in solver.unsat_core())]
            _refuted.add(_counterexample(needed, claim))
            return needed
    return None


def is_confirmed(lemma: Lemma) -> bool:
    """Whether Z3 soon finds that its instances imply its claim."""
    formula = _counterexample(lemma.instances, lemma.claim)
    if formula in _refuted or _is_quickly_refuted(formula) or any(map(_is_refuted, _solvers(formula))):
        _refuted.add(formula)
    return formula in _refuted


def is_quickly_confirmed(lemma: Lemma) -> bool:
    """For a guess that is often wrong. It takes a few milliseconds at most, and knows nothing of products."""
    if _is_quickly_refuted(formula := _counterexample(lemma.instances, lemma.claim)):
        _refuted.add(formula)
    return formula in _refuted


def follows(lemma: Lemma) -> bool:
    """The checker has the last word on a lemma that Z3 does not confirm."""
    if is_confirmed(lemma):
        return True
    if (answer := queries.ask([each.fact for each in lemma.instances], lemma.claim)) == "unknown":
        raise UndecidedError("that a solver could confirm")
    return answer == "unsat"


@cache
def _shared_solver() -> Solver:
    """Starting a solver takes longer than most lemmas do."""
    (solver := Solver(is_linear=True)).z3.set(ctrl_c=False, rlimit=_QUICK_STEPS)
    return solver


def _is_quickly_refuted(formula: Term) -> bool:
    solver = _shared_solver()
    solver.z3.push()
    try:
        solver.add(formula)
        return bool(solver.z3.check() == z3.unsat)
    finally:
        solver.z3.pop()


def _is_refuted(solver: Any) -> bool:
    with suppress(TimeoutError):
        return refutes(solver, Effort(_SECONDS, inf))
    return False
