"""The longest length at which two transformers over numbers are compared in time, beside a direct encoding.

Usage: python -m scripts.bench_reach [--seconds S] [--seed K] [--no-baseline] [--keep FOLDER] [PAIR | SET ...]

Lengths grow by about 1.4, up to 6,144. Each run is a whole process with 4 GiB. The baseline gets two cores, as uhatsmt
does: Z3 and cvc5 run side by side, and the first answer counts. Where it answers nothing, it counts as 1. To save time,
uhatsmt is asked at every fourth length, and at those between only before a failure.

Each verdict must agree with the other side's and with the pair's known one, and the shortest witness is replayed by the
tests' naive evaluator. The last columns give uhatsmt's wall seconds at its reach, for every length up to it, and for
all lengths. The default, the sets matrices and held-out, takes about four minutes.
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import geometric_mean

from scripts.measuring import (
    Measured,
    answer_within,
    first_verdict,
    is_decided,
    print_table,
    reach,
    require,
    with_certificate,
)
from scripts.pairs import direct_peer
from scripts.pairs.sets import PAIRS, SETS, written
from tests.support.naive_transformers import document_accepts

LENGTHS = sorted({1, *(base << k for base in (2, 3) for k in range(12))})
_STRIDE = 4
_REPLAYED = 24  # the naive evaluator is cubic in the length


def compared(name: str, options: argparse.Namespace, folder: Path) -> tuple[int | None, int, list[str]]:
    """The reach of the baseline and of uhatsmt, and the cells with uhatsmt's times."""
    pair, paths = written(name, options.seed, folder)
    witnesses = {}

    @cache
    def ours(lengths: int | str | None) -> Measured:
        return answer_within(options.seconds, "equiv", *paths, *(["-n", lengths] if lengths else []))

    @cache
    def theirs(length: int) -> str:
        lines = [[direct_peer.__name__, *paths, length, solver] for solver in direct_peer.SOLVERS]
        return first_verdict(options.seconds, *lines)

    def answers(length: int, *others: str) -> bool:
        answer = ours(length).answer
        verdicts = set(filter(is_decided, [answer["verdict"], pair.verdict(length), *others]))
        require(len(verdicts) < 2, f"{name}: the verdicts differ at length {length}")
        if answer["verdict"] == "refuted":
            witnesses[length] = answer["witness"]["word"]
        return is_decided(answer["verdict"])

    longest, baseline = reach(answers, LENGTHS, _STRIDE), None
    if options.baseline:
        baseline = reach(lambda length: is_decided(theirs(length)), LENGTHS)
        if baseline:
            answers(baseline, theirs(baseline))
    if witnesses and (length := min(witnesses)) <= _REPLAYED:
        accepted = {document_accepts(direct_peer.load(path), witnesses[length]) for path in paths}
        require(len(witnesses[length]) == length and len(accepted) == 2, f"{name}: a false witness at length {length}")
    runs = [ours(longest), ours(f"1..{longest}"), ours(None)] if longest else []
    times = [f"{run.seconds:.2f}" if is_decided(run.answer["verdict"]) else "unknown" for run in runs]
    if not runs:
        return baseline, longest, ["unknown", "", "", "", ""]
    by_default = with_certificate("equiv", *paths, "--timeout", options.seconds)
    return baseline, longest, [runs[0].answer["verdict"], *times, by_default]


def rows(names: Sequence[str], options: argparse.Namespace, folder: Path) -> Iterator[list[str]]:
    ratios = []
    for name in names:
        baseline, longest, cells = compared(name, options, folder)
        if baseline is None:
            yield [name, "", f"{longest:,}", "", *cells]
            continue
        ratios.append((longest or 0.5) / (baseline or 1))
        yield [name, f"{baseline or 1:,}", f"{longest:,}", _figure(ratios[-1]), *cells]
    for label, summary in (("geometric mean", geometric_mean), ("worst", min)) if ratios else ():
        yield [label, "", "", _figure(summary(ratios)), "", "", "", "", ""]


def _figure(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 10 else f"{ratio:.2g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="PAIR | SET", help=", ".join([*SETS, *PAIRS]))
    parser.add_argument("--seconds", type=float, default=5.0, help="the limit of each run")
    parser.add_argument("--seed", type=int, default=101, help="changes windows, constants and weights")
    parser.add_argument("--no-baseline", dest="baseline", action="store_false")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the pairs' files here")
    options = parser.parse_args()
    chosen = options.names or ["matrices", "held-out"]
    if unknown := [name for name in chosen if name not in SETS and name not in PAIRS]:
        parser.error(f"no pair or set is called {unknown[0]}")
    tables = {name: list(SETS[name]) for name in chosen if name in SETS}
    if single := [name for name in chosen if name in PAIRS]:
        tables["pair"] = single
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for title, names in tables.items():
            header = [title, "baseline", "uhatsmt", "ratio", "answer", "s at N", "s for 1..N", "s for all lengths"]
            print_table([*header, "the same without --no-certify"], rows(names, options, folder))
            print()


if __name__ == "__main__":
    main()
