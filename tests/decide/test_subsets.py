"""The subset construction and the shared prefixes of a regular expression, against Python's own."""

import re
from itertools import product
from random import Random

import pytest

import uhatsmt
from uhatsmt.decide.strings.automata import by_subsets
from uhatsmt.decide.strings.lazy_dfa import LazyDfa
from uhatsmt.decide.strings.minimising import minimal
from uhatsmt.languages.language import signature_of
from uhatsmt.languages.regex.automata import FollowAutomaton
from uhatsmt.languages.regex.parsing import Parser

WORDS = ["".join(word) for length in range(1, 6) for word in product("abc", repeat=length)]


def expression(rng, depth):
    if depth == 0:
        return rng.choice(["a", "a", "b", "[ab]", "[^a]"])
    left, right = (expression(rng, depth - rng.randint(1, depth)) for _ in range(2))
    return rng.choice([f"{left}{right}", f"({left}|{right})", f"({left}{right}|{left})", f"({left})*{right}"])


@pytest.mark.parametrize("seed", range(40))
def test_it_agrees_with_python_and_with_the_other_construction(seed):
    text = expression(Random(seed), 4)
    language = uhatsmt.regex(text).over(("a", "b", "c"))
    signature = signature_of([language])
    acceptor = minimal(by_subsets(language.program(signature), signature))
    for word in WORDS:
        state = 0
        for letter in word:
            state = acceptor.moves[state]["abc".index(letter)]
        assert acceptor.accepting[state] == bool(re.fullmatch(text, word)), f"{text} on {word}"
    *_, other = LazyDfa(language, signature).completed()
    assert acceptor.moves == minimal(other).moves


def test_words_share_their_prefixes():
    automaton = FollowAutomaton(Parser("c*aab|c*aba|c*abb", ("a", "b", "c"), False).operations)
    assert len({state for edge in automaton.edges for state in edge}) <= 7


def test_it_gives_way_where_the_subsets_multiply():
    language = uhatsmt.regex("[ab]*a[ab]{14}").over(("a", "b"))
    signature = signature_of([language])
    assert by_subsets(language.program(signature), signature) is None
