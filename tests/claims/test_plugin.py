import subprocess
import sys

import pytest

import uhatsmt
from support.claims import FAILS, HOLDS, write_claims
from uhatsmt.claims import assertions


def run_pytest(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:xdist", "-W", "error", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)


@pytest.mark.slow
def test_claims_are_tests(tmp_path):
    write_claims(tmp_path / "a.toml", HOLDS, FAILS)
    output = run_pytest(tmp_path).stdout
    assert "1 failed, 1 passed" in output
    assert "FAILED a.toml::c2" in output
    assert "refuted by [1]" in output


def test_other_projects_load_nothing_more(tmp_path):
    (tmp_path / "settings.toml").write_text("[[claim]]\nissuer = 'us'")
    (tmp_path / "cases.toml").write_text("[[case]]\nquery = 'select 1'\nexpect = 'accepted'")
    (tmp_path / "config.toml").write_text('[claims]\nquery = "select * from claims"')
    (tmp_path / "jwt.claims.toml").write_text("issuer = 'us'")
    (tmp_path / "broken.toml").symlink_to("gone")
    (tmp_path / "test_a.py").write_text(
        "import sys\n"
        "def test_modules():\n"
        "    ours = {name.rpartition('.')[2] for name in sys.modules if name.startswith('uhatsmt')}\n"
        "    assert ours == {'uhatsmt', 'claims', 'plugin', 'discovery', 'errors', 'advice'}\n"
    )
    finished = run_pytest(tmp_path)
    assert finished.returncode == 0, finished.stdout


def test_another_projects_claims_and_options_stay_its_own(tmp_path):
    (tmp_path / "insurance.claims.toml").write_text("[[claim]]\nname = 'a'\nquery = 'select 1'\nexpect = 'accepted'")
    (tmp_path / "conftest.py").write_text(
        "def pytest_addoption(parser):\n"
        "    parser.addoption('--claims-cache', type=int)\n"
        "    parser.addoption('--claims-root', action='store_true')\n"
    )
    (tmp_path / "test_a.py").write_text("def test_a(pytestconfig):\n    assert pytestconfig.option.claims_cache == 3")
    finished = run_pytest(tmp_path, "--claims-cache", "3")
    assert (finished.returncode, "1 passed" in finished.stdout) == (0, True), finished.stdout + finished.stderr


@pytest.mark.slow
def test_options_and_hints(tmp_path):
    (project := tmp_path / "project").mkdir()
    (tmp_path / "a.ltl").write_text("G(next(x) > x)")
    write_claims(project / "a.toml", HOLDS | {"query": "empty ../a.ltl"})
    output = run_pytest(project, "--claims-root=..", "--claims-cache", "kept").stdout
    assert "1 passed" in output
    assert "a.toml::c1: hint: ../a.ltl" in output
    assert len(list((project / "kept").iterdir())) == 1


@pytest.mark.slow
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
