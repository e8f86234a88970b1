"""From an expression to the nodes of a graph.

`Lowering` knows arithmetic, comparisons, Boolean operators, `i`, `n` and `pi`. To give other names a meaning, pass
`names` or override `name`; for more functions override `call`. Whatever depends on a `Letter`, a `Variable` or another
position is *unknown*: it may be added and multiplied, and pass through `abs`, `min`, `max` and `relu`, but no more.
"""

from collections.abc import Callable, Sequence
from functools import reduce

from gmpy2 import mpq

from uhatsmt.errors import InputError, located
from uhatsmt.exact import functions
from uhatsmt.exact.functions import bounded
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.languages.expression import COMPARISONS, CONNECTIVES, TEMPORAL, Expression, Step
from uhatsmt.languages.names import named
from uhatsmt.programs import nodes
from uhatsmt.programs.dependence import Dependence
from uhatsmt.programs.graph import UNIT, Graph
from uhatsmt.programs.nodes import Id
from uhatsmt.walks import parts_first

MAX_DEGREE = 1024

_ARITIES = {"sqrt": 1, "root": 2, "exp": 1, "log": 1, "sin": 1, "cos": 1, "prime": 1, "abs": 1, "relu": 1}


def lower_position(graph: Graph, expression: Expression, place: str) -> Id:
    """A number in `i` and `n`; a comparison is 1 or 0. Errors, now or when it is evaluated, begin with `place`."""
    return (_AtOnePlace if place else Lowering)(graph, place).number(expression)


