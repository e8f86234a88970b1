"""The search on packed bits, against the interpreter and against listing every formula."""

from itertools import product
from random import Random

import pytest

import uhatsmt
from uhatsmt.languages.language import Signature, accepts
from uhatsmt.synthesis.counts import telling_counts
from uhatsmt.synthesis.depths import least_depth
from uhatsmt.synthesis.samples import Meter, Sample
from uhatsmt.synthesis.search import WORK, Search
from uhatsmt.synthesis.tables import Table
from uhatsmt.synthesis.terms import BINARY, FALSE, LAST, TRUE, UNARY, Vocabulary, term, written_size

AB = Vocabulary(("a", "b"))
LEAVES = [*AB.atoms, TRUE, FALSE, LAST]
WORDS = [word for length in range(1, 6) for word in product(range(2), repeat=length)]


def random_term(size, draw, leaves=LEAVES):
    if not size:
        return draw.choice(leaves)
    if draw.random() < 0.5:
        return term(draw.choice(UNARY), random_term(size - 1, draw, leaves))
    left = draw.randrange(size)
    return term(draw.choice(BINARY), random_term(left, draw, leaves), random_term(size - 1 - left, draw, leaves))


def labels_by_bits(formula, words=WORDS):
    accepted = set(Sample(dict.fromkeys(words, False), AB, Meter()).mistakes(formula))
    return {word: word in accepted for word in words}


def labels_by_text(formula, vocabulary=AB):
    signature = Signature.over(vocabulary.names)
    program = uhatsmt.formula(vocabulary.text(formula)).program(signature)
    return {word: accepts(program, signature.spell(vocabulary.names[k] for k in word)) for word in WORDS}


@pytest.mark.slow
def test_bits_and_text_mean_the_same():
    draw = Random(1)
    leaves = [*LEAVES, *telling_counts(AB, {word: draw.random() < 0.5 for word in WORDS})[:6]]
    for size in [*range(1, 9)] * 5 + [45]:
        formula = random_term(size, draw, leaves)
        assert labels_by_bits(formula) == labels_by_text(formula), AB.text(formula)


@pytest.mark.parametrize("names", [("last", "true"), ("X", "'"), ("d1", "false"), ("0", "n")])
def test_any_symbol_can_be_written(names):
    shared = term("U", *AB.atoms)
    for _ in range(6):
        shared = term("xor", shared, term("X", term("|", shared, term("&", LAST, term("W", TRUE, FALSE)))))
    assert written_size(shared) < shared.size
    assert labels_by_text(shared, Vocabulary(names)) == labels_by_bits(shared)


@pytest.mark.slow
def test_smallest_agrees_with_listing_every_formula():
    levels, least = [LEAVES], {}
    for size in (1, 2):
        level = [term(operator, operand) for operator in UNARY for operand in levels[-1]]
        for left, operator in product(range(size), BINARY):
            level += [term(operator, *pair) for pair in product(levels[left], levels[size - 1 - left])]
        levels.append(level)
    sample = Sample(dict.fromkeys(WORDS, False), AB, Meter())
    for formula in (formula for level in levels for formula in level):
        least.setdefault(sample.column(formula)[0].tobytes(), formula)
    for formula in list(least.values())[::2]:
        search = Search(AB, labels_by_bits(formula))
        list(search.enumerating(WORK))
        assert (search.best.size, search.is_smallest) == (formula.size, True), AB.text(formula)


def test_no_lower_bound_passes_a_formula_that_fits():
    draw = Random(2)
    for _ in range(25):
        labels = labels_by_bits(formula := random_term(4, draw, AB.atoms))
        search = Search(AB, labels)
        list(search.enumerating(WORK))
        assert search.at_least == search.best.size <= 4
        assert labels_by_bits(search.best) == labels
        assert least_depth(labels) <= min(formula.depth, search.best.depth)


def test_the_depth_of_a_delay_is_bounded_exactly():
    formula = AB.atoms[0]
    for depth in range(3):
        assert least_depth(labels_by_bits(formula)) == depth
        formula = term("X", formula)


def test_climbing_passes_the_sizes_that_are_enumerated():
    a, b = AB.atoms
    parts = [term("F", term("&", a, term("X", term("X", b)))), term("G", term("|", a, term("wX", term("|", a, LAST))))]
    labels = labels_by_bits(formula := term("&", *parts), list(product(range(2), repeat=8)) + WORDS)
    search = Search(AB, labels)
    next(_ for _ in search.climbing(WORK) if search.best and search.best.size <= formula.size)
    assert search.best.size > 5 and not search.is_smallest
    assert labels_by_bits(search.best, list(labels)) == labels


def test_nothing_is_best_without_the_prover():
    search = Search(AB, labels_by_bits(term("F", AB.atoms[0])), lambda formula: False)
    list(search.enumerating(WORK / 100))
    assert search.best is None and search.at_least == 1


def test_a_list_of_rules_is_found_although_each_is_beyond_the_bank():
    rule, symbols = "G(a -> !b S c) & G(d -> X X e)", tuple("abcde")
    table = Table.of(uhatsmt.minimal_dfa(rule, alphabet=symbols).acceptor)
    search = Search(Vocabulary(symbols), table.telling_words())
    assert any(search.best and search.best.size <= 9 for _ in search.climbing(WORK / 2))
