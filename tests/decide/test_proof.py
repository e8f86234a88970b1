import pickle
from dataclasses import replace

import pytest

from support.paths import ENCODINGS
from uhatsmt.decide.invariants.search import Prover, search
from uhatsmt.errors import InternalError
from uhatsmt.evidence.question import Relation
from uhatsmt.queries.compare import pose
from uhatsmt.rewriting.normal_form import normal_form

RISING = "G(X true -> x[1] > x)"


def proof_of(question, by_induction=False):
    return search(
        normal_form(question),
        question.signature.inputs,
        [Prover.K_INDUCTION if by_induction else Prover.HORN_CLAUSES],
    )


@pytest.fixture(scope="module", params=["Horn clauses", "k-induction"])
def proof(request):
    if request.param == "k-induction":
        found = proof_of(pose(Relation.SUBSET, [RISING, "G(X^49 true -> x[49] > mean(x[0..49]))"]), by_induction=True)
    else:
        found = proof_of(pose(Relation.EQUIV, [ENCODINGS / "double.uhat", "G(X true -> x[1] > 2*x)"], "x >= 0"))
    assert found.method == request.param
    return pickle.loads(pickle.dumps(found))


@pytest.mark.parametrize("check", ["initiation", "consecution", "safety"])
def test_a_damaged_invariant_is_caught(proof, check):
    invariant = max(proof.invariants, key=lambda invariant: len(invariant.formula))
    formula = {
        "initiation": "false",
        "consecution": invariant.system.term(invariant.system.initial),
        "safety": "true",
    }
    damaged = replace(invariant, formula=formula[check], depth=1)
    with pytest.raises(InternalError, match=check):
        damaged.check(proof.method)
