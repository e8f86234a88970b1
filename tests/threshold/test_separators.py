import math
from dataclasses import replace
from random import Random

import pytest
from gmpy2 import mpq

import uhatsmt
from support.paths import ENCODINGS
from uhatsmt import threshold
from uhatsmt.errors import InputError
from uhatsmt.exact.linear_systems import Point, Row, solve_system
from uhatsmt.threshold import Dataset, GaussianKernel, Inseparable, PolynomialKernel, Separator, TanhKernel
from uhatsmt.threshold.separators.svm import _start, exact_separator

XOR = threshold.load_dataset(ENCODINGS / "lecture" / "xor.csv")


@pytest.fixture
def sklearn():
    """Loaded at the top, it would slow every fork of the tests that run before these."""
    import sklearn.datasets
    import sklearn.svm

    return sklearn


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "species", "cost"), [(slice(None), 0, None), (slice(50, None), 2, 1)])
def test_iris_agrees_with_scikit_learn(sklearn, rows, species, cost):
    iris = sklearn.datasets.load_iris()
    points, labels = iris.data[rows], iris.target[rows] == species
    found = threshold.separate(Dataset.of(points, labels), cost=cost)
    model = sklearn.svm.SVC(kernel="linear", C=cost or 1e8, tol=1e-9).fit(points, labels)
    assert list(map(float, (*found.weights, found.bias))) == pytest.approx(
        [*model.coef_[0], *model.intercept_], abs=1e-3
    )
    assert list(found.alphas) == sorted(model.support_)


@pytest.mark.slow
def test_a_polynomial_kernel_agrees_with_scikit_learn(sklearn):
    iris = sklearn.datasets.load_iris()
    points, labels = iris.data[50:], iris.target[50:]
    found = threshold.separate(Dataset.of(points, labels), PolynomialKernel(2), "1/100")
    model = sklearn.svm.SVC(kernel="poly", degree=2, gamma=1, coef0=1, C=0.01, tol=1e-9).fit(points, labels)
    assert [float(found.value(point)) for point in points] == pytest.approx(model.decision_function(points), abs=1e-2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kernel", "theirs"),
    [(GaussianKernel(mpq(2)), {"gamma": 0.25}), (TanhKernel(mpq(1, 200)), {"kernel": "sigmoid", "gamma": 0.005})],
)
def test_numerical_kernels_agree_with_scikit_learn(sklearn, kernel, theirs):
    iris = sklearn.datasets.load_iris()
    points, labels = iris.data[50:], iris.target[50:]
    found = threshold.separate(Dataset.of(points, labels), kernel, 3)
    model = sklearn.svm.SVC(C=3, tol=1e-9, **theirs).fit(points, labels)
    assert [found.value(point) for point in points] == pytest.approx(model.decision_function(points), abs=1e-2)


@pytest.mark.slow
def test_columns_of_very_different_scales(sklearn):
    wine = sklearn.datasets.load_wine()
    data = Dataset.of(wine.data, wine.target == 1)
    hard, soft = exact_separator(data), exact_separator(data, cost=mpq(10**6))
    assert (hard.weights, hard.bias) == (soft.weights, soft.bias)
    assert min(hard.margins) == 1


@pytest.mark.slow
def test_degenerate_data_against_the_linear_program():
    random, kinds = Random(0), set()
    for _ in range(150):
        width, count = random.randint(1, 3), random.randint(2, 9)
        points = [[mpq(random.randint(-2, 2), 2) for _ in range(width)] for _ in range(count)]
        data = Dataset.of(points, [0, 1, *random.choices([0, 1], k=count - 2)])
        rows = [Row([y * value for value in (*x, mpq(1))], mpq(1)) for x, y in zip(points, data.signs, strict=True)]
        kinds.add(kind := type(exact_separator(data)))
        assert (kind is Separator) == isinstance(solve_system(rows), Point)
        kernel = PolynomialKernel(random.randint(1, 3), mpq(random.randint(0, 3), 2))
        soft = exact_separator(data, kernel, mpq(random.randint(1, 9), 4))
        assert [y * soft.value(x) for x, y in zip(points, data.signs, strict=True)] == soft.margins
    assert kinds == {Separator, Inseparable}


