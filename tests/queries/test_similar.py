import random
from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from gmpy2 import mpq

from uhatsmt.errors import InputError, InternalError, UndecidedError
from uhatsmt.evidence.similarity import Dissimilar, Similar, checked_similar_vector, proves_similar, replay
from uhatsmt.evidence.verdicts import Unknown
from uhatsmt.exact.numbers import size
from uhatsmt.exact.simple_fractions import fractions_between, of_size
from uhatsmt.formats.constants import constant
from uhatsmt.queries.similar import approximate, similar
from uhatsmt.semialgebraic.similarity import meet_in_the_middle
from uhatsmt.semialgebraic.similarity.deciding import as_quotient, decide_similarity
from uhatsmt.semialgebraic.similarity.meet_in_the_middle import exhaustive_separator


def vector(text):
    return [constant(entry) for entry in text.split(";")]


def small(m):
    return sorted({x for p in range(-(2**m), 2**m) for q in range(1, 2**m) if size(x := mpq(p, q)) <= m})


SMALL = {m: small(m) for m in range(2, 8)}


def signs(entries, m):
    """The definition, by brute force."""
    sums = np.array([mpq(0)], dtype=object)
    for entry in [*entries, mpq(-1)]:
        sums = np.add.outer(sums, np.array([entry * w for w in SMALL[m]], dtype=object)).ravel()
    return [(value > 0) - (value < 0) for value in sums]


def test_the_small_rationals():
    assert [len(of_size(m)) for m in range(2, 9)] == [1, 3, 11, 31, 83, 203, 483]
    assert sorted(of_size(7)) == SMALL[7]
    assert sorted(fractions_between(mpq(-1, 3), mpq(17, 7), 7)) == [
        x for x in SMALL[7] if mpq(-1, 3) <= x <= mpq(17, 7)
    ]


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("text", "m"),
    [
        ("sqrt(2)", 7),
        ("pi", 2),
        ("-exp(-40)", 6),
        ("10^40*pi; 1/3", 4),
        ("sqrt(2); 2*sqrt(2) + 1", 5),
        ("sqrt(3 + 2*sqrt(2)); sqrt(2)/3", 4),
        ("pi; exp(1)", 5),
        ("sqrt(2); sqrt(2) + 1/10^60", 4),
        ("1/3 + 1/7^90; 2/3 + 2/7^90", 5),
        ("pi; sqrt(2); pi - sqrt(2)/2", 4),
        ("0; log(2); log(8)", 4),
    ],
)
def test_built_vectors_agree_with_brute_force(text, m):
    built = checked_similar_vector(vector(text), m)
    assert all(type(value) is mpq for value in built.values)
    assert signs(built.values, m) == signs(vector(text), m)


def test_built_vectors_are_small():
    primes = vector("sqrt(2); sqrt(3); sqrt(5); pi; exp(1)")
    assert checked_similar_vector(primes, 32).size < 6 * 6 * 32 * 1.2
    assert checked_similar_vector([mpq(3**9000, 2**14264)], 16).size < 80
    assert checked_similar_vector(
        vector("; ".join(f"{k}*sqrt(2) + 1/{k}" for k in range(1, 40))), 8
    ).certificate.basis == (0,)


def test_a_relation_with_large_coefficients_is_kept():
    first, second = checked_similar_vector(vector("sqrt(2); (3^70*sqrt(2) + 1)/5^50"), 128).values
    assert second == (3**70 * first + 1) / 5**50


def nearby_pair(generator, t, m):
    pool = [mpq(generator.randint(-60, 60), generator.randint(1, 40)) for _ in range(3)]
    first = [generator.choice(pool) * generator.choice([1, 1, 2, -1]) + generator.choice([0, 1]) for _ in range(t)]
    step = mpq(1, 2 ** generator.randint(0, (t + 2) * m))
    first = [x + step * generator.choice([0, 1, 1]) * generator.choice([3, 17]) for x in first]
    return first, [x + step * generator.choice([0, 1, 1, -2]) for x in first]


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("t", "m", "count"), [(1, 3, 300), (1, 6, 150), (2, 4, 150), (2, 5, 25), (3, 3, 100), (3, 4, 30)]
)
def test_decisions_agree_with_brute_force(t, m, count, monkeypatch):
    monkeypatch.setattr(meet_in_the_middle, "_CHUNK", 50)
    monkeypatch.setattr(meet_in_the_middle, "_BATCH", 7)
    generator, seen = random.Random(t * m), Counter()
    for _ in range(count):
        first, second = nearby_pair(generator, t, m)
        expected = signs(first, m) == signs(second, m)
        assert isinstance(decide_similarity(first, second, m), Similar) == expected
        if (found := exhaustive_separator(first, second, m)) is not None:
            replay(found[1:], -found[0], first, second, m)
        assert (found is None) == expected
        seen[expected] += 1
    assert min(seen[True], seen[False]) >= 3


