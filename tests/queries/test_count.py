import os
import signal
import time

import pytest

from support.processes import GROWING_TIMEOUTS
from uhatsmt import InputError, InternalError, UndecidedError, count
from uhatsmt.decide import prefixes
from uhatsmt.decide.counting import Tally
from uhatsmt.decide.findings import Counted, Progress, Proved
from uhatsmt.decide.values import deciding

PARITY = "bundled:strings/parity.sfa"


def test_it_counts_the_strings_of_a_language(cli):
    assert count(PARITY, 6).count == 32
    found = cli("count", PARITY, "-n", "1..3", "--json").json
    assert [(row["count"], row["total"]) for row in found["by_length"]] == [(1, 2), (2, 4), (4, 8)]
    assert (found["count"], found["total"], found["share"]) == (7, 14, "1/2")


def test_two_languages_give_an_accuracy(cli):
    assert cli("count", "F p", "p", "-n", 3).out == "length 3: the answers differ on 3 of 8 strings; accuracy 62.5%\n"
    assert count("F p", "p", 3).accuracy * 8 == 5


def test_a_letter_is_a_set_of_propositions():
    found = count("G(p -> q)", "4")
    assert (found.count, found.total) == (3**4, 4**4)


@pytest.mark.slow
def test_an_assumption_narrows_the_total():
    found = count("F(p & q)", 4, assume="G(p -> q)")
    assert (found.count, found.total) == (3**4 - 2**4, 3**4)
    assert count("p", "1..2", assume="X p").by_length[0].share is None
    with pytest.raises(InputError, match="no word satisfies"):
        count("p", 2, assume="false")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["x > 1", "-n", 2], "reads numbers"), ([PARITY], "say which"), (["p", "-n", 1, "--strategy", "x"], "listing")],
)
def test_bad_questions_are_refused(cli, arguments, message):
    outcome = cli("count", *arguments)
    assert outcome.status == 2 and message in outcome.err


def test_a_formula_about_outputs_counts_its_failures(cli, tmp_path):
    (model := tmp_path / "m.uhat").write_text("alphabet a, b\nattend rightmost j < i\ny = a[j]\noutput y\n")
    assert count(model, "G(y = a)", 6).count == 2**6 - 2
    assert count(model, "G(Y true -> y = a[-1])", 200).count == 0
    line = cli("count", model, "G(y = 0)", "-n", 3, "--alphabet", "a,b").out
    assert line == "length 3: the formula fails on 6 of 8 strings; accuracy 25%\n"


def test_a_formula_about_acceptance_counts_its_failures():
    first = "bundled:strings/first.uhat"
    assert count(first, "accepted = 1 <-> F a", 5).count == count(first, "F a", 5).count > 0


def test_an_unfinished_count_gives_bounds(cli, monkeypatch):
    def stuck(task):
        yield Progress(task.lengths[-1], 0.5, at_least=1000, at_most=5000)
        yield Counted(19, 15)

    monkeypatch.setattr(deciding, "count_by_listing", stuck)
    outcome = cli("count", "F p", "-n", "19..20", "--strategy", "listing", "--json")
    assert (outcome.status, outcome.json["at_least"], outcome.json["at_most"]) == (3, 1015, 5015)
    with pytest.raises(UndecidedError, match="at least 1000 and at most 5000") as error:
        count("F p", 20, strategy="listing")
    assert error.value.at_most == 5000


@pytest.mark.slow
def test_the_bounds_of_a_listing_enclose_the_count():
    lines = []
    for timeout in GROWING_TIMEOUTS:
        with pytest.raises(UndecidedError) as error:
            count("F(p & X p)", 44, strategy="listing", timeout=timeout, progress=lines.append)
        if lines and error.value.at_least:
            break
    assert error.value.at_least <= count("F(p & X p)", 44).count <= error.value.at_most <= 2**44
    assert "length 44" in lines[-1]


def test_a_piece_that_is_killed_leaves_bounds_and_its_reason(monkeypatch):
    counted = prefixes._count

    def dying(task, length, prefix):
        if length == 10 and not any(prefix):
            os.kill(os.getpid(), signal.SIGKILL)
        return counted(task, length, prefix)

    monkeypatch.setattr(prefixes, "_count", dying)
    with pytest.raises(UndecidedError, match=r"(killed|SIGKILL).*\(at length 10\)") as raised:
        count("true", 10, alphabet="ab", strategy="cube and conquer", jobs=2, stats=True)
    assert (raised.value.at_least, raised.value.at_most) == (1024 - 64, 1024)
    assert raised.value.stats[0].stopped.startswith("gave up")
    assert "shorter lengths" in raised.value.advice


@pytest.mark.slow
def test_the_statistics_include_the_work_of_the_pieces(monkeypatch):
    counted = prefixes._count

    def slow(task, length, prefix):
        while length == 10 and time.process_time() < 0.05:
            pass
        return counted(task, length, prefix)

    monkeypatch.setattr(prefixes, "_count", slow)
    found = count("true", 10, alphabet="ab", strategy="cube and conquer", jobs=2, stats=True)
    assert found.stats[0].seconds > 16 * 0.04


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (Counted(5, 3), Proved(None)),
        (Progress(5, 0.5, 3, 19), Proved(range(5, 6))),
        (Progress(5, 0.5, 3, 19), Counted(5, 20)),
        (Progress(5, 0.5, 3, 19), Progress(5, 0.9, 0, 2)),
    ],
)
def test_no_finding_overrides_one_that_contradicts_it(first, second):
    found = Tally((4, 5, 6), 2)
    found.record(first, "listing")
    found.record(Proved(range(6, 7)), "IC3")
    found.check_agreement()
    found.record(second, "tokens")
    with pytest.raises(InternalError, match="disagree on the count at length 5"):
        found.check_agreement()


def test_jobs_compare_a_position_table_with_a_rasp_program(tmp_path):
    lines = ["alphabet a, b", "end_marker off", "position p = table(0, 0, 0, 0, 0, 0, 0, 0, 1)"]
    (model := tmp_path / "m.uhat").write_text("\n".join([*lines, "y = max(a, p)", "output y"]))
    (program := tmp_path / "p.rasp").write_text('y = 1 if tokens == "a" else 0;')
    assert count(model, program, 9, strategy="cube and conquer", jobs=2).count == 2**8


@pytest.mark.slow
def test_jobs_spread_a_count():
    options = {"alphabet": "abc", "strategy": "cube and conquer", "jobs": 2}
    assert count("count(a) > count(b)", [2, 9], **options).count == 3 + (3**9 - 3139) // 2
