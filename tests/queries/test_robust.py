import csv
import random
from collections import Counter
from itertools import product

import pytest
from gmpy2 import mpq

from support.naive_transformers import document_accepts
from support.paths import ENCODINGS, outside_data
from support.random_formulas import random_formula
from support.random_models import as_transformer, random_document, random_word
from uhatsmt import Holds, InputError, Refuted, UndecidedError, Unknown, run
from uhatsmt.decide.boxes.branching import CaseSearch
from uhatsmt.decide.boxes.neighbourhood import Neighbourhood
from uhatsmt.decide.boxes.splitting import Box, search_by_cases
from uhatsmt.decide.findings import Proved
from uhatsmt.decide.settings import Settings
from uhatsmt.decide.task import Task
from uhatsmt.evidence.question import Relation
from uhatsmt.formats.weights.importing import import_weights
from uhatsmt.languages.nearby import Centre
from uhatsmt.queries.compare import pose
from uhatsmt.queries.membership import trial
from uhatsmt.queries.robustness.deciding import robust
from uhatsmt.queries.robustness.radius import safe_radius


def by_cases(language, word, radius, inputs=None):
    """The outcome of case splitting alone, with no attack before it."""
    given = trial(language, word, inputs)
    scales = (mpq(1),) * len(given.signature.inputs)
    around = Neighbourhood.around(
        Centre(given.language, given.signature, given.word, given.result().answer), scales, radius
    )
    box = Box(Task(around.question, (len(word),), Settings(), box=around.box), len(word))

    def judge(shares):
        if search.cases > 25:
            raise UndecidedError
        return box.witness(shares)

    search = CaseSearch(box.tape, judge)
    try:
        found = search.counterexample()
    except UndecidedError:
        return "open", around
    return "refuted" if found else "split" if search.cases > 1 or search.regions > 2 else "bounds", around


def grid(around):
    return map(around.word_at, product(*((low, (low + high) / 2, high) for low, high in around.limits)))


@pytest.mark.slow
def test_case_splitting_proves_no_box_with_two_answers():
    rng, outcomes = random.Random(1), Counter()
    for _ in range(80):
        document, word = random_document(rng, dimension=1), random_word(rng, 1, rng.randint(2, 3))
        outcome, around = by_cases(as_transformer(document), word, mpq(rng.choice(["1/2", "1", "2"])))
        outcomes[outcome] += 1
        if outcome in ("split", "bounds"):
            assert {document_accepts(document, near.to_json()) for near in grid(around)} == {around.centre.answer}, (
                document
            )
    assert min(outcomes[name] for name in ("split", "bounds", "refuted")) >= 3


@pytest.mark.slow
def test_case_splitting_and_the_bounded_encoding_agree_with_the_plain_one_on_formulas():
    rng, verdicts = random.Random(2), set()
    for _ in range(12):
        text, word, radius = random_formula(rng, ["x"], 3), random_word(rng, 1, 3), mpq(rng.choice(["1/2", "2"]))
        plain = type(robust(text, word, radius, inputs=["x"], encoding="plain"))
        assert type(robust(text, word, radius, inputs=["x"])) is plain, text
        assert by_cases(text, word, radius, ["x"])[0] in (("refuted",) if plain is Refuted else ("split", "bounds"))
        verdicts.add(plain)
    assert verdicts == {Holds, Refuted}


@pytest.mark.slow_after(2)
@pytest.mark.parametrize(
    ("language", "word", "safe", "unsafe"),
    [
        ("G(x >= 0)", [1, 2], "1", "1 + 1/10^30"),
        ("G(x > 0)", [1, 2], "1 - 1/10^30", "1"),
        ("x = 1/3", [0], "0.33", "0.34"),
        ("x^2 + x[1]^2 < 2", [0, 0], "0.99", "1"),
        ("x < sqrt(2)", [1], "0.414", "0.415"),
        (ENCODINGS / "double.json", [1, 5], "0.999", "1"),
    ],
)
def test_the_box_is_closed_and_exact(language, word, safe, unsafe):
    assert isinstance(robust(language, word, safe), Holds)
    witness = robust(language, word, unsafe).witness
    assert run(language, witness.word) == witness.accepted[0] != run(language, word)


def test_constraints_and_automata(tmp_path):
    (constraint := tmp_path / "c.smt2").write_text("(declare-const x_1_1 Real)(assert (> (* x_1_1 x_1_1) 4))")
    (automaton := tmp_path / "a.sfa").write_text("start s\naccept s\ns -> s: x > 2\n")
    for language in (constraint, automaton):
        assert isinstance(robust(language, [3], "0.9"), Holds)
        assert list(robust(language, [3], 1).witness.word) == [(2,)]


def test_a_witness_changes_little_and_only_what_may_move():
    word = {"a": [1] * 20, "b": [5] * 19 + [1]}
    assert sum(letter != (1, 5) for letter in list(robust("G(a + b > 1)", word, 1).witness.word)[:-1]) == 0
    assert isinstance(robust("G(a + b > 1)", word, "0.9", only=["b"]), Holds)
    assert robust("G(a + b > 1)", word, 1, only=["b"]).witness.word.columns[0] == (1,) * 20


@pytest.mark.slow
def test_the_bracket():
    found = safe_radius(ENCODINGS / "double.json", [1, 4], tolerance="0.05")
    assert found.safe < mpq(2, 3) <= found.unsafe <= found.safe / mpq("0.95")
    assert isinstance(found.verdict, Holds)
    assert not run(ENCODINGS / "double.json", found.witness.word)
    assert isinstance(safe_radius("x = 1", [1]).verdict, Refuted)
    assert safe_radius("x > 0 | x < 1", [1]).unsafe is None


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (("x > 0", [1], -1), {}, "radius"),
        (("x > 0", [1], "sqrt(2)"), {}, "rational"),
        (("x > 0", ["pi"], 1), {}, "rational"),
        (("x > 0", [1], 1), {"only": ["y"]}, "no input 'y'"),
        ((ENCODINGS / "strings" / "first.uhat", "1", 1), {}, "symbol"),
    ],
)
def test_bad_input(arguments, options, cause):
    with pytest.raises(InputError, match=cause):
        robust(*arguments, **options)


@pytest.fixture(scope="module")
def weather():
    return import_weights(ENCODINGS / "trained" / "weather.safetensors").model


def test_the_trained_model_on_real_windows(weather):
    with outside_data("seattle-weather.csv").open() as file:
        days = list(csv.DictReader(file))
    verdicts = {start: robust(weather, days[start : start + 16], "0.05") for start in (0, 250, 1000, 1200)}
    assert [type(verdict) for verdict in verdicts.values()] == [Holds, Refuted, Holds, Refuted]
    assert isinstance(robust(weather, days[1000:1016], "0.05", strategy="case splitting"), Holds)
    assert run(weather, verdicts[1200].witness.word) != run(weather, days[1200:1216])
    assert isinstance(robust(weather, days[420:436], "0.25", timeout=0.2), Unknown)


def test_an_assumption_that_is_a_box(weather):
    def findings(assume):
        return list(search_by_cases(Task(pose(Relation.EMPTY, [weather], assume), [16], Settings())))

    dry = "G(precipitation = 0 & 29 <= temp_max <= 30 & temp_min = 14 & 2 < wind < 2.5)"
    assert findings(dry) == [Proved(range(16, 17))]
    (witness,) = findings("G(precipitation = 9 & 9 <= temp_max <= 10 & temp_min = 6 & 4 < wind < 5)")
    assert run(weather, witness.word)
    with pytest.raises(UndecidedError, match="bounds every input"):
        findings("G(precipitation = 0)")
