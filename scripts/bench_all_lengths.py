"""Times proofs for all lengths, as whole processes. Prints a Markdown table, and fails if a target is missed.

FOLDER holds pairs NAME.a.json and NAME.b.json. The optional table of formulas has the columns formula and expected.
"""

import argparse
import csv
import json
import resource
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

ENCODINGS = Path(__file__).resolve().parents[1] / "encodings"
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


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(arguments: Sequence[object]) -> tuple[float, float, str, str]:
    """Wall seconds, CPU seconds, the verdict and the method."""
    command = [sys.executable, "-m", "uhatsmt", *map(str, arguments), "-n", "all", "--timeout", str(SECONDS), "--json"]
    started, used = time.monotonic(), cpu_seconds()
    answer = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    method = ", ".join(answer.get("methods", []))
    return time.monotonic() - started, cpu_seconds() - used, answer.get("verdict", "error"), method


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--formulas", type=Path, metavar="TABLE.tsv")
    options, missed = parser.parse_args(), []
    print("| question | verdict | method | seconds | CPU seconds |\n|---|---|---|---|---|")
    for name, expected, commands in cases(options.folder, options.formulas):
        results = list(map(measure, commands))
        wall, cpu, verdict, method = max(results, key=lambda result: (result[2] != expected, result[0]))
        print(f"| {name} | {verdict} | {method} | {wall:.1f} | {cpu:.1f} |", flush=True)
        missed += [name] if verdict != expected else []
    if missed:
        sys.exit(f"missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
