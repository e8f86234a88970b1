import subprocess
import sys

import pytest

import uhatsmt
from support.claims import FAILS, HOLDS, write_claims
from uhatsmt.claims import assertions


def run_pytest(folder):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:xdist", "-W", "error"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)


def test_claims_are_tests(tmp_path):
    write_claims(tmp_path / "a.toml", HOLDS, FAILS)
    output = run_pytest(tmp_path).stdout
    assert "1 failed, 1 passed" in output
    assert "FAILED a.toml::c2" in output
    assert "refuted by [1]" in output


def test_other_projects_load_nothing_more(tmp_path):
    (tmp_path / "settings.toml").write_text("[[claim]]\nissuer = 'us'")
    (tmp_path / "cases.toml").write_text("[[case]]\nquery = 'select 1'\nexpect = 'accepted'")
    (tmp_path / "test_a.py").write_text(
        "import sys\n"
        "def test_modules():\n"
        "    ours = {name.rpartition('.')[2] for name in sys.modules if name.startswith('uhatsmt')}\n"
        "    assert ours == {'uhatsmt', 'claims', 'plugin', 'discovery'}\n"
    )
    finished = run_pytest(tmp_path)
    assert finished.returncode == 0, finished.stdout


def test_assertions_pass():
    assert assertions.assert_equivalent("G(x > 0)", "!F(x <= 0)", 3).lengths == (3,)
    assertions.assert_empty("x > 0 & x < 0", 1)
    assertions.assert_accepts("x > 0", [1])
    assertions.assert_rejects("x > 0", [0])
    assert len(assertions.assert_refuted(uhatsmt.empty("X true"), length=2).word) == 2


@pytest.mark.parametrize(
    ("failing", "message"),
    [
        (
            lambda: assertions.assert_subset("x >= 3", "x > 3"),
            r"by \[3\]\n  the first accepts it\n  the second rejects",
        ),
        (lambda: assertions.assert_holds(uhatsmt.Unknown("timed out")), "unknown: timed out"),
        (lambda: assertions.assert_refuted(uhatsmt.Unknown("timed out")), "unknown: timed out"),
        (lambda: assertions.assert_refuted(uhatsmt.empty("X true"), length=3), "refuted at length 2"),
        (lambda: assertions.assert_accepts("G(x > 0)", [1, 0]), "G fails at letter 2"),
        (lambda: assertions.assert_rejects("x > 0", [1]), r"on \[1\]: accepted"),
    ],
)
def test_assertions_fail_with_the_reason(failing, message):
    with pytest.raises(AssertionError, match=message):
        failing()
