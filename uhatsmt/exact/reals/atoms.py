"""What irrational numbers are made of: sums of rational multiples of products of atoms.

| kind          | value                                          | exponent in a monomial               |
|---------------|------------------------------------------------|--------------------------------------|
| `prime`       | its argument, a prime                          | between 0 and 1                      |
| `root`        | its argument, any other positive number        | between 0 and 1                      |
| `zero`        | a real zero of an irreducible polynomial       | whole, below the degree              |
| `turn`        | cos(π·argument), for a rational in (0, 1/2)    | 1; at most one in a monomial         |
| `pi`          | π                                              | any rational                         |
| `exp`         | exp(argument)                                  | 1; at most one in a monomial         |
| `sin`, `cos`  | of a positive argument                         | 1; at most one of both in a monomial |
| `log`         | log(argument)                                  | whole and positive                   |
| `held`        | its argument, a divisor or a sum kept unopened | whole                                |

Equal atoms are one object for as long as any number uses them. `AtomSum` are never changed once they are returned.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import count
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

from gmpy2 import mpq

from uhatsmt.exact.numbers import ONE, ZERO

AtomProduct: TypeAlias = "frozenset[tuple[Atom, mpq]]"
AtomSum: TypeAlias = "dict[AtomProduct, mpq]"
Flat: TypeAlias = list[tuple[list[tuple[int, mpq]], mpq]]

UNIT: AtomProduct = frozenset()

_FAMILIES = {"exp": "exp", "sin": "wave", "cos": "wave", "turn": "turn"}
_serials = count()
_living: "WeakValueDictionary[object, Atom]" = WeakValueDictionary()


@dataclass(eq=False, repr=False, slots=True, weakref_slot=True)
class Atom:
    kind: str
    argument: AtomSum
    polynomial: tuple[int, ...]  # of a `zero`, low degree first
    rank: int  # of a `zero` among the real ones, from the left
    algebraic: bool
    loose: bool  # whether sums that mention it can be rational without looking so
    depth: int  # of nesting
    tower: int  # how many roots are nested here, up to the next held sum
    family: str | None  # two atoms of one family multiply to a sum of single ones
    serial: int = field(default_factory=_serials.__next__)  # larger than those in the argument
    precision: int = 0
    ball: Any = None  # the best enclosure so far, computed at `precision`


def atom(kind: str, argument: AtomSum, polynomial: tuple[int, ...] = (), rank: int = 0) -> Atom:
    key = (kind, frozenset(argument.items()), polynomial, rank)
    if (found := _living.get(key)) is None:
        inner = list(atoms_of(argument))
        algebraic = kind in ("prime", "root", "zero", "turn", "held") and all(part.algebraic for part in inner)
        loose = kind == "held" or (algebraic and kind != "prime")
        tower = 1 + max((part.tower for part in inner), default=0) if kind == "root" else 0
        depth = 1 + max((part.depth for part in inner), default=0)
        found = Atom(kind, argument, polynomial, rank, algebraic, loose, depth, tower, _FAMILIES.get(kind))
        _living[key] = found
    return found


def single(base: Atom, exponent: mpq = ONE, coefficient: mpq = ONE) -> AtomSum:
    return {frozenset([(base, exponent)]): coefficient}


def constant(value: mpq) -> AtomSum:
    return {UNIT: value} if value else {}


def if_rational(terms: AtomSum) -> mpq | None:
    """The value, if no atom is mentioned."""
    return (terms.get(UNIT) if len(terms) == 1 else None) if terms else ZERO


def atoms_of(terms: AtomSum) -> Iterator[Atom]:
    return (base for monomial in terms for base, _ in monomial)


def cone(terms: AtomSum, done: Callable[[Atom], bool] = lambda _: False) -> list[Atom]:
    """The atoms that the terms depend on, arguments first. The walk stops at those that are `done`."""
    seen: set[Atom] = set()
    pending = [terms]
    while pending:
        for base in atoms_of(pending.pop()):
            if base not in seen and not done(base):
                seen.add(base)
                pending.append(base.argument)
    return sorted(seen, key=lambda base: base.serial)


def digest(terms: AtomSum) -> bytes:
    """Parts are sorted by their own digests, so it does not depend on the order in which atoms were made."""
    names: dict[Atom, str] = {}

    def spelled(part: AtomSum) -> str:
        products = [(sorted((names[base], str(power)) for base, power in each), str(c)) for each, c in part.items()]
        return repr(sorted(products))

    for base in cone(terms):
        definition = (base.kind, spelled(base.argument), [hex(c) for c in base.polynomial], base.rank)
        names[base] = blake2b(repr(definition).encode()).hexdigest()
    return blake2b(spelled(terms).encode()).digest()


def flatten(terms: AtomSum) -> tuple[list[tuple[str, Flat, tuple[int, ...], int]], Flat]:
    """Plain lists, which pickle without recursion however deeply the atoms nest."""
    places = {base: place for place, base in enumerate(cone(terms))}

    def flat(part: AtomSum) -> Flat:
        return [([(places[base], exponent) for base, exponent in monomial], c) for monomial, c in part.items()]

    return [(base.kind, flat(base.argument), base.polynomial, base.rank) for base in places], flat(terms)


def unflatten(table: list[tuple[str, Flat, tuple[int, ...], int]], top: Flat) -> AtomSum:
    made: list[Atom] = []

    def terms(part: Flat) -> AtomSum:
        return {frozenset((made[place], exponent) for place, exponent in monomial): c for monomial, c in part}

    for kind, argument, polynomial, rank in table:
        made.append(atom(kind, terms(argument), polynomial, rank))
    return terms(top)


PI = atom("pi", {})
