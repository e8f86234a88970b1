"""Questions about numbers and outputs, each as the language of its counterexamples, which is then asked to be empty."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from gmpy2 import mpq

from uhatsmt.errors import InputError, located
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.languages.answers import VERDICT, Answer, AnswerColumns, Crash, Kind, differ
from uhatsmt.languages.formula_lowering import clash
from uhatsmt.languages.language import Language, Signature, accepts
from uhatsmt.languages.lowered import Lowered
from uhatsmt.languages.model import Model
from uhatsmt.languages.names import listed
from uhatsmt.languages.symbol_outputs import with_places
from uhatsmt.languages.transformer import Nonlinearity, Transformer
from uhatsmt.languages.word import Word
from uhatsmt.programs.graph import FALSE, Graph, Program
from uhatsmt.programs.joining import Joint
from uhatsmt.programs.nodes import At, Function, Id, Index

_NAMES = {Kind.PREDICT: "answer", Kind.ACCEPT: VERDICT}  # in a specification


class Mismatch(Language):
    """The words on which something is wrong with the answers of `sides`."""

    sides: tuple[Language, ...]
    kind_compared: Kind | None = None
    declares_inputs = True

    @abstractmethod
    def evidence(self, signature: Signature, word: Word) -> tuple[Answer, ...] | None:
        """The answers, if the word is one of these. Each side runs alone, so this does not trust `program`."""


def with_outputs(language: Language) -> Model:
    if not isinstance(language, Model):
        raise InputError(f"{language.source} has no outputs; only a model has, in a .uhat, .json or .rasp file")
    return language


def as_network(language: Language) -> Transformer:
    """For what needs a model's layers or its tie rules."""
    if not isinstance(model := with_outputs(language), Transformer):
        raise InputError(f"{language.source} is a RASP program, but this needs a transformer, in a .uhat or .json file")
    return model


def _crashes(joint: Joint, answer: AnswerColumns) -> Id:
    if not answer.faults:
        return FALSE
    faults = joint.include(answer.graph, [fault.column for fault in answer.faults], answer.end_marker)
    return joint.at_some_letter(joint.graph.disjunction(faults))


def disagreement(first: AnswerColumns, second: AnswerColumns, position: int | None = None) -> Program:
    """Accepts the words on which two answers of one kind differ. With a position, from 0, only outputs there count."""
    joint = Joint(first.end_marker or second.end_marker)
    graph = joint.graph
    pairs = zip(*(joint.include(side.graph, side.ids, side.end_marker) for side in (first, second)), strict=True)
    if first.kind is Kind.ACCEPT:
        return joint.program(graph.differ(*next(pairs)))
    if first.kind is Kind.PREDICT:
        return joint.program(graph.negation(graph.equal(*next(pairs))))
    symbols = [[side.symbols.get(name) for name in side.names] for side in (first, second)]
    differs = graph.negation(graph.conjunction(map(partial(_are_same, graph), pairs, *symbols)))
    if position is not None:
        differs = graph.conjunction([differs, graph.equal(graph.add(Index()), graph.constant(mpq(position + 1)))])
    ways = [joint.at_some_letter(differs), _crashes(joint, first), _crashes(joint, second)]
    return joint.program(graph.disjunction(ways))


def _are_same(graph: Graph, pair: tuple[Id, Id], ours: Sequence[str] | None, theirs: Sequence[str] | None) -> Id:
    """Two numbers, or the places of two symbols, each in its own list."""
    if ours == theirs or ours is None or theirs is None:
        return graph.equal(*pair)
    partners = {symbol: place for place, symbol in enumerate(theirs)}
    places = [(place, partners[symbol]) for place, symbol in enumerate(ours) if symbol in partners]
    return graph.disjunction(
        graph.conjunction([graph.equal(id, graph.constant(mpq(place))) for id, place in zip(pair, both, strict=True)])
        for both in places
    )


def other_than(answer: Answer, language: Language, signature: Signature) -> Program:
    """Accepts the words that get another answer. Outputs fix the length of the words."""
    if isinstance(answer, bool):
        program = language.program(signature)
        return replace(program, root=program.graph.negation(program.root)) if answer else program
    model, graph = as_network(language), Graph()
    assert not isinstance(answer, Crash)
    if not isinstance(answer, tuple) and (beaten := _outscored(model, signature, answer)):
        return beaten
    own = model.answer_columns(signature)
    if isinstance(answer, tuple):
        ids = tuple(graph.lookup(column, graph.add(Index())) for column in own.numbers_of(answer))
    else:
        ids = (graph.constant(answer),)
    return disagreement(own, replace(own, graph=graph, ids=ids, end_marker=False))


