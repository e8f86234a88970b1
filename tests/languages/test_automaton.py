import itertools
import random
from itertools import pairwise

import pytest

import uhatsmt
from support.paths import ENCODINGS
from uhatsmt import Holds, InputError, run
from uhatsmt.formats.sfa import read_automaton
from uhatsmt.queries.pumping import pump

GUARDS = {"x > 0": lambda x: x > 0, "x <= 1": lambda x: x <= 1, "x != 9": lambda x: x != 9, "x > 2": lambda x: x > 2}
SECOND_LAST = """
start wait     # it guesses which letter is the last but one
accept done
big := x > 10
wait -> wait
    wait -> seen: big
seen -> done: true |
    false
"""


def random_automaton(rng):
    edges = [(p, rng.choice(list(GUARDS)), rng.randrange(4)) for p in range(4) for _ in range(rng.randint(1, 3))]
    accepting = rng.sample(range(4), 2)
    lines = ["start 0, 1", f"accept {accepting[0]} {accepting[1]}", *(f"{p} -> {q}: {g}" for p, g, q in edges)]

    def accepts(word):
        states = {0, 1}
        for x in word:
            states = {q for p, guard, q in edges if p in states and GUARDS[guard](x)}
        return bool(states & set(accepting))

    return read_automaton("\n".join(lines), "random.sfa"), accepts


def test_membership_follows_every_run():
    rng = random.Random(1)
    for _ in range(20):
        automaton, accepts = random_automaton(rng)
        for word in itertools.product([0, 2, 9], repeat=3):
            assert run(automaton, word) == accepts(word)


@pytest.mark.slow
def test_an_automaton_stands_in_queries():
    automaton = read_automaton(SECOND_LAST, "second.sfa")
    assert isinstance(uhatsmt.equivalent(automaton, "F(x > 10 & X last)"), Holds)
    assert uhatsmt.subset("F(x >= 10 & X last)", automaton).witness.word[0] == (10,)


def test_guards_name_symbols():
    text = "alphabet '(', ')', '#'\nstart p\naccept p\np -> q: '('\nq -> p: ')'  # closes\nq -> q: '#'"
    automaton = read_automaton(text, "pairs.sfa")
    assert [run(automaton, word) for word in ["()(#)", "(()", "#"]] == [True, False, False]
    assert uhatsmt.empty(automaton).witness.word.symbols == ("(", ")")


def test_pumping_refutes_every_automaton():
    rng, pumped = random.Random(2), []
    for _ in range(100):
        automaton, accepts = random_automaton(rng)
        result = pump(automaton)
        word = [x for (x,) in result.witness.word]
        in_double = all(b > 2 * a for a, b in pairwise(word))
        assert accepts(word) != in_double
        assert in_double == (result.loop is None)
        pumped.append(not in_double)
    assert 10 < sum(pumped) < 90


def test_the_pump_command(cli):
    outcome = cli("pump", ENCODINGS / "claims_double.sfa", "--json")
    assert outcome.status == 1
    assert outcome.json["witness"]["word"] == [["1"], ["3"], ["9"], ["27"], ["27"]]
    assert outcome.json["loop"]["state"] == "large"
    assert cli("pump", "G p").status == 2


@pytest.mark.slow
def test_guards_that_look_ahead_cannot_be_pumped():
    automaton = read_automaton("start q\naccept q\nq -> q: wnext(x) > 2*x", "cheat.sfa")
    assert isinstance(uhatsmt.equivalent(automaton, ENCODINGS / "double.ltl"), Holds)
    with pytest.raises(InputError, match="looks at other letters"):
        pump(automaton)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("accept q\nq -> q", "`start q0` is missing"),
        ("start q\naccept qq\nq -> q", "line 2: the state qq is in no transition"),
        ("start q\nstart r", "line 2: start is given twice"),
        ("start q\naccept q\nq -> q: x >> 1", "a.sfa: line 3, column 12"),
        ("start q\naccept q\nq -> q x > 1", "line 3: expected"),
        ("inputs x\nstart q\naccept q\nq -> q: y > 1", "line 4, column 9: unknown name y"),
    ],
)
def test_errors(text, message):
    with pytest.raises(InputError, match=message):
        read_automaton(text, "a.sfa")
