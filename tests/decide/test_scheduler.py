"""How strategies share the cores. Stand-ins work for a given processor time, so nothing here depends on the clock."""

import time

import pytest

import uhatsmt
from uhatsmt.decide import counting, scheduler, shares, strategies
from uhatsmt.decide.findings import Proved
from uhatsmt.decide.settings import Settings
from uhatsmt.decide.strategy import Reach, Strategy
from uhatsmt.decide.strings import deciding
from uhatsmt.decide.strings.query import query_for
from uhatsmt.decide.task import Product, Task
from uhatsmt.decide.turns import Standing, Turn
from uhatsmt.evidence.question import Relation
from uhatsmt.queries.compare import pose
from uhatsmt.rewriting.attention.positional import Positional

NEXT = "inputs x\nposition p = i\nposition q = i^2\nattend j maximizing 2*(p[i] + 1)*p[j] - q[j]\naccept x[j] > 0\n"


def work(seconds):
    while time.process_time() < seconds:
        pass


@pytest.fixture
def table(monkeypatch):
    """Replaces the table by provers, each with a share and the work after which it succeeds."""

    def replace(cores, **rows):
        def prover(seconds):
            return lambda task: work(seconds) or [Proved(None)]

        provers = [Strategy(name, prover(seconds), Reach.ALL_LENGTHS) for name, (_, seconds) in rows.items()]
        monkeypatch.setattr(strategies, "STRATEGIES", provers)
        shared = {name: shares.Row((share,) * len(shares.Kind)) for name, (share, _) in rows.items()}
        monkeypatch.setattr(shares, "TABLE", shared)
        monkeypatch.setattr(scheduler, "cores", lambda: cores)

    return replace


def efforts(verdict):
    return {effort.strategy: effort.seconds for effort in verdict.stats}


@pytest.mark.slow
def test_work_follows_the_shares(table):
    table(1, large=(4, 1.6), small=(1, 100), never=(0, 0), late=(1 / 1000, 0))
    verdict = uhatsmt.equivalent("F p", "F F p", stats=True)
    assert verdict.methods == ("large",)
    assert [effort.strategy for effort in verdict.stats if effort.stopped == "gave the answer"] == ["large"]
    assert 0.1 < efforts(verdict)["small"] < 0.8
    assert set(efforts(verdict)) == {"large", "small", "trial words"}


def test_no_core_waits_while_a_strategy_does(table):
    table(2, large=(1000, 100), tiny=(1 / 1000, 0.1))
    assert uhatsmt.equivalent("F p", "F F p").methods == ("tiny",)


def test_a_large_program_gives_each_strategy_longer_before_its_share_is_cut():
    def share(formula):
        task = Task(pose(Relation.EMPTY, [formula]), range(1, 101), Settings())
        (merging,) = strategies.named_strategies(["signal merging"])
        return Turn(merging, earlier_work=3.0).share(task, shares.Kind.LOGIC, Standing(1))

    assert share(" | ".join(f"(p{k} & X q{k})" for k in range(2000))) == shares.CUT * share("p & X q")


def test_a_large_circuit_leaves_less_to_the_strategies_that_ignore_it():
    question = pose(Relation.EMPTY, [" | ".join(f"(p{k} & Y q{k})" for k in range(1000))])
    task = Task(question, range(1, 101), Settings(), endless=True)
    with_circuit = task.given(Product.CIRCUIT, query_for(question).on_words)
    for name, cut in {"lemmas": shares.CUT, "IC3": 1}.items():
        turn = Turn(*strategies.named_strategies([name]))
        before, after = (turn.share(each, shares.Kind.LOGIC, Standing(1)) for each in (task, with_circuit))
        assert before == cut * after


def test_a_strategy_that_is_far_ahead_gets_more_until_it_stalls():
    task = Task(pose(Relation.EMPTY, ["p & X q"]), range(1, 10_001), Settings())
    turn = Turn(*strategies.named_strategies(["state search"]))
    turn.reach(1000)

    def share(runner_up):
        return turn.share(task, shares.Kind.LOGIC, Standing(1001, runner_up))

    assert share(20) == shares.CUT * share(500)
    turn.latest_work = 1.0
    assert share(20) == share(500)


