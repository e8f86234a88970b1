import json
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.claims import FAILS, HOLDS, write_claims
from support.paths import ENCODINGS, ROOT
from uhatsmt.claims import attempt, cache, judging, runner
from uhatsmt.claims.commands import Reply
from uhatsmt.claims.runner import check
from uhatsmt.processes.executors import scheduler

RISES = {"query": "empty 'x[1] > x + y'", "lengths": "1..3", "expect": "refuted"}
RUN = {"query": "run 'G(x > 0)' [1,2]", "expect": "accepted"}
ROBUST = {"query": "robust 'x > 0' [1] --radius 2", "expect": "refuted"}
TIES = {"query": "ties bundled:strings/tie_leftmost.uhat", "expect": "refuted"}
STRINGS = {"query": "equiv F(a) (a) --alphabet a,b", "expect": "refuted"}
POINT = {"query": "feasible '2*x = 1'", "expect": "holds"}


@pytest.fixture
def outcome(tmp_path):
    def run(claim, **options):
        return check(write_claims(tmp_path / "a.toml", claim), **{"cache": tmp_path / "cache"} | options).outcomes[0]

    return run


@pytest.mark.slow_after(2)
@pytest.mark.parametrize(
    ("claim", "result", "message"),
    [
        (HOLDS, "passed", "holds for lengths 1..2"),
        (FAILS, "failed", "expected holds, but: refuted by [1]"),
        (HOLDS | {"expect": "refuted"}, "failed", "but: holds"),
        (HOLDS | {"query": "empty absent.json"}, "invalid", "absent.json: No such file"),
        (HOLDS | {"query": "emtpy x"}, "invalid", "No such command"),
        (HOLDS | {"query": "empty x --help"}, "invalid", "printed no JSON"),
        (HOLDS | {"prepare": ["empty x"]}, "invalid", "must succeed"),
        ({"query": "threshold order --table 0110", "expect": "holds"}, "invalid", "gives no verdict"),
        ({"query": "threshold order --table 0110", "expect": "done"}, "passed", "done"),
        (HOLDS | {"query": HOLDS["query"] + " --cross-check"}, "passed", "second opinion confirms lengths 1..2"),
        (RISES | {"witness": [[10, 0.5], ["43/4", 0]]}, "passed", "refuted by"),
        (RISES | {"witness": [[10, 0.1], [10.1, 0]]}, "failed", "is no counterexample"),
        (RISES | {"witness": [[0, 0], [1, 0]], "assume": "x > 5"}, "failed", "is no counterexample"),
        (RISES | {"witness": [[0, 0], [1, 0], [0, 0]]}, "failed", "the shortest has length 2"),
        (RISES | {"witness": [[0, 0], ["sqrt(2)", 0]]}, "failed", "irrational"),
        (RISES | {"witness": [[0, 0], [99, 0]], "query": "empty 'x[1] > x + y' -m 6"}, "failed", "size is above 6"),
        (RISES | {"witness": [1, 2]}, "invalid", "witness: the word: letter 1: expected 2 numbers"),
        (ROBUST | {"witness": ["-1/2"]}, "passed", "refuted by"),
        (ROBUST | {"witness": [-2]}, "failed", "is no counterexample"),
        (STRINGS | {"witness": "ba"}, "passed", "refuted by"),
        (STRINGS | {"witness": "ab"}, "failed", "is no counterexample"),
        (TIES | {"witness": ["b", "a"]}, "passed", "refuted by"),
        (TIES | {"witness": ["a", "a"]}, "failed", "is no counterexample"),
        ({"query": "run x [0]", "expect": "refuted", "witness": [0]}, "invalid", "use values"),
        (RUN | {"values": {"length": 2, "accepted": True}, "at_most": {"length": 2}}, "passed", "accepted"),
        (RUN | {"values": {"accepted": 1}}, "failed", "expected accepted to be 1"),
        (RUN | {"values": {"lenght": 2}}, "failed", "the answer has no lenght"),
        (RUN | {"at_most": {"length": 1.5}}, "failed", "at most"),
        (RUN | {"at_least": {"length": 3}}, "failed", "at least"),
        (POINT | {"values": {"point.x": 0.5}}, "passed", "holds"),
        (POINT | {"values": {"point.x": 0.6}}, "failed", "expected point.x"),
        (HOLDS | {"values": {"lengths.2": 2}}, "passed", "holds"),
        (HOLDS | {"values": {"lengths": [1]}}, "failed", "expected lengths"),
    ],
)
def test_judging(outcome, claim, result, message):
    found = outcome(claim)
    assert (found.result, message in found.message) == (result, True), found.message


@pytest.mark.parametrize(("witness", "result"), [("ab", "passed"), ("bb", "failed")])
def test_a_tie_in_a_program_is_replayed(outcome, tmp_path, witness, result):
    (tmp_path / "p.brasp").write_text("alphabet a b\nA = symbol a\nC = rightmost(true, A@j)\noutput C")
    assert outcome({"query": "ties p.brasp", "expect": "refuted", "witness": witness}).result == result


@pytest.mark.parametrize("expect", ["holds", "refuted"])
def test_unknown_never_passes_and_is_not_kept(outcome, expect):
    claim = HOLDS | {"timeout": 0.000001, "expect": expect}
    assert [(found.result, found.cached) for found in (outcome(claim), outcome(claim))] == [("unknown", False)] * 2


