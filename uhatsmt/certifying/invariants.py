"""Induction on the position, with an invariant that Spacer finds.

Every search and state has a recurrence that relates neighbouring positions. These make a machine, whose state is the
values that are shared by two steps. What lies ahead needs no special care: the machine guesses it, and checks it later.
"""

from collections.abc import Iterable, Iterator

import z3

from uhatsmt.certifying import products
from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, Use, replace
from uhatsmt.certifying.polarity import winners_in
from uhatsmt.certifying.theory import RULES, Theory
from uhatsmt.certifying.z3_terms import Effort, ForeignTermError, sufficient, term_of, text_of
from uhatsmt.checker.columns import ZERO, Best, Column, I, J, Letter, N, State, Symbol, at, best, column, found
from uhatsmt.checker.terms import (
    TRUE,
    Application,
    Product,
    Term,
    all_of,
    by_serial,
    choice,
    constant_of,
    equal,
    implies,
    number,
    rebuild,
    substitute,
    subterms,
    value_of,
)

_MAX_STATE = 2000
_SPACER_PACE = 3  # it counts this many more steps in a second


def _is_atom(term: Term) -> bool:
    return isinstance(term, Application | Product)


def _atoms(terms: Iterable[Term]) -> list[Term]:
    """What the machine has variables for. It knows of a product only what the laws say."""
    parts = subterms(terms, lambda part: () if _is_atom(part) else part.args)
    return [part for part in parts if _is_atom(part) and part is not I]


def _position(atom: Term) -> Term | None:
    """Where a function of one position is applied."""
    return atom.args[0] if len(atom.args) == 1 and isinstance(atom, Letter | Symbol | Column | State) else None


def _here(atom: Term, offset: int = 0) -> Term:
    return rebuild(atom, [I + offset])


class Machine:
    def __init__(self, theory: Theory) -> None:
        self.theory, self.first, self.last = theory, theory.simplifier.first, theory.simplifier.last
        self.facts: list[Instance] = []  # about I and its neighbours
        self.ground: list[Instance] = []
        self._offsets: dict[Term, set[int]] = {}  # at which each function is applied
        seen, pending = dict[Term, None](), [N, *_atoms([theory.goal])]
        known = list[Instance](products.of_quotients(theory.goal))
        while pending or known:
            if known:
                (self.facts if (fact := known[-1].fact).free else self.ground).append(known.pop())
                pending += _atoms([fact])
            elif (atom := pending.pop()) not in seen:
                seen[atom] = None
                if (position := _position(atom)) is not None and (not atom.free or value_of(position - I) is not None):
                    self._offsets.setdefault(_here(atom), {0}).add(int(constant_of(position - I)) if atom.free else 0)
                    pending.append(_here(atom))
                for each in self._facts(atom):
                    known += [each, *products.of_quotients(each.fact)]
        fixed = [atom for atom in seen if not atom.free]
        self.links = [
            implies(equal(I + offset, position), equal(_here(atom, offset), atom))
            for atom in fixed
            if (position := _position(atom)) is not None
            for offset in {min(self._offsets[_here(atom)]), 0}
        ]
        windows = [_here(atom, k) for atom, offsets in self._offsets.items() for k in range(min(offsets), max(offsets))]
        self.state = [I, *fixed, *sorted(windows, key=by_serial)]

    def _facts(self, atom: Term) -> Iterator[Instance]:
        is_here = _position(atom) is I
        if isinstance(atom, RULES) and (not isinstance(atom, Symbol) or is_here or not atom.free):
            yield Axiom(atom)
        elif isinstance(atom, State) and is_here:
            yield self.theory.about(atom)
            first = at(atom, ZERO)
            yield Use(Lemma("start", equal(first, atom.start), [Axiom(first)]))
        elif isinstance(atom, Column) and (is_here or not atom.free):
            match winners_in(atom):
                case []:
                    yield Axiom(atom)
                case [winner] if is_here and _is_running(winner) and winner in self.theory.simplifier.searches:
                    yield Use(_recurrence(atom, winner))

    def invariant(self, effort: Effort, guided: bool) -> Term | None:
        """A term in I that holds before each position from the first, and cannot hold after the last."""
        if len(self.state) > _MAX_STATE:
            return None
        initial = all_of([self.theory.goal, *(each.fact for each in self.ground)])
        start = [at(term, number(self.first)) for term in self.state]
        step = all_of([self.last >= I, *self.links, *(each.fact for each in self.facts)])
        after = [at(term, I + 1) for term in self.state]
        names = {atom: f"v{k}" for k, atom in enumerate([I, *_atoms([initial, step, *start, *self.state, *after])])}

        def text(term: Term) -> str:
            return text_of(term, names.__getitem__, names)

        begun, before, following = (f"(reached {' '.join(map(text, terms))})" for terms in (start, self.state, after))
        engine = z3.Fixedpoint(ctx=(context := z3.Context(rlimit=effort.times(_SPACER_PACE).limits["rlimit"])))
        as_written = {"xform.slice": False, "xform.inline_linear": False, "xform.inline_eager": False}
        engine.set(engine="spacer", timeout=effort.limits["timeout"], **as_written, **{"spacer.global": guided})
        (query,) = engine.parse_string(
            f"""{"".join(f"(declare-var {name} {atom.sort})" for atom, name in names.items())}
            (declare-rel reached ({" ".join(term.sort for term in self.state)})) (declare-rel ended ())
            (rule (=> {text(initial)} {begun}))
            (rule (=> (and {before} {text(step)}) {following}))
            (rule (=> (and {before} {text(self.last < I)}) ended))
            (query ended)"""
        )
        try:
            if (status := engine.query(query)) == z3.unknown:
                raise TimeoutError
            if status == z3.sat:
                return None
            sorts = {"Bool": z3.BoolSort(context), "Int": z3.IntSort(context), "Real": z3.RealSort(context)}
            relation = z3.Function("reached", *[sorts[term.sort] for term in self.state], sorts["Bool"])
            return term_of(engine.get_cover_delta(-1, relation), {}, self.state)
        except z3.Z3Exception:  # it reports a timeout in this way
            raise TimeoutError from None
        except ForeignTermError:
            return None


