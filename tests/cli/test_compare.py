import os
import pty
import subprocess
import sys

import pytest

from support.paths import ENCODINGS
from uhatsmt.processes.workers import Budget, confined
from uhatsmt.solvers import cvc5_solver

DOUBLE, NEIGHBOURS = ENCODINGS / "double.json", "G(wnext(x) > 2*x)"


def test_holds_names_its_lengths(cli):
    outcome = cli("equiv", DOUBLE, NEIGHBOURS, "-n", "1..2", "--json")
    assert (outcome.status, outcome.json["verdict"], outcome.json["lengths"]) == (0, "holds", [1, 2])


def test_refuted_says_who_accepts(cli):
    outcome = cli("equiv", DOUBLE, NEIGHBOURS)
    assert outcome.status == 1
    assert f"rejected by {DOUBLE}" in outcome.out


@pytest.mark.slow
def test_an_irrational_model_is_no_witness(cli):
    outcome = cli("empty", "x*x + y*y == 3", "-n", "1", "--json", "--timeout", "10")
    assert (outcome.status, outcome.json["verdict"]) == (3, "unknown")
    assert "witness" not in outcome.json


def test_a_formula_may_start_with_a_minus_sign(cli):
    assert cli("equiv", "-x > 0", "-n*x > 0", "-n", "2").status == 0


def test_a_strong_next_that_empties_a_formula_gets_a_hint(cli):
    assert "wnext" in cli("empty", "G(next(x) > x)").out


@pytest.mark.parametrize("encoding", ["simplified", "plain"])
@pytest.mark.parametrize(("lengths", "status"), [("1..2", "unsat"), ("1..4", "sat")])
def test_the_script_gets_the_same_verdict_from_another_solver(cli, tmp_path, encoding, lengths, status):
    path = tmp_path / "query.smt2"
    cli("equiv", DOUBLE, "G(-2/7*wnext(x) < -4/7*x)", "-n", lengths, "--encoding", encoding, "--emit-smt2", path)
    assert path.read_text().endswith("(check-sat)\n")
    assert confined(lambda: cvc5_solver.solve_script(path.read_text()).status, Budget()) == status


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["x > 0", "--timout", "1"], "--timout"),
        (["x > 0", "--timeout", "-1"], "timeout"),
        (["x > 0", "-n"], "-n"),
        (["x > 0", "-n", "all"], "--emit-proof"),
        (["x > 0", "--inputs", "x,x"], "repeated"),
        (["missing.json"], "missing.json"),
        (["x > 1/0"], "division by zero"),
        (["x > 1e999999999"], "limit"),
        (["x > 9^9^9^9"], "limit"),
        (["G(x > 1/(i - 2))", "-n", "1..8"], "division by zero"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_the_output_whole(cli, tmp_path, arguments, cause):
    path = tmp_path / "old.smt2"
    path.write_text("old")
    outcome = cli("empty", "--json", "--emit-smt2", path, *arguments)
    assert (outcome.status, path.read_text()) == (2, "old")
    assert cause in outcome.err
    assert cause in outcome.json["error"]


@pytest.mark.slow
def test_a_terminal_sees_progress():
    ours, theirs = pty.openpty()
    arguments = [
        "equiv",
        DOUBLE,
        NEIGHBOURS,
        "--assume",
        "x > 0",
        "-n",
        "900",
        "--encoding",
        "plain",
        "--timeout",
        "1.5",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "uhatsmt", *arguments], stdout=subprocess.PIPE, stderr=theirs, check=False
    )
    assert done.returncode == 3
    assert b"length 900 is open" in os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)


def test_the_list_of_commands_loads_no_numpy():
    code = "import sys; from uhatsmt.cli.main import cli, execute; execute(cli, ['--help']); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "uhatsmt.cli.describe" in printed and "numpy" not in printed


@pytest.mark.slow
def test_a_rational_query_loads_no_heavy_library():
    code = f"import sys, uhatsmt; uhatsmt.equivalent({str(DOUBLE)!r}, {NEIGHBOURS!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"sympy", "flint", "numpy", "pysmt", "cvc5"}.intersection(loaded)
