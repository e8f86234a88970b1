"""What the provers know of the functions in a simplified goal."""

from collections.abc import Iterable

from uhatsmt.certifying import products
from uhatsmt.certifying.lemmas import Axiom, Instance, bindings_of, generic
from uhatsmt.certifying.simplifying import Simplifier
from uhatsmt.checker.columns import Call, Column, Defined, Irrational, Length, Power, Symbol
from uhatsmt.checker.terms import Application, Term, Variable, all_of, subterms

RULES = (Length, Symbol, Call, Power, Irrational)  # the axiom of one of these needs nothing else


def applications(terms: Iterable[Term]) -> list[Term]:
    return [part for part in subterms(terms) if isinstance(part, Application) and not isinstance(part, Variable)]


class Theory:
    def __init__(self, simplifier: Simplifier, goal: Term) -> None:
        self.simplifier, self.goal = simplifier, goal
        self.facts: dict[Term, Instance] = {}  # of each column, search and state, in its parameters
        self.applications: dict[Term, None] = {}  # all those in the goal and in the facts
        pending = [goal]
        while pending:
            for part in applications([pending.pop()]):
                self.applications[part] = None
                if isinstance(part, Defined) and (function := generic(part)) not in self.facts:
                    self.facts[function] = simplifier.knowledge(function)
                    pending.append(self.facts[function].fact)

    def unfolded(self, instances: Iterable[Instance]) -> list[Instance]:
        """With the definition of each column that they or the goal lead to."""
        result = dict.fromkeys(instances)
        seen, pending = set[Term](), [self.goal, *(each.fact for each in result)]
        while pending:
            fresh = [
                part for part in subterms(pending, lambda part: () if part in seen else part.args) if part not in seen
            ]
            seen.update(fresh)
            more = [Axiom(part) for part in fresh if isinstance(part, (Column, *RULES))]
            result |= dict.fromkeys(more)
            pending = [each.fact for each in more]
        facts = all_of([self.goal, *(each.fact for each in result)])
        return [*result, *products.of_quotients(facts)]

    def about(self, application: Term) -> Instance:
        return self.facts[generic(application)].at(bindings_of(application))
