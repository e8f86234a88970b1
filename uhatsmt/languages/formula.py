"""A formula of (LT)²L with past operators, as a language."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

from uhatsmt.languages.display.latex import latex_of
from uhatsmt.languages.expression import CONNECTIVES, TEMPORAL, Expression, Step
from uhatsmt.languages.formula_lowering import COUNTS, RESERVED, FormulaLowering, keyword_of
from uhatsmt.languages.invariants import hints_for
from uhatsmt.languages.language import Language, Signature
from uhatsmt.programs.graph import Graph, Program
from uhatsmt.programs.nodes import Id

Definitions: TypeAlias = tuple[tuple[str, Expression], ...]  # each may use those before it


def needed(expressions: Sequence[Expression], definitions: Definitions) -> Definitions:
    """The definitions that the expressions depend on. The others ask nothing of a word."""
    names, used = {name for expression in expressions for name in expression.names}, []
    for name, expression in reversed(definitions):
        if name in names:
            names |= expression.names
            used.append((name, expression))
    return tuple(reversed(used))


def mentioned(expressions: Sequence[Expression], definitions: Definitions) -> set[str]:
    """The names that the expressions depend on, and that are not defined."""
    used = dict(needed(expressions, definitions))
    return {name for expression in (*expressions, *used.values()) for name in expression.names} - set(used)


def inputs_of(expressions: Sequence[Expression], definitions: Definitions) -> tuple[str, ...]:
    """The coordinates or symbols that the expressions depend on, sorted."""
    used = [*expressions, *dict(needed(expressions, definitions)).values()]
    quoted = {step.payload for expression in used for step in expression.steps if step.quoted}
    return tuple(sorted(name for name in mentioned(expressions, definitions) if name not in RESERVED or name in quoted))


def keywords_in(expressions: Sequence[Expression], definitions: Definitions) -> frozenset[str]:
    used = [*expressions, *dict(needed(expressions, definitions)).values()]
    return frozenset(keyword_of(step) for expression in used for step in expression.steps) - {""}


def spot_hints(expressions: Sequence[Expression]) -> Iterator[str]:
    """A ! in brackets shows that the text was written for Spot, where the same operators are weak without one."""
    steps = [step for each in expressions for step in each.steps if step.operator in ("X", "F") and step.bounds]
    if any(step.payload for step in steps):
        plain = {step.operator: step for step in reversed(steps) if not step.payload}
        if "X" in plain:
            yield f"{plain['X'].place}: this X is strong, like X[!]; for Spot's weak X, write wX"
        if "F" in plain:
            yield f"{plain['F'].place}: this F[a,b] is strong, like F[a,b!]; for Spot's weak one, add | wX^b false"


def _takes_conditions(step: Step) -> bool:
    return (
        step.operator in CONNECTIVES
        or step.operator in TEMPORAL
        or (step.operator == "call" and step.payload in COUNTS)
    )


def are_propositional(expressions: Sequence[Expression], definitions: Definitions) -> bool:
    """Whether arithmetic and comparisons see nothing but constants, `i` and `n`."""
    for expression in (*expressions, *dict(definitions).values()):
        steps = expression.steps
        for operand in (steps[k] for step in steps if not _takes_conditions(step) for k in step.operands):
            if operand.operator in ("name", "index", "window") and (operand.quoted or operand.payload not in RESERVED):
                return False
    return True


@dataclass(frozen=True)
class Formula(Language):
    """The words in which `expression` holds at position 1. Making one checks it."""

    expression: Expression
    definitions: Definitions = ()
    source: str = field(default="the formula", compare=False)
    symbols: tuple[str, ...] | None = None  # if it reads strings
    inputs: tuple[str, ...] = field(init=False)
    # What checking it has lowered, over its own inputs. A graph only grows, so queries can share this one.
    _checked: Program = field(init=False, compare=False)
    _invariants: dict[Id, Step] = field(init=False, compare=False)

    declares_inputs = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "inputs", inputs_of([self.expression], self.definitions))
        lowering = self.lowering(Graph(), self._signature)
        object.__setattr__(self, "_checked", Program(lowering.graph, lowering.truth(self.expression)))
        object.__setattr__(self, "_invariants", lowering.invariants)

    @property
    def _signature(self) -> Signature:
        return Signature.over(self.symbols) if self.symbols else Signature(self.inputs)

    @property
    def alphabet(self) -> tuple[str, ...] | None:
        return self.symbols

    def over(self, alphabet: tuple[str, ...]) -> "Formula":
        return replace(self, symbols=alphabet)

    @property
    def is_propositional(self) -> bool:
        return are_propositional([self.expression], self.used_definitions)

    @cached_property
    def hints(self) -> tuple[str, ...]:
        """Remarks on what is probably not meant."""
        hints = list(hints_for(self._checked.graph, self._checked.root, self._invariants))
        hints += spot_hints([*dict(self.used_definitions).values(), self.expression])
        return tuple(f"{self.source}: {hint}" for hint in hints)

    @cached_property
    def used_definitions(self) -> Definitions:
        return needed([self.expression], self.definitions)

    @property
    def keywords(self) -> frozenset[str]:
        return keywords_in([self.expression], self.definitions)

    def lowering(self, graph: Graph, signature: Signature) -> FormulaLowering:
        """One that knows the named subformulas."""
        return FormulaLowering(graph, signature, self.source, self.used_definitions)

    def program(self, signature: Signature) -> Program:
        if signature == self._signature:
            return self._checked
        graph = Graph()
        return Program(graph, self.lowering(graph, signature).truth(self.expression))

    def to_latex(self) -> str:
        """For math mode. Definitions come first, each on a line of an `aligned`."""
        return latex_of(self.expression, self.used_definitions)

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.to_latex()}$"

    def __repr__(self) -> str:
        return f"<Formula: {self.source}>"
