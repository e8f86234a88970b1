"""What gives outputs: a transformer, or a RASP program."""

from abc import abstractmethod
from collections.abc import Mapping

from uhatsmt.errors import InputError
from uhatsmt.languages.answers import AnswerColumns, Kind
from uhatsmt.languages.language import Language, Signature
from uhatsmt.programs.graph import Program


class Model(Language):
    outputs: tuple[str, ...]  # the names of those that it declares
    end_marker: bool
    may_crash = False  # whether there may be words on which it gives no answer

    @property
    def output_symbols(self) -> Mapping[str, tuple[str, ...]]:
        """For each output that is a symbol, those that it may be, in order. Its column holds the symbol's place."""
        return {}

    def output_names(self) -> tuple[str, ...]:
        return self.outputs

    @abstractmethod
    def answer_columns(self, signature: Signature, kind: Kind | None = None) -> AnswerColumns:
        """Of its own kind of answer, or of its outputs."""

    def program(self, signature: Signature) -> Program:
        if self.kind is not Kind.ACCEPT:
            raise InputError(f"{self.source} {self.kind.verb}, but this needs a model that accepts; {self._instead}")
        return self.answer_columns(signature).program

    @property
    @abstractmethod
    def _instead(self) -> str:
        """What to do where a query needs a model that accepts."""
