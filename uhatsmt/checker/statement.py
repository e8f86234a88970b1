"""What a certificate states about the languages that the user names, as terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gmpy2 import mpq

from uhatsmt.checker.columns import IN_WORD, ONE, ZERO, N, at, column
from uhatsmt.checker.meaning import transformers
from uhatsmt.checker.meaning.arithmetic import Reading, as_number, somewhere
from uhatsmt.checker.meaning.automata import automaton_accepts, regex_matches
from uhatsmt.checker.meaning.constraints import constraint_holds
from uhatsmt.checker.meaning.formulas import Formulas
from uhatsmt.checker.meaning.rasp import brasp_accepts, crasp_accepts
from uhatsmt.checker.meaning.sequences import Sequences
from uhatsmt.checker.terms import TRUE, RejectedError, Term, all_of, any_of, choice, equal, implies, number, truth
from uhatsmt.errors import UndecidedError
from uhatsmt.languages.automaton import Automaton
from uhatsmt.languages.brasp import BraspProgram
from uhatsmt.languages.constraint import FixedLength
from uhatsmt.languages.crasp import CraspProgram
from uhatsmt.languages.formula import Formula
from uhatsmt.languages.language import Language, Signature
from uhatsmt.languages.rasp.language import RaspProgram
from uhatsmt.languages.rasp.steps import Sort
from uhatsmt.languages.regex.language import Regex
from uhatsmt.languages.transformer import Transformer
from uhatsmt.programs.nodes import Tie

# How many languages each is about.
RELATIONS = dict.fromkeys(["empty", "robust", "ties", "ties --average"], 1)
RELATIONS |= dict.fromkeys(["equiv", "equiv --outputs", "subset", "satisfies"], 2)

Box = Sequence[Sequence[tuple[mpq, mpq]]]  # for each input and each position, the least and the greatest value


@dataclass(frozen=True)
class Statement:
    """The relation holds on each word of reals that has such a length, meets the assumptions and is in the box."""

    relation: str
    languages: Sequence[Language]
    signature: Signature
    lengths: Sequence[tuple[int, int]] | None = None  # runs, with both ends; None is all lengths
    assumptions: Sequence[Language] = ()
    box: Box = ()
    answer: bool | mpq | None = None  # for robust: the one that every such word gets
    assumed_texts: Sequence[str] = ()  # the assumptions as a certificate gives them, to be shown

    def listed_lengths(self) -> list[int]:
        """Those of its runs, in order."""
        return sorted({length for shortest, longest in self.lengths or () for length in range(shortest, longest + 1)})

    def claims(self) -> dict[str, Term]:
        """What a certificate must prove."""
        reading = Reading(self.signature)
        if self.lengths is None:
            asked = TRUE
        else:
            asked = any_of((shortest <= N) & (longest >= N) for shortest, longest in self.lengths)
        assumed = all_of([*(accepts(each, reading) for each in self.assumptions), self._in_box(reading)])
        holds = self._holds(reading)
        return {
            "the statement": implies(asked, implies(assumed, holds)),
            "that the languages are defined at these lengths": implies(asked, all_of(reading.requirements)),
        }

    def _in_box(self, reading: Reading) -> Term:
        return all_of(
            at((reading.names[name] >= low) & (reading.names[name] <= high), number(position))
            for name, limits in zip(self.signature.inputs, self.box, strict=False)
            for position, (low, high) in enumerate(limits, 1)
        )

    def _holds(self, reading: Reading) -> Term:
        first, second = self.languages[0], self.languages[-1]
        match self.relation:
            case "equiv" if "predict" in (first.kind, second.kind):
                return equal(*[_prediction(_model(side), reading) for side in (first, second)])
            case "equiv --outputs":
                return _same_outputs(first, second, reading)
            case "equiv" if first.kind == second.kind == "output":
                return _same_outputs(first, second, reading)
            case "equiv":
                return equal(accepts(first, reading), accepts(second, reading))
            case "subset":
                return implies(accepts(first, reading), accepts(second, reading))
            case "satisfies":
                answers, never_fails = answers_of(first, reading), _never_fails(first, reading)
                # A name that is both read and answered has a meaning only if the two agree.
                both = [name for name in second.inputs if name in answers and name in reading.names]
                reading.require([equal(answers[name], reading.names[name]) for name in both], N)
                reading.names = answers | reading.names
                return never_fails & accepts(second, reading)
            case "empty":
                return ~accepts(first, reading)
            case "ties" | "ties --average":
                rules = [Tie.LEFTMOST, Tie.RIGHTMOST] if self.relation == "ties" else list(Tie)
                return _same_answer(_model(first), reading, rules)
            case "robust" if isinstance(self.answer, bool):
                return equal(accepts(first, reading), truth(self.answer))
            case "robust" if self.answer is not None and first.kind == "predict":
                return equal(transformers.read_out(_model(first), reading), number(self.answer))
        raise RejectedError("its relation does not apply to these languages")


def accepts(language: Language, reading: Reading) -> Term:
    if language.kind != "accept":
        raise RejectedError(f"it is about acceptance, but {language.source} {language.kind.verb}")
    if not (language.alphabet or language.reads_strings) and (unknown := set(language.inputs) - set(reading.names)):
        raise RejectedError(f"{language.source}: unknown name {min(unknown)}")
    match language:
        case Transformer():
            return transformers.accepts(language, reading)
        case Formula():
            formulas = Formulas(reading.names, language.used_definitions, reading.letters)
            holds = formulas.value(language.expression).truth
            reading.require(formulas.conditions, N)
            return at(holds, ONE)
        case Automaton():
            return automaton_accepts(language, reading)
        case Regex():
            return regex_matches(language, reading)
        case BraspProgram():
            return brasp_accepts(language, reading)
        case CraspProgram():
            return crasp_accepts(language, reading)
        case FixedLength():
            reading.requirements.append(equal(N, number(language.length)))
            return constraint_holds(language, reading)
    raise UndecidedError(f"the checker has no meaning for this question about {language.source}")


def _model(language: Language) -> Transformer:
    if not isinstance(language, Transformer):
        raise RejectedError(f"it is about a transformer, and {language.source} is none")
    return language


def _prediction(model: Transformer, reading: Reading) -> Term:
    if model.predicts_verdict:
        return as_number(accepts(model, reading))
    if model.kind != "predict":
        raise RejectedError(f"it is about predictions, but {model.source} {model.kind.verb}")
    return transformers.read_out(model, reading)


def _outputs(model: Language, reading: Reading, among: Sequence[str] = ()) -> dict[str, Term]:
    """An output that is a symbol is its place `among` these, or else among its own."""
    symbols = _symbols(model)
    if isinstance(model, RaspProgram):
        return {name: Sequences(model, reading).output(among or symbols.get(name, ())) for name in model.outputs}
    outputs = dict(zip(_model(model).output_names(), transformers.last_vector(_model(model), reading), strict=False))
    for name, own in symbols.items():
        if among and list(own) != list(among):
            places = (choice(equal(outputs[name], number(k)), number(among.index(s)), ZERO) for k, s in enumerate(own))
            outputs[name] = column(sum(places, ZERO))
    return outputs


def _symbols(model: Language) -> Mapping[str, Sequence[str]]:
    """For each output that is a symbol, those that it may be."""
    if isinstance(model, RaspProgram):
        names = model.outputs if model.steps[model.output].sort is Sort.TEXT else ()
        return {name: model.output_symbols[name] for name in names}
    return {name: own for name, own in zip(_model(model).outputs, _model(model).spellings, strict=False) if own}


def _never_fails(model: Language, reading: Reading) -> Term:
    return Sequences(model, reading).never_fails if isinstance(model, RaspProgram) else TRUE


def _same_outputs(first: Language, second: Language, reading: Reading) -> Term:
    """Outputs are matched by name, or else in order."""
    symbols = sorted({symbol for model in (first, second) for own in _symbols(model).values() for symbol in own})
    ours, theirs = (_outputs(model, reading, symbols) for model in (first, second))
    if len(ours) != len(theirs):
        raise RejectedError("the two models do not have the same number of outputs")
    if ours.keys() != theirs.keys() and any(a != b and a in theirs for a, b in zip(ours, theirs, strict=True)):
        raise RejectedError("the outputs of the two models match neither by name nor in order")
    partners = list(zip(ours, ours if ours.keys() == theirs.keys() else theirs, strict=True))
    if any((one in _symbols(first)) != (other in _symbols(second)) for one, other in partners):
        raise RejectedError("one model outputs symbols, and the other numbers")
    agree = ~somewhere(~all_of(equal(ours[one], theirs[other]) for one, other in partners), ONE, N)
    return all_of([_never_fails(first, reading), _never_fails(second, reading), agree])


def _same_answer(model: Transformer, reading: Reading, rules: Sequence[Tie]) -> Term:
    """With its own tie rules, and with any of these."""
    if Tie.AVERAGE in rules and model.never_averaged:
        raise RejectedError("the model has a condition whose layers are right only if its head does not average")
    if model.kind != "output":
        answer = transformers.accepts if model.kind == "accept" else transformers.read_out
        return equal(answer(model, reading), answer(model, reading, rules))
    own, other = (transformers.last_vector(model, reading, each)[: len(model.output_names())] for each in ((), rules))
    return ~somewhere(~all_of(map(equal, own, other)), ONE, N)


def answers_of(model: Language, reading: Reading) -> dict[str, Term]:
    """What a specification may mention besides the letters. A declared output has the first right to its name."""
    answers = {"accepted": as_number(accepts(_model(model), reading))} if model.kind == "accept" else {}
    if "predict" in model.kinds:
        answers["answer"] = _prediction(_model(model), reading)
    outputs = _outputs(model, reading) if isinstance(model, RaspProgram) or _model(model).outputs else {}
    return answers | {name: column(choice(IN_WORD, value, ZERO)) for name, value in outputs.items()}
