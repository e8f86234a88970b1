"""Z3 instantiates the axioms of searches at the positions that the argument names. Its proof tells which it needed."""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

import z3

from uhatsmt.certifying.confirming import sufficient
from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, Use, generic
from uhatsmt.certifying.polarity import EITHER, LARGE, SMALL, Copies, Copy, extreme
from uhatsmt.certifying.theory import RULES, Theory, applications
from uhatsmt.certifying.z3_terms import Effort, ForeignTermError, refutes, term_of, text_of
from uhatsmt.checker.columns import ONE, Best, Column, I, J, N, State, eligible, found
from uhatsmt.checker.queries import domain
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    Sort,
    Term,
    Variable,
    all_of,
    by_serial,
    equal,
    implies,
    substitute,
)
from uhatsmt.solvers.z3_solver import OLDER_SIMPLEX, context

_MAX_SHIFTS = 2
_LINEAR, _PRODUCTS = 1 / 3, 2  # how much of the effort an attempt takes; there are many, and most succeed at once


class Naming(Enum):
    """Which positions are tried as rivals."""

    # For a running extreme, only the winners of those that are built alike. That compares two chains link by link.
    TWINS = auto()
    WINNERS = auto()  # the ends of the word, and what searches find
    NEIGHBOURS = auto()  # and the positions beside those, or as far away as a column looks
    WINDOWS = auto()  # and every position that a column would read from there, or that would read there
    SPAN = auto()  # and every position in between, so that a law of neighbours can be chained across a window


class Attempt(NamedTuple):
    naming: Naming
    one_sided: bool  # whether an extreme gets only the axiom that helps the goal
    depth: int  # of generations of instances
    is_transitive: bool = False  # whether what is compared with its neighbour is compared with every named position


