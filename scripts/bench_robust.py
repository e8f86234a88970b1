"""Times `robust` on the trained weather model, against the plain encoding. Prints Markdown tables.

python scripts/bench_robust.py seattle-weather.csv
"""

import argparse
import csv
import time
from collections import Counter
from pathlib import Path
from statistics import median

from uhatsmt.formats.weights import import_weights
from uhatsmt.formats.weights_files import read_tensors
from uhatsmt.formats.words import read_word
from uhatsmt.languages.language import Signature, accepts
from uhatsmt.queries.robust import robust

WEIGHTS = Path(__file__).resolve().parents[1] / "encodings" / "trained" / "weather.safetensors"
LETTERS, WINDOWS, SECONDS = 16, 100, 10


def spread(items, count):
    return [items[k * len(items) // count] for k in range(count)]


def measure(model, windows, radius, encoding):
    """The verdict and the seconds for each window."""
    results = []
    for window in windows:
        started = time.monotonic()
        verdict = robust(model, window, radius, timeout=SECONDS, encoding=encoding)
        results.append((verdict.to_json()["verdict"], time.monotonic() - started))
    return results


def row(radius, method, results):
    counts, seconds = Counter(verdict for verdict, _ in results), [seconds for _, seconds in results]
    cells = [radius, method, len(results), counts["holds"], counts["refuted"], counts["unknown"]]
    cells += [f"{median(seconds):.2f}", f"{max(seconds):.2f}", f"{sum(seconds):.1f}"]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("--radius", nargs="+", default=["0.05"], help="the plain encoding runs at the first")
    parser.add_argument("--plain", type=int, default=10, choices=range(1, WINDOWS + 1), metavar="WINDOWS")
    arguments = parser.parse_args()
    model, answers = import_weights(WEIGHTS).model, read_tensors(WEIGHTS)[1]["answers"]
    signature = Signature(model.inputs)
    with arguments.table.open(newline="") as file:
        days = [[day[name] for name in model.inputs] for day in csv.DictReader(file)]
    windows = [read_word(days[start : start + LETTERS], signature) for start in range(len(answers))]
    program = model.program(signature)
    agreed = sum(accepts(program, window) == (answer == "1") for window, answer in zip(windows, answers, strict=True))
    print(f"The imported model agrees with PyTorch on {agreed} of {len(windows)} windows.\n")

    print("| radius | method | windows | holds | refuted | unknown | median s | longest s | total s |")
    print("|---" * 9 + "|")
    windows, results = spread(windows, WINDOWS), {}
    for radius in arguments.radius:
        results[radius] = measure(model, windows, radius, "simplified")
        row(radius, "robust", results[radius])
    radius = arguments.radius[0]
    ours = spread(results[radius], arguments.plain)
    plain = measure(model, spread(windows, arguments.plain), radius, "plain")
    row(radius, "robust, on the same windows as below", ours)
    row(radius, "plain encoding", plain)
    if any({a, b} == {"holds", "refuted"} for (a, _), (b, _) in zip(ours, plain, strict=True)):
        raise SystemExit("the two methods disagree")
    ratio = sum(seconds for _, seconds in plain) / sum(seconds for _, seconds in ours)
    print(f"\nrobust is {ratio:.0f} times faster, counting a timeout as {SECONDS} s.")


if __name__ == "__main__":
    main()
