"""A regular expression as a language."""

from dataclasses import dataclass, field, replace

from uhatsmt.errors import InputError, located
from uhatsmt.languages.language import Language, Signature
from uhatsmt.languages.regex.automata import FollowAutomaton
from uhatsmt.languages.regex.parsing import SPACE, Parser
from uhatsmt.programs.graph import Graph, Program
from uhatsmt.programs.nodes import At


@dataclass(frozen=True)
class Regex(Language):
    """The strings that `text` matches as a whole. It is parsed for each alphabet, which says where a symbol ends."""

    text: str
    declared: tuple[str, ...] | None = None  # its own alphabet
    comments: bool = False
    source: str = field(default="the regular expression", compare=False)
    inputs: tuple[str, ...] = field(init=False)
    _doubt: str | None = field(init=False)
    _drops_blanks: bool = field(init=False)

    declares_inputs = False
    reads_strings = True

    def __post_init__(self) -> None:
        with located(self.source):
            parsed = Parser(self.text, self.declared, self.comments)
        object.__setattr__(self, "inputs", tuple(sorted(parsed.mentioned)))
        object.__setattr__(self, "_doubt", parsed.doubt)
        object.__setattr__(self, "_drops_blanks", parsed.drops_blanks)

    @property
    def alphabet(self) -> tuple[str, ...] | None:
        return self.declared

    def over(self, alphabet: tuple[str, ...]) -> "Regex":
        return replace(self, declared=alphabet)

    def own_symbols(self) -> tuple[str, ...]:
        if self._doubt:
            raise InputError(f"{self.source}: {self._doubt}")
        return self.inputs

    @property
    def hints_without_alphabet(self) -> tuple[str, ...]:
        return (f"{self.source}: its blanks only separate symbols; {SPACE}",) if self._drops_blanks else ()

    def program(self, signature: Signature) -> Program:
        graph = Graph()
        with located(self.source):
            automaton = FollowAutomaton(Parser(self.text, signature.alphabet, self.comments).operations)
        return Program(graph, graph.add(At(graph.add(automaton.run(graph, signature.symbols(graph))), -1)))

    def __repr__(self) -> str:
        return f"<Regex: {self.source}>"