@pytest.mark.parametrize("scale", [mpq(10) ** 400, mpq(10) ** 17, mpq(10) ** -400])
def test_the_complete_search_loses_nothing_to_floats(scale):
    for second in ([scale, 2 * scale + scale / 10**30], [scale * 3, scale * 6], [scale + 1, 2 * scale + 2]):
        first = [scale, 2 * scale]
        assert (exhaustive_separator(first, second, 4) is None) == (signs(first, 4) == signs(second, 4))


def test_dependent_constants():
    pair = "sqrt(2), 2*sqrt(2) + 1"
    assert isinstance(similar(pair, approximate(pair, 64).vector, 64), Similar)
    apart = similar(pair, "sqrt(2), 2*sqrt(2) + 1 + 1/10^500", 64)
    assert (apart.w, apart.z, apart.signs) == ((2, -1), -1, (0, -1))


def test_remark_9():
    quotients = {z / w for z, w in product(SMALL[6], repeat=2) if w}
    for value in (mpq(p, q) for p in range(-40, 240) for q in (1, 2, 7, 12, 35, 64)):
        assert (as_quotient(value, 6, complete=True) is not None) == (value in quotients)
    nudge = mpq(1, 10**50)
    assert isinstance(decide_similarity([mpq(10403)], [10403 + nudge], 9), Dissimilar)
    assert isinstance(decide_similarity([mpq(10399)], [10399 + nudge], 9), Similar)
    assert [type(decide_similarity([mpq(0)], [nudge], m)) for m in (2, 3)] == [Similar, Dissimilar]
    built = approximate("10403, 10399, pi, 1/2", 9)
    assert list(built.pinned) == [0, 3]
    assert (built.vector[0], built.vector[3]) == (10403, mpq(1, 2))


def test_checks_reject_wrong_evidence():
    c = vector("sqrt(2); 2*sqrt(2) + 1; pi")
    found = checked_similar_vector(c, 8)
    (a, b, p), built = found.values, found.certificate
    q = built.denominators
    assert not proves_similar(built, c, [a, b + mpq(1, 10**99), p], 8)
    assert not proves_similar(built, c, [a, b, p + mpq(1, 10**9)], 8)
    assert not proves_similar(built, c, found.values, 12)
    for wrong in [(q[0], q[0], q[2]), (q[0] + 1, *q[1:]), q[:2], (0, 0, 0)]:
        assert not proves_similar(replace(built, denominators=wrong), c, found.values, 8)
    for w, z in [(mpq(1), mpq(5)), (mpq(1000), mpq(1500))]:
        with pytest.raises(InternalError):
            replay([w], z, [mpq(1)], [mpq(2)], 8)


@pytest.mark.parametrize("text", ["exp(-{0})", "exp({0}); 1/3", "1 + exp(-{0}); pi", "pi; pi - 1/7^{0}", "-1/7^{0}; 0"])
def test_size_does_not_depend_on_the_scales(text):
    c = vector(text.format(9000))
    found = checked_similar_vector(c, 4)
    assert found.size < 150
    assert signs(found.values, 4) == signs(c, 4)
    assert not proves_similar(found.certificate, c, found.values, 40)
    assert not proves_similar(found.certificate[:-1], c, found.values, 4)
    assert not proves_similar(found.certificate, c, [-x for x in found.values], 4)


def test_unknown_is_an_answer():
    with pytest.raises(UndecidedError, match="cannot tell whether"):
        approximate("log(pi^2 + 2*pi + 1), log(pi + 1)", 8)
    verdict = similar("pi, exp(1)", "pi, exp(1) + 1/10^9", 10**8, timeout=0.2)
    assert isinstance(verdict, Unknown)
    for result in (verdict, similar([1], [1], 3), similar([1], [2], 3)):
        with pytest.raises(TypeError):
            bool(result)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("1", "2", 1), "m must be"),
        (("1, 2", "2", 5), "2 and 1 entries"),
        (("1, x", "2", 5), "column 4: expected a constant"),
        (([], [], 5), "at least one entry"),
        (("", "1", 5), "column 1"),
    ],
)
def test_bad_input(arguments, cause):
    with pytest.raises(InputError, match=cause):
        similar(*arguments)


def test_the_command(cli):
    built = cli("similar", "-m", 8, "(sqrt(2), -pi)", "--json")
    assert built.status == 0 and built.json["size"] == max(size(mpq(x)) for x in built.json["vector"])
    assert cli("similar", "-m", 8, "[sqrt(2), -pi]", ", ".join(built.json["vector"])).status == 0
    refuted = cli("similar", "-m", 8, "-sqrt(2)", "(-7)/(5)", "--json")
    assert (refuted.status, refuted.json["witness"]) == (1, {"w": ["1"], "z": "-7/5", "signs": [-1, 0]})
    assert cli("similar", "-m", 10**8, "pi", "--timeout", 0.2).status == 3
