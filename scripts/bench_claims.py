"""Times `check` on the bundled claims, and --jobs on one hard query, as whole processes. Prints a Markdown table.

These are wall times, so run it on a quiet machine.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
import time


def seconds(repeats: int, *arguments: object) -> float:
    """The best of several runs, each of which must exit 0."""
    times = []
    for _ in range(repeats):
        started = time.monotonic()
        subprocess.run([sys.executable, "-m", "uhatsmt", *map(str, arguments)], stdout=subprocess.DEVNULL, check=True)
        times.append(time.monotonic() - started)
    return min(times)


def crowded(count: int) -> list[str]:
    """No `count` letters, each at least 1 from every other, fit in an interval shorter than count - 1."""
    apart = [f"abs(x[{a}] - x[{b}]) >= 1" for a, b in itertools.combinations(range(count), 2)]
    return ["empty", " & ".join([f"G(0 <= x < {count - 1})", *apart]), "-n", str(count)]


def row(case: str, spent: float, remark: str = "") -> None:
    print(f"| {case} | {spent:.2f} | {remark} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    jobs, repeats = options.jobs, options.repeats
    print("| case | seconds | |\n|---|---|---|")
    row("bundled claims, one job", alone := seconds(repeats, "check", "--no-cache"), "target 120")
    together = seconds(repeats, "check", "--no-cache", "--jobs", jobs)
    row(f"bundled claims, {jobs} jobs", together, f"{alone / together:.2f} times as fast; target 1.6 for two")
    with tempfile.TemporaryDirectory() as cache:
        seconds(1, "check", "--cache", cache, "--jobs", jobs)
        row("bundled claims, all cached", seconds(repeats, "check", "--cache", cache), "target 1")
    for name, query in (("an easy query", ["equiv", "G(x > 0)", "!F(x <= 0)"]), ("a hard query", crowded(8))):
        row(f"{name}, one job", alone := seconds(repeats, *query))
        together = seconds(repeats, *query, "--jobs", jobs)
        row(f"{name}, {jobs} jobs", together, f"{alone / together:.2f} times as fast")


if __name__ == "__main__":
    main()
