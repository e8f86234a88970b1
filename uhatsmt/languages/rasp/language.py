"""A sequence of a RASP program, as a model that outputs it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from uhatsmt.errors import InputError
from uhatsmt.languages.answers import AnswerColumns, Kind
from uhatsmt.languages.language import Language, Signature
from uhatsmt.languages.model import Model
from uhatsmt.languages.rasp.lowering import RaspLowering
from uhatsmt.languages.rasp.steps import OUTPUT, Sort, Step
from uhatsmt.programs.graph import Graph

_OTHER_NAME = "out"


@dataclass(frozen=True)
class RaspProgram(Model):
    steps: tuple[Step, ...]
    output: int  # the number of its step
    symbols: tuple[str, ...] | None = None
    source: str = field(default="the program", compare=False)
    names: Mapping[str, int] = field(default_factory=dict, compare=False)  # the step of each sequence that has a name
    hints: tuple[str, ...] = field(default=(), compare=False)
    outputs: tuple[str, ...] = (OUTPUT,)

    inputs = ()
    declares_inputs = False
    reads_strings = True
    kind = Kind.OUTPUT
    end_marker = False
    may_crash = True

    @property
    def alphabet(self) -> tuple[str, ...] | None:
        return self.symbols

    def over(self, alphabet: tuple[str, ...]) -> "RaspProgram":
        return self if alphabet == self.symbols else replace(self, symbols=alphabet)

    def read_by(self, specification: Language) -> "RaspProgram":
        """Beside a letter y, a specification calls the output `out`, as the authors' console calls its last result."""
        is_renamed = OUTPUT in (self.symbols or ()) and _OTHER_NAME in specification.inputs
        return replace(self, outputs=(_OTHER_NAME,)) if is_renamed else self

    def own_symbols(self) -> tuple[str, ...]:
        raise InputError(f"{self.source}: a RASP program does not say which symbols it reads; give --alphabet")

    @cached_property
    def lowering(self) -> RaspLowering:
        return RaspLowering(Graph(), Signature.over(self.symbols or self.own_symbols()), self.steps, self.output)

    @cached_property
    def output_symbols(self) -> Mapping[str, tuple[str, ...]]:
        """The alphabet is among them, so that a specification may say that a letter is never output."""
        if self.steps[self.output].sort is not Sort.TEXT:
            return {}
        return {self.outputs[0]: tuple(sorted({*self.lowering.spellings[self.output], *(self.symbols or ())}))}

    def answer_columns(self, signature: Signature, kind: Kind | None = None) -> AnswerColumns:
        assert signature.alphabet == self.symbols and kind in (None, Kind.OUTPUT)
        return self._columns

    @cached_property
    def _columns(self) -> AnswerColumns:
        """In a graph of their own, without what was needed only to split the selectors."""
        lowering, symbols, graph = self.lowering, self.output_symbols, Graph()
        if symbols:
            output = lowering.ranked(lowering.spellings[self.output], symbols[self.outputs[0]])
        elif lowering.graph.is_truth(output := lowering.columns[self.output]):
            output = lowering.graph.indicator(output)
        output, *failing = graph.copy(lowering.graph, [output, *(fault.column for fault in lowering.faults)])
        faults = tuple(fault._replace(column=id) for fault, id in zip(lowering.faults, failing, strict=True))
        return AnswerColumns(Kind.OUTPUT, graph, (output,), names=self.outputs, symbols=symbols, faults=faults)

    @property
    def _instead(self) -> str:
        return "use run, equiv, satisfies or count, as in satisfies PROGRAM 'G(y = 1)'"

    def __repr__(self) -> str:
        return f"<RaspProgram: {self.source}, {len(self.steps)} steps>"
