"""The terms that the user's files have names for, and where each head was written."""

from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

from uhatsmt.certifying.lemmas import definition, generic
from uhatsmt.checker.columns import Best
from uhatsmt.checker.meaning.arithmetic import Reading
from uhatsmt.checker.meaning.automata import automaton_edges, state_columns
from uhatsmt.checker.meaning.formulas import Formulas
from uhatsmt.checker.meaning.rasp import brasp_columns, crasp_columns
from uhatsmt.checker.meaning.sequences import Sequences
from uhatsmt.checker.meaning.transformers import vectors
from uhatsmt.checker.statement import Statement, answers_of
from uhatsmt.checker.terms import Term, subterms
from uhatsmt.languages.automaton import Automaton
from uhatsmt.languages.brasp import BraspProgram
from uhatsmt.languages.crasp import CraspProgram
from uhatsmt.languages.formula import Definitions, Formula, needed
from uhatsmt.languages.language import Language
from uhatsmt.languages.model import Model
from uhatsmt.languages.rasp.language import RaspProgram
from uhatsmt.languages.transformer import Attention, Transformer
from uhatsmt.languages.word_text import quoted


class Named(NamedTuple):
    values: dict[Term, str]  # each is a term in the position I, or the state of an automaton
    places: dict[Term, str]  # of heads


def named_in(statement: Statement) -> Named:
    """A name that two files give to different terms gets the name of its file in front."""
    reading, languages = Reading(statement.signature), [*statement.languages, *statement.assumptions]
    owners, places, seen = dict[Term, tuple[int, str]](), dict[Term, str](), set[Term]()
    for number, language in enumerate(languages):
        for name, term, place in _values(language, reading):
            if name and name not in reading.names:
                owners.setdefault(term, (number, name))
            for part in subterms([term], lambda part: () if part in seen else [*part.args, *definition(part)]):
                seen.add(part)
                if isinstance(part, Best) and place:
                    places.setdefault(generic(part), place)
        if number == 0 and statement.relation == "satisfies" and isinstance(language, Model):
            reading.names = answers_of(language, reading) | reading.names
    uses = Counter(name for _, name in set(owners.values()))
    stems = [PurePath(language.source).stem if language.source.isascii() else "" for language in languages]
    if len(set(stems)) < len(stems) or not all(stem.replace("-", "_").isidentifier() for stem in stems):
        stems = [chr(ord("A") + number) for number in range(len(languages))]
    values = {term: name if uses[name] == 1 else f"{stems[number]}.{name}" for term, (number, name) in owners.items()}
    return Named(values, places)


def _values(language: Language, reading: Reading) -> Iterator[tuple[str, Term, str]]:
    """Each with its name, if it has one, and the place of any head that it is the first to use."""
    match language:
        case Transformer():
            layers = [None, *language.layers]
            for number, (layer, vector) in enumerate(zip(layers, vectors(language, reading), strict=True)):
                place = ""
                if isinstance(layer, Attention):
                    place = language.place_of(layer, number) + ", which averages all that tie" * layer.tie.averages
                names = language.names[number] if language.names else [""] * len(vector)
                yield from ((name, term, place) for name, term in zip(names, vector, strict=True))
        case BraspProgram():
            for name, term in zip(language.names, brasp_columns(language, reading), strict=True):
                yield name, term, f"{language.source} ({name})"
        case CraspProgram():
            yield from ((name, term, "") for name, term in crasp_columns(language, reading).items())
        case RaspProgram():
            sequences = Sequences(language, reading)
            for name, step in language.names.items():
                if step in sequences.terms:
                    yield name, sequences.terms[step], ""
                for text, holds in sequences.strings.get(step, {}).items():
                    yield f"[{name} = {quoted(text)}]", holds, ""
        case Formula():
            yield from _defined(language.used_definitions, reading)
        case Automaton():
            yield from _defined(needed(language.guards, language.definitions), reading)
            states = state_columns(language.initial, automaton_edges(language, reading))
            yield from ((str(name), term, "") for name, term in states.items())


def _defined(definitions: Definitions, reading: Reading) -> Iterator[tuple[str, Term, str]]:
    values = Formulas(reading.names, definitions, reading.letters).names
    return ((name, values[name].term, "") for name, _ in definitions)
