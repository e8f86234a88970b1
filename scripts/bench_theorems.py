"""Times statements as researchers write them, at one length and for all lengths. Prints a Markdown table.

It makes no certificates; bench_certificates gives their cost.

The statements in theorems/held_out were written before the provers were tuned on those in theorems/tuning. Two of them,
monotone-chain and mean-of-means, have since been used for tuning too. Those in theorems/constructions and
theorems/algorithms follow the literature. They are model-written, in places simplified, and were used for tuning.
Those in theorems/papers are of the same kinds, and no prover was tuned on them.
Usage: python -m scripts.bench_theorems [--set NAME] [--length N] [--timeout SECONDS] [--only TEXT]
"""

import argparse
import shlex
from collections.abc import Iterator
from pathlib import Path

from scripts.measuring import command, print_table, require

THEOREMS = Path(__file__).parent / "theorems"
# Each with the length that is asked about.
SETS = {"tuning": 256, "held_out": 256, "constructions": 64, "algorithms": 64, "papers": 64}


def statements(name: str) -> Iterator[tuple[str, list[str]]]:
    """The right verdict, and the command."""
    for line in (THEOREMS / name / "index.tsv").read_text(encoding="utf-8").splitlines()[1:]:
        expected, query = line.split("\t")
        yield expected, shlex.split(query)


def rows(name: str, lengths: list[object], timeout: float, only: str) -> Iterator[list[str]]:
    for expected, words in statements(name):
        if only in (query := shlex.join(words)):
            cells = []
            for asked in lengths:
                run = command(*words, "-n", asked, "--timeout", timeout, "--no-certify", folder=THEOREMS / name)
                verdict = run.answer["verdict"]
                is_open = expected == "refuted" and asked != "all"  # a slip need not show at every length
                require(is_open or verdict in (expected, "unknown"), f"{query} -n {asked} gave {verdict}")
                cells.append(f"{verdict}, {run.seconds:.1f} s ({run.cpu_seconds:.1f} s of CPU)")
            yield [f"`{query}`", *cells]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m scripts.bench_theorems", description=__doc__.splitlines()[0])
    parser.add_argument("--set", choices=SETS)
    parser.add_argument("--length", type=int)
    parser.add_argument("--timeout", type=float, default=10)
    parser.add_argument("--only", default="", help="just the queries that contain this text")
    arguments = parser.parse_args()
    for name in [arguments.set] if arguments.set else SETS:
        length = arguments.length or SETS[name]
        print_table(
            [name, f"length {length}", "all lengths"], rows(name, [length, "all"], arguments.timeout, arguments.only)
        )
        print()
