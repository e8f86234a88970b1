"""Times `equiv -n N` beside `-n 1..N` on each pair of a folder, as whole processes, and prints a Markdown table.

Usage: python -m scripts.bench_ranges FOLDER [N]
"""

import sys
from pathlib import Path

from scripts.measuring import command, print_table

SECONDS = 20


def row(first: Path, length: int) -> list[str]:
    name = first.name.removesuffix(".a.json")
    pair = first, first.with_name(f"{name}.b.json")
    one, every = (command("equiv", *pair, "-n", n, "--timeout", SECONDS) for n in (length, f"1..{length}"))
    times = [f"{run.seconds:.2f}" + " (unknown)" * (run.answer["verdict"] == "unknown") for run in (one, every)]
    return [name, *times, f"{every.seconds / one.seconds:.1f}"]


if __name__ == "__main__":
    longest = int(sys.argv[2]) if len(sys.argv) > 2 else 1024
    pairs = sorted(Path(sys.argv[1]).glob("*.a.json"))
    print_table(["pair", f"-n {longest}", f"-n 1..{longest}", "ratio"], (row(first, longest) for first in pairs))
