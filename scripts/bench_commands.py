"""Times every command and its Python call at three sizes, checks each answer, and prints one Markdown table.

Usage: python -m scripts.bench_commands [--only TEXT] [COMMAND ...], such as `run threshold` or `'threshold svm'`.

A cell has the command's wall seconds, its peak MiB with its children, and the seconds of the same work from a Python
process that has already made such a call.
"""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from random import Random

from scripts.measuring import call, command, print_table, require
from scripts.workloads import certificates, models, numbers, queries, rasp, strings, threshold
from scripts.workloads.workload import Trial, Workload

_GROUPS = queries, strings, rasp, certificates, models, numbers, threshold
WORKLOADS = [row for group in _GROUPS for row in group.WORKLOADS]
SIZES = ("small", "large", "ten times larger")


@contextmanager
def prepared(workload: Workload, size: int, seed: int = 0) -> Iterator[Trial]:
    """In an empty folder, so that no check reads the output of an earlier run."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        yield workload.make(size, Random(seed))


def cell(workload: Workload, size: int) -> str:
    wrong = f"{workload.command} at size {size}: a wrong answer from"
    with prepared(workload, size) as trial:
        whole = command(*workload.command.split(), *trial.arguments)
        if whole.answer.get("verdict") == "unknown":
            return f"unknown after {whole.seconds:.0f} / {whole.peak_mib}"
        require(
            "error" not in whole.answer and trial.check(whole.answer), f"{wrong} the command: {whole.answer!s:.300}"
        )
    with prepared(workload, size) as trial:
        called = call(trial.call)
        require(trial.check(called.answer), f"{wrong} Python: {called.answer!s:.300}")
    return f"{whole.seconds:.2f} / {whole.peak_mib} / {called.seconds:.2f}"


def row(workload: Workload) -> list[str]:
    with prepared(workload, workload.sizes[0], seed=1) as trial:
        trial.call()  # loads the modules
    sizes = "; ".join(f"{size:,}" for size in workload.sizes)
    return [f"`{workload.command}`", workload.input, sizes, *(cell(workload, size) for size in workload.sizes)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("commands", nargs="*", metavar="COMMAND")
    parser.add_argument("--only", default="", metavar="TEXT", help="run only the rows whose input has this")
    options = parser.parse_args()
    wanted = set(options.commands)
    if unknown := wanted.difference(*(workload.names for workload in WORKLOADS)):
        parser.error(f"no row for {', '.join(sorted(unknown))}")
    chosen = [workload for workload in WORKLOADS if not wanted or wanted & workload.names]
    chosen = [workload for workload in chosen if options.only in workload.input]
    print_table(["command", "input", "N", *(f"{size}: s / MiB / Python s" for size in SIZES)], map(row, chosen))


if __name__ == "__main__":
    main()
