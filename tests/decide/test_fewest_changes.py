"""The pass over automata, against listing the strings nearby."""

import re
from random import Random

import pytest

import uhatsmt
from uhatsmt.decide.tokens import neighbours

PATTERNS = ["[abc]*ab[abc]*", "([bc]*a[bc]*a)*[bc]*", "[abc]*(abc|cba)[abc]*", "(a|bc*b|c)*", "[abc]*a[abc]{3}"]


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("seed", range(20))
def test_it_agrees_with_listing(seed, monkeypatch):
    rng = Random(seed)
    pattern, word = rng.choice(PATTERNS[:: 1 + seed % 2]), "".join(rng.choices("abc", k=rng.randint(6, 14)))
    options = {"changes": rng.randint(1, 2), "alphabet": list("abc"), "strategy": "neighbours"}
    options |= {"assume": word[0]} if seed % 3 == 0 else {}
    listed = uhatsmt.robust(f"regex:{pattern}", word, **options)
    monkeypatch.setattr(neighbours, "_WORTH_AUTOMATA", 0)
    monkeypatch.setattr(neighbours, "refutation", None)
    found = uhatsmt.robust(f"regex:{pattern}", word, **options)
    assert type(found) is type(listed) is not uhatsmt.Unknown
    if isinstance(found, uhatsmt.Refuted):
        assert bool(re.fullmatch(pattern, "".join(found.witness.word.symbols))) != bool(re.fullmatch(pattern, word))


@pytest.mark.slow
def test_a_long_string_is_robust_just_while_a_factor_is_left():
    word, options = "aab" * 3 + "a" * 2000, {"alphabet": ["a", "b"], "strategy": "neighbours"}
    assert isinstance(uhatsmt.robust("regex:.*ab.*", word, changes=2, **options), uhatsmt.Holds)
    assert isinstance(uhatsmt.robust("regex:.*ab.*", word, changes=3, **options), uhatsmt.Refuted)
