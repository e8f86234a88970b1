from functools import partial
from math import comb

import pytest

import uhatsmt
from support import counting
from uhatsmt import InputError
from uhatsmt.certifying import invariants
from uhatsmt.certifying.invariants import Induction
from uhatsmt.certifying.machines import Machine
from uhatsmt.certifying.simplifying import Simplifier
from uhatsmt.certifying.writing import main_claim
from uhatsmt.checker.terms import TRUE
from uhatsmt.decide.certification import statement_of
from uhatsmt.decide.counters import deciding
from uhatsmt.decide.counters.deciding import best_goal
from uhatsmt.evidence.question import Relation
from uhatsmt.formats.model_text.reader import read_model_text
from uhatsmt.invariants.guessing import Detail, Guesser
from uhatsmt.invariants.regions import AffineHull
from uhatsmt.languages.language import accepts
from uhatsmt.queries.compare import pose
from uhatsmt.rewriting.normal_form import normal_form

DYCK = "bundled:gallery/dyck1.uhat"
AB = {"alphabet": ["a", "b"]}
PARITY = """alphabet a, b
position t = (i - 1)/(n + 1)
position square = ((i - 1)/(n + 1))^2
position odd = (i - 1) % 2
attend average j
share = a[j]
attend j maximizing 2*share[i]*t[j] - square[j]
accept odd[j] > 0
"""


def model(text):
    return read_model_text(text, "model")


def assert_sweep_counts_as_listing(monkeypatch, formula, reading, lengths):
    monkeypatch.setattr(deciding, "best_goal", partial(best_goal, readings=[reading]))
    swept, listed = (uhatsmt.count(formula, lengths, strategy=name, **AB) for name in ("counter states", "listing"))
    assert [row.count for row in swept.by_length] == [row.count for row in listed.by_length]


@pytest.mark.slow
def test_runs_agree_with_the_naive_evaluators():
    for seed in range(150):
        counting.runs_agree_with_naive(seed)


@pytest.mark.slow
def test_counts_agree_with_the_naive_evaluators():
    assert sum(map(counting.counts_agree_with_naive, range(30))) > 24


@pytest.mark.slow
def test_compiled_counts_agree_with_the_naive_evaluators():
    assert sum(map(counting.compiled_counts_agree_with_naive, range(60))) > 45


@pytest.mark.slow
def test_long_strings_are_counted_without_listing():
    assert uhatsmt.count(DYCK, 400).count == comb(400, 200) // 201
    assert uhatsmt.count("bundled:gallery/anbncn.uhat", "1..60").count == 20
    assert uhatsmt.count("count(p & q) = 3", 50, inputs=["p", "q", "unused"]).count == comb(50, 3) * 3**47 * 2**50
    assert uhatsmt.count("count(a) = 2", 30, alphabet=list("abcdefg")).count == comb(30, 2) * 6**28


def test_a_count_of_any_size_is_printed(cli):
    outcome = cli("count", "a", "--alphabet", "a,b,c,d,e,f,g,h,k,l", "-n", 4400, "--json")
    assert f'"count": 1{"0" * 4399}, "total": 1{"0" * 4400},' in outcome.out


@pytest.mark.slow
def test_a_head_may_point_to_a_count():
    verdict = uhatsmt.equivalent(model(PARITY), "bundled:strings/parity.sfa", strategy="counter invariants")
    assert isinstance(verdict, uhatsmt.Holds) and verdict.lengths == "all"


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("tie", ["leftmost", "rightmost"])
@pytest.mark.parametrize("mask", ["", "< i", ">= i"])
def test_a_target_between_two_positions_is_rounded_by_the_tie_rule(tie, mask):
    text = PARITY.replace("attend j max", f"attend {tie} j {mask} max").replace("2*share", "3*share")
    halves = model(text.replace("accept", "read last\naccept") if mask == "< i" else text)
    counted = [uhatsmt.count(halves, "1..6", strategy=name).count for name in ("counter states", "listing")]
    assert counted[0] == counted[1] > 0


