"""Terms as SMT-LIB, and the one question that cvc5 is asked. Names are ours, so no text of a file reaches a script."""

from collections.abc import Callable, Sequence

import cvc5
from gmpy2 import mpq

from uhatsmt.checker.terms import Sort, Term, subterms

_OPERATORS = {"and": "and", "not": "not", "if": "ite", "product": "*", "positive": ">", "zero": "=", "mod": "mod"}
# Preprocessing only makes small proofs longer.
_OPTIONS = {
    "check-proofs": "true",
    "proof-check": "lazy",  # without this, it checks that the proof is closed, but few of its steps
    "proof-granularity": "dsl-rewrite",  # without this, it takes each step of its rewriter on trust
    "simplification": "none",
    "incremental": "false",
}


def is_application(term: Term) -> bool:
    """Of a function, or of a variable to nothing. The solver knows only what the axioms tell it about these."""
    return term.kind != "sum" and term.kind not in _OPERATORS


def domain(application: Term) -> Sort:
    return Sort.REAL if application.kind in ("call", "product") else Sort.INT


def numeral(value: mpq | int, sort: Sort) -> str:
    size = abs(mpq(value))
    text = str(size) if sort is Sort.INT else f"{size.numerator}.0"
    text = text if size.denominator == 1 else f"(/ {text} {size.denominator}.0)"
    return f"(- {text})" if value < 0 else text


def spelled(term: Term, name: Callable[[Term], str], function: Callable[[Term], str], linear: bool = False) -> str:
    """One operation, given the names of its operands and of functions."""

    def operand(arg: Term, sort: Sort) -> str:
        return f"(to_real {name(arg)})" if (arg.sort, sort) == (Sort.INT, Sort.REAL) else name(arg)

    is_opaque = is_application(term) or (linear and term.kind == "product")
    words = [operand(arg, domain(term) if is_opaque else term.sort) for arg in term.args]
    match term.kind:
        case "sum":
            weighted = zip(term.data[1:], words, strict=True)
            words = [word if weight == 1 else f"(* {numeral(weight, term.sort)} {word})" for weight, word in weighted]
            words += [numeral(term.data[0], term.sort)] if term.data[0] or not words else []
            return words[0] if len(words) == 1 else f"(+ {' '.join(words)})"
        case "and" if not words:
            return "true"
        case "positive" | "zero":
            words.append(numeral(0, term.args[0].sort))
        case "mod":
            words.append(numeral(term.data[0], Sort.INT))
    operator = function(term) if is_opaque else _OPERATORS[term.kind]
    return f"({operator} {' '.join(words)})" if words else operator


def script(facts: Sequence[Term], claim: Term, linear: bool = False) -> str:
    """Commands that are unsatisfiable only if the facts imply the claim. `linear` forgets what multiplication is."""
    lines, names, functions = list[str](), dict[Term, str](), dict[object, str]()

    def function(term: Term) -> str:
        if (key := (term.kind, term.data, len(term.args), term.sort)) not in functions:
            functions[key] = f"{term.kind}{len(functions)}"
            lines.append(f"(declare-fun {functions[key]} ({' '.join([domain(term)] * len(term.args))}) {term.sort})")
        return functions[key]

    for term in subterms([*facts, claim]):
        names[term] = text = spelled(term, names.__getitem__, function, linear)
        if term.args:
            names[term] = f"t{len(names)}"
            lines.append(f"(define-fun {names[term]} () {term.sort} {text})")
    logic = (
        "QF_UFNIRA"
        if any(term.kind == "mod" or (term.kind == "product" and not linear) for term in names)
        else "QF_UFLIRA"
    )
    assertions = [f"(assert {names[fact]})" for fact in facts] + [f"(assert (not {names[claim]}))"]
    return "\n".join([f"(set-logic {logic})", *lines, *assertions, ""])


def ask(facts: Sequence[Term], claim: Term) -> str:
    """ "unsat" if the claim follows. Most lemmas list what they need of products, and are quicker as linear."""
    if (first := _answer(linear := script(facts, claim, linear=True))) == "unsat":
        return first
    return first if (whole := script(facts, claim)) == linear else _answer(whole)


def _answer(commands: str) -> str:
    """ "unsat", "sat" or "unknown". cvc5 checks its own proof before it says "unsat"."""
    manager = cvc5.TermManager()
    solver, symbols = cvc5.Solver(manager), cvc5.SymbolManager(manager)
    for option, value in _OPTIONS.items():
        solver.setOption(option, value)
    parser = cvc5.InputParser(solver, symbols)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, commands, "lemma")
    while not (command := parser.nextCommand()).isNull():
        command.invoke(solver, symbols)
    result = solver.checkSat()
    return "unsat" if result.isUnsat() else "sat" if result.isSat() else "unknown"
