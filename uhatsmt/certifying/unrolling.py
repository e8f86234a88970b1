"""One length at a time, with numerals for positions."""

from collections.abc import Iterator
from itertools import product

from uhatsmt.certifying import products
from uhatsmt.certifying.confirming import sufficient
from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, replace
from uhatsmt.certifying.theory import RULES, Theory, applications
from uhatsmt.certifying.z3_terms import Effort
from uhatsmt.checker.columns import Arbitrary, Best, J, Length, Letter, N, Power, State
from uhatsmt.checker.terms import Product, Term, constant_of, equal, implies, number, rebuild, subterms, value_of

_MAX_INSTANCES = 50_000


def at_length(theory: Theory, length: int, effort: Effort) -> Lemma | None:
    """That the goal is false at this length."""
    if (instances := all_instances(theory, length)) is None:
        return None
    claim = implies(equal(N, number(length)), ~theory.goal)
    needed = sufficient(instances, claim, effort)
    return None if needed is None else Lemma("length", claim, needed)


def all_instances(theory: Theory, length: int) -> list[Instance] | None:
    """Of each function that the goal needs, at each position where it may be needed."""
    last = length + (theory.simplifier.last is not N)
    positions = [number(k) for k in range(theory.simplifier.first, last + 1)]

    def candidates(argument: Term) -> list[Term]:
        fixed = replace(argument, {N: number(length)})
        return positions if value_of(fixed) is None else [fixed]

    instances: dict[Instance, None] = dict.fromkeys(products.of_quotients(theory.goal))
    seen, pending = set[Term](), applications([theory.goal])
    while pending and len(instances) < _MAX_INSTANCES:
        if (application := pending.pop()) in seen or isinstance(application, Letter | Length | Arbitrary):
            continue
        seen.add(application)
        more: list[Instance]
        if isinstance(application, RULES):
            more = [Axiom(application), _evaluation(replace(application, {N: number(length)}))]
        elif any(value_of(arg) is None for arg in application.args):
            pending += [rebuild(application, args) for args in product(*map(candidates, application.args))]
            continue
        elif isinstance(application, Best):
            more = [theory.about(application).at({J: position}) for position in positions]
        elif isinstance(application, State) and constant_of(application.args[-1]) <= 0:
            more = [Axiom(application)]
        else:
            more = [theory.about(application)]
        more += [*_known_factors(more, length), *(law for each in more for law in products.of_quotients(each.fact))]
        instances |= dict.fromkeys(more)
        pending += applications(each.fact for each in more)
    return None if pending else list(instances)


def _evaluation(rule: Term) -> Instance:
    """A power of a numeral is reached from the one that is a step nearer to 0."""
    if not isinstance(rule, Power) or not (exponent := value_of(rule.args[0])):
        return Axiom(rule)
    low = exponent - 1 if exponent > 0 else exponent
    return Axiom(rebuild(rule, [number(low)]), number(low + 1))


def _known_factors(instances: list[Instance], length: int) -> Iterator[Instance]:
    """Makes a product linear where its factors are powers of numerals."""

    def evaluated(factor: Term) -> Term:
        if (
            isinstance(factor, Power)
            and (exponent := value_of(replace(factor.args[0], {N: number(length)}))) is not None
        ):
            return number(factor.base ** int(exponent))
        return factor

    for part in subterms(each.fact for each in instances):
        if isinstance(part, Product):
            yield from products.equal_factors(list(part.args), list(map(evaluated, part.args)))
