"""`describe`, `learn`, and `compile` of regular languages."""

import re
import time
from itertools import product
from pathlib import Path

import pytest

import uhatsmt
from uhatsmt.formats.loading import as_language
from uhatsmt.languages.language import Signature, accepts
from uhatsmt.processes.budget import Budget
from uhatsmt.queries.describing import regular
from uhatsmt.queries.describing.subject import Subject, subject_of
from uhatsmt.queries.describing.watching import latest
from uhatsmt.synthesis.patterns import pattern_for
from uhatsmt.synthesis.tables import Table

LITTLE = ("--effort", 0.02)
WORDS = ["".join(word) for length in range(1, 8) for word in product("ab", repeat=length)]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def same_dfa(first, second, alphabet="ab"):
    first, second = (uhatsmt.minimal_dfa(each, alphabet=list(alphabet)).to_json() for each in (first, second))
    return first == second


def saved(text, name="words.csv"):
    Path(name).write_bytes(text.encode())
    return name


@pytest.mark.slow
def test_a_model_gets_its_smallest_formula(cli):
    found = cli("describe", "bundled:strings/last.uhat", "--json", "-o", "found.ltl").json
    assert (found["star_free"], found["size"], found["smallest"], found["regex"]) == (True, 2, True, ".*a")
    assert found["alphabet"] == ["a", "b"] and "over a, b" in Path("found.ltl").read_text()
    assert found["depth"] == found["depth_at_least"] == 2
    assert same_dfa(found["formula"], "regex:.*a") and same_dfa("found.ltl", "regex:.*a")


@pytest.mark.slow
def test_a_constructed_formula_is_not_called_smallest(cli):
    found = cli("describe", dyck := "regex:(a(a(ab)*b)*b)*", *LITTLE, "--json", "-o", "found.ltl").json
    assert found["at_least"] < found["size"] < 30 and not found["smallest"]
    assert same_dfa("found.ltl", dyck)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(("pattern", "modulus"), [("b(aaa)*b", 3), ("b*(ab*ab*)*", None)])
def test_a_language_that_is_not_star_free_has_a_witness(pattern, modulus):
    found = uhatsmt.describe(f"regex:{pattern}")
    assert (found.star_free, found.formula) == (False, None)
    assert (found.periodic_positions, found.modulus) == (modulus is not None, modulus)
    witness = found.witness
    for k in range(1, 9):
        word = "".join(witness.u + witness.v * k + witness.w)
        assert bool(re.fullmatch(pattern, word)) == (k % witness.period in witness.residues)


@pytest.mark.parametrize("symbols", [["(", " ", "é"], ["w0", "it's", "-"], ["ab", " ", "a"]])
def test_a_regular_expression_names_any_symbols(symbols):
    first, second = (f'"{symbol}"' for symbol in symbols[:2])
    dfa = uhatsmt.minimal_dfa(f"G({first} | {second}) & F(last & {first}) & n % 2 = 0", alphabet=symbols)
    pattern = pattern_for(Table.of(dfa.acceptor), symbols)
    assert uhatsmt.minimal_dfa(f"regex:{pattern}", alphabet=symbols).to_json() == dfa.to_json()


@pytest.mark.parametrize("symbols", [["last", "b"], ["true", "True"], ["last", "false", "False"]])
def test_a_symbol_may_hide_a_keyword(symbols):
    words = [word for length in (1, 2, 3) for word in product(symbols, repeat=length)]
    for rule in (lambda word: len(word) == 1), (lambda word: True):
        fit = uhatsmt.learn({word: rule(word) for word in words}, effort=0.02)
        signature = Signature.over(symbols)
        program = uhatsmt.formula(fit.formula).program(signature)
        assert all(accepts(program, signature.spell(word)) == rule(word) for word in words)
        assert fit.size == len(re.findall(r"wX|X|!|<->|xor", fit.formula))
        assert fit.smallest == (fit.size == 0)


def test_a_symbol_that_no_formula_can_name_is_refused():
    with pytest.raises(uhatsmt.InputError, match="both kinds of quote"):
        uhatsmt.learn({("a'\"",): True, ("b",): False})


def test_a_guess_is_tried_on_periodic_words(monkeypatch):
    """Random words are all rejected, and `equiv` can be slow to find so long a counterexample."""
    guesses, compare = [], Subject.compare
    monkeypatch.setattr(Subject, "compare", lambda self, other: guesses.append(other) or compare(self, other))
    subject = subject_of(as_language("regex:(ab){9}"), None, Budget())
    assert regular._learnt(subject, 1).states == len(guesses[0].states) == 20


@pytest.mark.slow
def test_a_program_that_counts_may_be_regular():
    program = saved("ALPHABET: a b\nSeen = 0 < #a\nOut = 0 < #(b & Seen)\n", "later.crasp")
    found = uhatsmt.describe(program, effort=0.1)
    assert (found.star_free, found.states, found.smallest) == (True, 3, True)
    assert same_dfa(found.formula, "regex:.*a.*b.*")


def test_at_given_lengths_a_formula_may_count():
    found = uhatsmt.describe("count(a) > count(b)", "1..7", alphabet=["a", "b"], effort=0.1)
    assert (found.formula, found.errors, found.star_free, found.smallest) == ("count(a) > count(b)", 0, None, False)


