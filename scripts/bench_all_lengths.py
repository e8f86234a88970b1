"""Times proofs for all lengths, as whole processes. Prints a Markdown table, and fails if a target is missed.

FOLDER holds pairs NAME.a.json and NAME.b.json. The optional table of formulas has the columns formula and expected.
"""

import argparse
import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

from scripts.measuring import ENCODINGS, command, print_table, require

PAIRS = ("growth", "drawdown", "uptrend", "temporal-law", "signed-query")
SECONDS = 60
COUNTING = "x = 0 & G(wnext(x) = x + 1)"

Case = tuple[str, str, Sequence[Sequence[object]]]  # a name, the expected verdict, and the commands


def cases(folder: Path, formulas: Path | None) -> Iterator[Case]:
    for name in PAIRS:
        yield name, "holds", [["equiv", folder / f"{name}.a.json", folder / f"{name}.b.json"]]
    double = ["equiv", ENCODINGS / "double.uhat", "G(X true -> x[1] > 2*x)", "--assume", "x >= 0"]
    yield "Double against neighbours, from x >= 0", "holds", [double]
    average = ["subset", "G(X true -> x[1] > x)", "G(X^49 true -> x[49] > mean(x[0..49]))"]
    yield "rising prices stay above their 50-day average", "holds", [average]
    dyck = [ENCODINGS / "strings" / name for name in ("dyck2.uhat", "dyck2.sfa")]
    yield "Dyck of depth 2 against its automaton", "holds", [["equiv", *dyck]]
    yield "a first difference at length 30", "refuted", [["subset", COUNTING, "G(x < 29)"]]
    if formulas is not None:
        with formulas.open() as file:
            rows = [row for row in csv.DictReader(file, delimiter="\t") if row["expected"] == "UNSAT"]
        yield f"the slowest of {len(rows)} unsatisfiable formulas", "holds", [["empty", row["formula"]] for row in rows]


def row(name: str, expected: str, commands: Sequence[Sequence[object]]) -> list[str]:
    """The slowest of the commands."""
    runs = [command(*arguments, "-n", "all", "--timeout", SECONDS) for arguments in commands]
    require(all(run.answer.get("verdict") == expected for run in runs), f"missed: {name}")
    slowest = max(runs, key=lambda run: run.seconds)
    method = ", ".join(slowest.answer.get("methods", []))
    return [name, expected, method, f"{slowest.seconds:.1f}", f"{slowest.cpu_seconds:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--formulas", type=Path, metavar="TABLE.tsv")
    options = parser.parse_args()
    rows = (row(*case) for case in cases(options.folder, options.formulas))
    print_table(["question", "verdict", "method", "seconds", "CPU seconds"], rows)


if __name__ == "__main__":
    main()
