"""Times questions that count or average, as whole processes. Prints a Markdown table, and fails if a verdict is wrong.

--programs adds files that are not in this repository: the C-RASP programs of Jiang and others (arXiv:2602.16473), with
a pairs.tsv that has two file names, a verdict and a remark on each line. bench_theorems has further claims about means.
"""

import argparse
import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from scripts.counting.pairs import HELD_OUT, TUNING
from scripts.measuring import ENCODINGS, command, print_table, require

GALLERY = ENCODINGS / "gallery"
Case = tuple[str, str | None, Sequence[object]]  # a name, the expected verdict, and the command


def gallery() -> Iterator[Case]:
    for name in ("majority", "dyck1", "anbncn", "histogram"):
        query = "satisfies" if name == "histogram" else "equiv"
        yield f"{name}, all lengths", "holds", [query, GALLERY / f"{name}.uhat", GALLERY / f"{name}.ltl"]
    sorting = ["satisfies", GALLERY / "sorting.uhat"]
    yield "sorting, all lengths", "holds", [*sorting, GALLERY / "sorting.ltl"]
    yield "sorting permutes, length 32", "holds", [*sorting, GALLERY / "sorting_permutes.ltl", "-n", 32]
    yield "count Dyck-1, length 2000", None, ["count", GALLERY / "dyck1.uhat", "-n", 2000]
    slip = [GALLERY / "anbncn_slip.uhat", GALLERY / "anbncn.ltl"]
    yield "count the errors of anbncn_slip, length 150", None, ["count", *slip, "-n", 150]


def rewritten(folder: Path) -> Iterator[Case]:
    for number, pair in enumerate((*TUNING, *HELD_OUT)):
        paths = [folder / f"{number}.{side}.crasp" for side in "ab"]
        for path, text in zip(paths, pair.texts, strict=True):
            path.write_text(text)
        yield f"{pair.name}{' (held out)' * (pair in HELD_OUT)}", "holds", ["equiv", *paths]


def published(folder: Path) -> Iterator[Case]:
    with (folder / "pairs.tsv").open() as file:
        for first, second, verdict, _ in csv.reader(file, delimiter="\t"):
            if second.endswith(".crasp"):
                yield f"{first} against {second}", verdict, ["equiv", folder / first, folder / second]


def row(name: str, expected: str | None, arguments: Sequence[object]) -> list[str]:
    run = command(*arguments, *["--no-certify"] * (arguments[0] != "count"))
    require(run.answer.get("verdict") == expected, f"missed: {name}: {run.answer}")
    methods = ", ".join(run.answer.get("methods", []))
    return [name, expected or "", methods, f"{run.seconds:.1f}", f"{run.cpu_seconds:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        groups = [gallery(), published(options.programs) if options.programs else (), rewritten(Path(folder))]
        rows = (row(*case) for group in groups for case in group)
        print_table(["question", "verdict", "method", "seconds", "CPU seconds"], rows)


if __name__ == "__main__":
    main()