@pytest.mark.slow
def test_a_deep_counterexample_is_the_shortest():
    verdict = uhatsmt.equivalent("count(a) = 2*count(b) & count(b) < 40", "count(a) = 2*count(b)", **AB)
    assert (len(verdict.witness.word), verdict.shortest) == (120, True)


@pytest.mark.slow
def test_counts_from_both_sides_meet():
    formula = "G(count_past(a) + count_future(a) = count(a) + a)"
    assert uhatsmt.equivalent(formula, "true", **AB).lengths == "all"
    assert uhatsmt.subset("F(count_past(a) = 2 & count_future(a) = 3)", "count(a) >= 4", **AB).lengths == "all"


def test_a_count_of_a_wide_test_is_proved():
    """As a sum of conjunctions, this test has 2047 terms."""
    any_of = " | ".join(f"p{k}" for k in range(11))
    assert uhatsmt.subset(f"count({any_of}) > 2", "count(true) > 2", strategy="lemmas").lengths == "all"


@pytest.mark.slow
def test_counts_over_numbers_go_to_the_other_strategies():
    assert uhatsmt.subset("count(x > 1) >= 3", "count(x > 0) >= 3").lengths == "all"
    assert uhatsmt.subset("count(x > 0) >= 3", "count(x > 1) >= 3", "1..5").verdict == "refuted"


def test_the_size_of_a_mean_of_means_is_not_guessed():
    twice = model("alphabet a, b\nattend average j <= i\nm = a[j]\nattend average j\naccept m[j] > 1/3")
    assert "mean of ratios" in uhatsmt.empty(twice, 30, strategy="counter states").reason
    assert uhatsmt.count(twice, 5).count == sum(uhatsmt.run(twice, word) for word in counting.strings("ab", 5)[-32:])


@pytest.mark.slow
@pytest.mark.drops
def test_a_proof_without_its_lemmas_is_not_reported(monkeypatch):
    right = invariants.by_invariant
    monkeypatch.setattr(invariants, "by_invariant", lambda machine, _, effort: right(machine, TRUE, effort))
    verdict = uhatsmt.equivalent(model(PARITY), "bundled:strings/parity.sfa", strategy="counter invariants")
    assert verdict.verdict == "unknown"
    assert "does not follow from its instances" in verdict.dropped[0]


def test_a_hull_keeps_the_equations_of_its_points():
    exact, even = AffineHull(3), AffineHull(3, 2)
    for x in (1, 3, 7):
        exact.add([1, x, 2 * x + 1])
        even.add([1, x, 2 * x + 1])
    assert [[abs(a) for a in row] for row in exact.equations.values()] == [[1, 2, 1]]
    assert even.equations == {1: [1, 1, 0], 2: [1, 0, 1]}


def test_count_is_still_a_name():
    assert uhatsmt.run("count(count > 1) = 2 & count = 1", {"count": [1, 2, 3]})


def test_a_trace_shows_each_count_and_what_it_counts():
    trace = uhatsmt.explain("count_past(F p) > 1", {"p": [0, 1, 0]}).to_json()[0]
    assert trace["values"] == {"count_past(F p)": ["1", "2", "2"]}
    assert "F p" in [row["text"] for row in trace["truths"]]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("count(a) = count_past(a)", "different denominators"),
        ("count(a)*count(b) > 2", "multiplies"),
        ("count(a) > b", "with a letter"),
        ("next(count_past(a)) > 1", "another position"),
    ],
)
def test_the_compiler_says_what_it_cannot_do(formula, message):
    with pytest.raises(InputError, match=message):
        uhatsmt.compile_formula(formula, **AB)


@pytest.mark.slow
def test_a_compiled_formula_is_proved_equal():
    formula = "G(count_past(a) >= count_past(b)) & F(2*i = count(a) + 1) & X(count_future(b) = 2)"
    assert uhatsmt.equivalent(uhatsmt.compile_formula(formula, True, **AB), formula).lengths == "all"


