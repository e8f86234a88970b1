import random
from contextlib import suppress

import pytest

import uhatsmt
from uhatsmt import InputError
from uhatsmt.languages.language import Signature, accepts
from uhatsmt.programs.totality import unproved_rules

AB = Signature.over("ab")
GAP = "inputs x\nposition t = {}\ny = relu(t)\nread last\naccept relu(x) + y + 1 > 0"


def model(tmp_path, rule):
    (path := tmp_path / "gap.uhat").write_text(GAP.format(rule))
    return path


@pytest.mark.parametrize(
    ("rule", "lengths", "message"),
    [
        ("1/((n+1) % 20)", None, "division by zero"),
        ("1/((n+1) % 2003)", None, "cannot prove that this is defined at every length"),
        ("1/((n+1) % 203)", "1..300", "division by zero"),
        ("sqrt(10^9 - n*n)", None, "cannot prove"),
        ("1/(2^n - 2^1500)", None, "cannot prove"),
    ],
)
def test_a_gap_is_never_passed_over(tmp_path, rule, lengths, message):
    with pytest.raises(InputError, match=message):
        uhatsmt.equivalent(model(tmp_path, rule), "true", lengths)


@pytest.mark.slow
def test_lengths_before_the_gap_are_answered(tmp_path):
    assert uhatsmt.equivalent(model(tmp_path, "1/((n+1) % 20)"), "true", "1..18").verdict == "holds"
    assert uhatsmt.equivalent(model(tmp_path, "1/sin(i)"), "true", "1..3").verdict == "holds"


def test_an_automaton_needs_every_length():
    with pytest.raises(InputError, match="cannot prove"):
        uhatsmt.minimal_dfa("a | 1/((n+1) % 2003) > 0", alphabet=["a", "b"])


@pytest.mark.parametrize(
    "text",
    [
        *(f"G({term} > a)" for term in ("1/i", "i/n", "1/(n + 1 - i)", "1/(2*i - 3)", "1/4^i", "(-1)^i", "i % n")),
        *(f"G({term} > a)" for term in ("1/log(i + 1)", "1/sqrt(n)", "1/(2 + sin(i))", "1/(2^i - 1)", "1/(i % 2 + 1)")),
        *(f"G({term} > a)" for term in ("1/max(i - 1, 1)", "1/max(1, n - 1)", "1/((i - 3)^2 + 1)", "log(1/i)")),
        "G(sin(i/10000^(2/3)) + cos(pi*i/(2*n)) + 1/exp(n - i) > a)",
        "G(1/min(n, 2) + 1/min(i, n + 1 - i) + 1/(abs(i - n/2) + 1) + 1/max(i, n) > a)",
        "X G(1/(i - 1) > a)",
        "1/(i - 2) > a",
    ],
)
def test_common_rules_are_proved(text):
    assert unproved_rules(uhatsmt.formula(text).program(AB)) == []


def random_term(rng, depth):
    if depth == 0:
        return rng.choice(["i", "n", "i", "(n - i)", "1", "2", "3", "(-1)", "(1/2)", "(i - 2)"])
    forms = ["({} + {})", "({} - {})", "({} * {})", "({} / {})", "({} % {})", "max({}, {})", "min({}, {})", "abs({})"]
    forms += [
        "({} / {})",
        "sqrt({})",
        "log({})",
        "root({}, 3)",
        "({})^i",
        "({})^(2 - i)",
        "({})^(1/i)",
        "exp(-abs({}))",
    ]
    return rng.choice(forms).format(random_term(rng, depth - 1), random_term(rng, rng.randrange(depth)))


@pytest.mark.slow
def test_a_rule_that_is_proved_can_be_evaluated():
    rng, proved = random.Random(1), 0
    for _ in range(400):
        prefix = rng.choice(["", "G", "X G", "F Y", "X X H", "X", "F[1,2]"])
        text, program = f"{prefix}(1/{random_term(rng, rng.randint(1, 2))} > a)", None
        with suppress(InputError):
            program = uhatsmt.formula(text).program(AB)
        shortest, longest = rng.choice([(1, 6), (2, 3), (4, 4)])
        if program is not None and not unproved_rules(program, shortest, longest):
            proved += 1
            for length in range(shortest, longest + 1):
                accepts(program, AB.spell("a" * length))  # a gap would raise an error
    assert 100 < proved < 350
