"""A simplified goal as a transition system, each of whose registers is a term about the position I.

Every search and sum has a recurrence that relates neighbouring positions. The state before I is the values that the
steps on both sides of it share. What lies ahead needs no special care: the system guesses it, and checks it later. It
steps over the letters only, and the goal is tested on its last state, with whatever happens at the end marker.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

from uhatsmt.certifying import products
from uhatsmt.certifying.forms import Forms
from uhatsmt.certifying.induction import is_running, on, recurrence, with_symbols
from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, Use, bindings_of, conjuncts, generic, replace
from uhatsmt.certifying.polarity import winners_in
from uhatsmt.certifying.simplifying import Simplifier
from uhatsmt.certifying.theory import RULES, cases_of
from uhatsmt.checker.columns import ONE, ZERO, Best, Column, I, J, Letter, N, State, Symbol, at, best, found
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    Application,
    Positive,
    Product,
    Sort,
    Term,
    Zero,
    all_of,
    by_serial,
    equal,
    implies,
    number,
    parts,
    rebuild,
    substitute,
    subterms,
    value_of,
)

_MAX_HELD = 8  # letters from an end; what is read further in gets a register of its own
_MAX_WAYS = 4


def is_atom(term: Term) -> bool:
    return isinstance(term, Application | Product)


def atoms_in(terms: Iterable[Term]) -> list[Term]:
    """What the system has variables for. It knows of a product only what the laws say."""
    return list(filter(is_atom, subterms(terms, lambda part: () if is_atom(part) else part.args)))


def comparisons_in(terms: Iterable[Term]) -> list[Term]:
    found = subterms(terms, lambda part: () if is_atom(part) else part.args)
    return [part for part in found if isinstance(part, Positive | Zero)]


def _position(atom: Term) -> Term | None:
    """Where a function of one position is applied."""
    return atom.args[0] if len(atom.args) == 1 and isinstance(atom, Letter | Symbol | Column | State) else None


def _here(atom: Term, offset: int = 0) -> Term:
    return rebuild(atom, [I + offset])


def running_search(forms: Forms, column: Column) -> Best | None:
    """The search that the column reads, if it has a recurrence."""
    match winners_in(column):
        case [winner] if is_running(winner) and winner in forms.searches:
            return winner
    return None


class Turned:
    """A goal whose searches of the whole word run from the left, and the instances that show it to be the same."""

    def __init__(self, forms: Forms, goal: Term) -> None:
        self.forms, self.uses = forms, list[Instance]()
        images = {atom: self._from_the_left(atom) for atom in atoms_in([goal]) if _position(atom) is ONE}
        self.goal = replace(goal, images)

    def _from_the_left(self, flag: Term) -> Term:
        """ "Somewhere p, and q from there on" is "somewhere q, and p up to there"."""
        if (ahead := self._search_ahead(flag)) is None:
            return flag
        diagrams, among, outer = self.forms.diagrams, ahead.among, at(ahead, ONE)
        inner = {atom: search for atom in atoms_in([among]) if (search := self._search_ahead(atom)) is not None}
        if len(inner) == 1:
            ((later, search),) = inner.items()
            if (
                later.args == (J,)
                and search.high is ahead.high
                and diagrams.of(replace(among, {later: FALSE})) is FALSE
            ):
                before = self._new_search(ONE, I, diagrams.of(replace(among, {later: TRUE})))
                swapped = self._new_search(I, ahead.high, search.among & at(found(before), J))
                q, new_q = at(search, outer), at(swapped, ONE)
                new_p, turned = at(before, new_q), at(found(swapped), ONE)
                rivals = [(at(before, q), outer), (new_q, q), (at(search, new_p), new_q), (outer, new_p)]
                flags = [
                    flag,
                    turned,
                    *(at(found(before), x) for x in (q, new_q)),
                    *(on(later, x) for x in (outer, new_p)),
                ]
                self._equate(flag, turned, [*map(Axiom, flags), *(Axiom(*pair) for pair in rivals)])
                return self._from_the_left(turned)
        back = self._new_search(ONE, I, among)
        turned, winner = at(found(back), ahead.high), at(back, ahead.high)
        self._equate(flag, turned, [Axiom(flag), Axiom(turned), Axiom(outer, winner), Axiom(winner, outer)])
        return turned

    def _search_ahead(self, atom: Term) -> Best | None:
        """If the atom says whether a search from its position on finds anything."""
        winner = running_search(self.forms, atom) if isinstance(atom, Column) else None
        return winner if winner is not None and winner.low is I and generic(atom) is found(winner) else None

    def _new_search(self, low: Term, high: Term, among: Term) -> Best:
        self.forms.searches.add(search := best(low, high, among, ZERO, leftmost=low is I))
        return search

    def _equate(self, old: Term, new: Term, instances: list[Instance]) -> None:
        self.uses.append(Use(Lemma("search from the left", equal(old, new), with_symbols(old, instances))))


class Machine:
    """`initial`, `step` and `final` are terms over atoms, which the instances in `facts` and `ground` justify."""

    def __init__(self, simplifier: Simplifier, goal: Term, reading: int = 1) -> None:
        """`reading` is -1 if the system is to start after the last letter, and to test the goal before the first."""
        self.simplifier, self.forms, self.goal, self.reading = simplifier, simplifier.forms, goal, reading
        self.first = number(simplifier.first)
        self.facts: list[Instance] = []  # about I and its neighbours
        self.ground: list[Instance] = []
        self._steps: list[Term] = []
        self._ends: list[Term] = []  # what is known besides, without I
        self._offsets: dict[Term, set[int]] = {}  # at which each function is applied
        self._seen: dict[Term, None] = {I: None}
        self.forms.hints = []
        if reading > 0:
            turned = Turned(self.forms, goal)
            goal, self.ground = turned.goal, turned.uses
        self._goal = self._opened(goal)
        self._gather([self._goal, N])
        self.ground += self.forms.hints
        windows = [_here(atom, k) for atom, offsets in self._offsets.items() for k in range(min(offsets), max(offsets))]
        self.moving = [I, *sorted(windows, key=by_serial)]
        # The atoms without I that the state holds before the first letter, and after the last.
        self._at_first = {at(term, self.first): term for term in self.moving[1:]}
        self._at_last = {at(term, N + 1): term for term in self.moving[1:]} | {N: I - 1}
        self._at_the_end = self._at_last if reading > 0 else self._at_first
        ground = [atom for atom in self._seen if not atom.free]
        is_held = (self._at_first | self._at_last).__contains__
        links = [link for atom in ground if not is_held(atom) for link in self._links(atom)]
        stepped = atoms_in([*self._steps, *links])
        self.fixed = [atom for atom in ground if atom in stepped or atom not in self._at_the_end]
        self.state = [*self.moving, *self.fixed]
        self.step = all_of([*self._steps, *links, I <= N if N in self.fixed else TRUE])
        demands = [*conjuncts(self._goal), *self._ends]
        lasting = [demand for demand in demands if {*self.fixed} >= {*atoms_in([demand])}]
        self.initial = all_of([*lasting, self._end(-reading)])
        self.final = self._end(reading) & self._about_the_end(all_of(demands))

    def _opened(self, term: Term) -> Term:
        """With the columns at the end of the word spelt out, so that their comparisons are of registers."""
        images: dict[Term, Term] = {}
        for atom in atoms_in([term]):
            if isinstance(atom, Column) and (definition := self._definition(atom)) is not None:
                images[atom] = self._opened(self.forms.within(definition))
        return replace(term, images)

    def _definition(self, column: Column) -> Term | None:
        if column.args in ((), (N,), (N + 1,)) and self.is_pointwise(column):
            self.ground.append(Axiom(column))
            return substitute(column.body, column.arguments)
        winner = running_search(self.forms, column) if self._is_at_marker(column) else None
        if winner is None or winner.high is not I or generic(column) is not found(winner):
            return None
        value, lemma = recurrence(found(winner), winner)
        self.ground.append(lemma.at({I: N + 1}))
        return at(value, N + 1)

    def is_pointwise(self, column: Column) -> bool:
        return not winners_in(column) and not self.forms.has_ratios(column) and generic(column) not in self.forms.means

    def _gather(self, terms: list[Term]) -> None:
        """The facts about all atoms that these terms lead to."""
        pending = atoms_in(terms)
        known = [law for term in terms for law in self._laws(term)]
        while pending or known:
            if known:
                instance = known.pop()
                (self.facts if instance.fact.free else self.ground).append(instance)
                fact = self.forms.within(instance.fact, N)
                (self._steps if instance.fact.free else self._ends).append(fact)
                pending += [*atoms_in([fact]), *self._reaching_the_marker(fact)]
            elif (atom := pending.pop()) not in self._seen:
                self._seen[atom] = None
                pending += self._placed(atom)
                for each in self._about(atom):
                    known += [each, *self._laws(each.fact)]

    def _placed(self, atom: Term) -> list[Term]:
        """Notes where the atom is read, and gives the atoms that this needs."""
        if (position := _position(atom)) is None or self._is_at_marker(atom):
            return []
        offsets = [0]
        if atom.free:
            if (offset := value_of(position - I)) is None:
                return []
            offsets.append(int(offset))
        elif (offset := value_of(position - N - 1)) is not None and -_MAX_HELD <= offset < 0:
            offsets.append(int(offset))
        elif (offset := value_of(position - self.first)) is not None and 0 <= offset < _MAX_HELD and self.reading < 0:
            offsets.append(int(offset) + 1)
        self._offsets.setdefault(_here(atom), set()).update(offsets)
        return [_here(atom), *atoms_in([position])]

    def _reaching_the_marker(self, fact: Term) -> Iterator[Term]:
        """The atoms at the end marker that the last steps need."""
        for atom in atoms_in([fact]) if self.simplifier.last is not N else ():
            offset = None if (position := _position(atom)) is None else value_of(position - I)
            if offset is not None and offset > 0 and at(atom, N + 1 - offset) in atoms_in([at(fact, N + 1 - offset)]):
                yield at(atom, N + 1 - offset)

    def _is_at_marker(self, atom: Term) -> bool:
        return _position(atom) is N + 1

    def _links(self, atom: Term) -> list[Term]:
        """An atom at some fixed position is a register, which must agree with the step that passes it."""
        if (position := _position(atom)) is None or self._is_at_marker(atom):
            return []
        offsets = {min(self._offsets[_here(atom)]), 0}
        return [implies(equal(I + offset, position), equal(_here(atom, offset), atom)) for offset in offsets]

    def _about(self, atom: Term) -> Iterator[Instance]:
        is_here = _position(atom) is I
        if self._is_at_marker(atom) and self.simplifier.last is not N:
            yield from (fact.at({I: N + 1}) for fact in self._about(_here(atom)) if fact.fact.free)
        elif isinstance(atom, RULES) and (not isinstance(atom, Symbol) or is_here or not atom.free):
            yield Axiom(atom)
        elif isinstance(atom, State) and is_here:
            yield self.simplifier.knowledge(generic(atom)).at(bindings_of(atom))
        elif isinstance(atom, Column) and (mean := self.forms.means.get(generic(atom))):
            if is_here:
                yield from [self.forms.with_parts(mean, mean.movement), *self.forms.differences(mean)]
        elif isinstance(atom, Column) and (is_here or not atom.free):
            if not winners_in(atom):
                yield Use(self.simplifier.signs(atom)) if self.forms.has_ratios(atom) else Axiom(atom)
            elif is_here and (winner := running_search(self.forms, atom)) is not None:
                yield Use(recurrence(atom, winner)[1])

    def _laws(self, term: Term) -> Iterator[Instance]:
        """Those that a comparison needs. One of a mean with a constant is linear in its sums."""
        yield from products.of_quotients(term)
        for test in comparisons_in([term]):
            match list(parts(test.args[0])[1]):
                case [(atom, _)] if mean := self.forms.means.get(generic(atom)):
                    yield mean.definition.at(bindings_of(atom))
                    yield products.sign(test.args[0], at(mean.divisor, *atom.args))

    @cached_property
    def totals(self) -> list[Instance]:
        """What is still to be counted is bounded by the letters that remain. No induction forwards can show that."""
        fixed = {generic(atom) for atom in self.fixed if _position(atom) is N}
        counts = [count for count in dict.fromkeys(self.forms.counts) if fixed | {J} >= set(atoms_in([count]))]
        return [self.forms.growth(count).at({J: N}) for count in counts if count is not J and self.forms.gains(count)]

    def _blank(self, there: Term) -> Term | None:
        """Its value if it is about no letters: a sum is at its start, and a search finds nothing."""
        if isinstance(there, State):
            return there.start if (there.args[0] <= 0) is TRUE else None
        winner = running_search(self.forms, there) if isinstance(there, Column) else None
        if winner is None or generic(there) is not found(winner):
            return None
        return FALSE if at(winner.low > winner.high, *there.args) is TRUE else None

    @cached_property
    def guesses(self) -> int:
        """How many of its registers hold what has not been read yet."""
        searches = [
            winner
            for term in self.moving
            if isinstance(term, Column) and (winner := running_search(self.forms, term)) is not None
        ]
        stepped = [term for term in self.moving if isinstance(term, State) and term.sort is Sort.BOOL]
        return sum((winner.low is I) == (self.reading > 0) for winner in searches) + len(stepped) * (self.reading < 0)

    def _end(self, step: int) -> Term:
        """What the state is before the first letter, for the step -1, or after the last, for 1."""
        held = self._at_last if step > 0 else self._at_first
        known = [I > 1 if step > 0 else equal(I, self.first)]  # no word is empty, even with a start marker
        for there, term in held.items():
            if there in self.fixed:
                known.append(equal(there, term))
            if (value := self._blank(there)) is not None:
                self.ground.append(Axiom(there))
                known.append(equal(term, value))
        return all_of(known)

    def _about_the_end(self, term: Term) -> Term:
        """A term without I, as one about the last state."""
        return replace(term, {atom: self._at_the_end.get(atom, atom) for atom in atoms_in([term])})

    @cached_property
    def goals(self) -> list[Term]:
        """The goal about the last state, and a few ways to meet it."""
        return list(map(self._about_the_end, dict.fromkeys([self._goal, *cases_of(self._goal)[:_MAX_WAYS]])))
