"""The largest B-RASP program of each family that is decided for all lengths in time, beside ABC, as whole processes.

Usage: python -m scripts.bench_strings [--second | --held-out] [--seconds S] [FAMILY ...]

Sizes double from 2 to 65,536, and a side's result is the last size before the first that it does not answer. ABC counts
with the best of three engines, each with the whole time. The ladder is climbed once for all three: an engine is first
tried at the size where the others stop. uhatsmt runs with --no-certify; the last column has its time without that.
"""

import argparse
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from scripts.measuring import answer_within, first_verdict, is_decided, print_table, reach, require, with_certificate
from scripts.strings import held_out, second, tuning
from scripts.strings.circuit_peer import ENGINES, FAMILIES

SIZES = [2**k for k in range(1, 17)]


@contextmanager
def query_about(family: str, size: int) -> Iterator[list[object]]:
    programs = FAMILIES[family](size).programs
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{side}.brasp" for side in "ab"[: len(programs)]]
        for path, program in zip(paths, programs, strict=True):
            path.write_text(program.text(), encoding="utf-8")
        yield ["equiv" if len(paths) == 2 else "empty", *paths, "-n", "all"]


def by_uhatsmt(family: str, seconds: float, size: int) -> str:
    with query_about(family, size) as query:
        return str(answer_within(seconds, *query).answer["verdict"])


def by_abc(family: str, seconds: float, engine: str, size: int) -> str:
    return first_verdict(seconds, ["scripts.strings.circuit_peer", family, size, engine])


def largest(ask: Callable[[int], str], right: str, reached: int = 1) -> int:
    def answers(size: int) -> bool:
        verdict = ask(size)
        require(verdict == right or not is_decided(verdict), f"wrong verdict at size {size}: {ask}")
        return verdict == right

    return reach(answers, [size for size in SIZES if size > reached]) or reached


def rows(families: Sequence[str], seconds: float) -> Iterator[list[object]]:
    ratios = []
    for family in families:
        right, theirs = FAMILIES[family](SIZES[0]).verdict, 1
        for engine in ENGINES:
            if engine != "bmc" or right == "refuted":  # it only searches, and would use up its time at every size
                theirs = largest(partial(by_abc, family, seconds, engine), right, theirs)
        ours = largest(partial(by_uhatsmt, family, seconds), right)
        ratios.append(ours / theirs)
        with query_about(family, max(ours, SIZES[0])) as query:
            yield [family, theirs, ours, f"{ratios[-1]:g}", with_certificate(*query)]
    yield ["geometric mean", "", "", f"{geometric_mean(ratios):.3g}", ""]
    yield ["worst", "", "", f"{min(ratios):g}", ""]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=", ".join(FAMILIES))
    parser.add_argument("--second", action="store_true", help="six later families, which it was profiled on")
    parser.add_argument("--held-out", action="store_true", help="six families that it has never been tuned on")
    parser.add_argument("--seconds", type=float, default=5.0)
    options = parser.parse_args()
    require(set(options.families) <= set(FAMILIES), f"the families are {', '.join(FAMILIES)}")
    require(shutil.which("berkeley-abc"), "this needs berkeley-abc")
    chosen = options.families or list((held_out if options.held_out else second if options.second else tuning).FAMILIES)
    print_table(["family", "ABC", "uhatsmt", "ratio", "the default at that size"], rows(chosen, options.seconds))
