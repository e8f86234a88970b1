"""Times `robust`. Prints Markdown tables.

Usage: python -m scripts.bench_robust relu [--marabou PATH]      seeded ReLU queries as commands, beside Marabou
       python -m scripts.bench_robust weather seattle-weather.csv   windows of real readings, through Python
Marabou comes with `pip install maraboupy`, and is skipped if it is neither on the path nor named.
The table is not in this repository: it holds NOAA's daily readings for Seattle, as shipped in vega-datasets.
"""

import argparse
import csv
import shutil
import subprocess
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import uhatsmt
from scripts.measuring import ENCODINGS, Measured, call, command, print_table, require
from scripts.relu_queries import queries
from uhatsmt.formats.weights.files import read_tensors

WEIGHTS = ENCODINGS / "trained" / "weather.safetensors"
LETTERS, WINDOWS, SECONDS = 16, 100, 10
COLUMNS = ["holds", "refuted", "unknown", "median s", "longest s", "total s"]


def row(runs: Sequence[Measured]) -> list[object]:
    """Of measured verdicts."""
    counts, seconds = Counter(run.answer for run in runs), [run.seconds for run in runs]
    times = median(seconds), max(seconds), sum(seconds)
    return [*(counts[verdict] for verdict in COLUMNS[:3]), *(f"{time:.2f}" for time in times)]


def marabou(program: str, folder: Path) -> str:
    line = [program, "model.nnet", "property.txt", "--verbosity", "0", "--timeout", str(SECONDS)]
    printed = subprocess.run(line, cwd=folder, capture_output=True, text=True, check=False).stdout.split()
    return "holds" if "unsat" in printed else "refuted" if "sat" in printed else "unknown"


def relu(arguments: argparse.Namespace) -> None:
    ours, certifying, theirs = [], [], []
    for query in queries(arguments.seed, arguments.count):
        with TemporaryDirectory() as name:
            query.write(folder := Path(name))
            limits = ["--radius", query.radius, "--timeout", SECONDS]
            for runs, options in ((ours, ["--no-certify"]), (certifying, [])):
                run = command("robust", "model.json", "word.json", *limits, *options, folder=folder)
                runs.append(run._replace(answer=run.answer["verdict"]))
            theirs += [call(marabou, arguments.marabou, folder)] if arguments.marabou else []
    tools = {"uhatsmt --no-certify": ours, "uhatsmt": certifying, "Marabou": theirs}
    print_table(["tool", *COLUMNS], [[tool, *row(runs)] for tool, runs in tools.items() if runs])
    if not theirs:
        print("\nMarabou was not found, and is skipped.")
        return
    pairs = [(a.answer, b.answer) for a, b in zip(ours, theirs, strict=True)]
    missed = [number for number, (a, b) in enumerate(pairs) if a == "unknown" != b]
    print(f"\nDecided by Marabou alone: {missed or 'none'}.")
    differing = [number for number, pair in enumerate(pairs) if set(pair) == {"holds", "refuted"}]
    require(not differing, f"the tools disagree on the queries {differing}")


def weather(arguments: argparse.Namespace) -> None:
    model, answers = uhatsmt.import_weights(WEIGHTS).model, read_tensors(WEIGHTS).metadata["answers"]
    with arguments.table.open(newline="") as file:
        days = [[day[name] for name in model.inputs] for day in csv.DictReader(file)]
    windows = [days[start : start + LETTERS] for start in range(len(answers))]
    agreed = sum(uhatsmt.run(model, window) == (answer == "1") for window, answer in zip(windows, answers, strict=True))
    print(f"The imported model agrees with PyTorch on {agreed} of {len(windows)} windows.\n")

    def measured(radius: str) -> list[object]:
        chosen = (windows[k * len(windows) // WINDOWS] for k in range(WINDOWS))
        runs = (call(uhatsmt.robust, model, window, radius, timeout=SECONDS) for window in chosen)
        return [radius, *row([run._replace(answer=run.answer.verdict) for run in runs])]

    print_table(["radius", *COLUMNS], map(measured, arguments.radius))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parts = parser.add_subparsers(required=True)
    (part := parts.add_parser("relu")).set_defaults(run=relu)
    part.add_argument("--marabou", default=shutil.which("Marabou"))
    part.add_argument("--seed", type=int, default=2, help="the engine was tuned on seed 1")
    part.add_argument("--count", type=int, default=50)
    (part := parts.add_parser("weather")).set_defaults(run=weather)
    part.add_argument("table", type=Path)
    part.add_argument("--radius", nargs="+", default=["0.05", "0.1"])
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