class _Script:
    def __init__(self, theory: Theory, attempt: Attempt) -> None:
        self.functions: dict[str, Term] = {}
        self.schemas: list[tuple[list[Instance], list[Term]]] = []  # what each quantifier stands for, and its variables
        self._names: dict[object, str] = {}
        self._declarations, self._assertions = (
            ["(declare-fun named (Int) Bool)(declare-fun paired (Int) Bool)"],
            list[str](),
        )
        self._offsets = _offsets(theory, attempt.naming)
        self._means = theory.simplifier.forms.means
        columns = sorted((function for function in theory.facts if isinstance(function, Column)), key=by_serial)
        searches = {column: search for column in columns if attempt.one_sided and (search := extreme(column))}
        self._twins = _twins(theory, searches) if attempt.naming is Naming.TWINS else {}
        others = [
            each.fact
            for function, each in theory.facts.items()
            if not isinstance(function, Best) and function not in searches
        ]
        whole = {generic(part) for part in applications([theory.goal, *others]) if isinstance(part, Best)}
        self._copies = Copies({column for column, (winner, _) in searches.items() if winner not in whole})
        for function, fact in theory.facts.items():
            if isinstance(function, State) or function in self._means:
                self._schema([fact], function)
                if function in self._means and len(self._offsets) > 1:
                    self._schema([Use(self._means[function].movement)], function)
            elif isinstance(function, Best) and function in theory.simplifier.forms.pointers:
                self._pointer(function, fact)
            elif isinstance(function, Best) and function in whole:
                self._search(function, fact, found(function) if found(function) in theory.facts else TRUE)
        for application in dict.fromkeys(map(generic, theory.applications)):
            if isinstance(application, RULES) and all(
                isinstance(arg, Variable) or not arg.free for arg in application.args
            ):
                self._schema([Axiom(application)], application)
        for law in theory.orders if attempt.is_transitive else ():
            self._transitive(*law)
        ends = {ONE, N, *(arg for part in applications([theory.goal]) if isinstance(part, Column) for arg in part.args)}
        around = [0] if attempt.naming in (Naming.WINDOWS, Naming.SPAN) else self._offsets
        self._assertions += [f"(assert {self._named(end, around)})" for end in sorted(ends, key=by_serial)]
        self._assertions.append(f"(assert {self._text(theory.goal, LARGE)})")
        while self._copies.pending:
            column, way = self._copies.pending.pop()
            self._extreme(column, way, *searches[column], theory.facts[searches[column][0]])
        self.text = "\n".join([*self._declarations, *self._assertions])

    def _text(self, term: Term, way: int = EITHER) -> str:
        return self._spelled(self._copies.polarised(term, way))

    def _spelled(self, term: Term) -> str:
        return text_of(term, self._function, {I: "i", J: "j"})

    def _function(self, application: Term) -> str:
        """A column is a macro, so that unfolding it does not count as a step of instantiation."""
        operator, sort = application.operator, application.sort
        if operator not in self._names:
            is_macro = isinstance(application, Column) and generic(application) not in self._means
            body = self._spelled(application.body) if isinstance(application, Column) and is_macro else None
            self._names[operator] = name = f"f{len(self._names)}"
            self.functions[name] = application.column if isinstance(application, Copy) else application
            if isinstance(application, Column) and is_macro:
                self._declarations.append(f"(define-fun {name} ({_parameters(application.parameters)}) {sort} {body})")
            else:
                sorts = " ".join([domain(application)] * len(application.args))
                self._declarations.append(f"(declare-fun {name} ({sorts}) {sort})")
        return self._names[operator]

    def _named(self, position: Term, offsets: Sequence[int] = ()) -> str:
        marks = [f"(named {self._text(position + offset)})" for offset in offsets or self._offsets]
        return f"(and (paired {self._text(position)}) {' '.join(marks)})"

    def _search(self, winner: Best, fact: Instance, exists: Term) -> None:
        self._schema([fact], winner, rival=True)
        if exists is TRUE:
            self._schema([fact.at({J: winner.low})], winner)
        if I in winner.score.free and winner.args:  # the usual reason for its choice is what the nearest would score
            ends = " ".join(self._named(end) for end in (winner.low, winner.high))
            self._quantified(f"(and {ends})", winner.args, self._text(winner), "naming")
        self._quantified(f"(=> {self._text(exists)} {self._named(winner)})", winner.args, self._text(winner), "naming")

    def _pointer(self, winner: Best, fact: Instance) -> None:
        """That it beats its neighbours says all, but a solver must then round. A rival that is named spares it that."""
        self._schema([fact], winner, rival=True)
        facts = [fact.at({J: rival}) for rival in (winner.low, winner - 1, winner + 1)]
        self._schema(facts, winner, told=f"(and {self._text(all_of(f.fact for f in facts))} {self._named(winner)})")

    def _transitive(self, law: Lemma, premise: Term, place: Term) -> None:
        """The step that it names is paired with no other position, or there would be no end of them."""
        both = f"(and (named {self._text(place)}) (named {self._text(place - 1)}))"
        told = f"(and {self._text(law.claim)} (=> {self._text(premise)} {both}))"
        self._quantified(told, [I, J], "(paired i) (paired j)", f"s{len(self.schemas)}")
        self.schemas.append(([Use(law)], [I, J]))

    def _extreme(self, column: Column, way: int, winner: Best, sign: int, fact: Instance) -> None:
        """Z3 is told what follows for the column, and needs to see the position only where that is of use."""
        low, high, score = winner.low, winner.high, winner.score
        copy, polarised, is_flag = self._copies.made[column, way], self._copies.polarised, column.sort is Sort.BOOL
        inner, best = way * sign, copy if is_flag else copy * sign
        if inner != LARGE:
            bound = implies(polarised(eligible(winner, J), inner), copy if is_flag else best >= polarised(score, inner))
            for twin in self._twins.get(column, ()):
                self._schema([fact.at({J: twin})], copy, told=self._spelled(substitute(bound, {J: twin})))
            if column not in self._twins:
                self._schema([fact], copy, rival=True, told=self._spelled(bound))
        if inner != SMALL:
            there, facts = polarised(eligible(winner, winner), inner), [fact.at({J: low})]
            if not is_flag:
                there &= equal(best, polarised(substitute(score, {J: winner}), inner))
            if len(self._offsets) > 1:  # the neighbour that would have won a tie is worse, which is an induction
                rival = winner - 1 if winner.leftmost else winner + 1
                worse = FALSE if is_flag else best > polarised(substitute(score, {J: rival}), -inner)
                there &= implies(polarised(eligible(winner, rival), -inner), worse)
                facts.append(fact.at({J: rival}))
            exists = self._spelled(copy if is_flag else low <= high)
            self._schema(facts, copy, told=f"(=> {exists} (and {self._spelled(there)} {self._named(winner)}))")

    def _schema(self, facts: list[Instance], trigger: Term, rival: bool = False, told: str = "") -> None:
        names = [name for name in (I, J) if name in trigger.free or (rival and name is J)]
        patterns = [self._spelled(trigger)] * bool(trigger.free) + ["(named j)"] * rival
        self._quantified(told or self._text(facts[0].fact), names, " ".join(patterns), f"s{len(self.schemas)}")
        self.schemas.append((facts, names))

    def _quantified(self, body: str, names: Sequence[Term], pattern: str, name: str) -> None:
        if names:
            body = f"(forall ({_parameters(names)}) (! {body} :pattern ({pattern}) :qid {name}))"
        self._assertions.append(f"(assert {body})")


