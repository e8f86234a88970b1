import random
from collections import Counter

import pytest
from gmpy2 import mpq

from support.linear_systems import around_a_point, parity, rescaled, symmetric_parity
from uhatsmt.errors import InputError
from uhatsmt.exact import linear_systems
from uhatsmt.exact.linear_systems import Certificate, Optimum, Point, Row, Unbounded, minimise, solve_system


def row(*entries, strict=False):
    return Row([mpq(entry) for entry in entries[:-1]], mpq(entries[-1]), strict)


def solvable_by_elimination(rows):
    """Fourier-Motzkin, which shares nothing with the simplex."""
    system = {(*r.coefficients, r.bound, r.strict) for r in rows}
    for _ in rows[0].coefficients:
        pairs = [(p, n) for p in system if p[0] > 0 for n in system if n[0] < 0]
        system = {r[1:] for r in system if r[0] == 0} | {
            (*(a / p[0] - b / n[0] for a, b in zip(p[1:-1], n[1:-1], strict=True)), p[-1] or n[-1]) for p, n in pairs
        }
    return all(bound < 0 if strict else bound <= 0 for bound, strict in system)


def degenerate_rows(generator, width, strictness):
    entries = [-2, -1, -1, 0, 0, 0, 1, 1, mpq(1, 2)]
    return [
        row(*generator.choices(entries, k=width + 1), strict=generator.random() < strictness)
        for _ in range(generator.randint(1, 8))
    ]


@pytest.fixture(params=["exact", "floats first"])
def _either_start(request, monkeypatch):
    if request.param == "floats first":
        monkeypatch.setattr(linear_systems, "_FEW_ENTRIES", 0)
        monkeypatch.setattr(linear_systems, "_FEW_SPARE_ROWS", -99)


@pytest.mark.usefixtures("_either_start")
def test_agrees_with_elimination():
    generator, seen = random.Random(1), Counter()
    for _ in range(400):
        rows = degenerate_rows(generator, generator.randint(0, 3), 0.4)
        result = solve_system(rows)
        assert isinstance(result, Point) == solvable_by_elimination(rows)
        seen[type(result)] += 1
    assert min(seen[Point], seen[Certificate]) > 50


@pytest.mark.usefixtures("_either_start")
def test_minima_agree_with_elimination():
    generator, seen = random.Random(2), Counter()
    for _ in range(250):
        width = generator.randint(1, 3)
        rows, objective = degenerate_rows(generator, width, 0), [mpq(generator.randint(-2, 2), 3) for _ in range(width)]
        result = minimise(objective, rows)
        seen[type(result)] += 1
        assert solvable_by_elimination(rows) != isinstance(result, Certificate)
        if not isinstance(result, Certificate):
            floor = result.value if isinstance(result, Optimum) else mpq(-(10**6))
            below = Row([-c for c in objective], -floor, True)
            assert solvable_by_elimination([*rows, below]) == isinstance(result, Unbounded)
    assert min(seen[Optimum], seen[Unbounded], seen[Certificate]) > 20


@pytest.mark.parametrize("margin", [mpq(1), mpq(1, 10**40), mpq(-1, 10**40), mpq(-1)])
@pytest.mark.parametrize("digits", [0, 400])
def test_thin_and_badly_scaled_systems(margin, digits):
    rows = rescaled(around_a_point(12, 80, margin), digits)
    assert isinstance(solve_system(rows), Point if margin > 0 else Certificate)


@pytest.mark.parametrize(("family", "n"), [(symmetric_parity, 100), (parity, 6)])
def test_parity_has_full_order(family, n):
    assert [type(solve_system(family(n, k))) for k in (n // 2, n - 1, n)] == [Certificate, Certificate, Point]


def test_points_are_short():
    assert solve_system([row(1000003, 999999, strict=True), row(-7919, -20000)]) in [Point((mpq(k),)) for k in (1, 2)]


def test_checks_reject_wrong_evidence():
    rows = [row(1, 0, strict=True), row(-1, 0), row(1, 0)]
    assert Certificate((mpq(1), mpq(1), mpq(0))).refutes(rows)
    for wrong in [(0, 1, 1), (0, 0, 0), (1, 0, -1), (2, 1, 0), (1, 1)]:
        assert not Certificate(tuple(map(mpq, wrong))).refutes(rows)
    assert Point((mpq(0),)).satisfies(rows[1:])
    assert not Point((mpq(0),)).satisfies(rows)
    assert not Optimum((mpq(1),), mpq(1), (mpq(1),)).solves([mpq(1)], rows[2:])
    assert not Unbounded((mpq(1),), (mpq(-1),)).solves([mpq(1)], rows[2:])


def test_edge_cases():
    assert solve_system([]) == Point(())
    assert isinstance(minimise([mpq(1)], []), Unbounded)
    with pytest.raises(InputError, match="row 2 has 2 coefficients, not 1"):
        solve_system([row(1, 0), row(1, 1, 0)])
    with pytest.raises(InputError, match="strict"):
        minimise([mpq(1)], [row(1, 0, strict=True)])
