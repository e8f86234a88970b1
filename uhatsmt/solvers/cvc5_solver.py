"""cvc5, with its own parser and its proof checking on."""

import re
from typing import Any

import cvc5
from gmpy2 import mpq

from uhatsmt.solvers.protocol import Solution

_PASSED_ON = ("set-logic", "declare-", "define-", "assert")  # `reset` and `set-option` could switch proof checking off


def solve_script(script: str) -> Solution:
    terms = cvc5.TermManager()
    solver, symbols = cvc5.Solver(terms), cvc5.SymbolManager(terms)
    # Without proof-check, cvc5 checks that its proof is closed, but few of the steps.
    options = {"check-proofs": "true", "proof-check": "lazy", "produce-models": "true", "incremental": "false"}
    options["proof-granularity"] = "dsl-rewrite"  # or else it takes each step of its rewriter on trust
    for option, value in options.items():
        solver.setOption(option, value)
    parser = cvc5.InputParser(solver, symbols)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "script")
    try:
        while not (command := parser.nextCommand()).isNull():
            if (name := command.getCommandName()) == "check-sat":
                continue
            if not name.startswith(_PASSED_ON):
                return Solution("unknown", reason=f"{name} is no part of a single query")
            if (reply := command.invoke(solver, symbols)).startswith("(error"):
                return Solution("unknown", reason=reply)
        result = solver.checkSat()
    except RuntimeError as error:
        return Solution("unknown", reason=str(error))
    if not result.isSat():
        return Solution("unsat") if result.isUnsat() else Solution("unknown", reason=str(result))
    values = {term.getSymbol(): solver.getValue(term) for term in symbols.getDeclaredTerms() if term.getSort().isReal()}
    return Solution("sat", {name: _rational(value) for name, value in values.items() if value.isRealValue()})


def _rational(value: Any) -> mpq:
    """From text such as (/ (- 2) 3). `getRealValue` goes through Python's integers, which read only 4300 digits."""
    text = str(value).replace(".0", "")
    return mpq("-" * ("-" in text) + "/".join(re.findall(r"\d+", text)))