def test_the_checks_reject_wrong_answers():
    best = threshold.separate(Dataset.of([[0], [2], [5]], [0, 1, 1]))
    assert (best.weights, best.bias, dict(best.alphas)) == ((1,), -1, {0: mpq(1, 2), 1: mpq(1, 2)})
    assert not replace(best, bias=mpq(-2)).is_optimal()
    assert not replace(best, alphas={0: mpq(1), 1: mpq(1)}).is_optimal()
    assert not replace(best, cost=mpq(1, 4)).is_optimal()
    proof = threshold.separate(XOR)
    assert proof.to_json()["certificate"]["point"] == ["1/2", "1/2"]
    assert not replace(proof, shares={0: mpq(1), 1: mpq(1)}).is_valid()
    assert not replace(proof, kernel=PolynomialKernel(2)).is_valid()


def test_a_separator_is_a_language():
    language = threshold.separate(Dataset.of([[0, 0], [2, 2]], [0, 1])).language()
    assert isinstance(uhatsmt.equivalent(language, "x1 + x2 > 2", 1), uhatsmt.Holds)


def test_a_rule_keeps_what_it_can_of_the_names():
    data = replace(Dataset.of([[0, 0], [2, 2]], [0, 1]), names=("Sepal Length", "Width"))
    assert threshold.separate(data).formula_text() == "1/2*sepal_length + 1/2*Width - 1 > 0"


def test_columns_in_units_far_apart_still_get_a_close_start():
    random = Random(1)
    rows = [[random.randint(-99, 99) for _ in range(4)] for _ in range(300)]
    labels = [sum(row) + random.randint(-60, 60) > 0 for row in rows]
    data = Dataset.of([[mpq(x * 100**k, 50) for k, x in enumerate(row)] for row in rows], labels)
    assert len(set(_start(data, threshold.LINEAR, mpq(1))) ^ set(exact_separator(data, cost=mpq(1)).alphas)) < 10


def test_the_other_kernels_are_numerical():
    found = threshold.separate(XOR, GaussianKernel())
    assert [found.value(point) for point in XOR.points] == pytest.approx(XOR.signs, abs=1e-3)
    assert "verdict" not in found.to_json()
    assert isinstance(threshold.separate(Dataset.of([[1], [1]], [0, 1]), GaussianKernel()), Inseparable)


def test_an_invalid_tanh_kernel_comes_with_a_proof():
    v = threshold.separate(Dataset.of([[1], [2]], [0, 1]), TanhKernel(), 1).violation
    assert sum(v[i] * v[j] * math.tanh((i + 1) * (j + 1)) for i in v for j in v) < 0
    assert threshold.separate(Dataset.of([[1, 0], [0, 1]], [0, 1]), TanhKernel(), 1).violation is None


def test_gaussians_separate_xor_within_bounds():
    centres, halves, kernel = [(1, 0), (0, 1)], [mpq(1, 2)] * 2, GaussianKernel.of_width("sqrt(1/2)")
    finding = threshold.gaussians_separate(XOR, centres, halves, mpq(1, 2), kernel)
    assert finding.verdict == "holds"
    for (low, high), value in zip(finding.evidence["bounds"], [math.exp(-1), (1 + math.exp(-2)) / 2], strict=False):
        assert float(low) < value < float(high) < float(low) + 1e-11
    assert threshold.gaussians_separate(XOR, centres, halves, mpq(1, 3), kernel).verdict == "refuted"


@pytest.mark.parametrize(
    "text",
    [
        "a,b,label\n0.5,1,no\n2,3,yes\n",
        "\ufeffMy data\n\na;b;label\r\n0,5;1;No\r\n\r\n2;3; YES\r\n",
        "0.5\t1\t-1\n2\t3\t+1\n",
        ",a,b,label\n7,0.5,1,0\n8,2,3,1\n",
        "0.5,1,FALSE\n2,3,TRUE\n",
        "0.5,1,-\n2,3,+\n",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    (tmp_path / "d.csv").write_text(text)
    data = threshold.load_dataset(tmp_path / "d.csv")
    assert (data.points, data.signs) == (((mpq(1, 2), 1), (2, 3)), (-1, 1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,a\n2,b\n3,c\n", "there are 3"),
        ("x,y\n1,1\n2,1.0\n", "there are 1"),
        ("x,z,y\n1,1,a\n2,2,\n3,3,b\n", "row 3, column y: the label is missing"),
        ("x,y\n1,0\nabc,1\n", "row 3, column x"),
        ("1\n2\n", "a column of labels"),
    ],
)
def test_bad_data_is_refused(tmp_path, text, message):
    (tmp_path / "d.csv").write_text(text)
    with pytest.raises(InputError, match=message) as caught:
        threshold.load_dataset(tmp_path / "d.csv")
    assert str(caught.value).count("d.csv") == 1
