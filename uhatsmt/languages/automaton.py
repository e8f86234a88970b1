"""A nondeterministic symbolic automaton whose guards are formulas."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from uhatsmt.languages.expression import Expression
from uhatsmt.languages.formula import Definitions, are_propositional, inputs_of, keywords_in, needed, spot_hints
from uhatsmt.languages.formula_lowering import FormulaLowering
from uhatsmt.languages.language import Language, Signature
from uhatsmt.programs.graph import Graph, Program
from uhatsmt.programs.nodes import At, Run


@dataclass(frozen=True)
class Transition:
    origin: str
    guard: Expression  # holds at the letter that is read
    target: str


@dataclass(frozen=True)
class Automaton(Language):
    """The words with a run from an initial state to an accepting one. Making one checks its guards."""

    initial: tuple[str, ...]
    accepting: tuple[str, ...]
    transitions: tuple[Transition, ...]
    definitions: Definitions = ()
    declared: Signature | None = None
    source: str = field(default="the automaton", compare=False)
    inputs: tuple[str, ...] = field(init=False)
    declares_inputs: bool = field(init=False)

    def __post_init__(self) -> None:
        signature = self.declared or Signature(inputs_of(self.guards, self.definitions))
        object.__setattr__(self, "inputs", signature.inputs)
        object.__setattr__(self, "declares_inputs", self.declared is not None)
        self.program(signature)

    @property
    def alphabet(self) -> tuple[str, ...] | None:
        return self.declared.alphabet if self.declared else None

    def over(self, alphabet: tuple[str, ...]) -> "Automaton":
        return replace(self, declared=Signature.over(alphabet))

    @property
    def is_propositional(self) -> bool:
        return are_propositional(self.guards, needed(self.guards, self.definitions))

    @property
    def guards(self) -> list[Expression]:
        return [transition.guard for transition in self.transitions]

    @cached_property
    def states(self) -> tuple[str, ...]:
        ends = [state for transition in self.transitions for state in (transition.origin, transition.target)]
        return tuple(dict.fromkeys([*self.initial, *ends, *self.accepting]))

    @property
    def keywords(self) -> frozenset[str]:
        return keywords_in(self.guards, self.definitions)

    @property
    def hints(self) -> tuple[str, ...]:
        expressions = [*dict(needed(self.guards, self.definitions)).values(), *self.guards]
        return tuple(f"{self.source}: {hint}" for hint in spot_hints(expressions))

    def run(self, graph: Graph, signature: Signature) -> Run:
        """Its states are numbered as in `states`."""
        lowering = FormulaLowering(graph, signature, self.source, needed(self.guards, self.definitions))
        number = {state: k for k, state in enumerate(self.states)}
        distinct = {guard.text: guard for guard in reversed(self.guards)}  # the first of each, for an error's place
        guards = {text: lowering.truth(distinct[text]) for text in dict.fromkeys(guard.text for guard in self.guards)}
        edges = tuple((number[t.origin], guards[t.guard.text], number[t.target]) for t in self.transitions)
        return Run(frozenset(number[s] for s in self.initial), edges, frozenset(number[s] for s in self.accepting))

    def program(self, signature: Signature) -> Program:
        graph = Graph()
        return Program(graph, graph.add(At(graph.add(self.run(graph, signature)), -1)))

    def _repr_svg_(self) -> str | None:
        from uhatsmt.languages.display.diagrams import automaton_svg

        edges = ((each.origin, each.guard.text, each.target) for each in self.transitions)
        return automaton_svg(self.states, self.initial, self.accepting, edges)

    def __repr__(self) -> str:
        return f"<Automaton: {self.source}>"