def test_a_witness_cuts_the_share_of_a_prover_unless_it_goes_length_by_length():
    task = Task(pose(Relation.EMPTY, ["p & X q"]), range(1, 101), Settings())
    turn = Turn(*strategies.named_strategies(["IC3"]), has_started=True)

    def share(has_witness):
        return turn.share(task, shares.Kind.LOGIC, Standing(2, has_witness=has_witness))

    assert share(True) < share(False)
    turn.reach(1)
    assert share(True) == share(False)


def test_each_strategy_has_a_share():
    assert list(shares.TABLE) == [strategy.name for strategy in strategies.STRATEGIES]


@pytest.mark.slow
def test_a_score_whose_proof_never_ends_stays_opaque(monkeypatch, tmp_path):
    monkeypatch.setattr(Positional, "_proved", lambda *_: work(100))
    (model := tmp_path / "next.uhat").write_text(NEXT)
    verdict = uhatsmt.equivalent(model, "X(x > 0)", 100, strategy="simplified encoding", timeout=30)
    assert isinstance(verdict, uhatsmt.Holds)


def test_a_product_that_never_comes_holds_up_only_those_that_need_it(monkeypatch):
    monkeypatch.setattr(deciding, "make_circuit", lambda _: work(100))
    verdict = uhatsmt.equivalent("G a", "!F !a", strategy=["IC3", "normal form"], stats=True)
    assert verdict.methods == ("normal form",)
    assert "IC3" not in efforts(verdict)


def test_a_product_that_is_given_up_starts_nothing_that_needs_it(monkeypatch):
    monkeypatch.setattr(deciding, "make_circuit", lambda _: work(100))
    monkeypatch.setattr(shares, "GRACE", 0.1)
    verdict = uhatsmt.equivalent("G a", "!F !a", strategy="SAT unrolling", stats=True)
    assert isinstance(verdict, uhatsmt.Unknown)
    assert "SAT unrolling" not in efforts(verdict)


def test_the_counts_for_each_token_share_one_timeout(monkeypatch):
    budgets, scheduled = set(), counting.scheduled

    def noting(task, ledger, budget):
        budgets.add(budget)
        return scheduled(task, ledger, budget)

    monkeypatch.setattr(counting, "scheduled", noting)
    assert uhatsmt.count("F p", "G p", 3, per_token=True, strategy="listing").by_position == (0, 4, 6)
    assert len(budgets) == 1


def test_stats_say_what_ran_and_why_it_stopped(cli):
    query = ["subset", "G(x > 0)", "!F(x <= 0)", "-n", 3, "--strategy", "sampling"]
    first, _ = cli(*query, "--stats", "--json").json["stats"]
    assert (first["strategy"], first["stopped"], first["cpu_seconds"] > 0) == ("sampling", "finished", True)
    assert "s  sampling               finished" in cli(*query, "--stats").out
    assert "stats" not in cli(*query, "--json").json
    assert "automata" in cli("count", "F p", "-n", 3, "--strategy", "automata", "--stats").out


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--radius", "0.5", "--window", "1"]])
def test_stats_add_up_the_questions_of_one_command(cli, options):
    rows = cli("robust", "G(x > 0)", "[1, 2]", *options, "--stats", "--json").json["stats"]
    assert len(rows) == len({row["strategy"] for row in rows})
    assert any(row["stopped"].startswith("ran in") and "in 1 of" not in row["stopped"] for row in rows)


@pytest.mark.parametrize("lengths", ["all", 500])
def test_stats_name_the_strategy_and_not_its_method(lengths):
    verdict = uhatsmt.subset("G(x > 1) & F(y > x)", "F(y > 1)", lengths, strategy="lemmas", stats=True)
    assert verdict.methods == ("instantiation",)
    assert [effort.strategy for effort in verdict.stats if effort.stopped == "gave the answer"] == ["lemmas"]
