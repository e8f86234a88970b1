"""The sequences of a RASP program. Each is a term in I, and a selector is one in I and J."""

from collections.abc import Mapping, Sequence
from operator import eq, ge, gt, le, lt, ne
from typing import TypeAlias, assert_never, cast

from gmpy2 import mpq

from uhatsmt.checker.columns import ONE, ZERO, I, J, N, at, call, column, running_sum
from uhatsmt.checker.meaning.arithmetic import Reading, as_number, comparison, somewhere
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    RejectedError,
    Term,
    all_of,
    any_of,
    choice,
    indicator,
    linear,
    number,
    remainder,
    substitute,
    truth,
    value_of,
)
from uhatsmt.checker.terms import Sort as TermSort
from uhatsmt.languages.rasp.language import RaspProgram
from uhatsmt.languages.rasp.steps import Operator, Sort, Step, needed_for, token_number

_Strings: TypeAlias = Mapping[str, Term]  # when it is each

_ORDERS = {"<": lt, "<=": le, "==": eq, "!=": ne, ">=": ge, ">": gt}


class Sequences:
    def __init__(self, program: RaspProgram, reading: Reading) -> None:
        self.program, self.reading = program, reading
        self.terms: dict[int, Term] = {}
        self.strings: dict[int, _Strings] = {}
        required = []
        for place in needed_for(program.steps, program.output):
            step = program.steps[place]
            if step.sort is Sort.TEXT:
                self.strings[place] = {text: column(holds) for text, holds in self._strings(step).items()}
            else:
                self.terms[place] = column(self._term(step))
            if step.operator is Operator.REQUIRE:
                required.append(self.terms[step.operands[1]])
        self.never_fails = ~somewhere(~all_of(required), ONE, N)

    def output(self, symbols: Sequence[str]) -> Term:
        """A string is its place among the symbols."""
        if self.program.output in self.terms:
            return as_number(self.terms[self.program.output])
        strings, places = self.strings[self.program.output], {symbol: place for place, symbol in enumerate(symbols)}
        # The symbols come from the engine, so it is a part of the claim that no other is output.
        self.reading.require([~holds for text, holds in strings.items() if text not in places], N)
        return column(linear((indicator(holds), places.get(text, 0)) for text, holds in strings.items()))

    def _term(self, step: Step) -> Term:
        given = [self.terms.get(operand, FALSE) for operand in step.operands]
        match step.operator:
            case Operator.CONSTANT:
                return truth(step.payload is True) if step.sort is Sort.TRUTH else number(cast(mpq, step.payload))
            case Operator.TOKEN_NUMBERS:
                tokens = self._tokens().items()
                return linear((indicator(here), token_number(symbol, bool(step.payload))) for symbol, here in tokens)
            case Operator.INDICES:
                return I - 1
            case Operator.LENGTH:
                return N
            case Operator.ADD:
                return given[0] + given[1]
            case Operator.MULTIPLY:
                return given[0] * given[1]
            case Operator.DIVIDE:
                return _quotient(*given)
            case Operator.REMAINDER:
                return _remainder(*given)
            case Operator.ROUND:
                return call("round", *given)
            case Operator.COMPARE:
                return self._compared(step, I)
            case Operator.SELECT:
                return self._compared(step, J)
            case Operator.NOT:
                return ~given[0]
            case Operator.AND:
                return all_of(given)
            case Operator.IF:
                return choice(*given)
            case Operator.WIDTH:
                return _total(given[0], ONE)
            case Operator.AGGREGATE:
                width = _total(given[0], ONE)
                return choice(width > 0, call("/", _total(given[0], given[1]), width), given[2])
            case Operator.REQUIRE:
                return given[0]
            case Operator.TOKENS | Operator.JOIN:
                raise RejectedError("a string is no number")
        assert_never(step.operator)

    def _tokens(self) -> _Strings:
        return {symbol: self.reading.is_symbol(symbol) for symbol in self.reading.alphabet or ()}

    def _strings(self, step: Step) -> _Strings:
        given = [self.strings.get(operand, {}) for operand in step.operands]
        ways: list[tuple[str, Term]]
        match step.operator:
            case Operator.CONSTANT:
                return {str(step.payload): TRUE}
            case Operator.TOKENS:
                return self._tokens()
            case Operator.REQUIRE:
                return given[0]
            case Operator.JOIN:
                ways = [(a + b, p & q) for a, p in given[0].items() for b, q in given[1].items()]
            case Operator.IF:
                test = self.terms[step.operands[0]]
                ways = [(text, test & holds) for text, holds in given[1].items()]
                ways += [(text, ~test & holds) for text, holds in given[2].items()]
            case Operator.AGGREGATE:
                selector = self.terms[step.operands[0]]
                ways = [(text, _total(selector, indicator(holds)) > 0) for text, holds in given[1].items()]
                ways += [(text, _total(selector, ONE) <= 0) for default in given[2:] for text in default]
            case _:
                raise RejectedError("a number is no string")
        strings: dict[str, Term] = {}
        for text, holds in ways:
            strings[text] = strings.get(text, FALSE) | holds
        return strings

    def _compared(self, step: Step, position: Term) -> Term:
        """The first operand at this position, with the second at I."""
        (left, right), symbol = step.operands, str(step.payload)
        if left in self.terms:
            return comparison("=" if symbol == "==" else symbol, at(self.terms[left], position), self.terms[right])
        ours, is_so = self.strings[left].items(), _ORDERS[symbol]
        return any_of(
            holds & at(any_of(own for text, own in ours if is_so(text, other)), position)
            for other, holds in self.strings[right].items()
        )


def _total(selector: Term, value: Term) -> Term:
    return column(substitute(running_sum(choice(selector, at(value, J), ZERO)), {J: N}))


def _quotient(dividend: Term, divisor: Term) -> Term:
    """Where the divisor is 0 the program fails, so any value will do."""
    if value := value_of(divisor):
        return dividend * (1 / value)
    negative = column(choice(-divisor > 0, call("/", -dividend, -divisor), ZERO))
    return choice(divisor > 0, call("/", dividend, divisor), negative)


def _remainder(dividend: Term, divisor: Term) -> Term:
    if dividend.sort is divisor.sort is TermSort.INT and (modulus := value_of(divisor) or 0) > 0:
        return remainder(dividend, int(modulus))
    nearest = column(call("round", quotient := column(_quotient(dividend, divisor))))
    return dividend - divisor * column(choice(nearest > quotient, nearest - 1, nearest))
