"""Each row of the table answers alone, agrees with the naive evaluators alone, and is caught when it is wrong."""

import pickle
from functools import partial

import pytest

import uhatsmt
from support.shrinking import Random, shrunk
from support.strategies import CIRCUITS, TABLES, strategy_agrees_with_naive
from uhatsmt import Holds, InputError, Refuted
from uhatsmt.checker import terms
from uhatsmt.decide import net, normalising
from uhatsmt.decide.boxes.relaxation import Relaxation
from uhatsmt.decide.counters import sweep
from uhatsmt.decide.encoding import formulas
from uhatsmt.decide.lemmas import columns, deciding
from uhatsmt.decide.strategies import STRATEGIES
from uhatsmt.decide.strategy import Reach
from uhatsmt.decide.strings import minimising, query
from uhatsmt.decide.strings.circuit import FIRST_STEP, ON
from uhatsmt.decide.strings.query import query_for
from uhatsmt.decide.tokens import neighbours, trees
from uhatsmt.decide.unrolled import cubes
from uhatsmt.decide.values import sums
from uhatsmt.evidence.question import Relation
from uhatsmt.languages.lowering import Lowering
from uhatsmt.programs.graph import FALSE
from uhatsmt.programs.plain import Plain
from uhatsmt.queries.compare import pose
from uhatsmt.rewriting.encoder import Encoder

RISING = "G(X true -> x[1] > x)"
NEVER_BACK = ("x > 0 & " + RISING, "G(x > 0)")
STAYS = ("p & G(p -> wX p)", "G p")
BOX = "G(1 <= x <= 2 & 1 <= y <= 2)"
FIRST = "bundled:strings/first.uhat"
MORE = ("count(p) > 2*count(q)", "count(p) > count(q)")
subset = uhatsmt.subset


def robust(first, second, length, **options):
    return uhatsmt.robust(f"({first}) -> ({second})", [1] * length, 1, **options)


# A query that holds, or None for a mere search; and one that is refuted, or None for a mere prover.
EXAMPLES = {
    "normal form": (partial(subset, "G(x > 0)", "!F(x <= 0)", "all"), None),
    "simplified encoding": (partial(subset, *NEVER_BACK, "1..20"), partial(subset, RISING, "F(x > 0)", 9)),
    "plain encoding": (partial(subset, *NEVER_BACK, "1..5"), partial(subset, RISING, "F(x > 0)", 4)),
    "cube and conquer": (partial(subset, *NEVER_BACK, 5), partial(subset, RISING, "F(x > 0)", 4)),
    "lemmas": (partial(subset, *MORE, "all"), None),
    "lemmas after rewriting": (partial(subset, *NEVER_BACK, "all"), partial(subset, RISING, "F(x > 0)", "all")),
    **dict.fromkeys(CIRCUITS, (partial(subset, *STAYS, "all"), partial(subset, "F p", "p", "all"))),
    "circuits": (partial(subset, "G p", "!F !p", "all"), partial(subset, "F p", "p", "all")),
    "SAT unrolling": (partial(subset, *STAYS, "1..20"), partial(subset, "F p", "p", 30)),
    **dict.fromkeys(TABLES, (partial(subset, *MORE, "1..6"), partial(subset, *MORE[::-1], 6))),
    "tokens": (partial(subset, FIRST, "F a", "1..4"), partial(subset, FIRST, "G a", 3)),
    "case splitting": (
        partial(subset, "true", "G(x*y < 5)", 2, assume=BOX),
        partial(subset, "true", "G(x*y < 3)", 2, assume=BOX),
    ),
    "counter states": (partial(subset, *MORE, 300), partial(subset, *MORE[::-1], 300)),
    "neighbours": (
        partial(uhatsmt.robust, "F a", "aab", changes=1, alphabet="ab"),
        partial(uhatsmt.robust, "F a", "aab", changes=2, alphabet="ab"),
    ),
    "gradients": (None, partial(robust, "true", "G(x*x < 4)", 3)),
    "sampling": (None, partial(subset, "G(x*x > 2)", "G(x > 0)", 5)),
    "forced values": (None, partial(uhatsmt.empty, "x = 1 & G(wnext(x) = 2*x) & F(x > 2^200)", "1..1000")),
    "short words": (None, partial(subset, "G(x > 0)", "F(x = 7)", 500)),
}


