"""The question behind `ties`, and its witnesses.

Each head may have a rule of its own. Rather than ask about every combination, one copy of the model reads each head's
rule from a hidden input, and is compared with the model as it is. That doubles the heads, in a single query.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product

from uhatsmt.errors import InputError, InternalError
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.evidence.verdicts import Witness
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.languages.answers import Answer, AnswerColumns, Kind, differ
from uhatsmt.languages.language import Language, Signature
from uhatsmt.languages.lowered import Lowered
from uhatsmt.languages.mismatches import disagreement
from uhatsmt.languages.transformer import Attention, Nonlinearity, Origin, Transformer
from uhatsmt.languages.word import Word
from uhatsmt.programs.graph import Graph
from uhatsmt.programs.nodes import At, Letter, Tie

_SIGNS = (ONE, -ONE)  # a hidden input of this sign, at the first letter, picks the first or second other rule
HeadLayers = tuple[int, ...]  # the layers, from 1, that were made from one head
OtherRules = dict[HeadLayers, list[Tie]]  # the rules to try besides its own
Changes = dict[HeadLayers, Tie]  # the heads that do not keep their rule


@dataclass(frozen=True)
class TieWitness(Witness):
    """`answers` has the answer of the model, then that of `variant`."""

    rules: dict[int, Tie]  # the layers, from 1, in which the variant differs
    variant: Transformer


@dataclass(frozen=True)
class TieQuestion(Question):
    """It keeps what it was made from, for a strategy that would rather change the rules than read them from a word."""

    original: Question = field(kw_only=True)  # without the hidden inputs
    model: Transformer = field(kw_only=True)
    others: OtherRules = field(kw_only=True, compare=False)

    def variant(self, changes: Changes) -> Transformer:
        return with_rules(self.model, _by_layer(changes)) if changes else self.model

    def with_switches(self, word: Word, changes: Changes) -> Word:
        """The word of this question that stands for a word of the model under these rules."""
        signs = [_SIGNS[rules.index(changes[h])] if h in changes else ZERO for h, rules in self.others.items()]
        return Word(self.signature.inputs, (*word.columns, *([sign] * len(word) for sign in signs)), len(word))


def other_rules(model: Transformer, average: bool) -> OtherRules:
    if average and model.never_averaged:
        cause = "a condition uses what this head picks, and has no meaning for an average"
        raise InputError(f"{model.never_averaged[0]}: {cause}; leave --average out")
    heads: dict[tuple[Origin | int, Tie], list[int]] = {}
    for number, layer in enumerate(model.layers, 1):
        if not isinstance(layer, Attention) or layer.softmax is not None or (layer.origin and layer.origin.is_helper):
            continue
        heads.setdefault((layer.origin or number, layer.tie), []).append(number)
    return {
        tuple(layers): [rule for rule in Tie if rule is not own and (average or rule is not Tie.AVERAGE)]
        for (_, own), layers in heads.items()
    }


def switched_question(posed: Question, model: Transformer, others: OtherRules) -> TieQuestion:
    signature = posed.signature
    names = (*signature.inputs, *(f"the rule of layer {layers[0]}" for layers in others))
    assumed = tuple(Lowered(language.source, names, language.program(signature)) for language in posed.assumptions)
    answers = model.answer_columns(signature), _switched(model, signature, others)
    if model.kind is Kind.ACCEPT:
        relation, programs = Relation.EQUIV, [side.program for side in answers]
    else:
        relation, programs = Relation.EMPTY, [disagreement(*answers)]
    sides = tuple(Lowered(model.source, names, program) for program in programs)
    return TieQuestion(relation, sides, assumed, Signature(names), original=posed, model=model, others=others)


def against(posed: Question, variant: Language) -> Question:
    """Whether the first side of `posed` equals `variant`."""
    return Question.posed(Relation.EQUIV, (posed.sides[0], variant), posed.assumptions, posed.signature)


def with_rules(model: Transformer, rules: dict[int, Tie]) -> Transformer:
    layers = [
        replace(layer, tie=rules.get(number, layer.tie)) if isinstance(layer, Attention) else layer
        for number, layer in enumerate(model.layers, 1)
    ]
    # Several layers may come from one line, which is named once.
    changes = dict.fromkeys(f"{rule} in {model.place_within(number)}" for number, rule in rules.items())
    return replace(model, layers=tuple(layers), source=f"{model.source} with {', '.join(changes)}")


def variants(model: Transformer, others: OtherRules) -> Iterator[Transformer]:
    """The model under each combination of rules."""
    for rules in product(*([None, *options] for options in others.values())):
        yield with_rules(model, _by_layer({layers: rule for layers, rule in zip(others, rules, strict=True) if rule}))


def _by_layer(changes: Changes) -> dict[int, Tie]:
    return dict(sorted((number, rule) for layers, rule in changes.items() for number in layers))


def _switched(model: Transformer, signature: Signature, others: OtherRules) -> AnswerColumns:
    graph = Graph()
    vector = next(model.states(graph, signature)).vector
    hidden = {number: k for k, layers in enumerate(others, len(signature.inputs)) for number in layers}
    options = {number: rules for layers, rules in others.items() for number in layers}
    for number, layer in enumerate(model.layers, 1):
        if isinstance(layer, Attention | Nonlinearity):  # alone in a model, it would go by the number 1
            layer = replace(layer, place=model.place_of(layer, number))
        *_, state = replace(model, layers=(layer,)).states_from(graph, vector)
        result = state.vector
        for sign, rule in zip(_SIGNS, options.get(number, ()), strict=False):
            assert isinstance(layer, Attention)
            head = replace(layer, tie=rule).head(graph, vector)
            graph.places[head] = layer.place
            test = graph.positive(graph.scaled(graph.add(At(graph.add(Letter(hidden[number])), 0)), sign))
            result = [graph.choice(test, *pair) for pair in zip(layer.apply(graph, vector, head), result, strict=True)]
        vector = result
    return model.answer_from(graph, vector, model.kind)


def without_switches(word: Word, signature: Signature) -> Word:
    return Word(signature.inputs, word.columns[: len(signature.inputs)], len(word))


def replayed_tie(model: Transformer, signature: Signature, others: OtherRules, found: Word) -> TieWitness:
    """Runs the model itself with the rules that were found, and drops the changes that are not needed."""
    word = without_switches(found, signature)
    switches = found[0][len(signature.inputs) :]
    changes = {
        layers: rule
        for (layers, options), switch in zip(others.items(), switches, strict=True)
        for sign, rule in zip(_SIGNS, options, strict=False)
        if sign * switch > 0
    }

    def answer(changes: Changes) -> Answer:
        return with_rules(model, _by_layer(changes)).answer_columns(signature).on(word)

    own = answer({})
    if not differ(answer(changes), own):
        raise InternalError(f"the tie in {word} does not replay")
    for layers in list(changes):
        if differ(answer(fewer := {k: rule for k, rule in changes.items() if k != layers}), own):
            changes = fewer
    rules = _by_layer(changes)
    return TieWitness(signature.presented(word), (own, answer(changes)), rules, with_rules(model, rules))
