import pytest

import uhatsmt
from support import differential
from support.models import model
from support.paths import ENCODINGS
from support.processes import GROWING_TIMEOUTS
from support.random_models import as_transformer
from uhatsmt import Holds, InputError, Refuted, Unknown, empty, equivalent, subset
from uhatsmt.decide import net

DOUBLE, NEIGHBOURS = ENCODINGS / "double.uhat", "G(wnext(x) > 2*x)"
FALL_BEHIND = model("inputs x; attend j <= i maximizing x[j]; d = x[j] - x; attend j maximizing d[j]; accept 5 > d[j]")
FALL_AHEAD = model("inputs x; attend j >= i minimizing x[j]; d = x - x[j]; attend j maximizing d[j]; accept 5 > d[j]")


def dense(weight):
    return model(f"""inputs x, y; attend j maximizing (x - y/3)*({weight}*x[j] + y[j]) + (y + 1/2)*(y[j] - x[j]);
        h = relu(x[j] - 2*y[j] + x/4); attend j maximizing h[i]*x[j] + y[i]*h[j]; accept h[j] - y[j] + x > 1""")


def test_lemma_13_first_differs_from_the_neighbour_formula_at_length_3():
    verdict = equivalent(DOUBLE, NEIGHBOURS)
    assert isinstance(verdict, Refuted)
    assert (verdict.lengths, len(verdict.witness.word), verdict.witness.accepted) == ((1, 2), 3, (False, True))
    assert all(x.denominator == 1 and abs(x) < 20 for (x,) in verdict.witness.word)
    assert uhatsmt.run(NEIGHBOURS, verdict.witness.word)


@pytest.mark.slow
def test_inclusion_has_a_direction():
    assert subset(DOUBLE, NEIGHBOURS).lengths == "all"
    assert subset(NEIGHBOURS, DOUBLE).witness.accepted == (True, False)


@pytest.mark.slow
def test_an_assumption_keeps_words_and_must_keep_some():
    assert isinstance(equivalent(DOUBLE, NEIGHBOURS, "1..40", assume="x >= 0"), Holds)
    with pytest.raises(InputError, match="no word satisfies this assumption"):
        equivalent(DOUBLE, NEIGHBOURS, assume="x > 0 & x < 0")


def test_a_verdict_is_not_a_truth_value():
    with pytest.raises(TypeError, match="may be unknown"):
        bool(empty("x > x"))


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("lengths", [5000, "1..5000"])
def test_a_proof_for_all_lengths_settles_long_ones(lengths):
    assert equivalent(FALL_BEHIND, FALL_AHEAD, lengths).lengths[-1] == 5000


@pytest.mark.slow
def test_all_lengths_come_with_an_invariant():
    verdict = equivalent(FALL_BEHIND, FALL_AHEAD, "all")
    assert verdict.lengths == "all"
    assert verdict.proof.script().count("(check-sat)") >= 3


@pytest.mark.slow
@pytest.mark.parametrize("lengths", ["1..100", "20..37", [3, 9, 36, 37, 38, 90], "all"])
def test_the_witness_is_the_shortest_in_the_range(lengths):
    verdict = equivalent("F(x > 3)", "F[0,35](x > 3)", lengths)
    assert (len(verdict.witness.word), verdict.shortest, verdict.lengths[-1]) == (37, True, 36)


def test_a_difference_in_short_words_only_is_not_reported_for_long_ones():
    assert isinstance(equivalent("G(x > 0)", "G(x > 0) & X true", "2..3000"), Holds)


def test_a_long_witness_is_stretched_from_a_short_one():
    assert len(equivalent("G(p -> (q U r) U s)", "G(p -> q U (r U s))", 20_000).witness.word) == 20_000


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("length", [6, 300])
def test_nearly_equal_networks_are_told_apart(length):
    verdict = equivalent(dense("0.75"), dense("0.7500001"), length)
    assert len(verdict.witness.word) == length
    assert uhatsmt.run(dense("0.75"), verdict.witness.word) != uhatsmt.run(dense("0.7500001"), verdict.witness.word)


@pytest.mark.slow
def test_a_timeout_keeps_the_lengths_that_were_proved():
    for timeout in GROWING_TIMEOUTS:
        verdict = equivalent(FALL_BEHIND, FALL_AHEAD, "1..500", encoding="plain", timeout=timeout)
        assert isinstance(verdict, Unknown)
        assert f"timed out after {timeout} s" in verdict.reason
        if len(verdict.lengths) >= 2:
            break
    assert verdict.lengths[:2] == (1, 2)


