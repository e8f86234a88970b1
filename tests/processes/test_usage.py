import time

from support.processes import linux_only
from uhatsmt.decide.asking import ask
from uhatsmt.decide.settings import Settings
from uhatsmt.evidence.question import Relation
from uhatsmt.processes.workers import Budget, Ended, Workers, attempted, confined
from uhatsmt.queries.compare import pose
from uhatsmt.solvers.interruption import interrupted_after
from uhatsmt.solvers.z3_solver import solve_script


def holding(mebibytes):
    held = b"x" * (mebibytes << 20)
    time.sleep(60)
    yield len(held)


@linux_only
def test_the_cap_is_for_all_workers_together_and_the_largest_goes():
    with Workers(Budget(30, memory=200)) as workers:
        small, large, _ = (workers.start(lambda size=size: holding(size)) for size in (60, 120, 60))
        assert workers.receive() == (large, Ended("reached the memory cap of 200 MiB"))
        assert workers.receive(0.2) is None
        assert small in workers.children


@linux_only
def test_the_workers_of_a_worker_count_too():
    def nested():
        yield confined(lambda: list(holding(150)), Budget(30))

    with Workers(Budget(30, memory=100)) as workers:
        workers.start(nested)
        assert "was killed, or reached the memory cap of 100 MiB" in workers.receive()[1].reason


@linux_only
def test_what_the_caller_holds_does_not_count():
    held = b"x" * (200 << 20)
    assert confined(lambda: time.sleep(0.2) or len(held), Budget(memory=50)) == len(held)


def test_diagrams_fit_under_a_small_cap(cli):
    assert cli("count", "F(p & X q)", "-n", "1..30", "--strategy", "value diagrams", "--memory", 256).status == 0


def test_a_limit_of_work_does_not_run_while_its_process_waits():
    with interrupted_after(0.05, lambda: None) as was_interrupted:
        time.sleep(0.2)
    assert not was_interrupted.is_set()


def test_a_solver_is_stopped_at_its_limit():
    cubes = "(declare-const x Int)(declare-const y Int)(declare-const z Int)"
    script = cubes + "(assert (= (+ (* x x x) (* y y y) (* z z z)) 114))"
    assert confined(lambda: solve_script(script, seconds=0.1), Budget(30)).reason == "timeout"


def test_an_attempt_ends_by_its_work_and_not_by_the_clock():
    assert attempted(lambda: time.sleep(0.3) or "done", 0.1, Budget()) == "done"
    assert attempted(lambda: sum(range(1 << 60)), 0.1, Budget()) is None


def test_a_query_can_be_given_a_limit_of_work():
    hard = pose(Relation.EMPTY, ["x*x*x + y*y*y = z*z*z & x*y*z > 0"], None, None, None)
    verdict = ask(hard, 1, Settings(timeout=600), work=0.2)
    assert verdict.verdict == "unknown" and "timed out" not in verdict.reason
