"""SMT-LIB over the reals, through pySMT's parser, straight into a graph.

pySMT splits the text and drives the commands and terms without recursion. The operators, numerals and `let` are ours:
its own bind a `let` one name after another, refuse `(< a b c)`, and take any unknown word for a string.
"""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from itertools import combinations, pairwise
from typing import Any

from gmpy2 import mpq
from pysmt.environment import Environment
from pysmt.exceptions import PysmtException, UnknownSmtLibCommandError
from pysmt.smtlib.parser import SmtLibParser

from uhatsmt.errors import InputError
from uhatsmt.exact.functions import bounded
from uhatsmt.exact.numbers import ONE
from uhatsmt.formats.decimals import DECIMAL, decimal, excerpt
from uhatsmt.programs.graph import UNIT, Graph
from uhatsmt.programs.nodes import Id, Variable

MAX_NESTING = 200  # of lets within the bindings of lets; a chain of lets has no limit
MAX_EXPANSION = 200_000  # terms that calls of defined functions and `distinct` may add
MAX_EXPONENT = 64
_IGNORED = ("set-logic", "set-info", "set-option", "check-sat", "get-model", "get-value", "get-info", "echo")
_NUMERAL = re.compile(DECIMAL).fullmatch


class Script(SmtLibParser):  # type: ignore[misc]
    """After `read`: the `assertions` and the `declared` constants, in `graph`."""

    def __init__(self) -> None:
        super().__init__(Environment())
        self.graph = Graph()
        self.declared: dict[str, Id] = {}
        self.assertions: list[Id] = []
        self.equations: dict[Id, Id] = {}  # each `=` of two numbers, with their difference
        self._depth = self._expanded = 0
        self.cache.update({"true": self.graph.truth(True), "false": self.graph.truth(False)})
        self.interpreted = {"let": self._enter_let, "!": self._enter_annotation} | {
            name: self._operator_adapter(partial(self._apply, name, *rule)) for name, rule in self._operators().items()
        }
        self.commands = dict.fromkeys((*_IGNORED, "exit"), self._skip) | {
            "assert": self._assert,
            "declare-const": self._declare,
            "declare-fun": self._declare,
            "define-fun": self._define,
        }

    def read(self, text: str) -> None:
        text = re.sub(r"\r\n?", "\n", text)
        stream = io.StringIO(text + "\n(exit)\n")  # pySMT takes the end of the text for a clean stop, wherever it comes
        try:
            if "exit" in self.get_command_generator(stream):
                return
            cause = "a bracket or a quote is not closed"
        except InputError as error:
            cause = str(error)
        except UnknownSmtLibCommandError as error:
            cause = f"the command {excerpt(str(error))} has no place in a constraint"
        except PysmtException as error:
            cause = str(error.args[0]).partition("\n")[0][:200]
        except (TypeError, NotImplementedError, AssertionError, AttributeError, IndexError, RuntimeError):
            cause = "this is not a well-formed term"
        if stream.tell() > len(text) + 1:
            raise InputError("the file ends too early: a bracket or a quote is not closed")
        line = text.count("\n", 0, stream.tell() - 1) + 1
        raise InputError(f"line {line}: {cause}")

    # Commands

    def _skip(self, command: str, tokens: Any) -> str:
        depth = 1
        while depth:
            depth += {"(": 1, ")": -1}.get(tokens.consume(), 0)
        return command

    def _assert(self, command: str, tokens: Any) -> None:
        self.assertions.append(self._checked(self.get_expression(tokens), "Bool", command))
        self.consume_closing(tokens, command)

    def _declare(self, command: str, tokens: Any) -> None:
        name = self._new_name(tokens, command)
        if command == "declare-fun" and self.parse_params(tokens, command):
            raise InputError(f"{excerpt(name)} is a function with no definition")
        if (sort := tokens.consume()) != "Real":
            raise InputError(f"{excerpt(name)} must have the sort Real, not {excerpt(sort)}")
        self.consume_closing(tokens, command)
        self.declared[name] = self._variable("Real")
        self.cache.bind(name, self.declared[name])

    def _define(self, command: str, tokens: Any) -> None:
        name = self._new_name(tokens, command)
        sorts = [(parameter, str(sort)) for parameter, sort in self.parse_named_params(tokens, command)]
        formal = [self._variable(sort) for _, sort in sorts]
        names = {parameter: id for (parameter, _), id in zip(sorts, formal, strict=True)}
        result = tokens.consume()
        self.cache.update(names)
        body = self._checked(self.get_expression(tokens), result, name)
        self.cache.unbind_all(names)
        self.consume_closing(tokens, command)

        def call(*actual: Id) -> Id:
            if len(actual) != len(formal):
                raise InputError(f"{excerpt(name)} takes {len(formal)} arguments, not {len(actual)}")
            given = [self._checked(id, sort, name) for id, (_, sort) in zip(actual, sorts, strict=True)]
            inside = self.graph.cone([body], stop=lambda id: id < formal[0])
            self._expand(len(inside))
            images = {id: id for id in inside if id < formal[0]} | dict(zip(formal, given, strict=True))
            return self._modest(self.graph.copy(self.graph, [body], images)[0])

        self.cache.bind(name, call if formal else body)

    def _new_name(self, tokens: Any, command: str) -> str:
        name: str = self.parse_atom(tokens, command)
        if self.cache.get(name) is not None or name in self.interpreted or _NUMERAL(name):
            raise InputError(f"{excerpt(name)} already has a meaning")
        return name

    def _variable(self, sort: str) -> Id:
        if sort not in ("Real", "Bool"):
            raise InputError(f"the sorts are Real and Bool, not {excerpt(sort)}")
        return self.graph.add(Variable(f"v{len(self.graph.nodes)}", sort))

    # Terms

    def atom(self, token: str, _manager: Any) -> Any:
        if (known := self.cache.get(token)) is not None:
            return known
        if not _NUMERAL(token):
            raise InputError(f"{excerpt(token)} is not declared, nor an operator of quantifier-free real arithmetic")
        self.cache.bind(token, number := self.graph.constant(decimal(token)))
        return number

    def get_expression(self, tokens: Any) -> Any:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise InputError(f"bindings are nested deeper than the limit of {MAX_NESTING}")
        term = super().get_expression(tokens)
        self._depth -= 1
        return term

    def _enter_let(self, stack: list[list[Any]], tokens: Any, key: str) -> None:
        self.consume_opening(tokens, key)
        bound = {}
        while (token := tokens.consume()) == "(":
            name = self.parse_atom(tokens, key)
            if name in bound or name in self.interpreted or _NUMERAL(name):
                raise InputError(f"{excerpt(name)} already has a meaning")
            bound[name] = self.get_expression(tokens)
            self.consume_closing(tokens, key)
        if token != ")":
            raise InputError(f"expected a binding, not {excerpt(token)}")
        self.cache.update(bound)
        stack[-1] += [self._exit_let, bound]

    def _checked(self, term: Any, sort: str, user: str) -> Id:
        if type(term) is not int or self._sort(term) != sort:
            raise InputError(f"{excerpt(user)} needs a term of the sort {sort} here")
        return term

    def _sort(self, term: Id) -> str:
        return "Bool" if self.graph.is_truth(term) else "Real"

    def _modest(self, term: Id) -> Id:
        if (value := self.graph.number(term)) is not None:
            bounded(value)
        return term

    def _expand(self, count: int) -> None:
        self._expanded += count
        if self._expanded > MAX_EXPANSION:
            raise InputError(f"functions and distinct expand to more than the limit of {MAX_EXPANSION} terms")

    def _apply(self, name: str, sort: str, least: int, most: int, build: Callable[..., Id], *terms: Any) -> Id:
        if len(terms) < least or 0 < most < len(terms):
            raise InputError(f"{name} cannot take {len(terms)} arguments")
        sort = sort or self._sort(terms[-1])
        sorts = ["Bool" if name == "ite" and not place else sort for place in range(len(terms))]
        return self._modest(build(*[self._checked(*pair, name) for pair in zip(terms, sorts, strict=True)]))

    def _operators(self) -> dict[str, tuple[str, int, int, Callable[..., Id]]]:
        """The sort of the arguments ("" for either), their least and greatest number (0 for any), and the meaning."""
        g = self.graph

        def chain(compare: Callable[[Id, Id], Id]) -> Callable[..., Id]:
            return lambda *terms: g.conjunction([compare(a, b) for a, b in pairwise(terms)])

        def minus(first: Id, *rest: Id) -> Id:
            return g.difference(first, g.total(rest)) if rest else g.scaled(first, -ONE)

        return {
            "and": ("Bool", 0, 0, lambda *terms: g.conjunction(terms)),
            "or": ("Bool", 0, 0, lambda *terms: g.disjunction(terms)),
            "not": ("Bool", 1, 1, g.negation),
            "xor": ("Bool", 2, 0, lambda *terms: reduce(g.differ, terms)),
            "=>": ("Bool", 2, 0, lambda *terms: g.implication(g.conjunction(terms[:-1]), terms[-1])),
            "=": ("", 2, 0, chain(self._equal)),
            "distinct": ("", 2, 0, lambda *terms: g.conjunction(self._unequal(terms))),
            "ite": ("", 3, 3, lambda test, a, b: (g.either if g.is_truth(a) else g.choice)(test, a, b)),
            ">": ("Real", 2, 0, chain(g.greater)),
            ">=": ("Real", 2, 0, chain(g.at_least)),
            "<": ("Real", 2, 0, chain(lambda a, b: g.greater(b, a))),
            "<=": ("Real", 2, 0, chain(lambda a, b: g.at_least(b, a))),
            "+": ("Real", 1, 0, lambda *terms: g.total(terms)),
            "-": ("Real", 1, 0, minus),
            "*": ("Real", 1, 0, lambda *terms: reduce(self._times, terms)),
            "/": ("Real", 2, 0, lambda *terms: reduce(self._quotient, terms)),
            "^": ("Real", 2, 2, self._power),
            "abs": ("Real", 1, 1, lambda term: g.maximum(term, minus(term))),
            "to_real": ("Real", 1, 1, lambda term: term),
        }

    def _equal(self, left: Id, right: Id) -> Id:
        if self.graph.is_truth(left):
            return self.graph.negation(self.graph.differ(left, right))
        equation = self.graph.equal(left, right)
        self.equations[equation] = self.graph.difference(left, right)
        return equation

    def _unequal(self, terms: Sequence[Id]) -> Iterator[Id]:
        self._expand(3 * (len(terms) - 2) * len(terms))
        return (self.graph.negation(self._equal(*pair)) for pair in combinations(terms, 2))

    def _times(self, left: Id, right: Id) -> Id:
        return self._modest(self.graph.product(left, right))

    def _quotient(self, dividend: Id, divisor: Id) -> Id:
        if not (value := self.graph.number(divisor)):
            raise InputError("a divisor must be a rational constant other than zero")
        return self._modest(self.graph.scaled(dividend, ONE / value))

    def _power(self, base: Id, exponent: Id) -> Id:
        value = self.graph.number(exponent)
        if not isinstance(value, mpq) or value.denominator != 1 or not 0 <= value <= MAX_EXPONENT:
            raise InputError(f"an exponent must be a whole number from 0 to {MAX_EXPONENT}")
        return reduce(self._times, [base] * int(value), UNIT)
