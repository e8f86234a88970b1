"""The DFA of a Boolean combination over propositions, and the guards of a large one."""

from random import Random

import pytest
from gmpy2 import mpq

import uhatsmt
from support.paths import outside_data
from support.processes import linux_only
from support.random_formulas import BINARY, UNARY
from uhatsmt.decide.strings import automata, guards
from uhatsmt.decide.strings.automata import acceptor_of
from uhatsmt.decide.strings.minimal_dfa import Dfa
from uhatsmt.errors import UndecidedError
from uhatsmt.formats.loading import as_language
from uhatsmt.formats.sfa import read_automaton
from uhatsmt.languages.language import Signature, accepts
from uhatsmt.languages.word import Word

NAMES = ("p", "q", "r")
SIGNATURE = Signature(NAMES)


def part(rng, depth):
    if depth == 0:
        return rng.choice([*NAMES, *NAMES, "last", "true", "i % 2 == 0"])
    if rng.random() < 0.5:
        return f"{rng.choice(UNARY)}({part(rng, depth - 1)})"
    return f"({part(rng, depth - 1)}) {rng.choice(BINARY)} ({part(rng, rng.randrange(depth))})"


def combination(rng, depth=2):
    if depth == 0:
        return f"{rng.choice(['F', 'G', 'X G', '!', 'G F'])}({part(rng, rng.randint(0, 2))})"
    joint = rng.choice(["&", "|", "->", "<->", "xor"])
    return f"({combination(rng, depth - 1)}) {joint} ({combination(rng, rng.randrange(depth))})"


def exported(language):
    return Dfa(NAMES, True, acceptor_of(language, SIGNATURE))


def assert_agrees(dfa, language, rng):
    programs = [each.program(SIGNATURE) for each in (language, read_automaton(dfa.to_sfa(), "exported"))]
    for _ in range(30):
        codes = [rng.randrange(1 << len(NAMES)) for _ in range(rng.randint(1, 7))]
        word = Word.of(NAMES, [[mpq(code >> bit & 1) for bit in range(len(NAMES))] for code in codes])
        assert [accepts(program, word) for program in programs] == [dfa.acceptor.accepts(codes)] * 2, codes


@pytest.mark.parametrize("seed", range(40))
def test_the_product_of_the_parts_is_the_dfa_of_the_whole(seed, monkeypatch):
    language = as_language(combination(rng := Random(seed)), None)
    assert_agrees(dfa := exported(language), language, rng)
    monkeypatch.setattr(automata, "joints_of", lambda _: [])
    assert exported(language).to_json() == dfa.to_json()


@pytest.mark.parametrize("seed", range(20))
def test_guards_that_are_cut_in_two_read_back(seed, monkeypatch):
    monkeypatch.setattr(guards, "_targets_below_cut", lambda _: 1 + seed % 2)
    language = as_language(combination(rng := Random(seed)), None)
    assert_agrees(exported(language), language, rng)


@pytest.mark.slow
def test_the_whole_is_built_if_a_part_is_too_large():
    assert uhatsmt.minimal_dfa("G !p & G(p -> X^40 q) & F(q & X^40 last & p)").states == 1


def test_the_whole_is_built_if_the_parts_give_up(monkeypatch):
    def giving_up(*_):
        yield
        raise UndecidedError("too large")

    monkeypatch.setattr(automata, "by_parts", giving_up)
    assert exported(as_language("F p & F q", None)).states == 4


@linux_only
def test_many_parts_share_one_table_of_diagrams():
    assert uhatsmt.minimal_dfa(" & ".join(f"G(p{k} -> q)" for k in range(40)), memory=2000).states == 2


def test_a_large_conjunction_has_as_many_states_as_mona_finds():
    assert uhatsmt.minimal_dfa(outside_data("ltlf-hard/syft-2.ltl")).states == 2066
