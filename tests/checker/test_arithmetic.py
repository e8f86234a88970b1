"""Statements about counts, means and pointers get certificates, each by the lemmas that it should."""

import json

import pytest

from uhatsmt.certifying.writing import certificate_text, theorems
from uhatsmt.checker.certificate import check_against
from uhatsmt.decide.certification import statement_of
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.question import Relation
from uhatsmt.formats.crasp.reader import read_crasp
from uhatsmt.formats.model_text.reader import read_model_text
from uhatsmt.queries.compare import pose

GALLERY = "bundled:gallery/"
PLACES = "position p = i; position square = i^2"


def model(text):
    return read_model_text(text.replace("; ", "\n"), "model")


def program(alphabet, text):
    return read_crasp(f"ALPHABET: {alphabet}\n" + text.replace("; ", "\n"), "program")


MEANS = model(
    "inputs x, y; end_marker off; attend average j <= i; m = x[j]; k = y[j]; attend average j >= i; later = x[j]; "
    "attend average j; whole = x[j]; attend j <= i maximizing x[j]; top = x[j]; output m, k, later, whole, top"
)
COUNT = model(
    f"alphabet a, b; end_marker off; {PLACES}; position r = 1/i; attend average j <= i; share = a[j]; "
    "attend average j maximizing 2*share[i]*p[j] - r[i]*square[j]; y = p[j]; output y"
)
LOOKUP = model(f"inputs q, v; end_marker off; {PLACES}; attend j maximizing 2*q[i]*p[j] - square[j]; accept v[j] > 0")
LEAD = model(
    "alphabet a, b; end_marker off; attend average j <= i; m = a[j]; attend j maximizing m[j]; accept m[j] > 1/2"
)
LAST_EVEN = model(
    "inputs x; end_marker off; position s = (-1)^i; position r = 1/i; attend j <= i maximizing s[j] - r[j]; "
    "y = x[j]; output y"
)


def fourth_largest(mask):
    links = [f"attend j {mask} i maximizing m{k}[j] else zero; m{k + 1} = min(m1, m{k}[j])" for k in (1, 2, 3)]
    return model(
        "; ".join(["inputs x, y; end_marker off; m1 = relu(x)", *links, "attend j maximizing m4[j]; accept m4[j] > y"])
    )


# The relation, its languages, an assumption, and the role of a lemma that the proof must have.
CASES = {
    "counters": (
        "equiv",
        [program("a b", "Out = #(#a < #b) = 0 & #a = #b"), program("a b", "Out = #(b & #b <= #a) = #a & #b = #a")],
        None,
        "invariant",
    ),
    "a sum of ratios": ("equiv", [GALLERY + "dyck1.uhat", GALLERY + "dyck1.ltl"], None, "bound of a ratio"),
    "totals": ("satisfies", [GALLERY + "sorting.uhat", GALLERY + "sorting.ltl"], None, "invariant"),
    "an average for each asker": (
        "satisfies",
        [GALLERY + "histogram.uhat", GALLERY + "histogram.ltl"],
        None,
        "pointer",
    ),
    "a pointer that never ties": ("satisfies", [COUNT, "G(O a -> y = count_past(a))"], None, "no tie"),
    "a pointer to a real": ("equiv", [LOOKUP, "F(i = q & v > 0)"], "G(wnext(q) = q) & F(q = i)", "order is transitive"),
    "a tie break": ("satisfies", [LAST_EVEN, "G(i % 2 = 0 -> y = x)"], None, "head"),
    "the largest ratio": ("equiv", [LEAD, "F(2*count_past(a) > i)"], None, "threshold"),
    "a chain of extremes": ("equiv", [fourth_largest("<"), fourth_largest(">")], None, "thresholds"),
    "a mean and a maximum": ("satisfies", [MEANS, "G(m <= top)"], None, "mean and extremes"),
    "two means": ("satisfies", [MEANS, "G(m < k)"], "G(x < y)", "mean and extremes"),
    "the parts of a mean": (
        "satisfies",
        [MEANS, "G(X true -> (m > whole <-> whole > later[1]))"],
        None,
        "parts of a mean",
    ),
}


def statement_for(relation, languages, assumption=None):
    return statement_of(pose(Relation(relation), languages, assumption), "all")


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("name", CASES)
def test_it_is_certified(name):
    *query, role = CASES[name]
    statement = statement_for(*query)
    text = certificate_text(statement, theorems(statement, 60))
    check_against(text, statement)
    assert role in {lemma["name"].rpartition(" ")[0] for lemma in json.loads(text)["lemmas"]}


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("languages", "assumption"),
    [([MEANS, "G(m < top)"], None), ([MEANS, "G(m < k)"], "G(x <= y)"), ([COUNT, "G(y = count_past(a))"], None)],
)
def test_what_is_nearly_true_gets_no_lemma(languages, assumption):
    with pytest.raises(UndecidedError):
        theorems(statement_for("satisfies", languages, assumption), 1)


def test_at_given_lengths_a_mean_has_its_exact_value():
    question = pose(Relation.SATISFIES, [MEANS, "F(i = 3 & 3*m = x + x[-1] + x[-2])"])
    statement = statement_of(question, [3, 4])
    check_against(certificate_text(statement, theorems(statement, 60)), statement)
