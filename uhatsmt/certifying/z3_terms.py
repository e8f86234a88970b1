"""Terms to Z3 and back. Call this only inside a worker."""

import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import z3
from gmpy2 import mpq

from uhatsmt.checker import queries
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    Term,
    all_of,
    any_of,
    choice,
    constant_of,
    equal,
    implies,
    linear,
    number,
    product,
    rebuild,
    remainder,
    subterms,
)
from uhatsmt.solvers.interruption import interrupted_after


class ForeignTermError(Exception):
    """Z3 answered with something that a certificate cannot say."""


class Effort(NamedTuple):
    """In processor time, so that what is found does not depend on what else the machine is doing."""

    seconds: float
    deadline: float  # in `time.process_time()`

    @property
    def remaining(self) -> float:
        return max(0, min(self.seconds, self.deadline - time.process_time()))

    def times(self, factor: float) -> "Effort":
        return self._replace(seconds=self.seconds * factor)


def refutes(solver: Any, effort: Effort, *assumptions: Any) -> bool:
    """Raises `TimeoutError` if more effort might change the answer."""
    solver.set(ctrl_c=False)
    with interrupted_after(effort.remaining, solver.interrupt):
        status = solver.check(*assumptions)
    if status == z3.unknown and "incomplete" not in solver.reason_unknown():
        raise TimeoutError
    return bool(status == z3.unsat)


def text_of(term: Term, function: Callable[[Term], str], atoms: Mapping[Term, str] = {}, linear: bool = False) -> str:
    """With `let` for what is shared. `atoms` are written by their names."""
    names, lets = dict[Term, str](), []
    for part in subterms([term], lambda part: () if part in atoms else part.args):
        names[part] = atoms.get(part) or queries.spelled(part, names.__getitem__, function, linear)
        if part.args and part not in atoms and part is not term:
            lets.append(f"(let ((t{part.serial} {names[part]})) ")
            names[part] = f"t{part.serial}"
    return "".join(lets) + names[term] + ")" * len(lets)


_OPERATIONS: Mapping[int, Callable[..., Term]] = {
    z3.Z3_OP_TRUE: lambda: TRUE,
    z3.Z3_OP_FALSE: lambda: FALSE,
    z3.Z3_OP_NOT: lambda a: ~a,
    z3.Z3_OP_AND: lambda *args: all_of(args),
    z3.Z3_OP_OR: lambda *args: any_of(args),
    z3.Z3_OP_IMPLIES: implies,
    z3.Z3_OP_ITE: choice,
    z3.Z3_OP_EQ: equal,
    z3.Z3_OP_LE: lambda a, b: a <= b,
    z3.Z3_OP_LT: lambda a, b: a < b,
    z3.Z3_OP_GE: lambda a, b: a >= b,
    z3.Z3_OP_GT: lambda a, b: a > b,
    z3.Z3_OP_ADD: lambda *args: linear((arg, 1) for arg in args),
    z3.Z3_OP_SUB: lambda a, *args: a - linear((arg, 1) for arg in args),
    z3.Z3_OP_UMINUS: lambda a: -a,
    z3.Z3_OP_MUL: product,
    z3.Z3_OP_DIV: lambda a, b: a * (1 / constant_of(b)),
    z3.Z3_OP_TO_REAL: lambda a: a,
    z3.Z3_OP_MOD: lambda a, b: remainder(a, int(constant_of(b))),
}


def numeral_of(expression: Any) -> mpq:
    return mpq(z3.Z3_get_numeral_string(expression.ctx_ref(), expression.as_ast()))


def term_of(expression: Any, functions: Mapping[str, Term]) -> Term:
    """`functions` has an application of each that Z3 knows by name."""
    done: dict[int, Term] = {}

    def convert(node: Any) -> Term:
        if (key := node.get_id()) not in done:
            done[key] = operation(node)
        return done[key]

    def operation(node: Any) -> Term:
        if z3.is_app_of(node, z3.Z3_OP_ANUM):
            return number(numeral_of(node))
        if z3.is_app(node) and node.decl().kind() in _OPERATIONS:
            return _OPERATIONS[node.decl().kind()](*map(convert, node.children()))
        if z3.is_const(node) and node.decl().name() in functions:
            return functions[node.decl().name()]
        if z3.is_app(node) and node.decl().name() in functions:
            return rebuild(functions[node.decl().name()], list(map(convert, node.children())))
        raise ForeignTermError

    return convert(expression)
