"""Lemmas, the instances that prove them, and how both are written down."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from uhatsmt.checker import queries
from uhatsmt.checker.columns import ZERO, I, axiom
from uhatsmt.checker.terms import Term, make, rebuild, substitute, subterms
from uhatsmt.processes.workers import MAX_SECONDS, Budget, attempted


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

    def passes(self, seconds: float) -> bool:
        """For a lemma that was guessed. The seconds are processor time, which cvc5 cannot be told to count."""
        facts = [each.fact for each in self.instances]
        return attempted(lambda: queries.ask(facts, self.claim), seconds, Budget(MAX_SECONDS)) == "unsat"


def generic(application: Term) -> Term:
    """The same function, applied to its own parameters."""
    if application.kind in ("column", "best", "state"):
        return make(application.kind, application.data, application.data[-1], application.sort)
    return rebuild(application, [I]) if application.kind in ("letter", "symbol") else application


def bindings_of(application: Term) -> dict[Term, Term]:
    return dict(zip(generic(application).args, application.args, strict=True))


def definition(term: Term) -> list[Term]:
    """The terms that define a function."""
    if term.kind == "system":
        return [part for group in term.data for part in group]
    return [part for part in term.data if isinstance(part, Term)] if queries.is_application(term) else []


def everything_in(roots: Iterable[Term]) -> list[Term]:
    """The subterms, also of definitions, parts first."""
    return subterms(roots, lambda term: [*term.args, *definition(term)])


def replace(term: Term, images: Mapping[Term, Term]) -> Term:
    """Of any subterms, outside definitions."""
    done = dict(images)
    for part in subterms([term], lambda part: () if part in images else part.args):
        if part not in images and any(arg in done for arg in part.args):
            done[part] = rebuild(part, [done.get(arg, arg) for arg in part.args])
    return done.get(term, term)


def needed_for(theorems: Sequence[Lemma]) -> list[Lemma]:
    """Each comes after those that it uses."""
    order: dict[Lemma, None] = {}
    pending = list(theorems)
    while pending:
        uses = [each.lemma for each in pending[-1].instances if isinstance(each, Use) and each.lemma not in order]
        if uses:
            pending += uses
        else:
            order[pending.pop()] = None
    return list(order)


def written(theorems: Sequence[Lemma]) -> dict[str, list[Any]]:
    """The `terms` and `lemmas` of a certificate."""
    table, lemmas = _Table(), needed_for(theorems)
    names = {lemma: f"{lemma.role} {k}" for k, lemma in enumerate(lemmas, 1)}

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
        kind, data = term.kind, term.data
        if (function := generic(term)) is not term:
            return ["at", self.place(function), *map(self.places, bindings_of(term).items())]
        match kind:
            case "sum":
                return [kind, str(data[0]), *map(list, zip(map(str, data[1:]), self.places(term.args), strict=True))]
            case "mod":
                return [kind, *self.places(term.args), *data]
            case "column" | "best" | "state":
                return [kind, *(self.place(part) if isinstance(part, Term) else part for part in data[:-1])]
            case "system":
                return [kind, *map(self.places, data)]
            case "letter" | "symbol":
                return [kind, *data]
        return [kind, *map(str, data), *self.places(term.args)]


def _mentioned(term: Term) -> list[Term]:
    return [*term.args, *definition(term)]
