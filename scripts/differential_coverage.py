"""Prints which branches of rewriting/ and decide/ the differential checks reach, and how often each rule fires.

Usage: python -m scripts.differential_coverage [SEEDS]. Add --missing to list the lines. It needs the package coverage.
Each check runs in a worker of its own. What that leaves to further workers, as a whole query does, is not seen.
"""

import gc
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from coverage import Coverage

from scripts.random_tests import CHECKS
from support.fired_rules import RULES, counting_rules
from uhatsmt import UndecidedError
from uhatsmt.processes.workers import Budget, confined

_PACKAGE = Path(__file__).resolve().parents[1] / "uhatsmt"
_FOLDERS = ["rewriting", "decide/counters", "decide/strings", "decide/lemmas", "decide"]
_SECONDS = 15  # for all the seeds of one check
_WHOLE_QUERIES = ("verdict", "no_proved_length", "robust_words", "ties_that", "unchanged_answers", "proofs_agree")


def measured(check: Callable[[int], object], seeds: int, folder: str) -> Counter[str]:
    coverage = Coverage(f"{folder}/data", data_suffix=True, branch=True, source=[str(_PACKAGE)], config_file=False)
    with counting_rules() as fired:
        for seed in range(seeds):
            with coverage.collect(), suppress(UndecidedError):
                check(seed)
            gc.collect()  # each table of decision diagrams reserves much memory until it is collected
            if seed % 10 == 9 or seed == seeds - 1:  # a slow case may use up the time
                coverage.save()
    return fired


def main(seeds: int, lists_lines: bool) -> None:
    fired = Counter[str]()
    checks = [check for check in dict.fromkeys(CHECKS) if not isinstance(check, partial)]
    with TemporaryDirectory() as folder:
        for check in checks:
            if not check.__name__.startswith(_WHOLE_QUERIES):
                try:
                    fired += confined(partial(measured, check, seeds, folder), Budget(_SECONDS))
                except UndecidedError as error:
                    print(f"{check.__name__} was cut short: {error}")
        coverage = Coverage(f"{folder}/data", branch=True, config_file=False)
        coverage.combine()
        for name in _FOLDERS:
            files = [str(path) for path in (_PACKAGE / name).rglob("*.py")]
            counts = [pair for file in files for pair in coverage.branch_stats(file).values()]
            print(f"{name}: {sum(taken for _, taken in counts)} of {sum(exits for exits, _ in counts)} branches")
            if lists_lines and name != "decide":
                coverage.report(files, show_missing=True, skip_covered=True, file=(text := StringIO()))
                print(text.getvalue())
    print(f"rules: {sum(fired[rule] > 0 for rule in RULES)} of {len(RULES)} fire. The rarest:")
    print(", ".join(f"{rule} {fired[rule]}" for rule in sorted(RULES, key=fired.__getitem__)[:15]))


if __name__ == "__main__":
    numbers = [int(argument) for argument in sys.argv[1:] if argument != "--missing"]
    main(numbers[0] if numbers else 30, "--missing" in sys.argv)
