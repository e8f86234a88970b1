"""A C-RASP program: conditions and counts over the positions of a string, each of which looks only backwards.

A term is one of these tuples. Conditions:

    ("letter", symbol)  ("%", period, remainder)  ("!", b)  ("&", b, b, ...)  ("|", b, b, ...)  ("<" | "<=" | "=", c, c)

Counts:

    ("number", k)  ("#", b)  ("window", near, far, b)  ("+", c, c, ...)  ("-", c)  ("min" | "max", c, c)  ("?", b, c, c)

("rule", name) is of the kind of that rule.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from gmpy2 import mpq

from uhatsmt.exact.numbers import ONE
from uhatsmt.languages.alphabet import CARRIER
from uhatsmt.languages.language import Language, Signature
from uhatsmt.languages.names import named
from uhatsmt.languages.windows import sliding
from uhatsmt.programs.graph import FALSE, NOUGHT, Graph, Program
from uhatsmt.programs.nodes import At, Call, Id, Index, Sum

Term: TypeAlias = tuple[Any, ...]

OUTPUT = "Out"
CONDITIONS = frozenset(["letter", "%", "!", "&", "|", "<", "<=", "="])


@dataclass(frozen=True)
class CraspProgram(Language):
    """The strings at whose last letter the rule `Out` holds. Each rule uses only those before it."""

    symbols: tuple[str, ...]
    rules: tuple[tuple[str, Term], ...]
    source: str = field(default="the program", compare=False)
    hints: tuple[str, ...] = field(default=(), compare=False)
    lines: Mapping[str, int] = field(default_factory=dict, compare=False)  # of each rule, in its file

    inputs = (CARRIER,)
    declares_inputs = True

    @property
    def alphabet(self) -> tuple[str, ...]:
        return self.symbols

    def over(self, alphabet: tuple[str, ...]) -> "CraspProgram":
        return replace(self, symbols=alphabet)

    def columns(self, graph: Graph, signature: Signature) -> dict[str, Id]:
        """One for each rule. The compiler gives a signature of one-hot coordinates in place of an alphabet."""
        if signature.alphabet:
            letters = signature.symbols(graph)
        else:
            letters = {name: graph.positive(signature.letter(graph, name)) for name in self.symbols}
        columns: dict[str, Id] = {}
        for name, term in self.rules:
            known = len(graph.nodes)
            columns[name] = _lowered(term, graph, letters, columns)
            place = named(f"{self.source}: line {self.lines[name]}" if name in self.lines else self.source, name)
            graph.places |= {id: place for id in range(known, len(graph.nodes)) if isinstance(graph[id], Sum | Call)}
        return columns

    def program(self, signature: Signature) -> Program:
        graph = Graph()
        return Program(graph, graph.add(At(self.columns(graph, signature)[OUTPUT], -1)))

    def __repr__(self) -> str:
        return f"<CraspProgram: {self.source}, {len(self.rules)} rules>"


def _lowered(term: Term, graph: Graph, letters: Mapping[str, Id], rules: Mapping[str, Id]) -> Id:
    given = [_lowered(part, graph, letters, rules) for part in term if isinstance(part, tuple)]
    match term:
        case "rule", name:
            return rules[name]
        case "letter", symbol:
            return letters.get(symbol, FALSE)
        case "number", value:
            return graph.constant(mpq(value))
        case "%", period, remainder:
            if not 0 <= remainder < period:
                return FALSE
            from_zero = graph.linear([(graph.add(Index()), ONE)], -ONE)
            return graph.equal(graph.call("%", from_zero, graph.constant(mpq(period))), graph.constant(mpq(remainder)))
        case "#", _:
            return NOUGHT if given[0] == FALSE else graph.add(Sum(graph.indicator(given[0]), -1))
        case "window", near, far, _:
            return sliding(graph, graph.total, graph.indicator(given[0]), -far, -near)
        case "!", _:
            return graph.negation(*given)
        case "-", _:
            return graph.scaled(given[0], -ONE)
        case "?", *_:
            return graph.choice(*given)
        case "&" | "|" | "+" as operator, *_:
            return {"&": graph.conjunction, "|": graph.disjunction, "+": graph.total}[operator](given)
    binary = {"<": graph.greater, "<=": graph.at_least, "=": graph.equal, "min": graph.minimum, "max": graph.maximum}
    return binary[term[0]](given[1], given[0])