def test_a_witness_that_may_not_be_shortest_fails_no_claim(outcome, monkeypatch):
    late = Reply(1, {"verdict": "refuted", "witness": {"word": [["1"]] * 3, "shortest": False}})
    monkeypatch.setattr(judging, "reply_to", lambda command: late)
    assert outcome({"query": "empty x", "expect": "refuted", "witness": [1]}).result == "unknown"


def test_a_failure_is_not_kept(outcome):
    assert [(found.result, found.cached) for found in (outcome(FAILS), outcome(FAILS))] == [("failed", False)] * 2


def test_prepared_files_reach_the_query(outcome):
    claim = {"prepare": ["compile 'G(x > 0)' -o {tmp}/a.json"], "query": "run {tmp}/a.json [1,0]", "expect": "rejected"}
    assert [(found.passed, found.cached) for found in (outcome(claim), outcome(claim))] == [(True, False), (True, True)]


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("keys", [{"assume": "a.ltl"}, {"query": "empty 'x > 0' --assume=a.ltl"}])
def test_the_cache_follows_content_not_dates(tmp_path, outcome, keys):
    claim, path = {"query": "empty 'x > 0'", "lengths": 1, "expect": "holds"} | keys, tmp_path / "a.ltl"
    path.write_text("x < 0")
    assert outcome(claim).passed
    os.utime(path, (5, 5))
    assert outcome(claim).cached
    path.write_text("x < 9")
    os.utime(path, (5, 5))
    assert outcome(claim).result == "failed"


@pytest.mark.slow
def test_the_cache_follows_the_product_and_the_options(tmp_path, outcome, monkeypatch):
    outcome(HOLDS)
    assert outcome(HOLDS).cached
    assert not outcome(HOLDS, cache=False).cached
    assert outcome(HOLDS, cross_check=True).answer["confirmed"] == [1, 2]
    for entry in (tmp_path / "cache").iterdir():
        entry.write_text("[")
    assert not outcome(HOLDS).cached
    monkeypatch.setattr(cache.metadata, "version", lambda name: "next")
    cache.product_digest.cache_clear()
    try:
        assert not outcome(HOLDS).cached
    finally:
        cache.product_digest.cache_clear()


@pytest.mark.slow
def test_a_file_that_changes_during_the_run_is_not_vouched_for(tmp_path, outcome, monkeypatch):
    (tmp_path / "a.ltl").write_text("false")
    confined = attempt.confined

    def edited_meanwhile(*arguments):
        result = confined(*arguments)
        (tmp_path / "a.ltl").write_text("true")
        return result

    monkeypatch.setattr(attempt, "confined", edited_meanwhile)
    claim = {"query": "empty a.ltl", "expect": "holds"}
    assert [outcome(claim).result, outcome(claim).result] == ["passed", "failed"]


@pytest.mark.slow
def test_an_interrupted_run_resumes(tmp_path):
    path = write_claims(tmp_path / "a.toml", HOLDS, FAILS)

    def interrupt(outcome):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        check(path, cache=tmp_path / "cache", on_outcome=interrupt)
    assert [outcome.cached for outcome in check(path, cache=tmp_path / "cache").outcomes] == [True, False]


@pytest.mark.slow
@pytest.mark.parametrize("threads", [False, True])
def test_a_dying_claim_costs_only_itself(tmp_path, threads):
    os.mkfifo(tmp_path / "slow.ltl")
    with (tmp_path / "greedy.ltl").open("wb") as file:
        file.truncate(250 << 20)
    slow, greedy = {"query": "empty slow.ltl", "timeout": 0.1}, {"query": "empty greedy.ltl", "timeout": 60}
    path = write_claims(tmp_path / "a.toml", HOLDS | slow, HOLDS | greedy, HOLDS | {"timeout": 60})
    with ThreadPoolExecutor(2) as pool:
        report = check(path, jobs=2, executor=pool if threads else None, cache=False, memory=200, timeout=0.1)
    assert [outcome.result for outcome in report.outcomes] == ["unknown", "unknown", "passed"]
    assert "memory" in report.outcomes[1].message


def test_a_killed_claim_is_unknown(outcome, monkeypatch):
    monkeypatch.setattr(judging, "reply_to", lambda command: os.kill(os.getpid(), signal.SIGKILL))
    assert outcome(HOLDS).result == "unknown"


@pytest.mark.slow
def test_the_deadline_holds_when_the_last_worker_dies(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(runner, "_GRACE_SECONDS", 0.2)
    path = write_claims(tmp_path / "a.toml", *[HOLDS] * 50)
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster,
        scheduler(cluster.scheduler_address) as executor,
    ):
        cluster.scale(0)
        cluster.sync(cluster._correct_state)
        report = check(path, executor=executor, cache=False, timeout=0.1)
    assert [outcome.message for outcome in report.outcomes] == ["no worker has answered for 0.3 s"] * 50
    assert report.result == "unknown"


@pytest.mark.slow
def test_changing_one_weight_fails_the_bundled_claim_with_a_witness(tmp_path):
    shutil.copytree(ENCODINGS, tmp_path / "encodings")
    shutil.copytree(ROOT / "problems", tmp_path / "problems")
    arguments = {"paths": tmp_path, "select": "proposition-12-transformer", "cache": tmp_path / "cache"}
    assert check(**arguments).passed
    model = json.loads((path := tmp_path / "encodings" / "greater.json").read_text())
    model["accept"][-1] = "1001/1000" if str(model["accept"][-1]) == "1" else "-1001/1000"
    path.write_text(json.dumps(model))
    (outcome,) = check(**arguments).outcomes
    assert outcome.result == "failed"
    assert len(outcome.answer["witness"]["word"]) == 1