class Lowering:
    def __init__(self, graph: Graph, place: str, names: Callable[[Step], Id | None] | None = None) -> None:
        """`names` is asked first about each `name` and `index` step, and returns None for one that it does not know."""
        self.graph, self.place, self.names = graph, place, names
        self.defining = ""  # the user's name for what is being lowered
        self._depends = Dependence(graph)
        self._degrees: dict[Id, int] = {}

    def number(self, expression: Expression) -> Id:
        return self.as_number(self.lower(expression))

    def truth(self, expression: Expression) -> Id:
        value = self.lower(expression)
        with located(self.where(expression.steps[-1])):
            return self.as_truth(value)

    def lower(self, expression: Expression) -> Id:
        """A number or a truth value, whichever it is."""
        return expression.fold(self._located)

    def where(self, step: Step) -> str:
        return f"{self.place}: {step.place}" if self.place else step.place

    def note(self, id: Id, step: Step) -> Id:
        """Records where a node was written, for the message of a prover that fails on it."""
        self.graph.places.setdefault(id, named(self.where(step), self.defining))
        return id

    def _located(self, step: Step, operands: Sequence[Id]) -> Id:
        try:
            return self.step(step, operands)
        except InputError as error:
            raise InputError(f"{self.where(step)}: {error}") from None

    def as_number(self, value: Id) -> Id:
        return self.graph.indicator(value) if self.graph.is_truth(value) else value

    def as_truth(self, value: Id) -> Id:
        node = self.graph[value]
        if isinstance(node, nodes.Call) and node.function == "prime":
            return self.graph.positive(value)
        if not self.graph.is_truth(value):
            raise InputError("expected a condition, but found a number; compare it with something")
        return value

    def step(self, step: Step, operands: Sequence[Id]) -> Id:
        operator = step.operator
        if isinstance(step.payload, mpq):
            return self.graph.constant(step.payload)
        if operator in ("name", "index"):
            return self.name(step)
        if operator == "window" or operator in TEMPORAL:
            raise InputError(f"{'a window' if operator == 'window' else operator} can only be used in a formula")
        if operator in CONNECTIVES:
            return self.connective(operator, [self.as_truth(operand) for operand in operands])
        numbers = [self.as_number(operand) for operand in operands]
        if operator in COMPARISONS:
            return self.comparison(operator, *numbers)
        value = self.call(step, numbers) if operator == "call" else self.arithmetic(step, numbers)
        return self.note(value, step) if isinstance(self.graph[value], nodes.Product) else value

    def name(self, step: Step) -> Id:
        if self.names is not None and (known := self.names(step)) is not None:
            return known
        if step.operator == "name" and step.payload in ("i", "n"):
            return self.graph.add(nodes.Index() if step.payload == "i" else nodes.Length())
        if step.operator == "name" and step.payload == "pi":
            return self.graph.call("pi")
        raise InputError(f"unknown name {step.payload}" + (f"[{step.index}]" if step.operator == "index" else ""))

    def connective(self, operator: str, parts: Sequence[Id]) -> Id:
        graph = self.graph
        match operator:
            case "!":
                return graph.negation(*parts)
            case "&" | "true":
                return graph.conjunction(parts)
            case "|" | "false":
                return graph.disjunction(parts)
            case "->":
                return graph.implication(*parts)
            case "xor":
                return graph.differ(*parts)
        return graph.negation(graph.differ(*parts))

    def comparison(self, operator: str, left: Id, right: Id) -> Id:
        graph = self.graph
        if operator in ("=", "!="):
            return graph.equal(left, right) if operator == "=" else graph.negation(graph.equal(left, right))
        larger, smaller = (left, right) if ">" in operator else (right, left)
        return graph.at_least(larger, smaller) if "=" in operator else graph.greater(larger, smaller)

    def arithmetic(self, step: Step, numbers: Sequence[Id]) -> Id:
        match step.operator:
            case "+":
                return self.total(numbers)
            case "neg":
                return self.product(self.graph.constant(-ONE), *numbers)
            case "*":
                return self.product(*numbers)
            case "/":
                return self._quotient(step, *numbers)
            case "^":
                return self._power(step, *numbers)
        return self._known_call(step, "%", numbers, "%")

    def call(self, step: Step, arguments: Sequence[Id]) -> Id:
        graph, function = self.graph, str(step.payload)
        if function in ("min", "max"):
            if not arguments:
                raise InputError(f"{function} needs at least one argument")
            return reduce(graph.minimum if function == "min" else graph.maximum, arguments)
        if function not in _ARITIES:
            spaced = f"; the operators are written {' '.join(function)}" if set(function) <= TEMPORAL else ""
            raise InputError(f"unknown function {function}{spaced}")
        if len(arguments) != (arity := _ARITIES[function]):
            raise InputError(f"{function} takes {arity} argument{'s' * (arity > 1)}, not {len(arguments)}")
        if function == "abs":
            return graph.linear([(graph.relu(*arguments), mpq(2)), (arguments[0], -ONE)])
        if function == "relu":
            return graph.relu(*arguments)
        value = self._known_call(step, function, arguments, function)
        return graph.positive(value) if function == "prime" and graph.number(value) is not None else value

    def total(self, parts: Sequence[Id]) -> Id:
        """One `Linear` node, in which like terms are collected."""
        coefficients: dict[Id, mpq] = {}
        constant: Number = ZERO
        for part in parts:
            terms, offset = self._affine(part)
            constant = bounded(constant + offset) if offset else constant
            for operand, coefficient in terms:
                coefficients[operand] = bounded(coefficients.get(operand, ZERO) + coefficient)
        return self.linear(coefficients, constant)

    def linear(self, coefficients: dict[Id, mpq], constant: Number) -> Id:
        return self.graph.linear(coefficients.items(), constant)

    def product(self, left: Id, right: Id) -> Id:
        for factor, other in ((left, right), (right, left)):
            if isinstance(value := self.graph.number(factor), mpq):
                terms, offset = self._affine(other)
                return self.graph.linear([(id, bounded(c * value)) for id, c in terms], bounded(offset * value))
        result = self.graph.product(left, right)
        if (constant := self.graph.number(result)) is not None:
            bounded(constant)
        if self._degree(result) > MAX_DEGREE:
            raise InputError(f"the degree of this polynomial is above the limit of {MAX_DEGREE}")
        return result

    def is_unknown(self, value: Id) -> bool:
        return not self._depends.is_positional(value)

    def _affine(self, value: Id) -> tuple[Sequence[tuple[Id, mpq]], Number]:
        """Only a multiple of one node is opened up, so that nested sums take linear time."""
        node = self.graph[value]
        if isinstance(node, nodes.Constant):
            return (), node.value
        if isinstance(node, nodes.Linear) and len(node.terms) == 1:
            return node.terms, node.constant
        return [(value, ONE)], ZERO

    def _quotient(self, step: Step, dividend: Id, divisor: Id) -> Id:
        if (value := self.graph.number(divisor)) is not None:
            return self.product(dividend, self.graph.constant(functions.apply("/", ONE, value)))
        if self.is_unknown(dividend):
            return self.product(dividend, self._known_call(step, "/", [UNIT, divisor], "a divisor"))
        return self._known_call(step, "/", [dividend, divisor], "a divisor")

    def _power(self, step: Step, base: Id, exponent: Id) -> Id:
        count = self.graph.number(exponent)
        if self.graph.number(base) is None and isinstance(count, mpq):
            if abs(count) > MAX_DEGREE:
                raise InputError(f"this exponent is above the limit of {MAX_DEGREE}")
            if count.denominator == 1 and count >= 0:
                result = UNIT
                for bit in f"{int(count):b}":
                    result = self.product(self.product(result, result), base if bit == "1" else UNIT)
                return result
        role = "an exponent" if self.is_unknown(exponent) else "a power, unless the exponent is one of 0, 1, 2, ..."
        return self._known_call(step, "^", [base, exponent], role)

    def _known_call(self, step: Step, function: str, arguments: Sequence[Id], role: str) -> Id:
        if any(map(self.is_unknown, arguments)):
            raise InputError(f"a letter or other unknown cannot be used in {role}")
        if function == "%" and self.graph.number(arguments[1]) == 0:
            raise InputError("division by zero")
        result = self.graph.call(function, *arguments)
        if (value := self.graph.number(result)) is None:
            self.note(result, step)
        else:
            bounded(value)
        return result

    def _degree(self, root: Id) -> int:
        """In everything that is not constant."""
        for id in parts_first([root], lambda id: nodes.operands(self.graph[id]), self._degrees):
            node = self.graph[id]
            degrees = [self._degrees[operand] for operand in nodes.operands(node)]
            least = int(not isinstance(node, nodes.Constant))
            self._degrees[id] = sum(degrees) if isinstance(node, nodes.Product) else max([least, *degrees])
        return self._degrees[root]


class _AtOnePlace(Lowering):
    """For a rule that was taken out of its file, so that its own lines and columns would mislead."""

    def where(self, step: Step) -> str:
        return self.place