def wrap(patch, owner, name, change):
    """`change` gets the true function before the arguments."""
    true = getattr(owner, name)
    patch.setattr(owner, name, lambda *arguments, **options: change(partial(true, **options), *arguments))


def one_sided_normal_form(patch):
    def second_side_twice(true, question, *rest):
        return true(type(question)(question.relation, question.languages[1:] * 2, (), question.signature), *rest)

    wrap(patch, normalising, "normal_form", second_side_twice)


def false_lemma(patch):
    def first_letter_is_positive(true, graph, goal):
        return graph.conjunction([true(graph, goal), graph.positive(graph.letters(1, 1)[0][0])])

    wrap(patch, Encoder, "with_lemmas", first_letter_is_positive)


def one_unknown_for_all_letters(patch):
    wrap(patch, Plain, "letters", lambda true, *arguments: [[xs[0]] * len(xs) for xs in true(*arguments)])


def lost_cases(patch):
    def only_the_first(true, cases, number):
        return formulas.Encoding(cases.encoding.graph, FALSE, cases.encoding.letters) if number else true(cases, 0)

    wrap(patch, cubes.Split, "case", only_the_first)


def meaning_of_false(patch):
    """The net would notice it first."""
    patch.setattr(net, "compare", lambda *_: None)
    patch.setattr(deciding, "main_claim", lambda statement: terms.TRUE)


def searches_that_find_nothing(patch):
    patch.setattr(columns, "pick", lambda head, value, fallback: fallback)


def gives_up_after_one_letter(patch):
    patch.setattr(query, "never_again", lambda circuit, goal: ON)
    wrap(
        patch,
        query,
        "machine_for",
        lambda true, circuit, bad, stop: true(circuit, circuit.all_of((bad, FIRST_STEP)), stop),
    )


def one_state(patch):
    patch.setattr(minimising, "_classes", lambda acceptor: [0] * len(acceptor.roots))


