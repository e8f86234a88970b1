from dataclasses import replace
from itertools import product

import pytest
from gmpy2 import mpq

from support.paths import ENCODINGS
from uhatsmt.errors import InputError
from uhatsmt.exact.simple_fractions import of_size
from uhatsmt.formats.constants import constant
from uhatsmt.formats.loading import as_language, load
from uhatsmt.formats.model_text.reader import read_model_text
from uhatsmt.languages.language import accepts, signature_of
from uhatsmt.languages.word import Word
from uhatsmt.queries.constraints import rationalize
from uhatsmt.queries.weights import forced_weights, rational_weights
from uhatsmt.semialgebraic.rationalizing.family import Family
from uhatsmt.semialgebraic.rationalizing.search import first_similar
from uhatsmt.solvers.domains.problem import rounded

APPENDIX, REMARK = f"{ENCODINGS}/appendix_a.json", f"{ENCODINGS}/remark4.uhat"


def model(*lines):
    return read_model_text("\n".join(lines), "model")


def assert_agreement(first, second, length, most):
    signature = signature_of([first])
    programs, answers = [side.program(signature) for side in (first, second)], set()
    for letters in product(product(of_size(most), repeat=len(signature.inputs)), repeat=length):
        mine, theirs = (accepts(program, Word.of(signature.inputs, letters)) for program in programs)
        assert mine == theirs, letters
        answers.add(mine)
    assert answers == {True, False}


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("language", "length", "most"),
    [
        (REMARK, 1, 8),
        (APPENDIX, 3, 4),
        ("sqrt(2)*x + (2*sqrt(2) + 1)*y >= 1", 1, 5),
        ("sqrt(2)*x + (2*sqrt(2) + 1)*y = 1", 1, 5),
        ("pi*x*x[1] - exp(1)*x^2 >= pi*x", 2, 5),
        ("x^3 > sqrt(5)*x + 1", 1, 7),
    ],
)
def test_the_rational_constraint_against_brute_force(language, length, most):
    constraint = rationalize(language, length, most)
    assert constraint.is_rational
    assert_agreement(as_language(language), constraint, length, most)


@pytest.mark.slow
@pytest.mark.parametrize("most", [None, 3])
def test_only_the_roots_of_two_serve_in_appendix_a(most):
    result, root = rational_weights(APPENDIX, 3, most), constant("sqrt(2)")
    assert (result.verdict, result.model) == ("refuted", None)
    assert result.only == ((root, root), (-root, -root))
    assert forced_weights(APPENDIX, "c1 = c2 & c1^2 = 2", 3, most).verdict == "holds"
    slip = forced_weights(APPENDIX, "c1 = sqrt(2)", 3, most)
    assert (slip.verdict, slip.values) == ("refuted", (-root, -root))


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("most", [4, 8, 64])
def test_remark_4_has_a_rational_for_each_size(most):
    result = rational_weights(REMARK, 1, most)
    assert result.verdict == "holds"
    assert all(isinstance(value, mpq) for value in result.values)
    assert_agreement(load(REMARK), result.model, 1, min(most, 8))


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("margin", ["x - sqrt(2)", "x - pi", "y - sqrt(3)*x", "sqrt(2)*x + sqrt(3)*y + 1"])
def test_an_irrational_boundary_has_no_rational_for_all_sizes(margin):
    result = rational_weights(model("inputs x, y", f"accept {margin} > 0"), 1)
    assert result.verdict == "refuted"
    assert any(sample.side for sample in result.evidence)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    "lines",
    [
        ["inputs x", "accept sqrt(2)*x - sqrt(18) > 0"],
        ["inputs x", "attend j maximizing pi*x[j]", "accept x[j] - 1 > 0"],
        ["inputs x", "position wave = sin(i)", "attend j maximizing wave[j]", "accept x[j] > 0"],
        ["inputs x", "accept x > 0"],
    ],
)
def test_constants_that_do_not_matter(lines):
    result = rational_weights(model(*lines), "1..2")
    assert result.verdict == "holds"
    assert not Family(result.model, [1, 2]).constants
    assert_agreement(model(*lines), result.model, 2, 4 if "position" in lines[1] else 5)


@pytest.mark.slow
def test_certificates_verify_what_the_solver_would_enumerate():
    lines = ["inputs x", "attend j maximizing (sqrt(2)*x[i] - 1)*x[j]", "accept pi*x[j] - x[i] > 0"]
    family = Family(model(*lines), [2])
    candidates = [tuple(rounded(c.value, bits) for c in family.constants) for bits in (1, 256)]
    assert first_similar(family, [2], 6, candidates) == candidates[1]
    assert_agreement(model(*lines), family.member(candidates[1]), 2, 6)
    assert rational_weights(model(*lines), 3, 32).verdict == "holds"
    appendix = Family(load(APPENDIX), [3])
    assert first_similar(appendix, [3], 3, [(rounded(constant("sqrt(2)"), 256),) * 2]) is None


def test_constants_that_rounding_misses():
    """c1·c2 must be 2, which no two equal rationals manage."""
    appendix = load(APPENDIX)
    scaled_twice = replace(appendix, layers=appendix.layers[:1] * 2, accept=tuple(map(mpq, (-1, 0, 0, 0, 1))))
    result = rational_weights(scaled_twice, 1)
    assert result.verdict == "holds"
    assert result.values[0] * result.values[1] == 2


def test_bad_requests():
    with pytest.raises(InputError, match="only a transformer"):
        rational_weights("x > pi", 1)
    with pytest.raises(InputError, match="real constants: c1"):
        forced_weights(REMARK, "c2 > 0", 1)
    with pytest.raises(InputError, match="depends on n"):
        rational_weights(model("inputs x", "position p = sqrt(i + n)", "accept x - p > 0"), "1..2")
