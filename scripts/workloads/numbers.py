"""Commands about constraints and real constants."""

import json
import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from random import Random

from gmpy2 import mpq

import uhatsmt
from scripts.measuring import ENCODINGS
from scripts.workloads.queries import PEAK, peaked
from scripts.workloads.workload import Trial, Workload, written

VARIABLES = 20


def constraining(arguments: Sequence[object], make: Callable[[], uhatsmt.PolynomialConstraint], word: list) -> Trial:
    """The file must accept the word, and reject it once its last letter is repeated in place of the one before."""

    def check(_: object) -> bool:
        saved = uhatsmt.load("out.smt2")
        return uhatsmt.run(saved, word) and not uhatsmt.run(saved, [*word[:-2], word[-1], word[-1]])

    return Trial([*arguments, "-o", "out.smt2"], lambda: uhatsmt.save_constraint(make(), "out.smt2"), check)


def constraints(length: int, _: Random) -> Trial:
    model = ENCODINGS / "double.uhat"
    word = [3**k for k in range(length)]
    return constraining([model, "-n", length], lambda: uhatsmt.constraints(model, length), word)


def rationalize(length: int, rng: Random) -> Trial:
    rule = f"G(wnext(x) > x + sqrt({rng.choice([2, 3, 5, 7])}) / pi)"
    word = list(range(length))
    return constraining([rule, "-n", length, "-m", 32], lambda: uhatsmt.rationalize(rule, length, 32), word)


def cell(length: int, rng: Random) -> Trial:
    files = written("peak.uhat", PEAK), written("word.json", json.dumps(peaked(length, rng)))
    return Trial(
        files,
        lambda: vars(uhatsmt.cell(*files)),
        lambda answer: answer["accepted"] and list(answer["attention"][0][0]) == [length // 2 + 1],
    )


def similar(size: int, rng: Random) -> Trial:
    radicands = rng.sample([2, 3, 5, 7, 11, 13, 17, 19], 3)
    vector = ", ".join(["pi", *(f"sqrt({k})" for k in radicands)])

    def check(answer: dict) -> bool:
        pairs = zip(answer["vector"], [math.pi, *map(math.sqrt, radicands)], strict=True)
        return all(math.isclose(mpq(found), value) for found, value in pairs)

    return Trial([vector, "-m", size], lambda: uhatsmt.approximate(vector, size).to_json(), check)


def feasible(count: int, rng: Random) -> Trial:
    centre = [rng.randint(-99, 99) for _ in range(VARIABLES)]
    rows = [[rng.randint(-99, 99) for _ in centre] for _ in range(count)]

    def value(row: list[int], point: Sequence[Fraction | int]) -> Fraction | int:
        return sum(a * x for a, x in zip(row, point, strict=True))

    system = [(row, value(row, centre) - rng.randint(1, 99)) for row in rows]
    lines = [f"{' + '.join(f'{a}*x{k}' for k, a in enumerate(row))} > {bound}" for row, bound in system]
    path = written("system.txt", " &\n".join(lines))

    def check(answer: dict) -> bool:
        point = [Fraction(answer["point"][f"x{k}"]) for k in range(VARIABLES)]
        return all(value(row, point) > bound for row, bound in system)

    return Trial([path], lambda: uhatsmt.feasible(path).to_json(), check)


WORKLOADS = [
    Workload("constraints", "Double at length N, which has N²/2 inequalities", (8, 70, 220), constraints),
    Workload("cell", "a head that picks the largest of N letters", (8, 2000, 20_000), cell),
    Workload("rationalize", "steps above an irrational, at length N and size 32", (4, 500, 5000), rationalize),
    Workload("similar", "π and three square roots, at size N", (16, 400, 4000), similar),
    Workload("feasible", f"N inequalities in {VARIABLES} variables", (20, 500, 5000), feasible),
]
