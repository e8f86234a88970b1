"""Formulas about outputs that are symbols.

The column of such an output holds the place of its symbol in a sorted list. So `y = b` becomes a comparison with the
place of b. That number means nothing to the user, and any other use of it is refused.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

from gmpy2 import mpq

from uhatsmt.errors import InputError, located
from uhatsmt.languages.expression import COMPARISONS, Expression, Step
from uhatsmt.languages.formula import Formula
from uhatsmt.languages.formula_lowering import keyword_of
from uhatsmt.languages.language import Language
from uhatsmt.languages.names import cut, listed
from uhatsmt.languages.rasp.steps import token_number
from uhatsmt.languages.word_text import is_plain

_MOVES = ("next", "wnext", "prev", "wprev", "at")  # their first argument, at another position
_NUMERAL = re.compile(r"-?[0-9]+(?:\.[0-9]+)?").fullmatch


def with_places(specification: Language, symbols: Mapping[str, tuple[str, ...]]) -> Language:
    """`symbols` has those of each output that is a symbol."""
    if not (outputs := sorted(symbols.keys() & specification.inputs)):
        return specification
    if not isinstance(specification, Formula):
        raise InputError(f"{specification.source}: {outputs[0]} is a symbol, which only a formula can speak of")
    with located(specification.source):
        definitions = tuple((name, _placed(each, symbols)) for name, each in specification.used_definitions)
        expression = _placed(specification.expression, symbols)
    return replace(specification, expression=expression, definitions=definitions)


def _placed(expression: Expression, symbols: Mapping[str, tuple[str, ...]]) -> Expression:
    steps = list(expression.steps)
    outputs: dict[int, str] = {}  # the steps whose values are symbols, each with its output
    places: dict[int, str] = {}  # the steps that named a symbol, each with the output that it is compared with
    for number, step in enumerate(expression.steps):
        if step.operator in COMPARISONS and outputs.keys() >= set(step.operands):
            for operand in _naming_symbols(step, steps, outputs, symbols):
                del outputs[operand]
        given = [outputs[operand] for operand in step.operands if operand in outputs]
        if step.operator in ("name", "index") and step.payload in symbols:
            outputs[number] = str(step.payload)
        elif step.payload in _MOVES and len(given) == 1 and step.operands[0] in outputs:
            outputs[number] = given[0]
        elif step.operator in COMPARISONS and given:
            if symbols[given[0]] != symbols[given[-1]]:
                raise InputError(f"{step.place}: {given[0]} and {given[-1]} do not take the same symbols")
            for operand in set(step.operands) - outputs.keys():
                _check_numeral(step.operator, steps[operand], given[0], symbols[given[0]])
                places[operand] = given[0]
        elif given or (step.operator == "window" and step.payload in symbols):
            raise _misused(step, given[0] if given else str(step.payload), symbols)
    if (root := len(steps) - 1) in outputs:
        raise _misused(steps[root], outputs[root], symbols)
    for step in expression.steps:  # in a chain of comparisons, two share an operand
        compared = {symbols[outputs[operand]] for operand in step.operands if operand in outputs}
        if shared := [places[k] for k in step.operands if k in places and compared != {symbols[places[k]]}]:
            raise _misused(step, shared[0], symbols)
    for number, output in places.items():
        place = _place(step := steps[number], output, symbols[output])
        steps[number] = Step("number", (), mpq(place), step.line, step.column, index=symbols[output][place])
    return replace(expression, steps=tuple(steps))


def _naming_symbols(
    comparison: Step, steps: Sequence[Step], outputs: Mapping[int, str], symbols: Mapping[str, tuple[str, ...]]
) -> list[int]:
    """Where both sides could be outputs, the one that is a symbol. So y = "y" does not compare y with itself."""
    left, right = comparison.operands
    found = []
    for side, other in ((left, right), (right, left)):
        if steps[side].operator == "name" and steps[side].quoted:
            name = outputs[side]
            # Quotes that the output's name does not need show that a symbol is meant, even one that it never is.
            if name in symbols[outputs[other]] or (name == outputs[other] and is_plain(name)):
                found.append(side)
    is_twice = outputs[left] == outputs[right] and steps[left].operator == steps[right].operator == "name"
    if len(found) > 1 or (is_twice and not found and outputs[left] in symbols[outputs[left]]):
        name = outputs[right]
        raise InputError(f'{comparison.place}: {name} is an output and a symbol; write {name}[0] = "{name}"')
    return found


def _check_numeral(operator: str, step: Step, output: str, symbols: tuple[str, ...]) -> None:
    """A numeral without quotes has lost its spelling, and reads as a number. Both readings must give the same."""
    if step.operator != "number":
        return
    value, text = cast(mpq, step.payload), str(step.payload)
    for symbol in filter(_NUMERAL, symbols):
        number = token_number(symbol, False)
        is_ordered_alike = operator in ("=", "!=") or (number < value) == (symbol < text)
        if (number == value) != (symbol == text) or not is_ordered_alike:
            raise InputError(
                f"{step.place}: {output} is a symbol, which is compared as text, and it may be {cut(symbol)!r}; "
                "write this symbol in quotes"
            )


def _place(step: Step, output: str, symbols: tuple[str, ...]) -> int:
    if step.operator not in ("name", "number") or keyword_of(step):
        raise InputError(f"{step.place}: {output} is a symbol; compare it with one, as in {_example(output, symbols)}")
    if (symbol := str(step.payload)) not in symbols:
        raise InputError(f"{step.place}: {output} is never {cut(symbol)}; it is one of {listed(map(repr, symbols))}")
    return symbols.index(symbol)


def _misused(step: Step, output: str, symbols: Mapping[str, tuple[str, ...]]) -> InputError:
    examples = f"{_example(output, symbols[output])} or {output} <= {output}[1]"
    return InputError(f"{step.place}: {output} is a symbol, so it can only be compared, as in {examples}")


def _example(output: str, symbols: tuple[str, ...]) -> str:
    return f'{output} = "{cut(symbols[-1])}"'
