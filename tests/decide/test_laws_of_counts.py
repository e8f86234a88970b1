"""Constructions that count and point. Each is proved for all lengths with a certificate, and a slip in it is found."""

import shlex

import pytest

from support.paths import ROOT
from uhatsmt.certifying.lemmas import Lemma
from uhatsmt.certifying.simplifying import Simplifier
from uhatsmt.certifying.writing import main_claim
from uhatsmt.checker.terms import equal
from uhatsmt.decide.certification import statement_of
from uhatsmt.decide.lemmas.deciding import confirm
from uhatsmt.evidence.question import Relation
from uhatsmt.formats.loading import as_language
from uhatsmt.queries.compare import pose

THEOREMS = ROOT / "scripts" / "theorems"
SEEN = "alphabet a b\nA = symbol a\nout = rightmost(A@j, true)\n"

# The model, with a change that breaks it.
SLIPS = {
    "algorithms/sort.uhat": ("(p > kb)", "(p >= kb)"),
    "algorithms/filter.uhat": ("attend leftmost j", "attend rightmost j"),
    "algorithms/hist.uhat": ("p[j] - 1", "p[j]"),
    "constructions/cp_sqrt.uhat": ("1/2 - g[j]", "4/7 - g[j]"),
    "constructions/cp_pell3neg.uhat": ("3*bb[j]", "5*bb[j]"),
    "constructions/ts_mean.uhat": ("average j <= i", "average j < i"),
    "constructions/ts_meansplit.uhat": ("j <= i maximizing x[j]", "j <= i minimizing x[j]"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SLIPS)
def test_it_is_certified_and_its_slip_is_refuted(name, cli, tmp_path):
    file = THEOREMS / name
    (row,) = [line for line in file.with_name("index.tsv").read_text().splitlines() if f" {file.name}" in line]
    words = shlex.split(row.split("\t")[1])

    def ask(model, *options):
        return cli(*(model if word == file.name else word for word in words), "-n", "all", "--json", *options).json

    assert ask(file, "--strategy", "lemmas", "--certify")["certified"]
    (slip := tmp_path / file.name).write_text(file.read_text().replace(*SLIPS[name]))
    assert slip.read_text() != file.read_text()
    assert ask(slip)["verdict"] == "refuted"


def test_the_range_of_a_count_holds_at_a_start_marker(cli, tmp_path):
    (program := tmp_path / "seen.brasp").write_text(SEEN)
    formula = "F(a & X true) & G(count_past(a) <= i)"
    assert cli("equiv", program, formula, "--strategy", "lemmas", "--json", "--certify").json["certified"]


def test_a_mean_is_read_at_a_count_that_may_be_zero(cli, tmp_path):
    lines = ["alphabet a, b", "start_marker on", "position p = i", "v = count j where a[j]", "attend average j < i"]
    lines += ["u = b[j]", "attend j maximizing -(v[i] - p[j])^2", "accept relu(u[j] - 1/3) > 0"]
    (model := tmp_path / "pointed.uhat").write_text("\n".join(lines))
    outcome = cli("subset", model, "F a", "--strategy", "lemmas", "--json")
    assert outcome.json["verdict"] == "holds"


@pytest.mark.parametrize(
    "formula", ["G(count_past(b) != count_future(a))", "max(at(count_past(b), count(a)), count(a) - 1) > 0"]
)
@pytest.mark.parametrize("second", ["seen.brasp", "F a"])
def test_no_lemma_fails_where_a_sum_is_read_outside_the_word(formula, second, tmp_path):
    (program := tmp_path / "seen.brasp").write_text(SEEN)
    languages = [
        as_language(formula, ["a", "b"]),
        as_language(program if second == program.name else second, ["a", "b"]),
    ]
    claim = main_claim(statement_of(pose(Relation.SUBSET, languages), "all"))
    simple, instances = Simplifier(claim).simplified(claim)
    confirm(Lemma("goal", equal(simple, claim), instances))
