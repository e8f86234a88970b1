"""Terms as SMT-LIB, and the one question that cvc5 is asked. Names are ours, so no text of a file reaches a script."""

from collections.abc import Callable, Sequence

from gmpy2 import mpq

from uhatsmt.checker import clauses
from uhatsmt.checker.columns import Call
from uhatsmt.checker.terms import And, Application, If, Mod, Not, Positive, Product, Sort, Sum, Term, Zero, subterms

_OPERATORS: dict[type[Term], str] = {
    And: "and",
    Not: "not",
    If: "ite",
    Product: "*",
    Positive: ">",
    Zero: "=",
    Mod: "mod",
}
# Preprocessing only makes small proofs longer.
_OPTIONS = {
    "check-proofs": "true",
    "proof-check": "lazy",  # without this, it checks that the proof is closed, but few of its steps
    "proof-granularity": "dsl-rewrite",  # without this, it takes each step of its rewriter on trust
    "simplification": "none",
    "incremental": "false",
}


def domain(application: Term) -> Sort:
    return Sort.REAL if isinstance(application, Call | Product) else Sort.INT


def numeral(value: mpq | int, sort: Sort) -> str:
    size = abs(mpq(value))
    text = str(size) if sort is Sort.INT else f"{size.numerator}.0"
    text = text if size.denominator == 1 else f"(/ {text} {size.denominator}.0)"
    return f"(- {text})" if value < 0 else text


def spelled(term: Term, name: Callable[[Term], str], function: Callable[[Term], str], linear: bool = False) -> str:
    """One operation, given the names of its operands and of functions."""

    def operand(arg: Term, sort: Sort) -> str:
        return f"(to_real {name(arg)})" if (arg.sort, sort) == (Sort.INT, Sort.REAL) else name(arg)

    is_opaque = isinstance(term, Application) or (linear and isinstance(term, Product))
    words = [operand(arg, domain(term) if is_opaque else term.sort) for arg in term.args]
    match term:
        case Sum():
            weighted = zip(term.weights, words, strict=True)
            words = [word if weight == 1 else f"(* {numeral(weight, term.sort)} {word})" for weight, word in weighted]
            words += [numeral(term.constant, term.sort)] if term.constant or not words else []
            return words[0] if len(words) == 1 else f"(+ {' '.join(words)})"
        case And() if not words:
            return "true"
        case Positive() | Zero():
            words.append(numeral(0, term.args[0].sort))
        case Mod():
            words.append(numeral(term.modulus, Sort.INT))
    operator = function(term) if is_opaque else _OPERATORS[type(term)]
    return f"({operator} {' '.join(words)})" if words else operator


def script(facts: Sequence[Term], claim: Term, linear: bool = False) -> str:
    """Commands that are unsatisfiable only if the facts imply the claim. `linear` forgets what multiplication is."""
    lines, names, functions = list[str](), dict[Term, str](), dict[object, str]()

    def function(term: Term) -> str:
        if (key := (term.operator, len(term.args))) not in functions:
            functions[key] = f"{type(term).__name__.lower()}{len(functions)}"
            lines.append(f"(declare-fun {functions[key]} ({' '.join([domain(term)] * len(term.args))}) {term.sort})")
        return functions[key]

    for term in subterms([*facts, claim]):
        names[term] = text = spelled(term, names.__getitem__, function, linear)
        if term.args:
            names[term] = f"t{len(names)}"
            lines.append(f"(define-fun {names[term]} () {term.sort} {text})")
    logic = (
        "QF_UFNIRA"
        if any(isinstance(term, Mod) or (isinstance(term, Product) and not linear) for term in names)
        else "QF_UFLIRA"
    )
    assertions = [f"(assert {names[fact]})" for fact in facts] + [f"(assert (not {names[claim]}))"]
    return "\n".join([f"(set-logic {logic})", *lines, *assertions, ""])


def ask(facts: Sequence[Term], claim: Term) -> str:
    """ "unsat" if the claim follows. The cheapest way comes first; most lemmas list what they need of products."""
    if clauses.follows(facts, claim):
        return "unsat"
    if (first := _answer(linear := script(facts, claim, linear=True))) == "unsat":
        return first
    return first if (whole := script(facts, claim)) == linear else _answer(whole)


def _answer(commands: str) -> str:
    """ "unsat", "sat" or "unknown". cvc5 checks its own proof before it says "unsat"."""
    import cvc5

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
