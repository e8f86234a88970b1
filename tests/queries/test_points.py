import random
from itertools import product

import pytest
from gmpy2 import mpq

from uhatsmt.decide.encoding.formulas import plain_encoding
from uhatsmt.decide.encoding.words import NoWord, OnlyOverRealsError, find_word
from uhatsmt.decide.settings import Settings
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.question import Relation
from uhatsmt.exact.numbers import size
from uhatsmt.exact.reals.real import components
from uhatsmt.exact.simple_fractions import of_size
from uhatsmt.formats.constants import constant
from uhatsmt.languages.word import Word
from uhatsmt.programs.nodes import Variable
from uhatsmt.programs.plain import Plain
from uhatsmt.queries.compare import pose
from uhatsmt.solvers.domains import sizes
from uhatsmt.solvers.domains.constants import are_independent


def find(text, length=1, **options):
    """A word of the formula, replayed."""
    question = pose(Relation.EMPTY, [text])
    encoding = plain_encoding(question, length)
    word = find_word(encoding.graph, encoding.goal, encoding.letters, length, question, Settings(**options), 20)
    if isinstance(word, NoWord):
        return None
    question.replay(word)
    assert options.get("over") == "reals" or all(isinstance(x, mpq) for letter in word for x in letter)
    return word


@pytest.mark.parametrize(
    "text",
    [
        "F(x^2 >= 2 & !(x^2 > 2))",
        "x^5 = x + 1",
        "(x^2 - 2)*(x^2 - 3)*(x^3 - 5) = 0",
        "x = pi",
        "y = sqrt(2)*x & x > 0",
        "max(x, pi*y) = sqrt(3)*y + 7 & y > 0",
        "sin(1)*x + cos(1)*y = 1",
    ],
)
def test_real_solutions_that_no_rational_matches(text):
    assert find(text, 2) is None
    if "sin" not in text and "max" not in text:
        assert find(text, over="reals") is not None


@pytest.mark.parametrize(
    "text",
    [
        "x^2 + y^2 = 1009",
        "x^2 + y^2 = 9 + 12345^2 & x < y",
        "y = x^2 & x^2 >= 2 & y < 2.001",
        "(x^2 - 2)*(7*x - 100) = 0",
        "pi < x < pi + 1/10^200",
        "sqrt(2)*(x - y) = x + y - 3",
        "sqrt(3 + 2*sqrt(2))*x = sqrt(2)*y + 1",
        "x*y = 5 & pi < x < pi + 1/1000",
    ],
)
def test_rational_solutions_are_found(text):
    assert find(text) is not None


@pytest.mark.parametrize("text", ["x > pi & 2*x <= 2*pi", "x > pi & pi*x < pi^2", "x > 2*sqrt(2) & x^2 < 8"])
def test_related_constants(text):
    assert find(text, over="reals") is None


@pytest.mark.slow
def test_a_circle_without_rational_points_stays_open():
    with pytest.raises(OnlyOverRealsError) as caught:
        find("x^2 + y^2 = 3")
    ((x, y),) = caught.value.word
    assert x * x + y * y == 3


def test_a_constant_that_is_not_known_to_be_irrational():
    with pytest.raises(UndecidedError, match="enclosures"):
        find("x = pi + exp(1)")


@pytest.mark.parametrize(
    ("text", "known"),
    [
        ("sqrt(2) + sqrt(6)*pi + root(5, 3)", True),
        ("exp(1) + sin(2)", True),
        ("sqrt(1 + sqrt(2))", True),
        ("pi + exp(1)", False),
        ("exp(pi^2)", False),
        ("log(2)*log(3)", False),
        ("cos(pi/7) + cos(3*pi/7)", False),
    ],
)
def test_independence_is_claimed_only_where_it_is_a_theorem(text, known):
    assert are_independent([key for key in components(constant(text)) if key]) == known


@pytest.mark.parametrize("most", [2, 3, 4, 7])
def test_neighbours(most):
    members = of_size(most)
    for value in [*(x for x in of_size(8) if size(x) > most), constant("-sqrt(2)"), constant("pi^9")]:
        below, above = [x for x in members if x < value], [x for x in members if x > value]
        assert sizes.neighbours(value, most) == (max(below, default=None), min(above, default=None))


@pytest.mark.parametrize("seed", range(30))
def test_a_size_bound_against_brute_force(seed, monkeypatch):
    rng = random.Random(seed)
    if seed % 2:
        monkeypatch.setattr(sizes, "_STEPS", 0)
    term = rng.choice(["x*y", "x^2 - y", "3*x + 5*y", "sqrt(2)*x - y", "pi*x + y"])
    low = f"{rng.randint(-40, 40)}/7"
    text, most = f"{low} <= {term} <= {low} + {rng.choice(['0', '1/30', '1/4'])}", rng.choice([3, 4, 5])
    question = pose(Relation.EMPTY, [text])
    exists = any(question.witness(Word.of(("x", "y"), [point])) for point in product(of_size(most), repeat=2))
    word = find(text, size=most)
    assert (word is not None) == exists
    assert word is None or max(map(size, word[0])) <= most


def test_large_size_bounds():
    assert find("x^2 = 2", size=200) is None
    assert find("pi < x < 355/113", size=24) is None
    assert find("pi < x < 355/113", size=40) is not None
    assert find("x^2 + y^2 = 1009", size=6) is None
    assert find("x^2 + y^2 = 1009", size=30) is not None


@pytest.mark.slow
def test_a_thin_wedge_beside_an_irrational_line():
    wedge = "x > 0 & pi*y > pi*sqrt(2)*x & y < {}*x"
    assert find(wedge.format("1.41422"), size=7) is None
    assert find(wedge.format("1.417"), size=7) is not None


def test_a_gap_is_ruled_out_at_every_position():
    assert find("F(pi < x < 3.2)", 60, size=6) is None


def test_pinned_letters_and_other_variables():
    question, graph = pose(Relation.EMPTY, ["x > 0"]), Plain()
    x, other = graph.add(Variable("x")), graph.add(Variable("other"))
    # `other` is √2, as only letters must be rational.
    goal = graph.conjunction(
        [graph.equal(graph.scaled(x, constant("sqrt(2)")), other), graph.equal(x, graph.constant(mpq(1)))]
    )
    letters = [[graph.constant(mpq(100)), x, x]]
    assert list(find_word(graph, goal, letters, 3, question, Settings())) == [(100,), (1,), (1,)]
    assert find_word(graph, goal, letters, 3, question, Settings(size=4)) is NoWord.IN_THE_DOMAIN
