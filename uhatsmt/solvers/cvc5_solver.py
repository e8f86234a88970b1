"""cvc5, with its own parser and its proof checking on. Call this only inside a worker: it ignores its time limits."""

from collections.abc import Iterator
from typing import Any

import cvc5
from gmpy2 import mpq

from uhatsmt.errors import UndecidedError
from uhatsmt.solvers.z3_solver import Solution


def solutions(script: str) -> Iterator[Solution]:
    """The answer to each `(check-sat)`. A model has the declared constants whose values are rational."""
    terms = cvc5.TermManager()
    solver = cvc5.Solver(terms)
    for option in ("check-proofs", "produce-models"):
        solver.setOption(option, "true")
    solver.setOption("incremental", "true" if script.count("(check-sat)") > 1 or "(push" in script else "false")
    symbols = cvc5.SymbolManager(terms)
    parser = cvc5.InputParser(solver, symbols)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "script")
    try:
        while not (command := parser.nextCommand()).isNull():
            if command.getCommandName() == "check-sat":
                yield _check(solver, symbols)
            elif (reply := command.invoke(solver, symbols)).startswith("(error"):
                raise UndecidedError(f"cvc5 refused the script: {reply}")
    except RuntimeError as error:
        raise UndecidedError(f"cvc5 gave up: {error}") from None


def _check(solver: Any, symbols: Any) -> Solution:
    result = solver.checkSat()
    if result.isUnsat():
        return Solution("unsat")
    if not result.isSat():
        return Solution("unknown", reason=str(result))
    values = {term.getSymbol(): solver.getValue(term) for term in symbols.getDeclaredTerms() if term.getSort().isReal()}
    return Solution("sat", {name: mpq(value.getRealValue()) for name, value in values.items() if value.isRealValue()})
