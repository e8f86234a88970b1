"""Quantifier-free terms. Equal terms are one object, and arithmetic is kept as a flat sum of products.

The classes are for matching. A term is built only through the functions here and in columns.py, which check sorts, as a
certificate may ask for any.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import count
from operator import attrgetter
from typing import ClassVar, Self, TypeAlias, TypeVar, dataclass_transform
from weakref import WeakValueDictionary

from gmpy2 import mpq

from uhatsmt.exact.numbers import size

MAX_PRODUCT = 1 << 20

Operand: TypeAlias = "Term | mpq | int"
T = TypeVar("T", bound="Term")


class RejectedError(Exception):
    """The certificate does not prove its statement. The message says why."""


class Sort(StrEnum):
    BOOL = "Bool"
    INT = "Int"  # an integer may stand wherever a real may
    REAL = "Real"
    NONE = "none"


@dataclass(eq=False, repr=False, slots=True, weakref_slot=True, kw_only=True)
class Term:
    """Substitution changes `args`. It leaves alone the fields of a subclass: a name, weights, or a definition."""

    args: tuple["Term", ...] = ()
    sort: Sort
    free: frozenset["Term"] = field(init=False)  # its variables
    serial: int = field(init=False)  # larger than that of any part

    _operator: ClassVar["attrgetter[Hashable]"]

    @property
    def operator(self) -> Hashable:
        """All but the arguments: two terms have the same one if they apply the same operation or function."""
        return self._operator(self)

    def __add__(self, other: Operand) -> "Term":
        return linear([(self, 1), (other, 1)])

    def __sub__(self, other: Operand) -> "Term":
        return linear([(self, 1), (other, -1)])

    def __neg__(self) -> "Term":
        return linear([(self, -1)])

    def __mul__(self, other: Operand) -> "Term":
        return product(self, other) if isinstance(other, Term) else linear([(self, other)])

    def __gt__(self, other: Operand) -> "Term":
        return positive(self - other)

    def __lt__(self, other: Operand) -> "Term":
        return positive(linear([(other, 1), (self, -1)]))

    def __ge__(self, other: Operand) -> "Term":
        return ~(self < other)

    def __le__(self, other: Operand) -> "Term":
        return ~(self > other)

    def __and__(self, other: "Term") -> "Term":
        return all_of([self, other])

    def __or__(self, other: "Term") -> "Term":
        return any_of([self, other])

    def __invert__(self) -> "Term":
        expect(Sort.BOOL, self)
        return self.args[0] if isinstance(self, Not) else shared(Not(args=(self,), sort=Sort.BOOL))

    def __bool__(self) -> bool:
        raise TypeError("a term has no truth value in Python")


@dataclass_transform(eq_default=False)
def term_class(cls: type[T]) -> type[T]:
    """Makes a dataclass whose own fields, all of them, tell its terms apart."""
    cls = dataclass(eq=False, repr=False, slots=True)(cls)
    cls._operator = attrgetter("__class__", "sort", *cls.__match_args__)
    return cls


@term_class
class Sum(Term):
    """A constant, plus each argument times its weight. A numeral has no arguments."""

    constant: mpq
    weights: tuple[mpq, ...]


@term_class
class Product(Term):
    """Of two or more factors, none of which is a sum or a product."""


@term_class
class Mod(Term):
    modulus: int


@term_class
class And(Term):
    """Without arguments it is true."""


@term_class
class Not(Term):
    pass


@term_class
class If(Term):
    """Its arguments are the test, the value where that holds, and the value elsewhere."""


@term_class
class Positive(Term):
    pass


@term_class
class Zero(Term):
    pass


@term_class
class Application(Term):
    """Of a function, or of a variable to nothing. A solver knows only what the axioms tell it about these."""

    def to(self, args: Iterable[Term]) -> Self:
        """The same function at other arguments, which must have the sorts that it takes."""
        names: tuple[str, ...] = self.__match_args__
        fields = [getattr(self, name) for name in names]
        return shared(type(self)(*fields, args=tuple(args), sort=self.sort))


@term_class
class Variable(Application):
    name: str


_terms: WeakValueDictionary[Hashable, Term] = WeakValueDictionary()
_serials = count()
by_serial: Callable[[Term], int] = attrgetter("serial")


def shared(term: T) -> T:
    """The one object for this term. Every new term must pass through here."""
    key = (term._operator(term), term.args)
    if (known := _terms.get(key)) is not None:
        return known  # type: ignore[return-value]  # the key holds the class
    term.serial = next(_serials)
    term.free = frozenset([term]) if type(term) is Variable else frozenset().union(*[arg.free for arg in term.args])
    _terms[key] = term
    return term


def expect(sort: Sort, *terms: Term) -> None:
    for term in terms:
        if term.sort is not sort and (term.sort, sort) != (Sort.INT, Sort.REAL):
            raise RejectedError(f"expected a term of sort {sort}, not {term.sort}")


def variable(name: str, sort: Sort) -> Variable:
    return shared(Variable(name, sort=sort))


def parts(term: Operand) -> tuple[mpq, Iterable[tuple[Term, mpq]]]:
    """The constant of a number, and its monomials with their coefficients."""
    if not isinstance(term, Term):
        return mpq(term), ()
    expect(Sort.REAL, term)
    if isinstance(term, Sum):
        return term.constant, zip(term.args, term.weights, strict=True)
    return mpq(0), [(term, mpq(1))]


def linear(pairs: Iterable[tuple[Operand, mpq | int]], constant: mpq | int = 0) -> Term:
    offset, weights = mpq(constant), dict[Term, mpq]()
    for term, factor in pairs:
        own, monomials = parts(term)
        offset += factor * own
        for monomial, weight in monomials:
            weights[monomial] = weights.get(monomial, 0) + factor * weight
    args = tuple(sorted([monomial for monomial, weight in weights.items() if weight], key=by_serial))
    coefficients = tuple([weights[monomial] for monomial in args])
    if offset == 0 and len(args) == 1 and coefficients[0] == 1:
        return args[0]
    whole = all(arg.sort is Sort.INT for arg in args) and all(each.denominator == 1 for each in (offset, *coefficients))
    return shared(Sum(offset, coefficients, args=args, sort=Sort.INT if whole else Sort.REAL))


def number(value: mpq | int) -> Term:
    return linear([], value)


def value_of(term: Term) -> mpq | None:
    return term.constant if isinstance(term, Sum) and not term.args else None


def constant_of(term: Term) -> mpq:
    """What a number has besides its monomials. For a numeral that is its value."""
    return parts(term)[0]


def factors(monomial: Term) -> tuple[Term, ...]:
    return monomial.args if isinstance(monomial, Product) else (monomial,)


def product(*terms: Term) -> Term:
    result = number(1)
    for term in terms:
        if _bulk(result) * _bulk(term) > MAX_PRODUCT:
            raise RejectedError("a product is too large to be multiplied out within the checker's limit")
        (a, left), (b, monomials) = parts(result), parts(term)
        right = list(monomials)
        mixed = [(_monomial(factors(x) + factors(y)), v * w) for x, v in left for y, w in right]
        result = linear([(result, b), (term, a), *mixed], -a * b)
    return result


def _bulk(term: Term) -> int:
    """About how many factors and machine words a number is written with."""
    constant, monomials = parts(term)
    return size(constant) // 512 + sum(len(factors(each)) + size(weight) // 512 for each, weight in monomials) + 1


def _monomial(atoms: Sequence[Term]) -> Term:
    return shared(Product(args=tuple(sorted(atoms, key=by_serial)), sort=_widest(*atoms)))


def _widest(*terms: Term) -> Sort:
    return Sort.INT if all(term.sort is Sort.INT for term in terms) else Sort.REAL


def remainder(term: Term, modulus: int) -> Term:
    expect(Sort.INT, term)
    if modulus < 1:
        raise RejectedError("a modulus must be positive")
    value = value_of(term)
    return shared(Mod(modulus, args=(term,), sort=Sort.INT)) if value is None else number(value % modulus)


TRUE: Term = shared(And(sort=Sort.BOOL))
FALSE = ~TRUE


def truth(value: bool) -> Term:
    return TRUE if value else FALSE


def all_of(terms: Iterable[Term]) -> Term:
    distinct = set(terms) - {TRUE}
    expect(Sort.BOOL, *distinct)
    if FALSE in distinct or any(isinstance(term, Not) and term.args[0] in distinct for term in distinct):
        return FALSE
    args = tuple(sorted(distinct, key=by_serial))
    return args[0] if len(args) == 1 else shared(And(args=args, sort=Sort.BOOL))


def any_of(terms: Iterable[Term]) -> Term:
    return ~all_of(~term for term in terms)


def implies(premise: Term, conclusion: Term) -> Term:
    return ~premise | conclusion


def choice(test: Term, then: Term, otherwise: Term) -> Term:
    sort = Sort.BOOL if then.sort is Sort.BOOL else _widest(then, otherwise)
    expect(Sort.BOOL, test)
    expect(sort, then, otherwise)
    if test is TRUE or then is otherwise:
        return then
    if isinstance(test, Not):
        return choice(~test, otherwise, then)
    if (then, otherwise) in ((TRUE, FALSE), (FALSE, TRUE)):
        return test if then is TRUE else ~test
    return shared(If(args=(test, then, otherwise), sort=sort))


def indicator(test: Term) -> Term:
    return choice(test, number(1), number(0))


def positive(term: Term) -> Term:
    expect(Sort.REAL, term)
    return shared(Positive(args=(term,), sort=Sort.BOOL)) if (value := value_of(term)) is None else truth(value > 0)


def zero(term: Term) -> Term:
    expect(Sort.REAL, term)
    return shared(Zero(args=(term,), sort=Sort.BOOL)) if (value := value_of(term)) is None else truth(value == 0)


def equal(left: Term, right: Term) -> Term:
    if left is right:
        return TRUE
    return choice(left, right, ~right) if left.sort is Sort.BOOL else zero(left - right)


def rebuild(term: Term, args: Sequence[Term]) -> Term:
    """The same operation on other operands."""
    match term:
        case Application():
            return term.to(args)
        case Sum():
            return linear(zip(args, term.weights, strict=True), term.constant)
        case And():
            return all_of(args)
        case Not():
            return ~args[0]
        case If():
            return choice(*args)
        case Positive():
            return positive(*args)
        case Zero():
            return zero(*args)
        case Product():
            return product(*args)
        case Mod():
            return remainder(args[0], term.modulus)
    raise RejectedError("a system has no operands")


def subterms(roots: Iterable[Term], children: Callable[[Term], Iterable[Term]] = attrgetter("args")) -> list[Term]:
    """Parts before wholes."""
    found = set(roots)
    pending = list(found)
    while pending:
        for child in children(pending.pop()):
            if child not in found:
                found.add(child)
                pending.append(child)
    return sorted(found, key=by_serial)


def substitute(term: Term, bindings: Mapping[Term, Term]) -> Term:
    """Replaces variables, all at once."""
    for name, value in bindings.items():
        if not isinstance(name, Variable):
            raise RejectedError("only a variable can be given a value")
        expect(name.sort, value)
    images = {name: value for name, value in bindings.items() if name is not value}
    changed = frozenset(images)
    for part in subterms([term], lambda part: () if changed.isdisjoint(part.free) else part.args):
        if part.args and not changed.isdisjoint(part.free):
            images[part] = rebuild(part, [images.get(arg, arg) for arg in part.args])
    return images.get(term, term)
