"""The questions of all the benchmarks and bundled claims that go to the scheduler, as command lines."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir
from pathlib import Path
from random import Random
from tempfile import mkdtemp
from typing import NamedTuple

from scripts import bench_counting, bench_theorems, relu_queries, token_tasks
from scripts.measuring import ENCODINGS, command
from scripts.pairs.sets import PAIRS, written
from scripts.strings.circuit_peer import FAMILIES
from scripts.workloads import queries, strings
from uhatsmt.claims.claim import SCRATCH, load_claims

SCHEDULED = ("equiv", "subset", "empty", "satisfies", "ties", "count", "robust", "monotone")

# A quarter of the largest size of each family that is decided in 5 s.
_SIZES = {
    **dict.fromkeys(["dot-depth", "seen-before", "induction-head", "counter", "rare-fault"], 8192),
    **dict.fromkeys(["far-back", "delayed-since"], 16384),
    "dot-depth-law": 512,
    "sorted-letters": 256,
    "window-parity": 16,
    "palindrome": 1024,
    "maze": 64,
    "priority": 128,
    "handshake": 32,
}


class Question(NamedTuple):
    name: str
    arguments: Sequence[object]
    folder: Path | None = None


def _new_folder(scratch: Path) -> Path:
    return Path(mkdtemp(dir=scratch))


def _claims(scratch: Path) -> Iterator[Question]:
    for claim in load_claims():
        if claim.query[0] in SCHEDULED:
            own = str(_new_folder(scratch))
            *steps, query = ([word.replace(SCRATCH, own) for word in line] for line in claim.commands)
            for step in steps:
                command(*step, folder=claim.file.parent)
            yield Question(claim.name, query, claim.file.parent)


def _pairs(scratch: Path) -> Iterator[Question]:
    for name in PAIRS:
        _, paths = written(name, 101, scratch)
        for lengths in ("6144", "all"):
            yield Question(f"{name} -n {lengths}", ["equiv", *paths, "-n", lengths])


def _strings(scratch: Path) -> Iterator[Question]:
    for family, size in _SIZES.items():
        programs = FAMILIES[family](size).programs
        paths = [scratch / f"{family}.{side}.brasp" for side in "ab"[: len(programs)]]
        for path, program in zip(paths, programs, strict=True):
            path.write_text(program.text(), encoding="utf-8")
        yield Question(f"{family} {size}", ["equiv" if len(paths) == 2 else "empty", *paths, "-n", "all"])


def _theorems(scratch: Path) -> Iterator[Question]:
    for name, length in bench_theorems.SETS.items():
        for expected, query in bench_theorems.statements(name):
            for lengths in (length, "all") if expected == "holds" else ("all",):
                title = f"{' '.join(query[1:3])[:60]} -n {lengths}"
                yield Question(title, [*query, "-n", lengths], bench_theorems.THEOREMS / name)


def _counting(scratch: Path) -> Iterator[Question]:
    for name, _, arguments in (*bench_counting.gallery(), *bench_counting.rewritten(scratch)):
        yield Question(name, arguments)


def _tokens(scratch: Path) -> Iterator[Question]:
    for name, task in token_tasks.TUNING.items():
        model, specification = scratch / f"{name}.json", scratch / f"{name}.{'uhat' if task.predicts else 'ltl'}"
        specification.write_text(task.specification, encoding="utf-8")
        command("import", ENCODINGS / "trained" / f"{name}.safetensors", "-o", model)
        for query in ("count", "equiv"):
            yield Question(f"{query} {name}", [query, model, specification, "-n", task.length])


def _boxes(scratch: Path) -> Iterator[Question]:
    for number, query in enumerate(relu_queries.queries(5, 12)):
        query.write(folder := _new_folder(scratch))
        yield Question(
            f"ReLU network {number}", ["robust", "model.json", "word.json", "--radius", query.radius], folder
        )


def _commands(scratch: Path) -> Iterator[Question]:
    for workload in (*queries.WORKLOADS, *strings.WORKLOADS):
        for size in workload.sizes if workload.command in SCHEDULED else ():
            with chdir(folder := _new_folder(scratch)):
                trial = workload.make(size, Random(0))
            name = f"{workload.command}: {workload.input}, N = {size}"
            yield Question(name, [workload.command, *trial.arguments], folder)


GROUPS: dict[str, Callable[[Path], Iterator[Question]]] = {
    make.__name__.lstrip("_"): make
    for make in (_claims, _pairs, _strings, _theorems, _counting, _tokens, _boxes, _commands)
}
