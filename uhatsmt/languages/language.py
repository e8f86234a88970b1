"""What every kind of language provides, and how the languages of one query agree on their letters."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from uhatsmt.errors import InputError
from uhatsmt.languages.word import Word
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import Graph, Program
from uhatsmt.programs.nodes import Id, Letter
from uhatsmt.programs.unroll import evaluate


@dataclass(frozen=True)
class Signature:
    """The coordinates of the letters in one query, in order."""

    inputs: tuple[str, ...]

    def letter(self, graph: Graph, name: str) -> Id:
        return graph.add(Letter(self.inputs.index(name)))

    def presented(self, word: Word) -> Word:
        """A word found by a solver, as the user sees it."""
        return word


class Language(ABC):
    """A set of non-empty words."""

    source: str  # the file or formula, for messages
    inputs: tuple[str, ...]
    declares_inputs: bool  # if not, `inputs` are just the names that it mentions

    @property
    def only_length(self) -> int | None:
        """The one length at which it is defined, if it has one."""
        return None

    @abstractmethod
    def program(self, signature: Signature) -> Program: ...


def signature_of(languages: Sequence[Language], inputs: Sequence[str] | None = None) -> Signature:
    """Coordinates match by name. Declared ones must agree; without any, the languages share the union of theirs."""
    declarations = [("--inputs", tuple(inputs))] if inputs is not None else []
    declarations += [(language.source, language.inputs) for language in languages if language.declares_inputs]
    if not declarations:
        return Signature(tuple(sorted({name for language in languages for name in language.inputs})))
    owner, declared = declarations[0]
    for source, names in declarations[1:]:
        if set(names) != set(declared):
            raise InputError(f"{source} has the inputs {', '.join(names)}, but {owner} has {', '.join(declared)}")
    for language in languages:
        if unknown := [name for name in language.inputs if name not in declared]:
            raise InputError(f"{language.source}: unknown name {unknown[0]}; {owner} has {', '.join(declared)}")
    return Signature(declared)


def accepts(program: Program, word: Word) -> bool:
    """Exact membership of a word whose columns are in the order of the program's signature."""
    return evaluate(program, Exact(), word.columns, word.length)
