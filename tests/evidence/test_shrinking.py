from gmpy2 import mpq

from uhatsmt import Word
from uhatsmt.evidence.shrinking import shrink


def shrunk(values, holds):
    word = Word.of(("x",), [[mpq(value)] for value in values])
    return [str(x) for x in shrink(word, lambda candidate: holds(*candidate.columns[0])).columns[0]]


def test_a_long_fraction_becomes_an_integer():
    assert shrunk(["7340033/3670016"], lambda x: 1 < x < 3) == ["2"]


def test_a_narrow_interval_gets_its_simplest_fraction():
    assert shrunk(["333334/1000001"], lambda x: mpq("0.333") < x < mpq("0.334")) == ["1/3"]


def test_ties_survive():
    assert shrunk(["1001/7", "1001/7", "-50/3"], lambda x, y, z: x == y > z != 0) == ["0", "0", "-1"]


def test_a_pinned_value_stays():
    assert shrunk(["10403/101000"], lambda x: x == mpq("10403/101000")) == ["103/1000"]
