"""A language's exact answer to one word, and where a formula fails on it."""

from dataclasses import dataclass, replace
from typing import Any

from uhatsmt.errors import InputError
from uhatsmt.formats.tables import Table
from uhatsmt.languages.answers import Answer, Crash, Kind, answer_fields, answer_text
from uhatsmt.languages.formula import Formula
from uhatsmt.languages.invariants import conjuncts, violation
from uhatsmt.languages.language import Language, Signature, accepts
from uhatsmt.languages.mismatches import with_outputs
from uhatsmt.languages.word import Word
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.unroll import columns
from uhatsmt.terminal import legible


@dataclass(frozen=True)
class Failure:
    """Where a `G(...)` that the formula demands first fails."""

    position: int  # from 1
    count: int  # of the positions at which one fails
    row: int | None = None  # the line of the file, for a table
    label: str = ""  # the row's first text, such as its date

    def __str__(self) -> str:
        place = f"letter {self.position}" if self.row is None else f"row {self.row}"
        others = f", and at {self.count - 1} more" if self.count > 1 else " alone"
        label = legible(" ".join(self.label.split()))
        return f"G fails at {place}{f' ({label})' if label else ''}{others}"


@dataclass(frozen=True)
class Membership:
    accepted: bool
    length: int
    failure: Failure | None = None
    is_class: bool = False  # whether the model also predicts its verdict

    @property
    def answer(self) -> bool:
        return self.accepted

    def __bool__(self) -> bool:
        return self.accepted

    def to_json(self) -> dict[str, Any]:
        failure = {} if self.failure is None else {"failure": vars(self.failure)}
        predicted = {"answer": str(int(self.accepted))} if self.is_class else {}
        return {"accepted": self.accepted, **predicted, "length": self.length} | failure

    def __str__(self) -> str:
        return "accepted" if self.accepted else "rejected" + (f": {self.failure}" if self.failure else "")


@dataclass(frozen=True)
class Reply:
    """What a model predicts, or outputs."""

    answer: Answer
    length: int
    names: tuple[str, ...] = ()  # of the outputs

    def to_json(self) -> dict[str, Any]:
        return (
            answer_fields(self.answer) | ({"names": list(self.names)} if self.names else {}) | {"length": self.length}
        )

    def __str__(self) -> str:
        names = f"({', '.join(self.names)}) = " if len(self.names) > 1 else ""
        return names + answer_text(self.answer)


@dataclass(frozen=True)
class Trial:
    """A language, and a word that fits it."""

    language: Language
    signature: Signature
    word: Word
    table: Table | None = None

    def result(self, outputs: bool = False) -> Membership | Reply:
        """With `outputs`, those of a model that has another kind of answer too."""
        if (kind := Kind.OUTPUT if outputs else self.language.kind) is Kind.ACCEPT:
            return self.membership()
        found = with_outputs(self.language).answer_columns(self.signature, kind)
        if isinstance(answer := found.on(self.word), Crash):
            raise InputError(answer.why)
        return Reply(answer, len(self.word), found.names)

    def membership(self) -> Membership:
        program, length = self.language.program(self.signature), len(self.word)
        graph = program.graph
        demands = conjuncts(graph, program.root) if isinstance(self.language, Formula) else []
        violations = [id for demand in demands if (id := violation(graph, demand)) is not None]
        if not violations:
            return Membership(accepts(program, self.word), length, is_class=Kind.PREDICT in self.language.kinds)
        violated = graph.disjunction(violations)
        values = columns(program, Exact(), self.word.columns, length, {program.root: range(1), violated: range(length)})
        if True not in values[violated]:
            return Membership(values[program.root][0], length)
        first = values[violated].index(True)
        failure = Failure(first + 1, values[violated].count(True))
        if self.table is not None:
            row, label = self.table.describe(first)
            failure = replace(failure, row=row, label=label)
        return Membership(False, length, failure)