@pytest.mark.slow
def test_the_nearest_formula_has_its_exact_errors(cli):
    outcome = cli("describe", "bundled:strings/palindromes.uhat", "-n", 7, *LITTLE, "--json")
    found, formula = outcome.json, uhatsmt.formula(outcome.json["formula"])
    words = [word for word in WORDS if len(word) == 7]
    signature = Signature.over("ab")
    program = formula.program(signature)
    wrong = [w for w in words if accepts(program, signature.spell(w)) != (w == w[::-1])]
    assert (outcome.status, found["errors"], found["total"], found["smallest"]) == (0, len(wrong), 128, False)
    assert wrong


@pytest.mark.slow
def test_what_equiv_refutes_is_never_shown(monkeypatch):
    monkeypatch.setattr(Table, "telling_words", lambda table: {(0,): True, (1,): False})
    assert same_dfa(uhatsmt.describe(pattern := "regex:a((a|b)*a)?", effort=0.1).formula, pattern)
    monkeypatch.setattr(regular, "pattern_for", lambda table, names: "a*")
    with pytest.raises(uhatsmt.InternalError, match="differs from it"):
        uhatsmt.describe("regex:a(a|b)*")


def test_a_limit_keeps_the_result_so_far():
    def job():
        yield uhatsmt.Description(star_free=True, formula="a", size=0)
        yield "looking on"
        time.sleep(600)

    class Expiring(Budget):
        remaining = property(lambda self: 0.0 if seen else 60.0)

    seen = []
    found = latest(job, Expiring(), seen.append)
    assert (seen, found.formula, found.stopped) == (["looking on"], "a", "timed out after 60 s")
    assert "stopped early: timed out" in str(found)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["G(x > x[1])"], "reads numbers"),
        (["bundled:gallery/sorting.uhat"], "needs a model that accepts"),
        (["F a", "--effort", "nan"], "the effort must be"),
        (["F a", "-n", "5000"], "lengths up to 1000"),
        ([" & ".join(f"p{k}" for k in range(9))], "at most 256 symbols or 8 propositions"),
    ],
)
def test_describe_refuses(cli, arguments, message):
    outcome = cli("describe", *arguments)
    assert outcome.status == 2 and message in outcome.err


def test_a_description_can_be_a_claim():
    claim = "[[claim]]\nname = 'even'\nquery = 'describe regex:(aa)*'\nexpect = 'done'\n"
    (outcome,) = uhatsmt.check([saved(claim + "values = { star_free = false, modulus = 2 }\n", "a.toml")]).outcomes
    assert outcome.passed


@pytest.mark.slow
def test_a_star_free_expression_compiles(cli):
    assert cli("compile", pattern := "regex:(ab)*", "--masked", "-o", "model.uhat").status == 0
    assert same_dfa("model.uhat", pattern)
    outcome = cli("compile", "regex:(aa)*b")
    assert outcome.status == 2 and "not star-free" in outcome.err and "v = [a] and w = [b]" in outcome.err


@pytest.mark.slow
def test_an_automaton_over_numbers_compiles():
    automaton = saved("start p\naccept q\nd1 := x > 1\np -> p: x <= 1\np -> q: d1\nq -> q: d1\n", "rise.sfa")
    model = uhatsmt.compile_formula(automaton)
    assert uhatsmt.equivalent(model, "(x <= 1) U G(x > 1)", "1..3").verdict == "holds"


def test_learn_finds_the_rule_and_says_that_it_is_no_proof(cli):
    data = saved("-,\n" + "".join(f"{'-+'['ab' in word]},{word}\n" for word in WORDS))
    outcome = cli("learn", data, "-o", "rule.ltl")
    assert outcome.status == 0 and "not a proof" in outcome.out and "line 1: the empty word" in outcome.out
    assert same_dfa("rule.ltl", "regex:.*ab.*")


def test_words_with_one_label_get_a_constant():
    assert [uhatsmt.learn({"ab": label, "aa": label}).formula for label in (True, False)] == ["true", "false"]


def test_learn_counts_only_if_it_must():
    parity = uhatsmt.learn({word: word.count("a") % 2 == 1 for word in WORDS}, effort=0.1)
    assert (parity.formula, parity.counts, parity.smallest) == ("count(a) % 2 = 1", True, False)
    twice = uhatsmt.learn([(word, word.count("a") > 1) for word in WORDS], effort=0.1)
    assert not twice.counts and twice.smallest


@pytest.mark.slow
def test_learn_names_the_lines_that_spoil_a_rule():
    labels = {word: word.endswith("a") != (word in ("abbabab", "bbabbaa")) for word in WORDS}
    fit = uhatsmt.learn(labels, effort=0.05)
    assert same_dfa(fit.nearest, "regex:.*a")
    assert fit.misfits == tuple(f"example {WORDS.index(word) + 1}" for word in ("abbabab", "bbabbaa"))
    dfa = uhatsmt.minimal_dfa(fit.formula, alphabet=["a", "b"])
    assert {word: dfa.acceptor.accepts(["ab".index(letter) for letter in word]) for word in WORDS} == labels
