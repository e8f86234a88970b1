"""The subformulas of a formula, each with its text and its column."""

from collections.abc import Sequence
from dataclasses import dataclass

from uhatsmt.evidence.traces.numbers import exact_text
from uhatsmt.languages.expression import COMPARISONS, Expression, Step
from uhatsmt.languages.formula import Formula
from uhatsmt.languages.formula_lowering import FormulaLowering, Value
from uhatsmt.languages.language import Signature
from uhatsmt.programs.graph import Graph
from uhatsmt.programs.nodes import Id

MAX_ROWS = 200
_MAX_TEXT = 100
_BINDING = {"<->": 1, "->": 1, "xor": 2, "|": 2, "&": 3, **dict.fromkeys("URWS", 4), **dict.fromkeys(COMPARISONS, 5)}
_BINDING |= {"+": 6, "*": 7, "/": 7, "%": 7, "neg": 8, "^": 9}
_PREFIX, _ATOM = 6, 10


@dataclass(frozen=True)
class Outline:
    graph: Graph
    truths: Sequence[tuple[str, int, Id]]  # the text, its depth in the tree, and the column
    terms: Sequence[tuple[str, Id, Id]]  # the name, the column, and where it stays inside the word


class _Recording(FormulaLowering):
    def __init__(self, graph: Graph, signature: Signature, formula: Formula) -> None:
        self.truths: dict[int, Id] = {}  # by the identity of the step
        self.counts: dict[int, Id] = {}
        super().__init__(graph, signature, formula.source, formula.used_definitions)

    def _count(self, step: Step, operands: Sequence[Value]) -> Id:
        return self.counts.setdefault(id(step), super()._count(step, operands))

    def _truth(self, value: Value) -> Id:
        return self.truths.setdefault(id(value.step), super()._truth(value))

    def named_terms(self) -> list[tuple[str, Id, Id]]:
        numbers = {name: value for name, value in self.defined.items() if not self.graph.is_truth(value.id)}
        return [(name, value.id, self._exists(value.strong + value.weak)) for name, value in numbers.items()]


def outline(formula: Formula, signature: Signature) -> Outline:
    """The whole formula comes first, and each part stands below the first one that uses it."""
    lowering = _Recording(graph := Graph(), signature, formula)
    lowering.truth(formula.expression)
    definitions = dict(formula.used_definitions)
    texts = {id(step): text for e in (formula.expression, *definitions.values()) for step, text in _texts(e)}
    rows: dict[tuple[str, Id], int] = {}
    opened: set[int] = set()
    pending = [(formula.expression, formula.expression.steps[-1], 0)]
    while pending and len(rows) < MAX_ROWS:
        expression, step, depth = pending.pop()
        label = ""
        while step.operator == "name" and step.payload in definitions:
            label, expression = label or f"{step.payload} := ", definitions[str(step.payload)]
            step = expression.steps[-1]
        if step.operator in ("true", "false") and depth:
            continue
        if id(step) in lowering.truths and (row := (label + texts[id(step)], lowering.truths[id(step)])) not in rows:
            rows[row] = depth
            pending += [(expression, expression.steps[k], depth + 1) for k in reversed(step.operands)]
        elif id(step) not in lowering.truths and id(step) not in opened:  # a term, which may count a subformula
            opened.add(id(step))
            pending += [(expression, expression.steps[k], depth) for k in reversed(step.operands)]
    terms = lowering.named_terms()
    named = {column for _, column, _ in terms}
    counts = {texts[step]: column for step, column in lowering.counts.items() if column not in named}
    terms += [(text, column, graph.truth(True)) for text, column in counts.items()][:MAX_ROWS]
    return Outline(graph, [(text, depth, column) for (text, column), depth in rows.items()], terms)


def _texts(expression: Expression) -> list[tuple[Step, str]]:
    printed: list[tuple[str, int]] = []
    for step in expression.steps:
        text, binding = _printed(step, [printed[k] for k in step.operands])
        printed.append((text if len(text) <= _MAX_TEXT else text[: _MAX_TEXT - 3] + "...", binding))
    return [(step, text) for step, (text, _) in zip(expression.steps, printed, strict=True)]


def _printed(step: Step, operands: Sequence[tuple[str, int]]) -> tuple[str, int]:
    """The text, and how tightly it binds."""
    operator = step.operator
    binding = _BINDING.get(operator, _PREFIX)
    parts = [text if inner > binding else f"({text})" for text, inner in operands]
    if not operands:
        return _leaf(step), _ATOM
    if operator == "call":
        return f"{step.payload}({', '.join(text for text, _ in operands)})", _ATOM
    if operator == "neg":
        text, inner = operands[0]
        return ("-" + text, inner) if inner == _BINDING["*"] else ("-" + parts[0], binding)
    if operator == "+":
        return parts[0] + "".join(f" - {p[1:]}" if p.startswith("-") else f" + {p}" for p in parts[1:]), binding
    bounds = (
        "[{},{}]".format(*step.bounds) if len(step.bounds) == 2 else "".join(f"^{k}" for k in step.bounds if k != 1)
    )
    if len(operands) > 1:
        return (operator if operator in ("*", "^") else f" {operator}{bounds} ").join(parts), binding
    if step.payload:
        bounds = f"{bounds[:-1]}!]" if bounds else "[!]"
    return f"{operator}{bounds}{'' if operator == '!' or parts[0].startswith('(') else ' '}{parts[0]}", binding


def _leaf(step: Step) -> str:
    if step.operator == "index":
        return f"{step.payload}[{step.index}]"
    if step.operator == "window":
        return f"{step.payload}[{step.bounds[0]}..{step.bounds[1]}]"
    if isinstance(step.index, str):
        return step.index
    if step.payload is None:
        return step.operator
    return step.payload if isinstance(step.payload, str) else exact_text(step.payload)
