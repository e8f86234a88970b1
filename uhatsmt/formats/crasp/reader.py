"""Checks the rules of a file, and puts them in the order of their use.

The format has two parsers, in Scala and in Python. What either accepts is accepted, unless they read it differently.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from uhatsmt.errors import InputError, located
from uhatsmt.formats.crasp.parser import Parser, Rule
from uhatsmt.languages.alphabet import check_symbols
from uhatsmt.languages.crasp import CONDITIONS, OUTPUT, CraspProgram, Term
from uhatsmt.languages.names import cut

_COMMENT = re.compile(r"//.*|/\*[\s\S]*?(\*/|\Z)")


def read_crasp(text: str, source: str) -> CraspProgram:
    with located(source):
        program = _program(_COMMENT.sub(_blank, text), source)
        if text.count("*/") > 1 and (other := _as_one_comment(text)) and _meaning(other) != _meaning(program):
            differ = "one C-RASP tool reads all from the first /* to the last */ as a comment, and the other does not"
            raise InputError(f"{differ}; write comments as whole lines that begin with //")
        return program


def _blank(comment: re.Match[str]) -> str:
    if comment[1] == "":
        raise InputError(f"line {comment.string.count(chr(10), 0, comment.start()) + 1}: this comment is not closed")
    return " " + "\n" * comment[0].count("\n")


def _as_one_comment(text: str) -> CraspProgram | None:
    with suppress(InputError):
        return _program(f"{text.partition('/*')[0]} {text.rpartition('*/')[2]}", "")
    return None


def _meaning(program: CraspProgram) -> tuple[object, ...]:
    needed, rules = {OUTPUT}, {}
    for name, term in reversed(program.rules):
        if name in needed:
            rules[name] = term
            needed.update(_leaves(term, "rule"))
    return set(program.symbols), rules


def _program(text: str, source: str) -> CraspProgram:
    parser = Parser(text)
    symbols, rules = parser.alphabet(), dict[str, Rule]()
    for rule in parser.rules():
        if rules.setdefault(rule.name, rule) is not rule:
            raise InputError(f"line {rule.line}: {cut(rule.name)} is already defined")
    check_symbols(symbols)
    spellings: dict[str, list[str]] = {}
    for name in rules:
        spellings.setdefault(name.lower(), []).append(name)
    terms = {}
    for name, term, line in rules.values():
        with located(f"line {line}"):
            terms[name] = _resolved(term, spellings)
    if OUTPUT not in rules:
        raise InputError(f"no rule is called {OUTPUT}; add one, such as {OUTPUT} = {cut(next(reversed(rules), 'a'))}")
    try:
        order = list(TopologicalSorter({name: _leaves(term, "rule") for name, term in terms.items()}).static_order())
    except CycleError as error:
        name = error.args[1][0]
        raise InputError(f"line {rules[name].line}: {cut(name)} depends on itself") from None
    is_condition: dict[str, bool] = {}
    for name in order:
        with located(f"line {rules[name].line}"):
            is_condition[name] = _is_condition(terms[name], is_condition)
            if terms[name][0] == "rule" and not is_condition[name]:
                raise InputError(f"a rule that is just a name is a condition; write {cut(terms[name][1])} + 0")
            if name == OUTPUT and not is_condition[name]:
                raise InputError(f"{OUTPUT} must be a condition, but it is a count")
    strangers = sorted({letter for term in terms.values() for letter in _leaves(term, "letter")}.difference(symbols))
    hints = tuple(f"{source}: the letter {cut(name)} is not in the alphabet, so it never holds" for name in strangers)
    lines = {name: rule.line for name, rule in rules.items()}
    return CraspProgram(symbols, tuple((name, terms[name]) for name in order), source, hints[:3], lines)


def _leaves(term: Term, kind: str) -> Iterator[str]:
    if term[0] == kind:
        yield term[1]
    for part in term:
        if isinstance(part, tuple):
            yield from _leaves(part, kind)


def _resolved(term: Term, spellings: Mapping[str, list[str]]) -> Term:
    """A name may be written in another letter case, if just one rule fits."""
    if term[0] != "rule":
        return tuple(_resolved(part, spellings) if isinstance(part, tuple) else part for part in term)
    if term[1] in (fitting := spellings.get(term[1].lower(), [])):
        return term
    if len(fitting) != 1:
        raise InputError(f"{cut(term[1])} is not defined")
    return "rule", fitting[0]


def _is_condition(term: Term, rules: Mapping[str, bool]) -> bool:
    """Also checks that each operand is of the right kind."""
    if term[0] == "rule":
        return rules[term[1]]
    for place, part in enumerate(term):
        wanted = term[0] in ("!", "&", "|", "#", "window") or (term[0], place) == ("?", 1)
        if isinstance(part, tuple) and _is_condition(part, rules) != wanted:
            operator, name = (
                "#" if term[0] == "window" else term[0],
                cut(part[1]) if part[0] in ("rule", "letter") else "this",
            )
            kinds = ("a condition", "a count") if wanted else ("a count", "a condition")
            raise InputError(f"{operator} takes {kinds[0]}, but {name} is {kinds[1]}")
    return term[0] in CONDITIONS