@pytest.mark.slow
def test_a_deep_model_needs_no_recursion():
    steps = "; ".join(f"attend j > i; h{k + 1} = relu(h{k}[j] - 1) + x" for k in range(600))
    deep = model(f"inputs x; h0 = x; {steps}; accept h600 > 0")
    assert isinstance(subset("x > 0", deep, 2), Holds)
    assert isinstance(subset(deep, "x > 0", 2), Refuted)


def test_a_position_table_must_cover_the_length():
    short = model("inputs x; position t = table(1, 2, 3); read end; accept x > t")
    assert isinstance(equivalent(short, short, 2), Holds)
    with pytest.raises(InputError, match=r"line 2 \(t\): the position table has only 3 rows"):
        equivalent(short, short, 3)


@pytest.mark.parametrize("lengths", [0, "0..3", "5..2", "x", "1.5", [], [2.5], 10**7, "1..99999999999"])
def test_bad_lengths_are_refused(lengths):
    with pytest.raises(InputError, match="length"):
        empty("x > 0", lengths)


@pytest.mark.slow
def test_the_race_agrees_with_the_plain_encoding():
    assert sum(map(differential.verdicts_agree, range(12))) > 6


@pytest.mark.slow
@pytest.mark.certifies
@pytest.mark.drops
def test_a_wrong_rewrite_is_never_certified(monkeypatch):
    monkeypatch.setattr(net, "_answers", lambda task, word: None)
    differential.at_least_for_greater(monkeypatch)
    wrong = subset("G(x >= 0)", "G(x > 0)", 1000, strategy="lemmas after rewriting")
    assert wrong.dropped or (wrong.verdict, wrong.certified) == ("holds", False)


@pytest.mark.parametrize(
    ("text", "length"), [("x > 1/(i - 1)", 17), ("G(x > 1/(i - 20))", 30), ("G(x > 1/(n - i))", 900)]
)
def test_an_undefined_position_rule_is_an_error_even_where_the_proof_ignores_it(text, length):
    with pytest.raises(InputError, match=r"column \d+: division by zero"):
        equivalent(text, text, length)


def test_a_position_rule_may_be_undefined_where_it_is_not_read():
    assert isinstance(empty("X(x > 1/(i - 1))"), Refuted)


def test_a_deep_residual_stream_is_not_exponential():
    steps = "; ".join(f"attend j <= i maximizing relu(x[j] - {k}); a{k + 1} = a{k} + a{k}[j]" for k in range(30))
    deep = model(f"inputs x; a0 = x; {steps}; accept a30 > 0")
    assert isinstance(equivalent(deep, deep, 100), Holds)


def test_irrational_queries_may_cancel():
    document = {"format": "uhat/1", "dimension": 1, "accept": [1]}
    query, key = {"weights": [[0, 0]] * 2, "bias": ["sqrt(2)", "-sqrt(2)"]}, {"weights": [[0, 1]] * 2}
    layer = {"kind": "attention", "query": query, "key": key, "output": {"weights": [[0, 0, 0, 1]]}}
    assert isinstance(equivalent(as_transformer(document | {"layers": [layer]}), "x > 0"), Holds)


def test_deeply_nested_past_operators_need_no_recursion():
    assert isinstance(equivalent("O H " * 300 + "x", "x", 3), Holds)


@pytest.mark.slow
def test_for_all_lengths_an_irrational_counterexample_is_reported():
    assert empty("x*x + y*y = 3", "all").real_witness is not None


@pytest.mark.slow
def test_a_finite_penalty_is_right_only_up_to_its_size():
    text = """inputs x; position live = i <= n; position t = i; attend j maximizing relu(x)*(1 - live[j]);
        up = 1 - live[j]; attend j >= i maximizing {score}; accept up[j] > 0"""
    exact, penalised = (model(text.format(score=score)) for score in ("up[j]", "40*up[j] - t[j]"))
    assert isinstance(equivalent(exact, penalised, "1..40"), Holds)
    assert len(equivalent(exact, penalised, "30..60").witness.word) == 41
    assert len(equivalent(exact, penalised, 500).witness.word) == 500


@pytest.mark.parametrize("length", [1, 50])
def test_a_size_bound_leaves_every_symbol_in_the_alphabet(length):
    verdict = empty(model("alphabet a, b, c, d; accept d > 0"), length, size=2, cross_check=True)
    assert (verdict.witness.word.symbols[0], verdict.confirmed) == ("d", (length,))
