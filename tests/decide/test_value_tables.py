from math import comb

import pytest

import uhatsmt
from support.value_tables import tables_agree_with_naive
from uhatsmt.decide.values import deciding, totals

WAYS = ["value tables", "value diagrams", "listing"]
HIDDEN_BIT = """alphabet a, b
position r = 1/i
position p = i
position square = i^2
end_marker off
read last
attend average j <= i
m = a[j]
attend average j <= i maximizing 2*m[i]*p[j] - r[i]*square[j]
accept a[j] > 1/2"""


@pytest.mark.slow
def test_they_agree_with_the_naive_evaluators():
    assert sum(map(tables_agree_with_naive, range(120))) > 25


@pytest.mark.slow
def test_they_agree_when_even_short_totals_have_variables(monkeypatch):
    guessed, guess = [], totals.TablesWithTotals._guess
    monkeypatch.setattr(totals, "_FEWEST_TERMS", 2)
    monkeypatch.setattr(totals.TablesWithTotals, "_guess", lambda *given: guessed.append(1) or guess(*given))
    assert sum(map(tables_agree_with_naive, range(120))) > 25
    assert len(guessed) > 10


@pytest.mark.slow
def test_each_letter_may_depend_on_the_totals():
    """Its words are those in which all the letters that occur are equally frequent."""
    own = "a*count(a) + b*count(b) + c*count(c)"
    found = uhatsmt.count(f"G(X true -> {own} = next({own}))", 36, alphabet="abc", strategy="value diagrams")
    assert found.count == 3 + 3 * comb(36, 18) + comb(36, 12) * comb(24, 12)


def test_a_count_from_a_head_is_the_count_of_a_formula(tmp_path):
    """The letter that the count names has no small diagram, and a solver cannot relate two different adders."""
    (model := tmp_path / "hidden.uhat").write_text(HIDDEN_BIT)
    assert uhatsmt.equivalent(model, "at(a, count(a)) = 1", 48, strategy="value tables").verdict == "holds"
    assert uhatsmt.equivalent(model, "at(a, count(b)) = 1", 48, strategy="value tables").verdict == "refuted"


@pytest.mark.parametrize("way", WAYS)
def test_products_of_counts(way):
    options = {"alphabet": "abc", "strategy": way}
    assert uhatsmt.empty("count(a)*count(b)*count(c) > 27", 9, **options).verdict == "holds"
    assert sorted(uhatsmt.empty("count(a)*count(b)*count(c) > 26", 9, **options).witness.word.symbols) == [*"aaabbbccc"]


@pytest.mark.slow
def test_diagrams_work_only_on_the_words_that_meet_the_assumption():
    mirrored = "G(a = at(a, n + 1 - i))"
    found = uhatsmt.count(mirrored, 100, assume="count(a) = 2", alphabet="ab", strategy="value diagrams")
    assert (found.count, found.total) == (50, comb(100, 2))


def test_batches_cover_each_word_once(monkeypatch):
    monkeypatch.setattr(deciding, "_FIRST_BATCH", 9)
    monkeypatch.setattr(deciding, "_LARGEST_BATCH", 100)
    assert uhatsmt.count("count(a) = 3", 7, alphabet="abc", strategy="listing").count == comb(7, 3) * 2**4
    assert uhatsmt.empty("count(c) = 6 & F(last & b)", 7, alphabet="abc", strategy="listing").verdict == "refuted"


@pytest.mark.parametrize("way", WAYS[1:])
def test_an_alphabet_of_one_symbol(way):
    assert uhatsmt.count("2*count(a) > 5", "1..4", alphabet="a", strategy=way).count == 2
