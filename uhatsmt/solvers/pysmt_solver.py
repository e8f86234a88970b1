"""Any solver that pySMT finds installed. Call this only inside a worker."""

import io
from collections.abc import Iterator
from typing import Any

from gmpy2 import mpq
from pysmt.environment import Environment
from pysmt.exceptions import PysmtException
from pysmt.smtlib.parser import SmtLibParser
from pysmt.smtlib.script import evaluate_command

from uhatsmt.errors import InputError, UndecidedError
from uhatsmt.solvers.z3_solver import Solution

_PASSED_ON = ("assert", "push", "pop", "reset-assertions")  # the parser itself acts on declarations and definitions


def require(name: str) -> None:
    installed = sorted({"cvc5", *Environment().factory.all_solvers()})
    if name not in installed:
        raise InputError(f"pySMT finds no solver called {name!r}; the installed ones are {', '.join(installed)}")


def solutions(script: str, name: str) -> Iterator[Solution]:
    """The answer to each `(check-sat)`. A model has the declared constants whose values are rational."""
    with Environment() as environment:  # pySMT's symbols are otherwise global
        try:
            commands = SmtLibParser(environment).get_script(io.StringIO(script)).commands
            logic = next((command.args[0] for command in commands if command.name == "set-logic"), None)
            declared = [command.args[0] for command in commands if command.name in ("declare-const", "declare-fun")]
            with environment.factory.Solver(name=name, logic=logic) as solver:
                for command in commands:
                    if command.name == "check-sat":
                        yield Solution("sat", _model(solver, declared)) if solver.solve() else Solution("unsat")
                    elif command.name in _PASSED_ON:
                        evaluate_command(command, solver)
                    elif not command.name.startswith(("declare-", "define-", "set-", "echo", "exit")):
                        raise UndecidedError(f"pySMT cannot run {command.name}")
        except (PysmtException, NotImplementedError) as error:
            raise UndecidedError(f"{name} gave up: {error!r}") from None


def _model(solver: Any, symbols: list[Any]) -> dict[str, Any]:
    values = {
        symbol.symbol_name(): solver.get_value(symbol) for symbol in symbols if symbol.symbol_type().is_real_type()
    }
    return {name: mpq(value.constant_value()) for name, value in values.items() if value.is_real_constant()}
