"""The expressions of a `.uhat` file, lowered into a network."""

from collections.abc import Sequence
from functools import partial, reduce

from gmpy2 import mpq

from uhatsmt.constructions.conditions.operations import Operations
from uhatsmt.constructions.conditions.searching import Search
from uhatsmt.constructions.conditions.summing import Sums
from uhatsmt.constructions.network import Network
from uhatsmt.errors import InputError, located
from uhatsmt.exact.numbers import ONE, ZERO, Number
from uhatsmt.formats.matrices.reader import position_rule
from uhatsmt.formats.matrices.values import suggestion
from uhatsmt.languages.alphabet import check_symbols
from uhatsmt.languages.expression import Expression, Step
from uhatsmt.languages.formula_lowering import clash
from uhatsmt.languages.lowering import Lowering
from uhatsmt.languages.transformer import Affine
from uhatsmt.programs.nodes import Function, Id, Nonlinear

SUM_FORMS = "expected a line of the form y = count j [<= i] [where TEST], or y = sum j [<= i] of VALUE [where TEST]"


class ValueReader(Lowering):
    """`x` and `x[i]` are the value here. `x[j]` is the value at a candidate in a score, and elsewhere at the winner."""

    def __init__(self, net: Network) -> None:
        super().__init__(net.graph, "")
        self.net, self.operations = net, Operations(net, position_rule)
        self.sums = Sums(self.operations)
        self.defined = dict(zip(net.inputs, net.letter, strict=True))
        self.symbols: dict[str, list[str]] = {}  # of each name that is a symbol, in the order of their scores
        self.search: Search | None = None  # of the latest `attend`
        self.hints: list[str] = []
        self._in_score = False

    def define(self, name: str, value: Id) -> None:
        if name in self.defined:
            raise InputError(f"{name} is defined twice; give the new value a name of its own")
        if name == "pi":
            raise InputError("pi is the number π, and cannot be defined")
        self.defined[name] = self.net.name(name, value)

    def define_symbol(self, name: str, symbols: list[str], scores: Sequence[Id]) -> None:
        check_symbols(symbols)
        self.define(name, self.net.note(self._nonlinear(Function.ARGMAX, scores)))
        self.symbols[name] = symbols

    def score(self, expression: Expression) -> Id:
        self._in_score = True
        score = self.number(expression)
        self._in_score = False
        return score

    def margin(self, condition: Expression) -> tuple[Id, bool]:
        """What a condition wants above 0, and whether strictly. One inequality needs no layer, so takes any values."""
        *steps, root = condition.steps
        if root.operator not in ("<", "<=", ">", ">="):
            value = self.number(condition)
            with located(f"{root.place}: accept takes one comparison with >, >=, < or <=, or a condition"):
                return self.operations.truth(value), True
        results: list[Id] = []
        for step in steps:
            results.append(self._located(step, [results[operand] for operand in step.operands]))
        left, right = (results[operand] for operand in root.operands)
        larger, smaller = (left, right) if ">" in root.operator else (right, left)
        return self.graph.difference(larger, smaller), "=" not in root.operator

    def step(self, step: Step, operands: Sequence[Id]) -> Id:
        if step.keyword in self.defined:
            raise clash(step.keyword, "a value")
        return self.as_number(super().step(step, operands))

    def as_truth(self, value: Id) -> Id:
        """A condition is a number here, and `connective` tests it."""
        return value

    def connective(self, operator: str, parts: Sequence[Id]) -> Id:
        return self.operations.connective(operator, parts)

    def comparison(self, operator: str, left: Id, right: Id) -> Id:
        return self.operations.comparison(operator, left, right)

    def product(self, left: Id, right: Id) -> Id:
        if self.graph.number(left) is None and self.graph.number(right) is None:
            return self.operations.product(left, right)
        return super().product(left, right)

    def call(self, step: Step, arguments: Sequence[Id]) -> Id:
        if step.payload in ("min", "max") and arguments:
            return reduce(partial(self.operations.extreme, str(step.payload)), arguments)
        if step.payload in ("relu", "abs") and len(arguments) == 1:
            return (self.operations.relu if step.payload == "relu" else self.operations.absolute)(*arguments)
        if step.payload in list(Function):
            value = self.net.note(self._nonlinear(Function(str(step.payload)), arguments))
            self.net.scores.side(value)
            return value
        if step.payload in ("count", "count_past", "count_future", "sum"):
            raise InputError(SUM_FORMS)
        return super().call(step, arguments)

    def _nonlinear(self, function: Function, arguments: Sequence[Id]) -> Id:
        if function.is_norm:
            k, epsilon = [*map(self.graph.number, arguments), None, None][:2]
            if not (
                isinstance(k, mpq) and isinstance(epsilon, mpq) and k in range(1, len(arguments) - 1) and epsilon > 0
            ):
                raise InputError(
                    f"expected {function}(K, EPSILON, V1, V2, ...), for coordinate K and an EPSILON above 0"
                )
            return self.graph.add(Nonlinear(function, tuple(arguments[2:]), int(k) - 1, epsilon))
        wanted = 1 if function.is_elementwise else 2 if function is Function.GATE else max(len(arguments), 1)
        if len(arguments) != wanted:
            raise InputError(f"{function} cannot take {len(arguments)} arguments")
        return self.graph.add(Nonlinear(function, tuple(arguments)))

    def name(self, step: Step) -> Id:
        name = str(step.payload)
        if name not in self.defined:
            if name == "pi":
                return super().name(step)
            if name in ("i", "j", "n"):
                raise InputError(f"a layer cannot see {name}; declare a positional coordinate, as in position t = i")
            raise InputError(f"unknown name {name}; {suggestion(name, self.defined)}")
        if name in self.symbols:
            raise InputError(
                f"{name} is a symbol, so it can only be output; for its number, use argmax without symbols"
            )
        value = self.defined[name]
        if step.operator == "name" or step.index == "i":
            return value
        if step.index != "j":
            raise InputError(f"the index must be i or j; to reach another position, attend to it and use {name}[j]")
        if self._in_score:
            return self.net.scores.at_other(value)
        if self.search is None:
            raise InputError(f"{name}[j] needs an attend line before it, to choose j")
        return self.search.pick(value)


def acceptance_vector(outputs: Sequence[str], condition: Expression) -> tuple[list[Number], bool]:
    """The weights that a comparison gives to the outputs, and whether it is strict."""
    with located(condition.steps[-1].place):
        if others := sorted(condition.names - {*outputs, "pi"}):
            raise InputError(f"with an output line, accept may use only the outputs, and {others[0]} is not one")
        if condition.steps[-1].operator not in ("<", "<=", ">", ">="):
            raise InputError("with an output line, accept takes one comparison with >, >=, < or <=, as in accept y > 0")
    values = ValueReader(Network(outputs))
    margin, strict = values.margin(condition)
    match values.net.transformer([margin]).layers or (Affine.of([[ONE]]),):
        case (Affine((row,), (bias,)),) if bias == 0:
            return [dict(row).get(k, ZERO) for k in range(len(outputs))], strict
    place = condition.steps[-1].place
    raise InputError(f"{place}: with an output line, accept must be a weighted sum of the outputs, with no constant")
