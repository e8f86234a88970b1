import pickle

import pytest

import uhatsmt
from uhatsmt import threshold
from uhatsmt.evidence.base_verdict import BaseVerdict


@pytest.mark.slow_after(3)
@pytest.mark.parametrize(
    ("ask", "expected"),
    [
        (lambda: uhatsmt.empty("x > x", 1), "holds"),
        (lambda: uhatsmt.empty("x > 0", 1), "refuted"),
        (lambda: uhatsmt.Unknown("time < needed"), "unknown"),
        (lambda: uhatsmt.feasible("x > 0"), "holds"),
        (lambda: uhatsmt.feasible("x > 0 & x < 0"), "refuted"),
        (lambda: uhatsmt.similar("1", "1", 4), "holds"),
        (lambda: uhatsmt.similar("1", "2", 4), "refuted"),
        (lambda: uhatsmt.rational_weights("bundled:double.uhat", 1), "holds"),
        (lambda: threshold.symmetric_gate([0, 1, 0]), "refuted"),
    ],
)
def test_every_verdict_answers_alike(ask, expected):
    result = pickle.loads(pickle.dumps(ask()))
    assert isinstance(result, BaseVerdict)
    assert result.verdict == result.to_json()["verdict"] == expected
    assert str(result).startswith(expected) and f">{expected}" in result._repr_html_()
    with pytest.raises(TypeError, match="may be unknown"):
        bool(result)
