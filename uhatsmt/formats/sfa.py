"""`.sfa` files: symbolic automata, with one declaration, definition or transition to a line."""

import re

from uhatsmt.errors import InputError, located
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.grammar.parsing import QUOTED, unquoted
from uhatsmt.formats.ltl import DEFINITION, Statement, definitions_of, statements
from uhatsmt.languages.alphabet import check_symbols
from uhatsmt.languages.automaton import Automaton, Transition
from uhatsmt.languages.expression import Expression, Step
from uhatsmt.languages.language import Signature, check_inputs

_TRANSITION = re.compile(r"\s*(\w+)\s*(?:->|→)\s*(\w++)\s*+(:|;?\s*\Z)")
_DECLARATION = re.compile(rf"(?i)\s*(start|accept|inputs|alphabet)\b\s*+:?((?:[\w\s,]|{QUOTED})*+);?\s*\Z")
_OPENING = re.compile(r"\s*\w+\s*(:=|(->|→)\s*\w+\s*(:|;?$))")  # however it is indented
_FORMS = "`p -> q: guard`, `name := expression`, or start, accept, inputs or alphabet followed by names"
_ANY_LETTER = Expression("(true)", (Step("true"),))  # it has no keyword, as a symbol may be called true


def read_automaton(text: str, source: str) -> Automaton:
    declared: dict[str, tuple[tuple[str, ...], int]] = {}
    defining: list[Statement] = []
    transitions = []
    with located(source):
        for statement in statements(text, _OPENING):
            if DEFINITION.match(statement.text):
                defining.append(statement)
            elif match := _TRANSITION.match(statement.text):
                guard = statement.expression(match.end()) if match[3] == ":" else _ANY_LETTER
                transitions.append(Transition(match[1], guard, match[2]))
            elif match := _DECLARATION.match(statement.text):
                with located(f"line {statement.line}"):
                    if (keyword := match[1].lower()) in declared:
                        raise InputError(f"{keyword} is given twice; list the names on one line")
                    declared[keyword] = tuple(map(unquoted, re.findall(rf"{QUOTED}|\w+", match[2]))), statement.line
            else:
                raise InputError(f"line {statement.line}: expected {_FORMS}, not {excerpt(statement.text.strip())}")
        _check(declared, {state for transition in transitions for state in (transition.origin, transition.target)})
        definitions = definitions_of(defining)
    names = {keyword: given for keyword, (given, _) in declared.items()}
    signature = Signature(names["inputs"]) if "inputs" in names else None
    signature = Signature.over(names["alphabet"]) if "alphabet" in names else signature
    return Automaton(names["start"], names["accept"], tuple(transitions), definitions, signature, source)


def _check(declared: dict[str, tuple[tuple[str, ...], int]], states: set[str]) -> None:
    for keyword in ("start", "accept"):
        if keyword not in declared:
            raise InputError(f"a line such as `{keyword} q0` is missing")
    if "inputs" in declared and "alphabet" in declared:
        raise InputError(f"line {declared['alphabet'][1]}: an automaton has inputs or an alphabet, not both")
    for keyword, (names, line) in declared.items():
        with located(f"line {line}"):
            if not names and keyword != "accept":
                raise InputError(f"{keyword} needs at least one name")
            if len(set(names)) < len(names):
                raise InputError(f"{keyword} has a name twice")
            if keyword in ("inputs", "alphabet"):
                (check_inputs if keyword == "inputs" else check_symbols)(names)
            if keyword in ("start", "accept") and states and (lost := [name for name in names if name not in states]):
                raise InputError(f"the state {lost[0]} is in no transition")
