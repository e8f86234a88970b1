"""What each function is at one position, given its own value at a neighbouring one.

A simplified goal equals the stated one wherever the axioms hold, and they leave a few values open. These definitions
choose them: each letter outside the word is 0, a search that finds nothing gives the position that asks, and 1/0 is 0.
"""

from functools import cache
from typing import NamedTuple

from gmpy2 import mpq

from uhatsmt.certifying.induction import is_running, on, recurrence
from uhatsmt.certifying.lemmas import generic, replace
from uhatsmt.certifying.machines import atoms_in
from uhatsmt.certifying.polarity import winners_in
from uhatsmt.certifying.ratios import has_inverse, is_inverse
from uhatsmt.checker.columns import (
    ONE,
    ZERO,
    Best,
    Column,
    I,
    J,
    Letter,
    N,
    State,
    Symbol,
    at,
    best,
    column,
    found,
    state,
)
from uhatsmt.checker.terms import (
    TRUE,
    If,
    Positive,
    Product,
    Sort,
    Sum,
    Term,
    Zero,
    choice,
    constant_of,
    indicator,
    linear,
    number,
    parts,
    product,
    rebuild,
    substitute,
    subterms,
    truth,
    value_of,
)
from uhatsmt.errors import UndecidedError

_MAX_UNFOLDED = 4  # positions
_MAX_SPLIT = 3  # choices in one comparison, as each doubles it


class Read(NamedTuple):
    """A function of I, and the position at which it is read."""

    function: Term
    position: Term


class Recursion(NamedTuple):
    step: int  # towards the neighbour whose value it needs
    own: Term  # what the position itself adds to a sum, or offers to a search


@cache
def read_of(term: Term) -> Read | None:
    """If the term is a test of one letter, or applies a function that a machine may keep in a register."""
    if isinstance(term, Positive | Zero):
        match list(parts(term.args[0])[1]):
            case [(Letter() | Symbol() as letter, _)]:
                return Read(replace(term, {letter: generic(letter)}), letter.args[0])
    if isinstance(term, Best) and term.args and is_running(generic(term)) and target_of(term) is None:
        return Read(column(generic(term)), term.args[0])
    if isinstance(term, Column) and term.parameters == (I,) and (term.sort is Sort.BOOL or _is_search(term)):
        return Read(generic(term), term.args[0])
    if isinstance(term, State) and term.parameters == (J,):
        return Read(term.to([I]), term.args[0])
    return None


def _is_search(application: Term) -> bool:
    return search_of(generic(application)) is not None


@cache
def search_of(function: Term) -> Best | None:
    """If it is whether a running search finds anything, or something without a denominator at its winner."""
    if not isinstance(function, Column):
        return None
    match winners_in(function):
        case [winner] if winner.args == (I,) and is_running(winner) and target_of(winner) is None:
            is_picked = I not in replace(function.body, {winner: J}).free and not _has_denominator(function)
            return winner if is_picked or generic(function) is found(winner) else None
    return None


def _has_denominator(function: Term) -> bool:
    if not isinstance(function, Column) or function.sort is not Sort.REAL:
        return False
    return has_inverse(function.body) or any(map(_has_denominator, subterms([function.body])))


def target_of(search: Best) -> Term | None:
    """If the search is for the position that is nearest to a number."""
    score = substitute(search.score.body, search.score.arguments) if isinstance(search.score, Column) else search.score
    if not isinstance(score, If) or search.among is not TRUE or not isinstance(test := score.args[0], Positive):
        return None
    gap = test.args[0]
    slope = dict(parts(gap)[1]).get(J)
    if not slope or J in (gap - J * slope).free or score.args[1:] != (-gap, gap):
        return None
    return substitute(J - gap * (1 / slope), search.arguments)


@cache
def recursion_of(function: Term) -> Recursion | None:
    if isinstance(function, State) and function.args == (I,):
        return Recursion(-1, substitute(function.step, {J: I} | _blank_states(function)))
    if isinstance(function, Column) and function.args == (I,) and (winner := search_of(function)) is not None:
        return Recursion(1 if winner.low is I else -1, replace(function.body, {winner: I}))
    return None


def _blank_states(function: State) -> dict[Term, Term]:
    return {name: truth(False) if name.sort is Sort.BOOL else ZERO for name in function.system.names}


@cache
def definition(function: Term) -> Term:
    """A term in I that equals the function at any position, also outside the word."""
    if isinstance(function, State):
        names, system = function.system.names, function.system
        before = {name: on(state(system, k), I - 1) for k, name in enumerate(names) if name in function.step.free}
        return choice(I > 0, substitute(function.step, before | {J: I}), function.start)
    if not isinstance(function, Column):
        return function
    if (winner := search_of(function)) is None:
        return function.body
    value, is_open = recurrence(function, winner)[0], winner.low <= winner.high
    if function is found(winner):
        return is_open & value
    return choice(is_open & found(winner), value, replace(function.body, {winner: I}))


