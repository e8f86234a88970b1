"""The formula that `compile` makes of a regular expression or an automaton."""

from collections.abc import Sequence
from dataclasses import replace

from uhatsmt.decide.letters import is_propositional
from uhatsmt.decide.scheduler import load_strategies
from uhatsmt.errors import InputError, UndecidedError
from uhatsmt.evidence.verdicts import Holds
from uhatsmt.formats.grammar.parsing import parse
from uhatsmt.formats.ltl import read_formula
from uhatsmt.languages.automaton import Automaton, Transition
from uhatsmt.languages.formula import Formula
from uhatsmt.languages.language import Language, Signature, signature_of
from uhatsmt.processes.workers import Budget, confined
from uhatsmt.queries.compare import empty
from uhatsmt.queries.describing.regular import classified, star_free_search, with_dfa
from uhatsmt.queries.describing.subject import Subject, subject_of
from uhatsmt.queries.describing.watching import MAX_LETTERS
from uhatsmt.synthesis.terms import Vocabulary

_EFFORT = 0.2


def equal_formula(language: Language, budget: Budget) -> Formula:
    """It is proved equal. A language that is not star-free is refused."""
    signature = signature_of([language])
    if isinstance(language, Automaton) and not signature.alphabet and not is_propositional(language.program(signature)):
        text = confined(lambda: _over_numbers(language, signature, budget), budget)
    else:
        subject = subject_of(language, "all", budget)
        text = confined(lambda: _formula_text(subject), budget)
    formula = read_formula(text, language.source)
    return formula.over(signature.alphabet) if signature.alphabet else formula


def _formula_text(subject: Subject, legend: str = "") -> str:
    source, regular = subject.language.source, with_dfa(subject, _EFFORT)
    for found in classified(regular):
        if found.witness:
            raise InputError(f"{source} is not star-free, so it cannot be compiled: {found.witness}{legend}")
    *_, search = star_free_search(regular, _EFFORT)
    if search.best is None:
        raise UndecidedError(f"{source} is star-free, but its formula was not proved in the time allowed")
    return subject.vocabulary.text(search.best)


def _over_numbers(automaton: Automaton, signature: Signature, budget: Budget) -> str:
    """Each set of guards that can hold together becomes a symbol, which the formula then defines."""
    definitions = [f"{name} := ({expression.text})" for name, expression in automaton.definitions]
    taken = frozenset({*automaton.inputs, *dict(automaton.definitions)})
    cases = _cases(automaton, definitions, budget)
    prefix = "case"
    while any(name.startswith(prefix) for name in taken):
        prefix += "_"
    symbols = {f"{prefix}{number}": case for number, case in enumerate(cases, 1)}
    transitions = []
    for each in automaton.transitions:
        allowed = [symbol for symbol, case in symbols.items() if case[each.guard.text]]
        transitions.append(Transition(each.origin, parse(" | ".join(allowed) or "false"), each.target))
    strings = replace(automaton, transitions=tuple(transitions), definitions=(), declared=Signature.over([*symbols]))
    subject = replace(subject_of(strings, "all", budget), vocabulary=Vocabulary(tuple(symbols), taken=taken))
    meanings = [f"{symbol} := {_condition(case)}" for symbol, case in symbols.items()]
    legend = f"; here {', '.join(meanings)}, and these are taken to follow each other freely"
    text = "\n".join([*definitions, *meanings, _formula_text(subject, legend)])
    original = replace(subject, language=automaton, signature=signature)
    if not original.confirms(read_formula(text, automaton.source), "formula"):
        raise UndecidedError(f"the formula of {automaton.source} was not proved equal to it in the time allowed")
    return text


def _cases(automaton: Automaton, definitions: Sequence[str], budget: Budget) -> list[dict[str, bool]]:
    """The truth values of the guards, except those that are proved to occur at no letter."""

    def may_occur(case: dict[str, bool]) -> bool:
        formula = read_formula("\n".join([*definitions, f"F({_condition(case)})"]), automaton.source)
        return not isinstance(empty(formula, timeout=budget.seconds, memory=budget.memory, certify=False), Holds)

    load_strategies()
    cases: list[dict[str, bool]] = [{}]
    for guard in dict.fromkeys(guard.text for guard in automaton.guards):
        cases = list(filter(may_occur, (case | {guard: holds} for case in cases for holds in (True, False))))
        if len(cases) > MAX_LETTERS:
            raise InputError(f"{automaton.source}: its guards have more than the limit of {MAX_LETTERS} combinations")
    return cases


def _condition(case: dict[str, bool]) -> str:
    return " & ".join(f"{'!' * (not holds)}({guard.strip()})" for guard, holds in case.items()) or "true"
