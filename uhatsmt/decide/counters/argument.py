"""What a proof by counters hands to its certificate. Importing this does not load the checker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gmpy2 import mpq

from uhatsmt.decide.strings.argument import FiniteState
from uhatsmt.languages.language import Signature
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import TRUE, Graph, Program
from uhatsmt.programs.nodes import Id
from uhatsmt.programs.unroll import columns

if TYPE_CHECKING:
    from uhatsmt.certifying.lemmas import Lemma
    from uhatsmt.checker.statement import Statement
    from uhatsmt.checker.terms import Term


@dataclass(frozen=True)
class CounterInvariant:
    """`formula` is about registers, each of which holds a column of `graph` at the letter that was read last.

    The checker has columns of its own. Runs on random words show which of those each register is.
    """

    formula: str
    reading: int
    graph: Graph
    held: Mapping[str, Id]
    signature: Signature
    without_counters: FiniteState = FiniteState()  # noqa: RUF009  # it is frozen

    def lemma(self, claim: "Term", statement: "Statement", deadline: float) -> "Lemma":
        from uhatsmt.certifying.proving import prove

        return prove(claim, statement, deadline, self)

    def registers(self, word: Sequence[Mapping[str | None, int]]) -> dict[str, Sequence[bool | int]]:
        alphabet, graph = self.signature.alphabet, self.graph
        if alphabet:
            letters = self.signature.spell([alphabet[letter.get(None, 0)] for letter in word]).columns
        else:
            letters = tuple([mpq(letter.get(name, 0)) for letter in word] for name in self.signature.inputs)
        wanted = dict.fromkeys(self.held.values(), range(len(word)))
        values = columns(Program(graph, TRUE), Exact(), letters, len(word), wanted)
        return {name: list(map(bool if graph.is_truth(id) else int, values[id])) for name, id in self.held.items()}