def _is_running(winner: Best) -> bool:
    low, high, among, score = winner.low, winner.high, winner.among, winner.score
    return I not in among.free | score.free and ((low is I and not high.free) or (high is I and not low.free))


def _recurrence(function: Column, winner: Best) -> Lemma:
    """A value that a running search picks is the value here, or else what it picked one position earlier."""
    low, high, among, score = winner.low, winner.high, winner.among, winner.score
    earlier = I + 1 if low is I else I - 1
    rival, exists = at(winner, earlier), found(winner)
    key = column(substitute(score, {J: winner}))
    had = at(low <= high, earlier) & (TRUE if among is TRUE else at(exists, earlier))
    own, theirs, allowed = substitute(score, {J: I}), at(key, earlier), substitute(among, {J: I})
    takes = allowed & (~had | (own >= theirs if winner.leftmost == (low is I) else own > theirs))
    if function is exists:
        claim = equal(exists, allowed | had)
    else:
        value = replace(function.body, {winner: I})
        claim = implies(allowed | had, equal(function, choice(takes, value, at(function, earlier))))
    columns = [
        at(each, place) for each in (function, key, exists) if isinstance(each, Column) for place in (I, earlier)
    ]
    rivals = [Axiom(winner, I), Axiom(winner, rival), Axiom(rival, winner), Axiom(rival, earlier)]
    return Lemma("recurrence", implies(low <= high, claim), [*map(Axiom, columns), *rivals])


def by_invariant(machine: Machine, effort: Effort, guided: bool) -> Lemma | None:
    """The first position at which the invariant fails is not the first of the word, nor is it any later one."""
    if (invariant := machine.invariant(effort, guided)) is None:
        return None
    goal, first, end = machine.theory.goal, number(machine.first), machine.last + 1
    holds = column(invariant)
    kept = implies((first <= I) & (end > I) & holds, at(holds, I + 1))
    opened = [Axiom(at(holds, place)) for place in (I, I + 1)] if holds is not invariant else []
    if (needed := sufficient([*opened, *machine.facts], kept, effort.times(10))) is None:
        needed = [*opened, *machine.facts]
    step = Lemma("inductive step", kept, needed)
    failure = best(first, end, ~at(holds, J), ZERO, leftmost=True)
    ends = [each.at({I: place}) for each in opened[:1] for place in (first, end)]
    instances = [*machine.ground, *ends, Axiom(failure, end), Axiom(failure, failure - 1), step.at({I: failure - 1})]
    return Lemma("induction", ~goal, instances)
