"""Automata, and regular expressions. A state is true at J if it can be reached by the letters up to J."""

from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple, TypeAlias, assert_never

from uhatsmt.checker.columns import J, N, at, column, state, system
from uhatsmt.checker.meaning.arithmetic import Reading
from uhatsmt.checker.meaning.formulas import Formulas
from uhatsmt.checker.terms import Sort, Term, any_of, substitute, truth, variable
from uhatsmt.languages.automaton import Automaton
from uhatsmt.languages.formula import needed
from uhatsmt.languages.regex.language import Regex
from uhatsmt.languages.regex.parsing import Operator, Parser, Symbols

Edges: TypeAlias = Sequence[tuple[Hashable, Term, Hashable]]  # each has its origin, its guard and its target


def run(initial: Collection[Hashable], edges: Edges, accepting: Collection[Hashable]) -> Term:
    """Whether the automaton accepts the letters up to J."""
    return any_of(term for each, term in state_columns(initial, edges).items() if each in accepting)


def state_columns(initial: Collection[Hashable], edges: Edges) -> dict[Hashable, Term]:
    states = dict.fromkeys([*initial, *(end for origin, _, target in edges for end in (origin, target))])
    names = {each: variable(f"state {k}", Sort.BOOL) for k, each in enumerate(states)}
    ways: dict[Hashable, list[Term]] = {each: [] for each in states}
    for origin, guard, target in edges:
        ways[target].append(names[origin] & at(column(guard), J))
    reached = system([*names.values()], [truth(each in initial) for each in states], [*map(any_of, ways.values())])
    return {each: state(reached, k) for k, each in enumerate(states)}


def automaton_accepts(automaton: Automaton, reading: Reading) -> Term:
    return substitute(run(automaton.initial, automaton_edges(automaton, reading), automaton.accepting), {J: N})


def automaton_edges(automaton: Automaton, reading: Reading) -> Edges:
    formulas = Formulas(reading.names, needed(automaton.guards, automaton.definitions), reading.letters)
    edges = [(each.origin, formulas.value(each.guard).truth, each.target) for each in automaton.transitions]
    reading.require(formulas.conditions, N)
    return edges


class _Part(NamedTuple):
    optional: bool  # whether it matches the empty word
    first: list[int]
    last: list[int]


def regex_matches(regex: Regex, reading: Reading) -> Term:
    """Glushkov's automaton, whose states are the start, -1, and the letters of the expression."""
    guards, stack, links = list[Term](), list[_Part](), list[tuple[int, int]]()
    for operation in Parser(regex.text, reading.alphabet, regex.comments).operations:
        match operation:
            case Symbols(names, negated):
                stack.append(_Part(False, [len(guards)], [len(guards)]))
                guards.append(any_of(reading.is_symbol(s) for s in reading.alphabet or () if (s in names) != negated))
            case Operator.EMPTY:
                stack.append(_Part(True, [], []))
            case Operator.OPTIONAL:
                stack.append(stack.pop()._replace(optional=True))
            case Operator.PLUS:
                links += [(origin, target) for origin in stack[-1].last for target in stack[-1].first]
            case Operator.OR:
                right, left = stack.pop(), stack.pop()
                stack.append(_Part(left.optional or right.optional, left.first + right.first, left.last + right.last))
            case Operator.THEN:
                right, left = stack.pop(), stack.pop()
                links += [(origin, target) for origin in left.last for target in right.first]
                first, last = left.first + right.first * left.optional, right.last + left.last * right.optional
                stack.append(_Part(left.optional and right.optional, first, last))
            case _:
                assert_never(operation)
    (whole,) = stack
    links += [(-1, target) for target in whole.first]
    edges = [(origin, guards[target], target) for origin, target in links]
    return substitute(run([-1], edges, whole.last), {J: N})