def histogram(size, head="average j"):
    symbols = [f"s{k}" for k in range(size)]
    score = " + ".join(f"{s}[i]*{s}[j]" for s in symbols)
    lines = [f"alphabet {', '.join(symbols)}", "position mark = i > n", f"attend {head} maximizing {score} + mark[j]"]
    return model("\n".join([*lines, "accept abs(mark[j] - 1/4) <= 0"])), symbols


@pytest.mark.slow
def test_a_histogram_over_many_symbols():
    counter, symbols = histogram(12)
    assert uhatsmt.equivalent(counter, " | ".join(f"({s} & count({s}) = 3)" for s in symbols)).lengths == "all"


@pytest.mark.slow
@pytest.mark.parametrize(("tie", "mask"), [("average", ""), ("average", "> i"), ("leftmost", "<= i")])
def test_scores_that_depend_on_both_letters(tie, mask):
    symbols = range(9)
    code, other = (" + ".join(f"{k * step % 9}*s{k}" for k in symbols) for step in (1, 4))
    text = f"""alphabet {", ".join(f"s{k}" for k in symbols)}
        x = {code} - 4
        y = {other} - 3
        attend {tie} j {mask} maximizing x[i]*y[j] - y[i]*x[j] + x[j]
        picked = x[j]
        {"read last" if mask == "<= i" else ""}
        accept picked > 1/2"""
    scored = model("\n".join(map(str.strip, text.splitlines())))
    counted = [uhatsmt.count(scored, 3, strategy=name).count for name in ("counter states", "listing")]
    assert counted[0] == counted[1] > 0


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("reading", [1, -1])
@pytest.mark.parametrize(
    "formula",
    [
        "count(wX wX a) > count(Z Z b)",
        "G(count_past(a) >= 2 -> X X true)",
        "count(a & sin(pi*i/3) > 0) = count(b & 2^i > n)",
        "count_future(X(count_past(a) = count_future(b))) = 1",
        "F(last & Y(count(b) > count_past(a U b)))",
    ],
)
def test_each_word_has_one_run_whatever_is_guessed(monkeypatch, formula, reading):
    """A guess about the position after the last letter that was left unchecked would count each word twice."""
    assert_sweep_counts_as_listing(monkeypatch, formula, reading, "1..7")


@pytest.mark.slow
def test_a_pointer_to_a_count_reads_a_running_count():
    text = PARITY.replace("attend average j\n", "attend average j <= i\nearly = b[j]\nattend average j\n")
    pointing = model(text.replace("odd[j] > 0", "early[j] > 1/2"))
    counted = [uhatsmt.count(pointing, "1..9", strategy=name).count for name in ("counter states", "listing")]
    assert counted[0] == counted[1] > 0


@pytest.mark.slow
def test_a_mean_of_means_is_certified():
    nested = model("alphabet a, b\nattend average j <= i\nm = a[j]\nattend average j >= i\naccept m[j] > 0")
    assert uhatsmt.equivalent(nested, "F a", certify=True).certified


@pytest.mark.slow
def test_a_penalty_that_only_rises_is_kept_apart_from_the_counts():
    text = """alphabet a, b, c
attend rightmost j < i else zero
out_of_order = relu(a + b[j] + c[j] - 1) + relu(b + c[j] - 1)
attend average j
accept 0 >= out_of_order[j] + abs(a[j] - b[j]) + abs(b[j] - c[j])"""
    formula = "G(b -> !F a) & G(c -> !F(a | b)) & count(a) = count(b) & count(b) = count(c)"
    assert uhatsmt.equivalent(model(text), formula, strategy="counter invariants").lengths == "all"


@pytest.mark.parametrize("detail", Detail)
def test_each_kind_of_guess_is_a_lemma(detail):
    question = pose(Relation.EQUIV, [DYCK, 'count_past("(") = 1 & F(count_past(")") = 3)'])
    simplifier = Simplifier(claim := main_claim(statement_of(question, "all")))
    search = Induction(Machine(simplifier, simplifier.simplified(~claim)[0]), print)._search
    lemma = Guesser(search.steps, search.hints).lemma(detail, 60)
    assert lemma != "true" and search.steps.breaking(lemma, lemma, 60) is None


