import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from support.claims import FAILS, HOLDS, write_claims

UNKNOWN = HOLDS | {"timeout": 0.000001}
INVALID = {"query": ["empty", "<b>\x01.json"], "expect": "holds"}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("UHATSMT_CACHE", str(tmp_path / "cache"))


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("claims", "status"), [([HOLDS], 0), ([HOLDS, UNKNOWN], 3), ([FAILS, UNKNOWN], 1), ([FAILS, INVALID], 2)]
)
def test_the_worst_result_is_the_exit_status(cli, tmp_path, claims, status):
    assert cli("check", write_claims(tmp_path / "a.toml", *claims)).status == status


@pytest.mark.slow
def test_the_table_keeps_the_order_and_explains_failures(cli, tmp_path):
    path = write_claims(tmp_path / "a.toml", HOLDS, FAILS | {"source": "Lemma 1"})
    cli("check", path, "-k", "c1")
    lines = cli("check", path, "--jobs", 2).out.splitlines()
    assert lines[0].split()[:3] == ["passed", "c1", "cached"]
    assert lines[1].startswith("failed   c2")
    assert lines[3:5] == [f"{path}: c2 (Lemma 1)", "  uhatsmt subset 'G(x > 0)' 'G(x > 1)' -n 1..2"]
    assert lines[-1].startswith("1 passed, 1 failed in")
    assert "cached" not in cli("check", path, "--no-cache").out


@pytest.mark.slow
def test_json_and_junit(cli, tmp_path):
    path = write_claims(tmp_path / "a.toml", HOLDS | {"name": "a < b & c"}, FAILS, UNKNOWN, INVALID)
    data = cli("check", path, "--json", "--junit", tmp_path / "out.xml").json
    assert data["counts"] == {"passed": 1, "unknown": 1, "failed": 1, "invalid": 1, "error": 0}
    assert data["claims"][1]["answer"]["witness"]["word"] == [["1"]]
    (suite,) = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["4", "2", "1"]
    assert [[fault.tag for fault in case] for case in suite] == [[], ["failure"], ["failure"], ["error"]]
    assert suite[0].get("name") == "a < b & c"


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("claim", [HOLDS, HOLDS | {"expect": "refuted"}])
def test_hints_are_shown(cli, tmp_path, claim):
    path = write_claims(tmp_path / "a.toml", claim | {"query": "empty 'G(next(x) > x)'"})
    (hint,) = cli("empty", "G(next(x) > x)", "-n", 1, "--json").json["hints"]
    for _ in ("afresh", "from the cache"):
        assert f"hint: {hint}" in cli("check", path, "--junit", tmp_path / "out.xml").out
        assert ElementTree.parse(tmp_path / "out.xml").findtext(".//system-out") == f"hint: {hint}"


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["closed pipe", "full disk"])
def test_lost_output_does_not_lose_the_junit_file(tmp_path, fault):
    reading, writing = os.pipe()
    os.close(reading)
    if fault == "full disk":
        os.close(writing)
        if not os.access("/dev/full", os.W_OK):
            pytest.skip("this system has no /dev/full")
        writing = os.open("/dev/full", os.O_WRONLY)
    path = write_claims(tmp_path / "a.toml", HOLDS, FAILS)
    command = [sys.executable, "-m", "uhatsmt", "check", path, "--junit", tmp_path / "out.xml"]
    status = subprocess.run(command, stdout=writing, timeout=60).returncode
    os.close(writing)
    root = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert (status in (0, 1), root.get("tests"), root.get("failures")) == (False, "2", "1")


def test_no_path_means_the_bundled_claims(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "Lemma 13" in cli("check", "--list").out
    assert cli("check", "-k", "lemma-13-as-printed").status == 0


def test_bad_usage(cli, tmp_path):
    assert "found no claims" in cli("check", tmp_path).err
    assert "jobs must be" in cli("check", write_claims(tmp_path / "a.toml", HOLDS), "--jobs", 0).err
