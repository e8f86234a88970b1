"""The meaning of a formula, as nodes: `Shift` for a fixed distance and `Until` for any distance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce

from gmpy2 import mpq

from uhatsmt.errors import InputError, located
from uhatsmt.exact.numbers import Number
from uhatsmt.languages.expression import COMPARISONS, CONNECTIVES, TEMPORAL, Expression, Step
from uhatsmt.languages.language import Signature
from uhatsmt.languages.lowering import Lowering
from uhatsmt.languages.names import listed
from uhatsmt.languages.pointing import value_at
from uhatsmt.languages.remainders import has_count, remainder_of_counts
from uhatsmt.languages.windows import shifted, sliding, with_sliding_sums
from uhatsmt.programs.graph import FALSE, NOUGHT, TRUE, UNIT, Graph
from uhatsmt.programs.nodes import At, Choice, Id, Pick, Sum, Until

RESERVED = {"i": "the position", "n": "the length", "pi": "the number π", "last": "the last position"}
COUNTS = ("count", "count_past", "count_future")  # special only before a bracket, so they remain names

_NEIGHBOURS = {"next": 1, "wnext": 1, "prev": -1, "wprev": -1}
_CONDITIONS = COMPARISONS | CONNECTIVES | TEMPORAL
_AGGREGATES = ("sum", "mean", "min", "max")


@dataclass(slots=True)
class Value:
    """A lowered subexpression. A term keeps the extreme offsets that it mentions, as its node may have lost them."""

    id: Id
    step: Step
    strong: tuple[int, ...] = ()
    weak: tuple[int, ...] = ()  # those reached through wnext or wprev
    overrun: Id = FALSE  # where a wnext or wprev stays in the word, but a strong offset inside it does not


def _is_reserved(step: Step) -> bool:
    """In quotes, `i` and the others are ordinary names."""
    return step.payload in RESERVED and not step.quoted


def keyword_of(step: Step) -> str:
    """The word that has a meaning of its own here, although a name could stand in its place; or else ""."""
    return str(step.payload) if step.operator != "call" and _is_reserved(step) else step.keyword


def clash(keyword: str, bearer: str) -> InputError:
    """For a keyword that is also the name of the `bearer`, such as "an input"."""
    meaning = RESERVED.get(keyword, "a truth value" if keyword.lower() in CONNECTIVES else "a temporal operator")
    advice = f"rename it, or write '{keyword}' in quotes to mean it"
    if keyword.lower() in CONNECTIVES:
        advice += f"; the truth value is also written {keyword.swapcase()[0]}{keyword[1:]}"
    return InputError(f"{keyword} means {meaning} here, but {bearer} has that name; {advice}")


def _extremes(offsets: Sequence[int]) -> tuple[int, ...]:
    return (min(offsets), max(offsets)) if offsets else ()


class _Terms(Lowering):
    def linear(self, coefficients: dict[Id, mpq], constant: Number) -> Id:
        return self.graph.linear(with_sliding_sums(self.graph, coefficients), constant)

    def arithmetic(self, step: Step, numbers: Sequence[Id]) -> Id:
        if step.operator == "%" and has_count(self.graph, numbers[0]):
            return remainder_of_counts(self.graph, *numbers)
        if step.operator == "/" and has_count(self.graph, numbers[1]):
            raise InputError("a count may be 0, so it cannot be a divisor; multiply the other side by it instead")
        return super().arithmetic(step, numbers)


class FormulaLowering:
    def __init__(
        self, graph: Graph, signature: Signature, source: str, definitions: Sequence[tuple[str, Expression]] = ()
    ) -> None:
        self.graph, self.signature = graph, signature
        self.terms = _Terms(graph, source)
        self._bearer = "a symbol" if signature.alphabet else "an input"
        self.defined: dict[str, Value] = {}
        self.invariants: dict[Id, Step] = {}  # each G and H without bounds
        # Long formulas repeat a few names and offsets.
        self._letters: dict[str, Id] = {}
        self._propositions: dict[Id, Id] = {}
        self._extents: dict[tuple[int, int], Id] = {}
        for name, expression in definitions:
            if name in signature.places:
                raise InputError(f"{source}: {name} is defined here, but an input has that name; rename one")
            self.terms.defining = name
            self.defined[name] = expression.fold(self._located)
        self.terms.defining = ""

    def truth(self, expression: Expression) -> Id:
        value = expression.fold(self._located)
        with located(self.terms.where(expression.steps[-1])):
            return self._truth(value)

    def _located(self, step: Step, operands: Sequence[Value]) -> Value:
        try:
            return self._step(step, operands)
        except InputError as error:
            raise InputError(f"{self.terms.where(step)}: {error}") from None

    def _step(self, step: Step, operands: Sequence[Value]) -> Value:
        operator = step.operator
        if step.keyword and step.keyword in self.signature.places:
            raise clash(step.keyword, self._bearer)
        if operator in ("name", "index", "window"):
            return self._name(step)
        if operator == "number":
            return Value(self.terms.step(step, ()), step)
        if operator in TEMPORAL:
            return Value(self._temporal(step, *map(self._truth, operands)), step)
        if operator in CONNECTIVES:
            return Value(self.terms.connective(operator, [self._truth(operand) for operand in operands]), step)
        if operator == "call" and step.payload in COUNTS:
            return Value(self._count(step, operands), step)
        strong, weak, overrun = self._reach(operands)
        if step.payload in _AGGREGATES and operands:
            return Value(self._aggregate(str(step.payload), operands), step, strong, weak, overrun)
        numbers = [self._number(operand) for operand in operands]
        if step.payload == "at":
            return self._at(step, operands)
        if step.payload in _NEIGHBOURS:
            if len(operands) != 1:
                raise InputError(f"{step.payload} takes 1 argument, not {len(operands)}")
            return self._moved(operands[0], step, _NEIGHBOURS[str(step.payload)], str(step.payload).startswith("w"))
        value = Value(self.terms.step(step, numbers), step, strong, weak, overrun)
        return Value(self._inside(value, value.id), step) if operator in COMPARISONS else value

    def _at(self, step: Step, operands: Sequence[Value]) -> Value:
        """Like an offset, it makes its atom false where it points to no letter."""
        if len(operands) != 2:
            raise InputError(f"at takes 2 arguments, as in at(x, n + 1 - i), not {len(operands)}")
        term, place = operands
        if term.strong or term.weak:
            raise InputError("the first argument of at must read one letter; put any offset in the second")
        found, exists = value_at(self.graph, term.id, place.id)
        if isinstance(pick := self.graph[found], Pick):
            self.terms.note(pick.head, step)
        nowhere = self.graph.conjunction([self._exists(place.weak), self.graph.negation(exists)])
        overrun = self.graph.disjunction([place.overrun, nowhere])
        return Value(found, step, _extremes([0, *place.strong]), place.weak, overrun)

    def _reach(self, operands: Sequence[Value]) -> tuple[tuple[int, ...], tuple[int, ...], Id]:
        moved = [operand for operand in operands if operand.strong or operand.weak]
        if len(moved) < 2:
            return (moved[0].strong, moved[0].weak, moved[0].overrun) if moved else ((), (), FALSE)
        strong = _extremes([offset for operand in moved for offset in operand.strong])
        weak = _extremes([offset for operand in moved for offset in operand.weak])
        return strong, weak, self.graph.disjunction([operand.overrun for operand in moved if operand.overrun != FALSE])

    def _name(self, step: Step) -> Value:
        name = str(step.payload)
        if step.operator == "name" and name in self._letters and name not in RESERVED:
            return Value(self._letters[name], step)
        if _is_reserved(step):
            if name in self.signature.places:
                raise clash(name, self._bearer)
            if step.operator != "name":
                raise InputError(f"{name} means {RESERVED[name]}, and takes no index")
            last = name == "last"
            return Value(self.graph.negation(self._exists([1])) if last else self.terms.name(step), step)
        if isinstance(step.index, str):
            raise InputError(f"an index counts letters from here, as in {name}[1] or {name}[-1]; it cannot be a name")
        if name not in self.defined and name not in self.signature.places:
            raise InputError(f"unknown name {name}; the letters have {listed(self.signature.names)}")
        value = self.defined.get(name) or Value(self._letter(name), step)
        if step.operator == "name":
            return value
        if name in self.defined:
            self._number(value)
        if step.operator == "index":
            return self._moved(value, step, step.index, weak=False)
        ends = [self._moved(value, step, offset, weak=False) for offset in step.bounds]
        strong, weak = _extremes(ends[0].strong + ends[1].strong), _extremes(ends[0].weak + ends[1].weak)
        overrun = sliding(self.graph, self.graph.disjunction, value.overrun, *step.bounds)
        return Value(value.id, step, strong, weak, overrun)

    def _letter(self, name: str) -> Id:
        """A symbol counts as 1 where it stands and 0 elsewhere."""
        if name not in self._letters:
            graph, signature = self.graph, self.signature
            letter = graph.indicator(self._symbols[name]) if signature.alphabet else signature.letter(graph, name)
            self._letters[name] = letter
        return self._letters[name]

    @cached_property
    def _symbols(self) -> dict[str, Id]:
        return self.signature.symbols(self.graph)

    def _moved(self, value: Value, step: Step, offset: int, weak: bool) -> Value:
        strong, weaker = [k + offset for k in (0, *value.strong)], [k + offset for k in value.weak]
        graph, overrun = self.graph, value.overrun
        if weak:
            strong, weaker = [], strong + weaker
            overrun = graph.disjunction([overrun, graph.negation(self._exists(value.strong))])
        moved, overrun = shifted(graph, value.id, offset), shifted(graph, overrun, offset)
        return Value(moved, step, _extremes(strong), _extremes(weaker), overrun)

    def _number(self, value: Value) -> Id:
        if value.step.operator == "window":
            raise InputError("a window such as x[0..6] can only be an argument of sum, mean, min or max")
        if value.step.payload == "last" and _is_reserved(value.step):
            raise InputError(f"last means {RESERVED['last']}, so an input or a column of that name is written 'last'")
        if self.graph.is_truth(value.id) and value.step.payload != "prime":
            raise InputError("expected a number, but found a condition")
        return self.terms.as_number(value.id)

    def _truth(self, value: Value) -> Id:
        step = value.step
        if step.operator in _CONDITIONS:
            return value.id
        if step.operator == "window":
            self._number(value)
        is_letter = step.operator in ("name", "index") and not _is_reserved(step)
        if is_letter or step.payload in (*_NEIGHBOURS, "at"):
            return self._inside(value, self._positive(value.id))
        return self.terms.as_truth(value.id)

    def _positive(self, number: Id) -> Id:
        """A symbol is 1 or 0 as a number; as a proposition it is its own test."""
        if number not in self._propositions:
            match self.graph[number]:
                case Choice(test, then, otherwise) if (then, otherwise) == (UNIT, NOUGHT):
                    self._propositions[number] = test
                case _:
                    self._propositions[number] = self.graph.positive(number)
        return self._propositions[number]

    def _exists(self, offsets: Sequence[int]) -> Id:
        if not offsets:
            return TRUE
        ends = (min(0, *offsets), max(0, *offsets))
        if ends not in self._extents:
            self._extents[ends] = self.graph.conjunction([shifted(self.graph, TRUE, offset) for offset in ends])
        return self._extents[ends]

    def _inside(self, atom: Value, truth: Id) -> Id:
        """The truth of an atom, given what it would be if all its letters were in the word."""
        if not atom.strong and not atom.weak:
            return truth
        held = self.graph.implication(self._exists(atom.weak), truth) if atom.weak else truth
        return self.graph.conjunction([self._exists(atom.strong), self.graph.negation(atom.overrun), held])

    def _count(self, step: Step, operands: Sequence[Value]) -> Id:
        function = step.payload
        if len(operands) != 1:
            raise InputError(f"{function} takes 1 argument, not {len(operands)}")
        graph = self.graph
        running = graph.add(Sum(graph.indicator(self._truth(operands[0])), 1 if function == "count_future" else -1))
        self.terms.note(running, step)
        return graph.add(At(running, -1)) if function == "count" else running

    def _aggregate(self, function: str, operands: Sequence[Value]) -> Id:
        graph = self.graph
        join: Callable[[list[Id]], Id] = graph.total
        if function in ("min", "max"):
            join = partial(reduce, graph.minimum if function == "min" else graph.maximum)
        parts, count = [], 0
        for operand in operands:
            if operand.step.operator == "window":
                first, last = operand.step.bounds
                parts.append(sliding(graph, join, operand.id, first, last))
                count += last - first + 1
            else:
                parts.append(self._number(operand))
                count += 1
        return graph.scaled(join(parts), mpq(1, count)) if function == "mean" else join(parts)

    def _temporal(self, step: Step, left: Id, right: Id = TRUE) -> Id:
        graph, negation = self.graph, self.graph.negation
        direction = -1 if step.operator in ("Y", "Z", "O", "H", "S") else 1
        match step.operator:
            case "X" | "Y":
                return shifted(graph, left, direction * step.bounds[0])
            case "wX" | "Z":
                return negation(shifted(graph, negation(left), direction * step.bounds[0]))
            case "F" | "O":
                return self._sometime(left, direction, step.bounds)
            case "G" | "H":
                always = negation(self._sometime(negation(left), direction, step.bounds))
                if not step.bounds:
                    self.invariants.setdefault(always, step)
                return always
            case "U" | "S":
                until = graph.add(Until(left, right, direction))
                return self._within(until, left, right, direction, *step.bounds) if step.bounds else until
            case "R":
                return negation(graph.add(Until(negation(left), negation(right), 1)))
        return negation(graph.add(Until(negation(right), negation(graph.disjunction([left, right])), 1)))

    def _within(self, until: Id, hold: Id, goal: Id, direction: int, first: int, last: int) -> Id:
        """`hold` for `first` steps; from there `until`, whose nearest goal is at most `last` steps from the start."""
        graph = self.graph
        soon = graph.conjunction([until, self._sometime(goal, direction, (0, last - first))]) if first < last else goal
        broken = self._sometime(graph.negation(hold), direction, (0, first - 1)) if first else FALSE
        return graph.conjunction([graph.negation(broken), shifted(graph, soon, direction * first)])

    def _sometime(self, goal: Id, direction: int, bounds: tuple[int, ...]) -> Id:
        if not bounds:
            return self.graph.add(Until(TRUE, goal, direction))
        return sliding(self.graph, self.graph.disjunction, goal, *sorted(direction * bound for bound in bounds))
