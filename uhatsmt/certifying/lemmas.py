"""Lemmas, the instances that prove them, and how both are written down."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from uhatsmt.checker import proof
from uhatsmt.checker.columns import (
    ZERO,
    Arbitrary,
    Best,
    Call,
    Column,
    Defined,
    I,
    Irrational,
    Length,
    Letter,
    Power,
    State,
    Symbol,
    System,
    axiom,
)
from uhatsmt.checker.terms import (
    And,
    If,
    Mod,
    Not,
    Positive,
    Product,
    Sum,
    T,
    Term,
    Variable,
    Zero,
    rebuild,
    substitute,
    subterms,
)
from uhatsmt.walks import parts_first

_PLAIN_ENTRIES: dict[type[Term], str] = {
    Length: "length",
    Product: "product",
    And: "and",
    Not: "not",
    If: "if",
    Positive: "positive",
    Zero: "zero",
}


@dataclass(frozen=True)
class Axiom:
    term: Term
    other: Term = ZERO

    @cached_property
    def fact(self) -> Term:
        return axiom(self.term, self.other)

    def at(self, bindings: Mapping[Term, Term]) -> "Axiom":
        return Axiom(substitute(self.term, bindings), substitute(self.other, bindings))


@dataclass(frozen=True)
class Use:
    lemma: "Lemma"
    bindings: tuple[tuple[Term, Term], ...] = ()

    @cached_property
    def fact(self) -> Term:
        return substitute(self.lemma.claim, dict(self.bindings))

    def at(self, bindings: Mapping[Term, Term]) -> "Use":
        composed = {**bindings, **{name: substitute(value, bindings) for name, value in self.bindings}}
        free = self.lemma.claim.free
        return Use(self.lemma, tuple(pair for pair in composed.items() if pair[0] in free and pair[0] is not pair[1]))


Instance: TypeAlias = Axiom | Use


class Lemma:
    def __init__(self, role: str, claim: Term, instances: Iterable[Instance]) -> None:
        self.role, self.claim, self.instances = role, claim, list(dict.fromkeys(instances))

    def at(self, bindings: Mapping[Term, Term]) -> Use:
        return Use(self).at(bindings)


def generic(application: T) -> T:
    """The same function, applied to its own parameters."""
    if isinstance(application, Defined):
        return application.to(application.parameters)
    if isinstance(application, Letter):
        return application.to([I])
    return application.to([I]) if isinstance(application, Symbol) else application


def bindings_of(application: Term) -> dict[Term, Term]:
    return dict(zip(generic(application).args, application.args, strict=True))


def definition(term: Term) -> list[Term]:
    """The terms that define a function."""
    match term:
        case Column():
            return [term.body]
        case Best():
            return [term.low, term.high, term.among, term.score]
        case State():
            return [term.system]
        case System():
            return [*term.names, *term.starts, *term.steps]
    return []


def everything_in(roots: Iterable[Term]) -> list[Term]:
    """The subterms, also of definitions, parts first."""
    return subterms(roots, lambda term: [*term.args, *definition(term)])


def conjuncts(term: Term) -> list[Term]:
    parts = subterms([term], lambda part: part.args if isinstance(part, And) else ())
    return [part for part in parts if not isinstance(part, And)]


def replace(term: Term, images: Mapping[Term, Term], rebuild: Callable[[Term, list[Term]], Term] = rebuild) -> Term:
    """Of any subterms, outside definitions."""
    done = dict(images)
    for part in subterms([term], lambda part: () if part in images else part.args):
        if part not in images and any(arg in done for arg in part.args):
            done[part] = rebuild(part, [done.get(arg, arg) for arg in part.args])
    return done.get(term, term)


def needed_for(theorems: Sequence[Lemma]) -> list[Lemma]:
    """Each comes after those that it uses."""
    return list(parts_first(theorems, lambda lemma: (each.lemma for each in lemma.instances if isinstance(each, Use))))


def names_of(lemmas: Sequence[Lemma]) -> dict[Lemma, str]:
    return {lemma: f"{lemma.role} {k}" for k, lemma in enumerate(lemmas, 1)}


def written(theorems: Sequence[Lemma]) -> dict[str, list[Any]]:
    """The `terms` and `lemmas` of a certificate."""
    table, lemmas = _Table(), needed_for(theorems)
    names = names_of(lemmas)

    def entry(lemma: Lemma) -> dict[str, Any]:
        axioms = [each for each in lemma.instances if isinstance(each, Axiom)]
        uses = [each for each in lemma.instances if isinstance(each, Use)]
        return {
            "name": names[lemma],
            "claim": table.place(lemma.claim),
            "axioms": [table.places([each.term] if each.other is ZERO else [each.term, each.other]) for each in axioms],
            "lemmas": [[names[each.lemma], [table.places(pair) for pair in each.bindings]] for each in uses],
        }

    return {"terms": table.entries, "lemmas": [entry(lemma) for lemma in lemmas]}


def read(tables: Mapping[str, list[Any]]) -> Lemma:
    """The last of the lemmas that were `written`, perhaps by another process."""
    table, lemmas = proof.Table(), dict[str, Lemma]()
    for entry in tables["terms"]:
        table.terms.append(table.read(entry))
    for entry in tables["lemmas"]:
        instances: list[Instance] = [Axiom(*table.several(places)) for places in entry["axioms"]]
        for name, pairs in entry["lemmas"]:
            instances.append(Use(lemmas[name], tuple((table[variable], table[value]) for variable, value in pairs)))
        lemmas[entry["name"]] = Lemma(entry["name"].rpartition(" ")[0], table[entry["claim"]], instances)
    return lemmas[tables["lemmas"][-1]["name"]]


class _Table:
    def __init__(self) -> None:
        self.entries: list[Any] = []
        self._places: dict[Term, int] = {}

    def place(self, term: Term) -> int:
        if term not in self._places:
            for part in subterms([term], lambda part: () if part in self._places else _mentioned(part)):
                self._add(part)
        return self._places[term]

    def places(self, terms: Iterable[Term]) -> list[int]:
        return [self.place(term) for term in terms]

    def _add(self, term: Term) -> None:
        if term not in self._places:
            self.entries.append(self._entry(term))
            self._places[term] = len(self.entries) - 1

    def _entry(self, term: Term) -> list[Any]:
        if (function := generic(term)) is not term:
            return ["at", self.place(function), *map(self.places, bindings_of(term).items())]
        args = [] if isinstance(term, Defined | Letter | Symbol) else self.places(term.args)
        match term:
            case Variable():
                return ["variable", term.name, str(term.sort)]
            case Sum():
                pairs = zip(term.weights, args, strict=True)
                return ["sum", str(term.constant), *([str(weight), place] for weight, place in pairs)]
            case Mod():
                return ["mod", *args, term.modulus]
            case Letter():
                return ["letter", term.name]
            case Symbol():
                return ["symbol", term.count]
            case Arbitrary():
                return ["arbitrary", term.label]
            case Column():
                return ["column", self.place(term.body)]
            case Best():
                return ["best", *self.places(definition(term)), term.leftmost]
            case System():
                return ["system", self.places(term.names), self.places(term.starts), self.places(term.steps)]
            case State():
                return ["state", self.place(term.system), term.index]
            case Call():
                return ["call", term.function, *args]
            case Power():
                return ["power", str(term.base), *args]
            case Irrational():
                return ["irrational", term.text, str(term.low), str(term.high)]
        return [_PLAIN_ENTRIES[type(term)], *args]


def _mentioned(term: Term) -> list[Term]:
    return [*term.args, *definition(term)]
