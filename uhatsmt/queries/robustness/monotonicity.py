"""Whether raising some inputs can lower an answer, as a question about pairs of words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

from uhatsmt.decide.asking import ask, lengths_of
from uhatsmt.decide.lengths import LengthsArgument
from uhatsmt.decide.settings import Settings
from uhatsmt.errors import InputError, InternalError
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.evidence.verdicts import Refuted, Verdict, Witness
from uhatsmt.formats.loading import LanguageArgument
from uhatsmt.formats.matrices.values import suggestion
from uhatsmt.languages.answers import Answer, AnswerColumns, Kind
from uhatsmt.languages.language import Language, Signature
from uhatsmt.languages.lowered import Lowered
from uhatsmt.languages.mismatches import as_network
from uhatsmt.languages.word import Word
from uhatsmt.programs.joining import Joint
from uhatsmt.programs.nodes import Id, Letter
from uhatsmt.queries.compare import QueryOptions, pose_and_ask


@dataclass(frozen=True)
class RaisedWitness(Witness):
    """`raised` is `word` with some entries raised. `answers` has the answer to each."""

    raised: Word

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"raised": self.raised.to_json()}


def monotone(
    language: LanguageArgument,
    raised: str | Sequence[str],
    lengths: LengthsArgument = None,
    *,
    decreasing: bool = False,
    **options: Unpack[QueryOptions],
) -> Verdict:
    """Whether raising these inputs, at any letters, never lowers the answer; or with `decreasing`, never raises it.

    Rejected counts as lower than accepted. Both words meet the assumption.
    """
    names = [raised] if isinstance(raised, str) else raised
    return pose_and_ask(
        Relation.EQUIV,
        [language],
        options,
        lambda question, settings: ask_about_monotonicity(question, names, decreasing, lengths, settings),
    )


def ask_about_monotonicity(
    given: Question, names: Sequence[str], decreasing: bool, lengths: LengthsArgument, settings: Settings
) -> Verdict:
    """`given` has the language, the assumption and the signature."""
    language, signature = given.sides[0], given.signature
    if signature.alphabet:
        raise InputError(f"{language.source} reads strings, and symbols have no order")
    if not names:
        raise InputError("name at least one input to raise")
    for name in names:
        if name not in signature.inputs:
            raise InputError(f"{language.source} has no input {name!r}; {suggestion(name, signature.inputs)}")
    # A letter of the pair has the lower letter, and then the raised coordinates of the other.
    places = list(dict.fromkeys(signature.places[name] for name in names))
    upper = [len(signature.inputs) + places.index(k) if k in places else k for k in range(len(signature.inputs))]
    answer = _columns(language, signature)
    question = _about_pairs(given, answer, upper, decreasing)
    verdict = ask(
        question, None if lengths is None and language.only_length is None else lengths_of(given, lengths), settings
    )
    if not isinstance(verdict, Refuted):
        return verdict
    pair = verdict.witness.word
    low, high = (
        Word(signature.inputs, tuple(pair.columns[k] for k in ks), len(pair)) for ks in (range(len(upper)), upper)
    )
    answers = answer.on(low), answer.on(high)
    if not _exceeds(*answers[:: -1 if decreasing else 1]):
        raise InternalError(f"the counterexample {pair} does not replay on the model alone")
    return replace(verdict, witness=RaisedWitness(low, answers, high))


def _columns(language: Language, signature: Signature) -> AnswerColumns:
    if language.kind is not Kind.ACCEPT:
        return as_network(language).answer_columns(signature)
    program = language.program(signature)
    return AnswerColumns(Kind.ACCEPT, program.graph, (program.root,), program.end_marker)


def _about_pairs(given: Question, answer: AnswerColumns, upper: Sequence[int], decreasing: bool) -> Question:
    def twice(joint: Joint, columns: AnswerColumns) -> tuple[list[Id], list[Id]]:
        raised = {k: joint.graph.add(Letter(place)) for k, place in enumerate(upper)}
        parts = columns.graph, columns.ids, columns.end_marker
        return joint.include(*parts), joint.include(*parts, raised)

    joint = Joint(answer.end_marker)
    graph, pairs = joint.graph, zip(*twice(joint, answer)[:: -1 if decreasing else 1], strict=True)
    if answer.kind is Kind.ACCEPT:
        falls = graph.negation(graph.implication(*next(pairs)))
    else:
        falls = graph.disjunction([graph.greater(*pair) for pair in pairs])
    wrong = joint.program(joint.at_some_letter(falls) if answer.kind is Kind.OUTPUT else falls)

    assumed = [_columns(assumption, given.signature) for assumption in given.assumptions]
    joint = Joint(any(columns.end_marker for columns in assumed))
    graph, moved = joint.graph, [(k, place) for k, place in enumerate(upper) if k != place]
    lowered = graph.disjunction([graph.greater(graph.add(Letter(k)), graph.add(Letter(place))) for k, place in moved])
    demands = [root for columns in assumed for (root,) in twice(joint, columns)]
    allowed = joint.program(graph.conjunction([graph.negation(joint.at_some_letter(lowered)), *demands]))

    inputs = tuple(f"x{k}" for k in range(len(upper) + len(moved)))
    sources = given.sides[0].source, "".join(assumption.source for assumption in given.assumptions)
    languages = [Lowered(source, inputs, program) for source, program in zip(sources, (wrong, allowed), strict=True)]
    return Question(Relation.EMPTY, (languages[0],), (languages[1],), Signature(inputs))


def _exceeds(first: Answer, second: Answer) -> bool:
    ones: Any
    ones, others = (sum(answer, ()) if isinstance(answer, tuple) else (answer,) for answer in (first, second))
    return any(one > other for one, other in zip(ones, others, strict=True))
