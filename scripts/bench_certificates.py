"""Writes and rechecks a certificate for each benchmark that holds. Prints a Markdown table of CPU seconds.

Writing includes the proof, and one run of the checker.
Usage: python -m scripts.bench_certificates [--seed N] [--size N] [--timeout SECONDS] [--only TEXT]
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from scripts.measuring import command, print_table, require
from scripts.pairs.sets import PAIRS, written
from scripts.strings import held_out, tuning


def queries(folder: Path, seed: int, size: int, only: str) -> Iterator[tuple[str, list[Path]]]:
    for name in PAIRS:
        if only in name and (made := written(name, seed, folder))[0].refuted_from is None:
            yield name, made[1]
    for name, family in (tuning.FAMILIES | held_out.FAMILIES).items():
        if only in name and (member := family(size)).verdict == "holds":
            paths = [folder / f"{name}.{k}.brasp" for k in range(len(member.programs))]
            for path, program in zip(paths, member.programs, strict=True):
                path.write_text(program.text(), encoding="utf-8")
            yield f"{name}, size {size}", paths


def row(name: str, sides: list[Path], timeout: float) -> list[object]:
    query, file = (
        ["equiv" if len(sides) == 2 else "empty", *sides, "--timeout", timeout],
        sides[0].with_suffix(".proof"),
    )
    plain, writing = command(*query), command(*query, "--certificate", file)
    times = [name, f"{plain.cpu_seconds:.1f}", f"{writing.cpu_seconds:.1f}"]
    if not writing.answer.get("certified"):
        return [*times, "none", ""]
    checking = command("recheck", file, *query)
    require(checking.answer["verdict"] == "holds", f"{name}: {checking.answer}")
    return [*times, f"{checking.cpu_seconds:.1f}", file.stat().st_size >> 10]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m scripts.bench_certificates", description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=101)
    parser.add_argument("--size", type=int, default=8, help="of the families of strings")
    parser.add_argument("--timeout", type=float, default=60)
    parser.add_argument("--only", default="", help="just those whose name contains this text")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        found = queries(Path(scratch), options.seed, options.size, options.only)
        rows = (row(name, sides, options.timeout) for name, sides in found)
        print_table(["benchmark", "proof", "writing", "recheck", "KiB"], rows)
