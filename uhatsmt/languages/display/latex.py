"""Formulas as LaTeX for math mode. It needs amsmath for definitions and nothing else, so MathJax shows it too."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from uhatsmt.languages.expression import TEMPORAL, Expression, Step


class _Binding(IntEnum):
    BINARY = 0  # of conditions. Readers differ on their order, so one inside another has brackets.
    COMPARISON = 1
    UNARY = 2
    SUM = 3
    PRODUCT = 4
    POWER = 5
    ATOM = 6


class _Text(NamedTuple):
    text: str
    binding: _Binding
    operator: str = ""

    def within(self, binding: _Binding) -> str:
        return self.text if self.binding >= binding else f"({self.text})"

    @property
    def as_operand(self) -> str:
        """Of a connective or a temporal operator."""
        return self.within(_Binding.UNARY)


_CONNECTIVES = {"&": r"\land", "|": r"\lor", "->": r"\rightarrow", "<->": r"\leftrightarrow", "xor": r"\oplus"}
_COMPARISONS = {"<": "<", "<=": r"\le", ">": ">", ">=": r"\ge", "=": "=", "!=": r"\ne"}
_KEYWORDS = {"pi": r"\pi", "last": r"\mathsf{last}"}
_FUNCTIONS = {name: f"\\{name}" for name in ("exp", "log", "sin", "cos", "min", "max")}
_FUNCTIONS |= {"count": r"\#", "count_past": r"\overleftarrow{\#}", "count_future": r"\overrightarrow{\#}"}
_ESCAPES = {sign: f"\\{sign}" for sign in "#$%&_{} "} | {"\\": r"\backslash{}", "^": r"\hat{\ }", "~": r"{\sim}"}


def latex_of(expression: Expression, definitions: Sequence[tuple[str, Expression]] = ()) -> str:
    formula = expression.fold(_step).text
    if not definitions:
        return formula
    lines = [f"{_name(name)} &:= {each.fold(_step).text} \\\\" for name, each in definitions]
    return "\n".join([r"\begin{aligned}", *lines, f"& {formula}", r"\end{aligned}"])


def _name(name: str) -> str:
    escaped = name.translate(str.maketrans(_ESCAPES))
    if len(name) == 1 and name.isalpha():
        return name
    return f"\\mathit{{{escaped}}}" if name.isidentifier() else f"\\mathtt{{{escaped}}}"


def _step(step: Step, parts: Sequence[_Text]) -> _Text:
    operator = step.operator
    if operator in _CONNECTIVES:
        return _Text(f" {_CONNECTIVES[operator]} ".join(part.as_operand for part in parts), _Binding.BINARY)
    if operator in _COMPARISONS:
        sides = (part.within(_Binding.SUM) for part in parts)
        return _Text(f" {_COMPARISONS[operator]} ".join(sides), _Binding.COMPARISON)
    if operator in TEMPORAL:
        return _temporal(step, parts)
    if operator == "!":
        return _Text(f"\\lnot {parts[0].as_operand}", _Binding.UNARY)
    if parts and operator != "call":
        return _arithmetic(operator, parts)
    return _Text(_atom(step, parts), _Binding.PRODUCT if "/" in str(step.payload) else _Binding.ATOM)


def _temporal(step: Step, parts: Sequence[_Text]) -> _Text:
    sign = f"\\mathbf{{{step.operator}}}"
    if len(step.bounds) == 2:
        sign += f"_{{[{step.bounds[0]},{step.bounds[1]}]}}"
    elif step.bounds not in ((), (1,)):
        sign += f"^{{{step.bounds[0]}}}"
    if len(parts) == 2:
        return _Text(f"{parts[0].as_operand} \\mathbin{{{sign}}} {parts[1].as_operand}", _Binding.BINARY)
    return _Text(f"{sign}\\,{parts[0].as_operand}", _Binding.UNARY)


def _arithmetic(operator: str, parts: Sequence[_Text]) -> _Text:
    first, last = parts[0], parts[-1]
    match operator:
        case "+":
            rest = (
                f" - {p.text[1:]}" if p.operator == "neg" else f" + {p.within(_Binding.PRODUCT)}" for p in parts[1:]
            )
            return _Text(first.within(_Binding.SUM) + "".join(rest), _Binding.SUM)
        case "neg":
            return _Text(f"-{first.within(_Binding.PRODUCT)}", _Binding.SUM, "neg")
        case "*":
            return _Text(f"{first.within(_Binding.PRODUCT)} \\cdot {last.within(_Binding.PRODUCT)}", _Binding.PRODUCT)
        case "/":
            return _Text(f"\\frac{{{first.text}}}{{{last.text}}}", _Binding.POWER)
        case "%":
            return _Text(f"{first.within(_Binding.POWER)} \\bmod {last.within(_Binding.POWER)}", _Binding.SUM)
    return _Text(f"{first.within(_Binding.ATOM)}^{{{last.text}}}", _Binding.POWER)


def _atom(step: Step, parts: Sequence[_Text]) -> str:
    name = str(step.payload)
    match step.operator:
        case "true":
            return r"\top"
        case "false":
            return r"\bot"
        case "number":
            above, _, below = name.partition("/")
            return f"\\frac{{{above}}}{{{below}}}" if below else above
        case "name":
            return _name(name) if step.quoted else _KEYWORDS.get(name) or _name(name)
        case "index":
            return f"{_name(name)}[{step.index}]"
        case "window":
            return f"{_name(name)}[{step.bounds[0]}..{step.bounds[1]}]"
    arguments = ", ".join(part.text for part in parts)
    if name == "sqrt":
        return f"\\sqrt{{{arguments}}}"
    if name == "abs":
        return f"\\left|{arguments}\\right|"
    function = _FUNCTIONS.get(name) or f"\\mathrm{{{name.translate(str.maketrans(_ESCAPES))}}}"
    return f"{function}({arguments})"
