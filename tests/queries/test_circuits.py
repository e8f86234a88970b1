from random import Random

import pytest
from gmpy2 import mpq

import uhatsmt
from support import naive_transformers
from support.circuits import naive_outputs
from support.paths import ENCODINGS
from support.random_models import as_transformer, random_model, random_word
from uhatsmt import threshold
from uhatsmt.errors import InputError
from uhatsmt.queries.circuits import circuit, product_circuit

DOUBLE = uhatsmt.load(ENCODINGS / "double.uhat")


def wires(values, bits, random):
    """As the file format has them: some fractions are not reduced, and some zeros are negative."""
    text = ""
    for value in map(mpq, values):
        p, q = abs(int(value.numerator)), int(value.denominator)
        factor = random.choice([1, (2**bits - 1) // max(p, q)])
        text += f"{int(value < 0 or (not value and random.random() < 0.5))}{p * factor:0{bits}b}{q * factor:0{bits}b}"
    return list(map(int, text))


@pytest.mark.slow
def test_lemma_13_at_full_size_on_random_and_tied_words():
    built, random, words = circuit(DOUBLE, 8, 16), Random(0), []
    for _ in range(100):
        denominator, numerators = random.randint(1, 65535), [random.randint(-20, 200)]
        while len(numerators) < 8:
            numerators.append(2 * numerators[-1] + random.choice([0, 1, 1, 1, 1, 2, 9]))
        words.append([mpq(numerator, denominator) for numerator in numerators])
        words.append([mpq(random.randint(-65535, 65535), random.randint(1, 65535)) for _ in range(8)])
    expected = [bool(uhatsmt.run(DOUBLE, word)) for word in words]
    assert 10 < sum(expected) < 90
    rows = [wires(word, 16, random) for word in words]
    assert threshold.evaluate_all(built, rows)[:, 0].tolist() == expected
    assert naive_outputs(built, rows[0]) == (expected[0],)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "length", "bits"),
    [
        (DOUBLE, 2, 3),
        (DOUBLE, 4, 1),
        ("x > sqrt(2) | 3*x <= -pi", 1, 5),
        ("sqrt(2)*x + y >= sqrt(8)", 1, 2),
        ("x^3 >= 2*x*y^2 - 1", 1, 2),
        ("x > 0 U x = -1", 4, 1),
        ("n > 1", 2, 1),
        ("x < x", 1, 1),
    ],
)
def test_on_all_inputs_of_a_tiny_size(language, length, bits):
    finding = threshold.recognises(circuit(language, length, bits), language, length, bits)
    assert finding.to_json() == {"verdict": "holds", "method": "all inputs"}


def test_real_constants_at_the_closest_fractions():
    built, random = circuit("x[1] > sqrt(2)*x", 2, 16), Random(0)
    for word in ([1, "47321/33461"], [1, "19601/13860"], ["33461/47321", 1], ["13860/19601", 1], [0, 0]):
        first, second = map(mpq, word)
        assert built.evaluate(wires(word, 16, random)) == (second**2 > 2 * first**2,)


@pytest.mark.parametrize("seed", range(25))
def test_random_models_against_the_naive_evaluator(seed):
    random = Random(seed)
    document, length = random_model(random, layers=3), random.randint(1, 3)
    built = circuit(as_transformer(document), length, 2)
    words = [random_word(random, document["dimension"], length) for _ in range(30)]
    rows = [wires([value for letter in word for value in letter], 2, random) for word in words]
    expected = [naive_transformers.document_accepts(document, word) for word in words]
    assert threshold.evaluate_all(built, rows)[:, 0].tolist() == expected


def test_depth_is_constant_and_size_polynomial():
    for n, m in [(2, 1), (2, 32), (3, 2), (6, 8), (12, 3)]:
        built = circuit(DOUBLE, n, m)
        assert built.depth == 17
        assert built.connections <= 50 * n**2 * m**2
        assert built.largest_weight <= 16 * m**2


@pytest.mark.parametrize(("length", "bits"), [(1000, 16), (8, 5000), (10**6, 10**6), (2, 10**30)])
def test_a_circuit_too_large_is_refused(length, bits):
    with pytest.raises(InputError, match="too large"):
        circuit(DOUBLE, length, bits, timeout=20)


@pytest.mark.slow
def test_many_small_inequalities_are_refused_without_building_them():
    with pytest.raises(InputError, match="too large"):
        circuit("G(x > 0)", 300_000, 1, timeout=10)


@pytest.mark.slow
def test_a_language_that_stops_reading_is_not_refused_for_its_length():
    assert circuit("G[0,1800](x > 0)", 300_000, 1).connections < 100_000


@pytest.mark.parametrize("bits", [1, 3])
def test_the_reduction_needs_the_sign_of_b(bits):
    assert threshold.decides_products(product_circuit(bits)).verdict == "holds"
    assert int(threshold.decides_products(product_circuit(bits, as_printed=True)).evidence["witness"]["b"]) < 0