def every_letter_is_as_the_best_state_needs(patch):
    """The words on which it does not occur are lost."""

    def second_half(true, *arguments):
        nodes, alive = true(*arguments)
        return nodes[range(len(nodes) // 2, len(nodes))], alive[len(nodes) // 2 :]

    wrap(patch, trees._Tree, "_split", second_half)


def sums_without_their_terms(patch):
    wrap(patch, sums.Sums, "positive", lambda true, self, number: true(self, sums.Sum(number.constant)))


def no_state_is_hopeful(patch):
    patch.setattr(sweep, "may_hold", lambda *arguments: FALSE)


def only_the_word_itself(patch):
    patch.setattr(neighbours, "_near", lambda centre, *_: iter([centre[None]]))


def bounds_too_low(patch):
    wrap(patch, Relaxation, "bound", lambda true, *arguments: true(*arguments) - 1)


def wrong_comparisons(patch):
    """A search cannot prove, and replay vouches for its words. So the fault is in what replay shares with it."""
    wrong = {"<": ">", ">": "<", "=": "!=", "!=": "="}
    wrap(patch, Lowering, "comparison", lambda true, self, sign, *sides: true(self, wrong.get(sign, sign), *sides))


FAULTS = {
    "normal form": one_sided_normal_form,
    "simplified encoding": false_lemma,
    "plain encoding": one_unknown_for_all_letters,
    "cube and conquer": lost_cases,
    "lemmas": meaning_of_false,
    "lemmas after rewriting": searches_that_find_nothing,
    **dict.fromkeys(CIRCUITS, gives_up_after_one_letter),
    "automata": one_state,
    **dict.fromkeys(TABLES, sums_without_their_terms),
    "tokens": every_letter_is_as_the_best_state_needs,
    "counter states": no_state_is_hopeful,
    "neighbours": only_the_word_itself,
    "case splitting": bounds_too_low,
}
# Few cases show these faults, so one that does is tried first.
TELLING_SEEDS = {
    "simplified encoding": [64],
    "plain encoding": [24],
    "lemmas after rewriting": [20],
    "tokens": [78],
    "counter states": [75],
    "neighbours": [24],
}

each_strategy = pytest.mark.parametrize("strategy", STRATEGIES, ids=lambda strategy: strategy.name)


@pytest.fixture(autouse=True)
def no_rival_has_its_name(request, monkeypatch):
    """`--strategy decision-diagrams` also runs `value diagrams`, which could answer first and hide a fault."""
    if "strategy" in request.fixturenames and (strategy := request.getfixturevalue("strategy")).makes is None:
        alone = tuple(row for row in STRATEGIES if strategy.name not in row.families)
        monkeypatch.setattr("uhatsmt.decide.strategies.STRATEGIES", alone)


@each_strategy
def test_it_answers_alone(strategy):
    holding, refuted = EXAMPLES[strategy.name]
    assert (holding is None) == (strategy.reach is Reach.NOTHING)
    if holding is not None:
        verdict = holding(strategy=strategy.name)
        assert isinstance(verdict, Holds) and set(verdict.methods) <= set(strategy.names)
    if refuted is not None:
        assert isinstance(refuted(strategy=strategy.name), Refuted)
    assert callable(pickle.loads(pickle.dumps(strategy.decide)))


@pytest.mark.slow_after(1)
@each_strategy
def test_it_agrees_with_the_naive_evaluators(strategy):
    answered = 0
    for seed in range(40):
        if (answered := answered + strategy_agrees_with_naive(strategy.name, seed)) >= 4:
            break
    assert answered >= 4


@pytest.mark.slow_after(1)
@pytest.mark.drops
@each_strategy
def test_a_planted_fault_is_caught(strategy, monkeypatch):
    (wrong_comparisons if strategy.reach is Reach.NOTHING else FAULTS[strategy.name])(monkeypatch)
    with pytest.raises(AssertionError, match=f"{strategy.name} (proves|refutes)"):
        for seed in [*TELLING_SEEDS.get(strategy.name, []), *range(100)]:
            strategy_agrees_with_naive(strategy.name, seed)


def test_a_failing_case_shrinks():
    def check(seed):
        rng = Random(seed)
        numbers = [rng.randint(0, 9) for _ in range(rng.randint(1, 30))]
        assert 7 not in numbers, str(numbers)

    error, tape = shrunk(check, 0, 10)
    assert str(error).startswith("[7]")
    with pytest.raises(AssertionError):
        check(tape)


def test_a_search_alone_proves_nothing():
    verdict = subset("G(x > 0)", "!F(x <= 0)", 3, strategy="sampling")
    assert (verdict.lengths, verdict.reason) == ((), "sampling did not settle it (at length 3)")


def test_a_strategy_that_does_not_apply_says_so():
    assert "automata does not apply" in subset(*NEVER_BACK, strategy="automata").reason


def test_names_may_be_repeated_and_spelt_loosely(cli):
    names = ["--strategy", "horn-clauses", "--strategy", "Sampling"]
    assert cli("subset", *NEVER_BACK, *names, "--json").json["methods"] == ["Horn clauses"]
    with pytest.raises(InputError, match="no strategy 'magic'; the strategies are normal form, "):
        subset(*NEVER_BACK, strategy="magic")


def test_an_engine_for_strings_stretches_a_witness_that_is_too_short():
    assert len(subset("F(p & X q)", "G p", 300, strategy="IC3").witness.word) == 300


def test_tests_of_two_levels_share_the_registers_of_one_window():
    pairs = " & ".join(f"Y^{k}((p & Y^{39 - 2 * k} p) | (q & Y^{39 - 2 * k} q))" for k in range(20))
    question = pose(Relation.EMPTY, [f"F({pairs})"])
    assert len(query_for(question, None).machine.registers) < 100
    assert len(uhatsmt.empty(f"F({pairs})", strategy="SAT unrolling").witness.word) == 40
