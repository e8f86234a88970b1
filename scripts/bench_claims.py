"""Times `check` on the bundled claims, and --jobs on one hard query, as whole processes. Prints a Markdown table.

These are wall times, so run it on a quiet machine. The targets: the bundled claims in 120 s, 1.6 times as fast with two
jobs, and in 1 s from the cache.
"""

import argparse
import itertools
import tempfile
from collections.abc import Iterator

from scripts.measuring import command, print_table, require


def seconds(repeats: int, *arguments: object) -> float:
    """The best of several runs, each of which must pass or hold."""
    runs = [command(*arguments) for _ in range(repeats)]
    for run in runs:
        require(run.answer.get("result") == "passed" or run.answer.get("verdict") == "holds", f"failed: {arguments}")
    return min(run.seconds for run in runs)


def crowded(count: int) -> list[str]:
    """No `count` letters, each at least 1 from every other, fit in an interval shorter than count - 1."""
    apart = [f"abs(x[{a}] - x[{b}]) >= 1" for a, b in itertools.combinations(range(count), 2)]
    return ["empty", " & ".join([f"G(0 <= x < {count - 1})", *apart]), "-n", str(count)]


def rows(jobs: int, repeats: int) -> Iterator[list[str]]:
    def compared(*arguments: object) -> list[str]:
        return [f"{seconds(repeats, *arguments, '--jobs', count):.2f}" for count in (1, jobs)]

    yield ["the bundled claims", *compared("check", "--no-cache")]
    with tempfile.TemporaryDirectory() as cache:
        seconds(1, "check", "--cache", cache, "--jobs", jobs)
        yield ["the same, all cached", f"{seconds(repeats, 'check', '--cache', cache):.2f}", ""]
    yield ["an easy query", *compared("equiv", "G(x > 0)", "!F(x <= 0)")]
    yield ["a harder query at one length", *compared(*crowded(8))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    print_table(["case", "one job, seconds", f"{options.jobs} jobs"], rows(options.jobs, options.repeats))


if __name__ == "__main__":
    main()