class Spelling:
    """Writes terms out, until all that they read is in the word or at a position that depends on it."""

    def __init__(self) -> None:
        self.at, self.of = cache(self._at), cache(self._of)

    def _at(self, term: Term, position: Term = I) -> Term:
        """A recursion ends outside the word, at a test of positions that is the same for each I of each word."""
        term = at(term, position)
        signs = {test: _sign_in_word(test.args[0]) for test in subterms([term]) if isinstance(test, Positive)}
        return self.of(replace(term, {test: truth(sign) for test, sign in signs.items() if sign is not None}))

    def _of(self, term: Term) -> Term:
        if (read := read_of(term)) is not None:
            return self._read(*read)
        if isinstance(term, Column):
            return self.at(substitute(term.body, term.arguments))
        if (offset := _neighbour_tested(term)) is not None:
            return at(column(at(term, I - offset)), I + offset)  # one flag, in place of one for each comparison
        if (flag := _late_comparison(term)) is not None:
            return flag
        term = rebuild(term, [self.of(arg) for arg in term.args]) if term.args else term
        if isinstance(term, Sum) and (last := _end_of_one_step(term)) is not None:
            return self.at(replace(term, {last: at(definition(last.to([I])), N)}))
        if not isinstance(term, Positive | Zero):
            return term
        if has_inverse(term.args[0]):
            return self.at(rebuild(term, [self._fraction(term.args[0])[0]]))
        choices = [atom for atom, _ in parts(term.args[0])[1] if _chooses_a_count(atom)]
        if 0 < len(choices) <= _MAX_SPLIT:
            # The counts of each case can then be merged into one counter.
            test, *cases = choices[0].args
            return choice(test, *(self.at(replace(term, {choices[0]: case})) for case in cases))
        return term

    def _read(self, function: Term, position: Term) -> Term:
        offset, recursion = value_of(position - I), recursion_of(function)
        is_outside = _sign_in_word(position) is False or _sign_in_word(position - N) is True
        if isinstance(function, Positive | Zero):
            if is_outside:
                return replace(function, dict.fromkeys(atoms_in([function]), ZERO))
        elif recursion is None:
            # A register for a flag is smaller than those for all that it is computed from.
            if not offset or is_outside:
                return self.at(definition(function), position)
        elif is_outside or _is_near_the_start(position, recursion.step):
            return self.at(definition(function), position)
        elif function.sort is not Sort.BOOL and recursion.step < 0 and (offset or 0) > 0:
            return self.at(definition(function), position)  # a guessed number would be many guesses
        elif position is ONE and (winner := search_of(function)) is not None and function is found(winner):
            # One guess for the whole word is less than one at each letter.
            return self.at(found(best(ONE, I, winner.among, ZERO, leftmost=False)), winner.high)
        match list(parts(position)[1]):
            case [(Best() as winner, 1)] if read_of(winner) is not None:
                picked = column(at(function, generic(winner) + constant_of(position)))
                return self.of(at(picked, *winner.args))
        return at(function, self.of(position))

    def _fraction(self, term: Term) -> tuple[Term, Term]:
        """A numerator and a positive denominator, without inverses."""
        if not has_inverse(term):
            return term, ONE
        if is_inverse(term):
            top, bottom = self._fraction(term.args[1])
            return bottom * (indicator(top > 0) - indicator(top < 0)), choice(top > 0, top, choice(top < 0, -top, ONE))
        if isinstance(term, If):
            (top, bottom), (other_top, other_bottom) = map(self._fraction, term.args[1:])
            return choice(term.args[0], top, other_top), choice(term.args[0], bottom, other_bottom)
        tops, bottoms = zip(*map(self._fraction, term.args), strict=True)
        if isinstance(term, Product):
            return product(*tops), product(*bottoms)
        if not isinstance(term, Sum):
            raise UndecidedError("a function is applied to a ratio of counts")
        factors = dict.fromkeys(bottoms)
        widened = [product(top, *(f for f in factors if f is not own)) for top, own in zip(tops, bottoms, strict=True)]
        common = product(*factors)
        return linear(zip(widened, term.weights, strict=True)) + common * number(term.constant), common


def _neighbour_tested(term: Term) -> mpq | None:
    """How far away the letter is, if the term tests one other letter and nothing else."""
    match atoms_in([term]) if term.sort is Sort.BOOL and term.free else []:
        case [Letter(args=(position,)) | Symbol(args=(position,))]:
            return value_of(position - I) or None
    return None


def _late_comparison(term: Term) -> Term | None:
    """As a flag, if it compares the counts of some letters ago. Its past outcomes are far fewer states than theirs."""
    atoms = [atom for atom in atoms_in([term]) if atom not in (I, N)] if isinstance(term, Positive | Zero) else []
    if not all(isinstance(atom, State) for atom in atoms) or len({atom.args for atom in atoms}) != 1:
        return None
    position, origin = atoms[0].args[-1], I if term.free else N
    delay = value_of(origin - position)
    if delay is None or delay < 2 or len(atoms[0].args) > 1:
        return None
    return at(column(replace(term, {origin: I + delay})), position)


def _end_of_one_step(number: Sum) -> State | None:
    """A sum at the last letter that is there at the letter before too. Their difference needs no counter."""
    sums = [atom for atom in number.args if isinstance(atom, State) and atom.args == (N,)]
    return next((each for each in sums if each.to([N - 1]) in number.args), None)


def _chooses_a_count(number: Term) -> bool:
    cases = [atom for case in number.args[1:] for atom, _ in parts(case)[1]] if isinstance(number, If) else []
    return any(atom in (I, N) or isinstance(atom, State) or _chooses_a_count(atom) for atom in cases)


def _is_near_the_start(position: Term, step: int) -> bool:
    """Of a recursion with this step. It then needs no register."""
    distance = value_of(position if step < 0 else N - position)
    return distance is not None and distance <= _MAX_UNFOLDED


def _sign_in_word(term: Term) -> bool | None:
    """Whether the number is positive, if that is the same for all I and n with 1 <= I <= n."""
    constant, monomials = parts(term)
    weights = dict(monomials)
    slope, growth = weights.pop(I, 0), weights.pop(N, 0)
    if weights:
        return None
    if constant + slope + growth > 0:
        return True if growth >= 0 and growth + slope >= 0 else None
    return False if growth <= 0 and growth + slope <= 0 else None
