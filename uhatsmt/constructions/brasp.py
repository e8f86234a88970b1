"""A B-RASP program as a transformer: each definition is a coordinate that is 1 or 0, and each attention is a head.

It follows the program's own text, and not its lowering, so that proving the two equal checks both.
"""

from collections.abc import Callable, Sequence

from uhatsmt.constructions.conditions.operations import Operations
from uhatsmt.constructions.conditions.searching import Search
from uhatsmt.constructions.network import Network
from uhatsmt.constructions.scores import Side
from uhatsmt.errors import located
from uhatsmt.languages.alphabet import Embedding
from uhatsmt.languages.brasp import BraspProgram
from uhatsmt.languages.brasp_lowering import BraspTerm
from uhatsmt.languages.expression import Expression
from uhatsmt.languages.names import cut
from uhatsmt.languages.transformer import Empty, Read, Transformer
from uhatsmt.programs.graph import NOUGHT, UNIT
from uhatsmt.programs.nodes import Id, Mask, Tie


def brasp_transformer(
    program: BraspProgram, rule: Callable[[str], Expression], heads_apart: bool = False
) -> Transformer:
    """`rule` parses a position expression. Definitions that attend alike share a head, unless `heads_apart`."""
    with located(program.source):
        net = Network(_input_names(program.symbols), Embedding.one_hot(program.symbols), start_marker=True)
        translation = _Translation(Operations(net, rule), program.symbols, heads_apart)
        for name, definition in zip(program.names, program.definitions, strict=True):
            net.place = f"{program.source}: {cut(name)}"
            with located(name):
                translation.columns.append(net.name(name, translation.definition(definition)))
    return net.transformer([translation.columns[program.output]], read=Read.LAST, source=program.source)


def _input_names(symbols: Sequence[str]) -> list[str]:
    """Each symbol names its own coordinate, unless some symbol is not fit to."""
    if all(symbol.isprintable() and symbol.strip() and symbol != "pi" for symbol in symbols):
        return list(symbols)
    return [f"symbol{number}" for number in range(1, len(symbols) + 1)]


class _Translation:
    def __init__(self, operations: Operations, symbols: Sequence[str], heads_apart: bool) -> None:
        self.operations, self.scores, self.heads_apart = operations, operations.scores, heads_apart
        self.symbols = dict(zip(symbols, operations.net.letter, strict=True))
        self.columns: list[Id] = []
        self._searches: dict[tuple[Tie, Id], Search] = {}

    def definition(self, term: BraspTerm) -> Id:
        if term[0] == "bos":
            return self.operations.here.negation(self.operations.here.live())
        if term[0] == "symbol":
            return self.symbols.get(term[1], NOUGHT)
        if term[0] in ("leftmost", "rightmost"):
            return self._attention(Tie(term[0]), *term[1:])
        return self._term(term, self.scores.at_other)

    def _attention(self, tie: Tie, score: BraspTerm, value: BraspTerm) -> Id:
        where = self._term(score, self.scores.at_other)
        if self.heads_apart or (tie, where) not in self._searches:
            self._searches[tie, where] = Search(self.operations, NOUGHT, Mask.BEFORE, tie, Empty.ZERO, where)
        search = self._searches[tie, where]
        if not _reads_here(value) and Side.OWN not in self.scores.side(where):
            return search.holds(self._term(value, self.scores.at_other))
        picked = self._term(value, lambda column: self.operations.net.pick(search.choosing, column))
        return self.operations.here.all_of([search.holds(UNIT), picked])

    def _term(self, term: BraspTerm, at_j: Callable[[Id], Id]) -> Id:
        if term[0] in ("i", "j"):
            column: Id = self.columns[term[1]]
            return column if term[0] == "i" else at_j(column)
        return self.operations.connective(term[0], [self._term(part, at_j) for part in term[1:]])


def _reads_here(term: BraspTerm) -> bool:
    return term[0] == "i" or (term[0] != "j" and any(map(_reads_here, term[1:])))