def _outscored(model: Transformer, signature: Signature, answer: Number) -> Program | None:
    """For a model that predicts an argmax: some class beats this one. Bounds see through that better."""
    graph = Graph()
    states = list(model.states(graph, signature))
    read = graph[model.margin(graph, states[-1].vector)]
    for layer, before in zip(model.layers, states, strict=False):
        if isinstance(layer, Nonlinearity) and layer.function is Function.ARGMAX and isinstance(read, At):
            scores = [before.vector[k] for k in layer.coordinates]
            if graph.argmax(scores) == read.operand and isinstance(answer, mpq):
                own = int(answer)
                beats = [graph.at_least(score, scores[own]) for score in scores[:own]]
                beats += [graph.greater(score, scores[own]) for score in scores[own + 1 :]]
                return Program(graph, graph.add(At(graph.disjunction(beats), read.position)), model.end_marker)
    return None


class Disagreement(Mismatch):
    """Two models predict different numbers, or give different outputs at some letter."""

    def __init__(self, first: Model, second: Model, kind: Kind, position: int | None = None) -> None:
        """A `position`, from 0, is the only one at which outputs are compared."""
        self.position = position
        self.sides: tuple[Model, Model] = first, second
        self.kind_compared, self.source, self.inputs = kind, f"{first.source} or {second.source}", first.inputs
        self._order = _matched(first, second) if kind is Kind.OUTPUT else None
        for name, place in zip(first.output_names(), self._order, strict=True) if self._order else ():
            if (name in first.output_symbols) != (second.output_names()[place] in second.output_symbols):
                spelt, counted = (first, second) if name in first.output_symbols else (second, first)
                raise InputError(f"{spelt.source} outputs symbols, but {counted.source} outputs numbers")
        self._columns: dict[Signature, tuple[AnswerColumns, AnswerColumns]] = {}

    def columns(self, signature: Signature) -> tuple[AnswerColumns, AnswerColumns]:
        """Each side in a graph of its own. Outputs that are compared have the same place."""
        if signature not in self._columns:
            first, second = (side.answer_columns(signature, self.kind_compared) for side in self.sides)
            self._columns[signature] = first, second if self._order is None else second.reordered(self._order)
        return self._columns[signature]

    def program(self, signature: Signature) -> Program:
        return disagreement(*self.columns(signature), self.position)

    def evidence(self, signature: Signature, word: Word) -> tuple[Answer, ...] | None:
        first, second = (side.on(word) for side in self.columns(signature))
        if self.position is not None and isinstance(first, tuple) and isinstance(second, tuple):
            return (first, second) if differ((first[self.position],), (second[self.position],)) else None
        return (first, second) if differ(first, second) else None


def _matched(first: Model, second: Model) -> list[int]:
    """For each output of the first, the place of its partner: by name, or else in order."""
    ours, theirs = first.output_names(), second.output_names()
    if set(ours) == set(theirs):
        return [theirs.index(name) for name in ours]
    both = f"{first.source} outputs {listed(ours)}, but {second.source} outputs {listed(theirs)}"
    if len(ours) != len(theirs):
        raise InputError(both)
    if any(name != other and name in theirs for name, other in zip(ours, theirs, strict=True)):
        raise InputError(f"{both}; give them the same names, or the same order")
    return list(range(len(ours)))


def mentions_names(specification: Language) -> bool:
    """Otherwise it reads bare strings, and so sees no answers."""
    return not (specification.alphabet or specification.reads_strings)


def names_an_answer(specification: Language, model: Language) -> bool:
    """Whether it speaks of what the model outputs, predicts or accepts, and not of its letters alone."""
    if not isinstance(model, Model) or isinstance(specification, Model) or not mentions_names(specification):
        return False
    return not (_offered(model).keys() - set(model.alphabet or model.inputs)).isdisjoint(specification.inputs)


def _offered(model: Model) -> dict[str, Kind]:
    """The names that a specification has for the model's answers."""
    offered = dict.fromkeys(model.outputs, Kind.OUTPUT)
    for kind in model.kinds if model.kind is not Kind.OUTPUT else ():
        offered.setdefault(_NAMES[kind], kind)
    return offered


