import socket

import pytest

from support.claims import HOLDS, write_claims
from uhatsmt.claims import judging
from uhatsmt.claims.claim import project_of
from uhatsmt.claims.runner import check
from uhatsmt.errors import InputError


@pytest.fixture
def project(tmp_path):
    """A repository with a folder of claims, and private files in it and beside it."""
    for folder in ("claims", ".git", "__pycache__"):
        (tmp_path / "project" / folder).mkdir(parents=True)
    for name in ("private.txt", "private.ltl", "private.csv", "project/.private.txt", "project/.git/private.txt"):
        (tmp_path / name).write_text("the secret word\n")
    (tmp_path / "project" / "link.txt").symlink_to("../private.txt")
    return tmp_path / "project"


def outcome(project, claim, **options):
    return check(write_claims(project / "claims" / "a.toml", claim), **{"cache": False} | options).outcomes[0]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "a.toml"}


@pytest.mark.parametrize("target", ["new.json", "../__pycache__/a.json", "{tmp}/../a.json", "ABSOLUTE"])
def test_a_claim_writes_only_in_its_scratch_folder(project, target):
    before, target = contents(project), target.replace("ABSOLUTE", str(project / "a.json"))
    found = outcome(project, {"query": ["compile", "G(x > 0)", "-o", target], "expect": "done"}, root=project)
    assert (found.result, "outside the folders that may be written" in found.message) == ("invalid", True)
    assert contents(project) == before


@pytest.mark.slow_after(4)
@pytest.mark.parametrize(
    "keys",
    [
        {"query": "run x ../../private.txt"},
        {"query": "run x ../../private.csv"},
        {"query": "run x ../link.txt"},
        {"query": "run x ../.private.txt"},
        {"query": "run x ../.git/private.txt"},
        {"query": "empty ../../private.ltl"},
        {"query": "empty x", "assume": "../../private.ltl"},
        {"query": "empty x", "witness": "../../private.txt"},
        {"query": "empty x", "prepare": ["feasible ../../private.txt"]},
        {"query": "threshold svm ../../private.csv"},
        {"query": "threshold machine ../../private.txt -n 1"},
        {"query": "threshold perceptron --file ../../private.txt"},
    ],
)
def test_a_claim_reads_only_its_project(project, keys):
    found = outcome(project, keys | {"expect": "refuted"})
    assert (found.result, "--root" in found.message) == ("invalid", True), found.message
    assert "secret" not in str(found.to_json())


@pytest.mark.slow
def test_a_root_widens_reading_and_the_cache_does_not(project, cli):
    (project / "near.ltl").write_text("x > 1")
    (project.parent / "far.ltl").write_text("x > 0")
    claim, cache = HOLDS | {"query": "subset ../near.ltl ../../far.ltl"}, project.parent / "cache"
    assert outcome(project, claim, root=project.parent, cache=cache).passed
    assert outcome(project, claim, cache=cache).result == "invalid"
    assert cli("check", project, "--no-cache", "--root", project.parent / "far.ltl").status == 0
    with pytest.raises(InputError, match="no such root"):
        outcome(project, claim, root=project / "absent")


def test_how_far_a_project_reaches(tmp_path, monkeypatch):
    home = tmp_path.resolve()
    (folder := home / "work" / "paper" / "code" / "claims").mkdir(parents=True)
    (home / ".git").mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(home)
    assert project_of(folder, home) == folder
    monkeypatch.chdir(home / "work")
    assert project_of(folder, folder).name == "work"
    (folder.parent / "pyproject.toml").touch()
    assert project_of(folder, folder).name == "code"
    (home / "work" / "paper" / ".git").touch()
    assert project_of(folder, folder).name == "paper"
    assert project_of(folder, home / "work").name == "work"


def test_a_claim_cannot_connect(project, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setattr(judging, "reply_to", lambda command: socket.socket().connect(server.getsockname()))
        assert outcome(project, HOLDS).message == "a claim cannot use the network"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