@pytest.mark.parametrize("tie", ["leftmost", "rightmost"])
@pytest.mark.parametrize("mask", ["", "> i", ">= i"])
def test_the_end_marker_against_a_concave_score(tie, mask):
    text = f"""alphabet a, b
position place = i
position square = i^2
position mark = i > n
attend average j
share = a[j]
attend {tie} j {mask} maximizing 3*place[j] - share[i]*square[j]
accept mark[j] > 0"""
    question = pose(Relation.EMPTY, [model(text)])
    normal = normal_form(question).program
    for word in map(question.signature.spell, counting.strings("ab", 5)):
        assert accepts(normal, word) == accepts(question.programs[0], word)


@pytest.mark.slow
@pytest.mark.parametrize("sign", ["", "-"])
@pytest.mark.parametrize("mask", ["<= i", ""])
def test_a_mean_of_means_that_may_equal_its_bound_is_not_above_it(sign, mask):
    nested = model(f"""alphabet a, b
end_marker off
read last
attend average j <= i
p = {sign}a[j]
attend average j <= i
v = p + p[j]
attend average j {mask}
accept {sign}v[j] > 0""")
    assert uhatsmt.equivalent(nested, "true").witness.word.symbols == ("b",)
    assert uhatsmt.count(nested, 3, strategy="counter states").count == 7


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("mask", "target", "read", "strategy"),
    [("> i", "1 + share", "last", "counter states"), ("< i", "-share", "first", ())],
)
def test_a_pointer_with_an_empty_mask_reads_nothing(mask, target, read, strategy):
    pointing = model(f"""alphabet a, b
end_marker off
read {read}
position t = i/n
position tt = (i/n)^2
attend average j
share = b[j]
attend j {mask} maximizing 2*({target})*t[j] - tt[j] else zero
accept b[j] > 0""")
    assert uhatsmt.count(pointing, "1..4", strategy=strategy).count == 0
    assert uhatsmt.equivalent(pointing, "F(last & b)").witness.word.symbols == ("b",)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("reading", [1, -1])
@pytest.mark.parametrize(
    "formula",
    [
        # A sum is split at a position that is never after the first, or never before the last.
        "count_past(i = 2*count(a) - 2*n + 1) = 1",
        "count_future(n + 1 - i = 1 - count(b)) = count(b)",
        "count_past(i < count(Y a) + n) = 1",
        # A count is read at a count, and simplifying has changed the test that this is in the word.
        "count_future(count_past(a) = 2*count(b) - n + 1 & i > count(b)) = 1",
        "at(count_past(a), count(b) + 1) > 1",
        "at(count_future(a), n/2) > count(b)",
        # Counts are compared some letters late.
        "G(a -> Y^3(count_past(a) > count_past(b)))",
        "F(last & Y^3(count_past(a) + 1 = n - count_past(Y a)))",
        "count(X X(count_future(a) < i)) = 2",
    ],
)
def test_counts_are_read_at_other_positions(monkeypatch, formula, reading):
    assert_sweep_counts_as_listing(monkeypatch, formula, reading, "1..6")


def test_a_late_comparison_keeps_its_outcomes_and_not_its_counts():
    counted = uhatsmt.count("F(last & Y^12(count_past(a) > count_past(b)))", 201, strategy="counter states", **AB)
    assert counted.count == 2**200


@pytest.mark.slow
def test_a_late_count_needs_no_more_room_than_the_count():
    formula = "F(last & at(count_past(a), n - 8) + 8 = count(a))"
    assert uhatsmt.count(formula, 110, strategy="counter states", **AB).count == 2**102


@pytest.mark.slow
def test_a_count_that_is_read_too_far_in_is_refused():
    verdict = uhatsmt.empty("at(count_past(a), 900) > 1", 6, strategy="counter states", **AB)
    assert "too large or too deep" in verdict.reason