class Violation(Mismatch):
    """A specification is false. It reads each letter together with what the model answers there."""

    def __init__(self, model: Model, specification: Language) -> None:
        if specification.kind is not Kind.ACCEPT:
            raise InputError(f"{specification.source} {specification.kind.verb}; to compare two models, use equiv")
        specification = with_places(specification, model.output_symbols)
        self.model, self.specification, self.sides = model, specification, (model, specification)
        self.source, self.inputs = f"{model.source} or {specification.source}", model.inputs
        self._letters = model.alphabet or model.inputs
        offered = _offered(model)
        self.offered = tuple(name for name in offered if name not in self._letters)
        names = specification.inputs if mentions_names(specification) else ()
        for keyword in sorted(specification.keywords.intersection([*self._letters, *offered])):
            with located(specification.source):
                raise clash(keyword, f"something that {model.source} reads or outputs")
        for name in names:
            if name not in offered and name not in self._letters:
                known = listed([*self._letters, *self.offered])
                raise InputError(f"{specification.source}: unknown name {name}; {model.source} has {known}")
        self.answers_named = {name: offered[name] for name in names if name in offered}

    @property
    def only_length(self) -> int | None:
        return self.specification.only_length

    @property
    def hints(self) -> tuple[str, ...]:
        ignored = f"{self.specification.source} says nothing about {self.model.source}"
        return () if self.answers_named else (f"{ignored}, as it mentions none of {listed(self.offered)}",)

    def program(self, signature: Signature) -> Program:
        return self._program(signature, None)

    def given(self, answer: Number, signature: Signature) -> Language:
        """The words on which it would be false if the model had this answer. It must not name an output."""
        return Lowered(self.specification.source, signature.inputs, self._program(signature, answer))

    def _program(self, signature: Signature, answer: "Number | None") -> Program:
        specification = self.specification.program(
            Signature(self.specification.inputs) if self.answers_named else signature
        )
        joint = Joint(
            specification.end_marker or (bool(self.answers_named) and answer is None and self.model.end_marker)
        )
        letters = dict(enumerate(self._columns(joint, signature, answer))) if self.answers_named else None
        (holds,) = joint.include(specification.graph, [specification.root], specification.end_marker, letters)
        crashes = _crashes(joint, self.model.answer_columns(signature)) if self.model.may_crash else FALSE
        return joint.program(joint.graph.implication(holds, crashes))

    def _columns(self, joint: Joint, signature: Signature, given: "Number | None") -> list[Id]:
        graph, found = joint.graph, dict[str, Id]()
        if signature.alphabet:
            letters = {symbol: graph.indicator(test) for symbol, test in signature.symbols(graph).items()}
        else:
            letters = {name: signature.letter(graph, name) for name in signature.inputs}
        for kind in dict.fromkeys(self.answers_named.values()):
            if given is not None:
                found[_NAMES[kind]] = graph.constant(given)
                continue
            answer = self.model.answer_columns(signature, kind)
            ids = joint.include(answer.graph, answer.ids, answer.end_marker)
            if kind is Kind.OUTPUT:
                found |= dict(zip(answer.names, ids, strict=True))
            else:
                found[_NAMES[kind]] = graph.indicator(*ids) if kind is Kind.ACCEPT else ids[0]
        for name in self.answers_named.keys() & letters.keys():
            if found[name] != letters[name]:
                advice = "rename one of the two" if isinstance(self.model, Transformer) else "call the output out"
                raise InputError(f"{name} is both read and answered by {self.model.source}; {advice}")
        return [(letters | found)[name] for name in self.specification.inputs]

    def crash_on(self, signature: Signature, word: Word) -> Crash | None:
        answer = self.model.answer_columns(signature).on(word) if self.model.may_crash else None
        return answer if isinstance(answer, Crash) else None

    def seen(self, signature: Signature, word: Word) -> tuple[Signature, Word]:
        """The word that the specification reads."""
        if not self.answers_named:
            return signature, word
        found: dict[str, Sequence[Number]] = {}
        if symbols := signature.presented(word).symbols:
            found |= {name: [ONE if symbol == name else ZERO for symbol in symbols] for name in signature.names}
        else:
            found |= zip(word.inputs, word.columns, strict=True)
        for kind in set(self.answers_named.values()):
            if isinstance(answer := self.model.answer_columns(signature, kind).numbers_on(word), Crash):
                raise InputError(answer.why)
            if kind is Kind.OUTPUT:
                found |= zip(self.model.outputs, answer, strict=True)
            else:
                found[_NAMES[kind]] = [mpq(answer[0][0]) if kind is Kind.ACCEPT else answer[0][0]] * len(word)
        names = self.specification.inputs
        return Signature(names), Word(names, tuple(found[name] for name in names), len(word))

    def evidence(self, signature: Signature, word: Word) -> tuple[Answer, ...] | None:
        if crash := self.crash_on(signature, word):
            return (crash,)
        names, seen = self.seen(signature, word)
        if accepts(self.specification.program(names), seen):
            return None
        kind = Kind.OUTPUT if set(self.answers_named.values()) == {Kind.OUTPUT} else self.model.kind
        return (self.model.answer_columns(signature, kind).on(word),)