def _twins(theory: Theory, extremes: Mapping[Column, tuple[Best, int]]) -> dict[Column, list[Best]]:
    """For each running extreme of numbers, the others with the same range, direction and depth."""
    shapes = {
        column: (winner.low, winner.high, sign, theory.links.get(winner))
        for column, (winner, sign) in extremes.items()
        if column.args and column.sort is not Sort.BOOL
    }
    twins = {
        column: [extremes[other][0] for other in shapes if other is not column and shapes[other] == shape]
        for column, shape in shapes.items()
    }
    return {column: winners for column, winners in twins.items() if winners}


def _offsets(theory: Theory, naming: Naming) -> list[int]:
    """From a position that is named to those that are named with it."""
    match naming:
        case Naming.TWINS | Naming.WINNERS:
            distances = []
        case Naming.NEIGHBOURS:
            distances = [1, *sorted(theory.shifts - {0, 1})[:_MAX_SHIFTS]]
        case Naming.WINDOWS:
            distances = sorted(theory.shifts - {0})
        case Naming.SPAN:
            distances = list(range(1, theory.span + 1))
    return [0, *(sign * distance for distance in distances for sign in (1, -1))]


def _parameters(names: Sequence[Term]) -> str:
    return " ".join("(i Int)" if name is I else "(j Int)" for name in names)


def by_instantiation(theory: Theory, attempt: Attempt, effort: Effort) -> Lemma | None:
    """That the goal is false."""
    script = _Script(theory, attempt)
    for limit in ("smt.qi.eager_threshold", "smt.qi.lazy_threshold"):  # read only from the global parameters
        z3.set_param(limit, float(attempt.depth))
    solver = z3.SimpleSolver(context(has_proofs=True))
    solver.set(auto_config=False, mbqi=False, case_split=3, delay_units=True)
    if not theory.has_products:
        solver.set(**OLDER_SIMPLEX)
    solver.from_string(script.text)
    if not refutes(solver, effort.times(_PRODUCTS if theory.has_products else _LINEAR)):
        return None
    instances = [fact for facts, names in script.schemas if not names for fact in facts]
    try:
        for name, values in _instantiations(solver.proof()):
            if name != "naming":
                facts, names = script.schemas[int(name[1:])]
                bindings = {x: term_of(v, script.functions) for x, v in zip(names, values, strict=True)}
                instances += [fact.at(bindings) for fact in facts]
    except ForeignTermError:
        return None
    needed = sufficient(theory.unfolded(instances), ~theory.goal, effort.times(4))
    return None if needed is None else Lemma("instantiation", ~theory.goal, needed)


def _instantiations(proof: Any) -> Iterator[tuple[str, list[Any]]]:
    """A proof may have many thousands of steps, so this walks it with Z3's plain functions."""
    context, seen, pending = proof.ctx_ref(), set(), [proof.as_ast()]
    while pending:
        step = pending.pop()
        if step.value in seen or not z3.Z3_is_app(context, step):
            continue
        seen.add(step.value)
        premises = z3.Z3_get_app_num_args(context, step) - 1
        pending += [z3.Z3_get_app_arg(context, step, k) for k in range(premises)]
        if not premises and z3.Z3_get_decl_kind(context, z3.Z3_get_app_decl(context, step)) == z3.Z3_OP_PR_QUANT_INST:
            instance = z3.ExprRef(step, proof.ctx)
            yield instance.arg(0).arg(0).arg(0).qid(), instance.decl().params()
