"""How many of the benchmarks that are proved for all lengths are certified, and at what cost. Prints Markdown tables.

A certificate's cost is the CPU time of the whole command, less that with --no-certify. `--certify` is tried only where
the default gives none, and counts only if its cost is within the timeout. The targets: nine in ten are certified, two
in three by default, and the median certificate costs at most twice the proof, or 0.3 s.
Usage: python -m scripts.bench_certificates [--set NAME] [--only TEXT] [--size N] [--timeout SECONDS] [--recheck]
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from textwrap import shorten
from typing import NamedTuple

from scripts.bench_theorems import SETS as THEOREM_SETS
from scripts.bench_theorems import THEOREMS, statements
from scripts.measuring import command, print_table, require
from scripts.pairs.sets import PAIRS, written
from scripts.strings import second, tuning

SETS = [*THEOREM_SETS, "pairs", "strings"]


class Query(NamedTuple):
    name: str
    words: Sequence[object]
    folder: Path | None = None


class Figures(NamedTuple):
    proof: float  # seconds of CPU
    cost: float | None  # None if it has no certificate
    by_default: bool


def queries(which: str, scratch: Path, options: argparse.Namespace) -> Iterator[Query]:
    """Those that hold, and whose name has the text that was asked for."""
    if which in THEOREM_SETS:
        for expected, words in statements(which):
            if expected == "holds" and options.only in (name := " ".join(words)):
                yield Query(shorten(name, 70), words, THEOREMS / which)
    for name in PAIRS if which == "pairs" else ():
        if options.only in name and (made := written(name, options.seed, scratch))[0].refuted_from is None:
            yield Query(name, ["equiv", *made[1]])
    for name, family in (tuning.FAMILIES | second.FAMILIES).items() if which == "strings" else ():
        if options.only in name and (member := family(options.size)).verdict == "holds":
            paths = [scratch / f"{name}.{k}.brasp" for k in range(len(member.programs))]
            for path, program in zip(paths, member.programs, strict=True):
                path.write_text(program.text(), encoding="utf-8")
            yield Query(f"{name}, size {options.size}", ["equiv" if len(paths) == 2 else "empty", *paths])


def row(query: Query, scratch: Path, options: argparse.Namespace, figures: list[Figures]) -> list[object]:
    words = [*query.words, "-n", "all", "--timeout", options.timeout]
    plain = command(*words, "--no-certify", folder=query.folder)
    require(plain.answer["verdict"] != "refuted", f"{query.name} was refuted")
    if plain.answer["verdict"] != "holds":
        return [query.name, "unknown", "", "", "", ""]
    run = command(*words, folder=query.folder)
    if not (by_default := bool(run.answer.get("certified"))):
        run = command(*words, "--certify", folder=query.folder)
    cost = max(0.0, run.cpu_seconds - plain.cpu_seconds)
    is_certified = run.answer.get("certified") and cost <= options.timeout
    figures.append(Figures(plain.cpu_seconds, cost if is_certified else None, by_default))
    remark = "; ".join(run.answer.get("dropped", ())) or run.answer.get("reason", "").partition("certificate: ")[2]
    if is_certified and options.recheck:
        remark = rechecked(words, query.folder, scratch / "proof.json")
    how = "by default" if by_default else "on request" if is_certified else "no"
    return [query.name, ", ".join(plain.answer["methods"]), f"{plain.cpu_seconds:.2f}", how, f"{cost:.2f}", remark]


def rechecked(words: Sequence[object], folder: Path | None, file: Path) -> str:
    if not command(*words, "--certificate", file, folder=folder).answer.get("certified"):
        return "it was not written in time"
    run = command("recheck", file, *words, folder=folder)
    require(run.answer["verdict"] != "refuted", f"{words}: {run.answer}")
    return f"{file.stat().st_size >> 10} KiB; recheck: {run.answer['verdict']} in {run.cpu_seconds:.2f} s"


def summary(name: str, figures: Sequence[Figures]) -> list[object]:
    costs = [(each.cost, each.proof) for each in figures if each.cost is not None]
    counts = [name, len(figures), len(costs), sum(each.by_default for each in figures)]
    if not costs:
        return [*counts, "", ""]
    return [*counts, f"{median(cost for cost, _ in costs):.2f}", f"{median(cost / proof for cost, proof in costs):.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.bench_certificates", description=__doc__.splitlines()[0])
    parser.add_argument("--set", choices=SETS, action="append", help="may be repeated")
    parser.add_argument("--only", default="", help="just those whose name contains this text")
    parser.add_argument("--seed", type=int, default=101, help="of the pairs")
    parser.add_argument("--size", type=int, default=64, help="of the families of strings")
    parser.add_argument("--timeout", type=float, default=10)
    parser.add_argument("--recheck", action="store_true", help="also write each certificate, and recheck it")
    options = parser.parse_args()
    measured: dict[str, list[Figures]] = {which: [] for which in options.set or SETS}
    with tempfile.TemporaryDirectory() as name:
        for which, figures in measured.items():
            rows = (row(query, Path(name), options, figures) for query in queries(which, Path(name), options))
            print_table([which, "methods", "proof, s", "certified", "cost, s", "remark"], rows)
            print()
    measured["all"] = [each for figures in measured.values() for each in figures]
    header = ["set", "proved", "certified", "by default", "median cost, s", "median cost / proof"]
    print_table(header, (summary(*each) for each in measured.items()))


if __name__ == "__main__":
    main()
