"""What is made of a DFA, on random ones."""

import re
from itertools import product
from random import Random

import pytest

from uhatsmt.decide.strings.acceptors import Acceptor
from uhatsmt.decide.strings.minimising import minimal
from uhatsmt.errors import UndecidedError
from uhatsmt.synthesis import cascade, periods
from uhatsmt.synthesis.angluin import Learner
from uhatsmt.synthesis.patterns import pattern_for
from uhatsmt.synthesis.periods import Monoid
from uhatsmt.synthesis.samples import Meter, Sample
from uhatsmt.synthesis.tables import Table
from uhatsmt.synthesis.terms import Vocabulary

ABC = Vocabulary(("a", "b", "c"))
WORDS = [word for length in range(1, 7) for word in product(range(3), repeat=length)]


def table_of(rows, accepting):
    return Table.of(minimal(Acceptor.of_rows(rows, accepting)))


def random_tables(seed, number):
    """Letters that keep the order of the states make no cycle, and a few other moves may."""
    draw = Random(seed)
    for _ in range(number):
        states = range(draw.randint(1, 7))
        rows = [list(row) for row in zip(*(sorted(draw.choices(states, k=len(states))) for _ in "abc"), strict=True)]
        for _ in range(draw.randrange(4)):
            draw.choice(rows)[draw.randrange(3)] = draw.choice(states)
        yield table_of(rows, [draw.random() < 0.5 for _ in states])


@pytest.mark.slow
def test_a_dfa_has_a_formula_or_a_cycle():
    kinds = []
    for table in random_tables(1, 250):
        kinds.append((cycle := Monoid(table).cycle()) is None)
        if cycle is None:
            labels = {word: table.accepts(word) for word in WORDS}
            assert not Sample(labels, ABC, Meter()).mistakes(cascade.constructed(table, ABC)), table
        else:
            accepted = [k for k in range(1, 30) if table.accepts(cycle.u + cycle.v * k + cycle.w)]
            assert accepted == [k for k in range(1, 30) if k % cycle.period in cycle.residues]
            assert 0 < len(cycle.residues) < cycle.period
    assert min(kinds.count(True), kinds.count(False)) > 20


def has_cycle(table, block):
    """Whether some word whose length is a multiple of `block` takes states round a cycle."""
    states = range(len(table.rows))
    steps = {tuple(table.after(word, q) for q in states) for word in product(range(3), repeat=block)}
    maps, fresh = set(), steps
    while fresh:
        maps |= fresh
        fresh = {tuple(step[q] for q in each) for each in fresh for step in steps} - maps
    for each in maps:
        ends = list(states)
        for _ in states:
            ends = [each[q] for q in ends]
        if any(each[q] != q for q in ends):
            return True
    return False


def test_a_modulus_suffices_just_when_its_blocks_make_no_cycle():
    tables = [table for table in random_tables(2, 150) if Monoid(table).cycle()]
    tables += [table_of([[(q + 1) % n] * 3 for q in range(n)], [q == 0 for q in range(n)]) for n in (2, 3)]
    moduli = [Monoid(table).modulus() for table in tables]
    assert {None, 2, 3} <= set(moduli)
    for table, modulus in zip(tables, moduli, strict=True):
        assert not has_cycle(table, modulus) if modulus else all(has_cycle(table, block) for block in range(1, 5))


def test_a_pattern_matches_what_the_dfa_accepts():
    short = [word for word in WORDS if len(word) < 6]
    for table in random_tables(3, 60):
        pattern = re.compile(pattern_for(table, ABC.names))
        assert all(bool(pattern.fullmatch("".join("abc"[k] for k in word))) == table.accepts(word) for word in short)


def test_a_dfa_is_learnt_from_its_answers():
    for table in random_tables(4, 30):
        learner = Learner(range(3), table.accepts)
        while wrong := [word for word in WORDS if learner.table.accepts(word) != table.accepts(word)]:
            learner.learn(wrong[-1])
        assert table_of(learner.table.rows, learner.table.accepting) == table


def test_the_limits_are_named(monkeypatch):
    dyck = table_of([[1, 4, 4], [2, 0, 4], [3, 1, 4], [4, 2, 4], [4, 4, 4]], [True, False, False, False, False])
    monkeypatch.setattr(cascade, "MAX_SETS", 3)
    monkeypatch.setattr(periods, "MAX_MAPS", 5)
    with pytest.raises(UndecidedError, match="limit of 3 sets"):
        cascade.constructed(dyck, ABC)
    with pytest.raises(UndecidedError, match="limit of 5 elements"):
        Monoid(dyck).cycle()
