"""Mutation tests of the checker. Prints each mutant that no test kills, unless harmless.toml says why it may live.

Usage: python -m scripts.mutants RESULTS [FILE ...], where a FILE is such as terms.py or meaning/rasp.py.
RESULTS is a folder outside the repository. A run resumes from it, and tries a survivor only on changed test files.
It takes a kill on trust while the function and the test's name stay the same, so use an empty folder for a final count.
"""

import gc
import json
import sys
import tomllib
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from typing import Any

import pytest

from scripts.mutants.making import Mutant, functions_in, mutants_of
from scripts.mutants.running import INSTALLING, Baseline, Runner

_ROOT = Path(__file__).resolve().parents[2]
_CHECKER = _ROOT / "uhatsmt" / "checker"
# These search for certificates or start workers, which would take most of the time.
_SLOW = ["arithmetic", "certificates", "coverage", "planted_faults", "statements", "strength"]
_OUTCOMES = ["killed", "timed out", "harmless", "not judged"]


class Journal:
    """A dictionary on disk, which loses nothing if the run is cut short."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.entries: dict[str, Any] = dict(map(json.loads, path.read_text().splitlines())) if path.exists() else {}

    def record(self, key: str, value: object) -> None:
        self.entries[key] = value
        with self._path.open("a") as file:
            print(json.dumps([key, value]), file=file)


def _digest(*paths: Path) -> str:
    return sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


def _file_of(mutant: Mutant) -> str:
    return Path(str(mutant.module.__file__)).relative_to(_CHECKER).as_posix()


def _harmless() -> set[tuple[str, str, str]]:
    files = tomllib.loads(Path(__file__).with_name("harmless.toml").read_text())
    return {
        (file, group["in"], change)
        for file, groups in files.items()
        for group in groups
        for change in group["changes"].strip().splitlines()
    }


class Trial:
    """Tries mutants on the tests that run their lines."""

    def __init__(self, session: pytest.Session, results: Path) -> None:
        self._runner, self._journal = Runner(session, _CHECKER), Journal(results / "mutants.jsonl")
        self._tests = {test.nodeid: test for test in session.items}
        self._digests = {name: _digest(test.path) for name, test in self._tests.items()}
        self._baselines = self._measured(Journal(results / "baselines.jsonl"))
        self._kills = Counter[tuple[str, ...]]()  # of each test, in each file and each scope
        for name in dict.fromkeys(name for each in self._baselines.values() for name in each.modules):
            with suppress(ImportError):  # an extension may list modules that cannot be imported by name
                import_module(name)
        self._functions = functions_in(_CHECKER)
        gc.freeze()  # a collection would copy all the memory of a fork

    def _measured(self, journal: Journal) -> dict[str, Baseline]:
        sources, baselines = _digest(*sorted(_CHECKER.rglob("*.py"))), {}
        for name, test in self._tests.items():
            if (key := f"{name} {self._digests[name]} {sources}") not in journal.entries:
                journal.record(key, asdict(self._runner.baseline(test)))
            baselines[name] = Baseline(**journal.entries[key])
        return baselines

    def outcome(self, mutant: Mutant) -> str | None:
        """None for a survivor."""
        file = _file_of(mutant)
        key = f"{file} {mutant.scope} {mutant.digest} {mutant.change}"
        known = self._journal.entries.get(key, {})
        if known.get("killer") not in (*self._tests, INSTALLING):
            names = [name for name in self._reaching(mutant) if self._digests[name] not in known.get("passed", ())]
            tests = [(self._tests[name], 1 + 2 * self._baselines[name].seconds) for name in names]
            end = self._runner.killer(partial(mutant.install, self._functions), tests) if tests else None
            if end and end[0] == INSTALLING and mutant.lines:  # only the definition of a constant is run then
                pytest.exit(f"{key} cannot be installed")
            known = {"killer": end[0], "is_late": end[1]} if end else {"passed": sorted(set(self._digests.values()))}
            self._journal.record(key, known)
        if "killer" not in known:
            return None
        self._kills.update([(known["killer"], file), (known["killer"], file, mutant.scope)])
        return "timed out" if known["is_late"] else "killed"

    def _reaching(self, mutant: Mutant) -> list[str]:
        """Quick tests come first, and so do those that have killed its neighbours."""
        path, file, lines = str(mutant.module.__file__), _file_of(mutant), set(mutant.lines)

        def cost(name: str) -> float:
            chance = 1 + 3 * self._kills[name, file] + 30 * self._kills[name, file, mutant.scope]
            return self._baselines[name].seconds / chance

        reached = {name: each.lines.get(path, ()) for name, each in self._baselines.items()}
        return sorted([name for name in reached if not lines or not lines.isdisjoint(reached[name])], key=cost)


class Campaign:
    """A plugin that takes the place of pytest's loop over the tests."""

    def __init__(self, results: Path, files: Sequence[str]) -> None:
        self._results, self._files = results, files

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed:
            pytest.exit("the tests cannot be collected")
        modules = [import_module("uhatsmt.checker." + file[:-3].replace("/", ".")) for file in self._files]
        trial, harmless = Trial(session, self._results), _harmless()
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        unused = {entry for entry in harmless if entry[0] in self._files}
        for mutant in (mutant for module in modules for mutant in mutants_of(module)):
            name = _file_of(mutant), mutant.scope, mutant.change
            outcome = trial.outcome(mutant) or ("harmless" if name in harmless else "not judged")
            counts[name[0]][outcome] += 1
            if outcome == "harmless":
                unused.discard(name)
            elif outcome == "not judged":
                print("survives:", *name, flush=True)
        for name in sorted(unused):
            print("listed, but no survivor:", *name)
        counts["all"] = total = sum(counts.values(), Counter[str]())
        print(f"\n| file | mutants | {' | '.join(_OUTCOMES)} |\n{'|---' * (2 + len(_OUTCOMES))}|")
        for file, count in counts.items():
            print(f"| {file} | {count.total()} | {' | '.join(str(count[outcome]) for outcome in _OUTCOMES)} |")
        session.testsfailed = total["not judged"] + len(unused)
        return True


def main(results: Path, files: Sequence[str]) -> int:
    results.mkdir(parents=True, exist_ok=True)
    every = sorted(path.relative_to(_CHECKER).as_posix() for path in _CHECKER.rglob("[a-z]*.py"))
    tests = _ROOT / "tests" / "checker"
    ignored = [f"--ignore={tests}/test_{name}.py" for name in _SLOW]
    arguments = [str(tests), *ignored, "-qq", "--capture=no", "--assert=plain", "-p", "no:cacheprovider"]
    return pytest.main(arguments, [Campaign(results, files or every)])


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
