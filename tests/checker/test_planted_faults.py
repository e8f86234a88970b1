"""A fault in each part of the engine gives a wrong "holds". No certificate vouches for it."""

import json
from dataclasses import replace

import pytest

import uhatsmt
from support.differential import at_least_for_greater
from uhatsmt.certifying.lemmas import Lemma, written
from uhatsmt.certifying.simplifying import Simplifier
from uhatsmt.checker.certificate import FORMAT
from uhatsmt.checker.columns import I
from uhatsmt.decide import net
from uhatsmt.decide.certification import statement_of
from uhatsmt.decide.lemmas import columns
from uhatsmt.decide.strings.circuit import Circuit
from uhatsmt.decide.unrolled import solving
from uhatsmt.evidence.question import Relation
from uhatsmt.languages.formula_lowering import FormulaLowering
from uhatsmt.programs.graph import FALSE
from uhatsmt.programs.nodes import Mask
from uhatsmt.queries.compare import pose


def wrap(patch, owner, name, wrapper):
    true = getattr(owner, name)
    patch.setattr(owner, name, lambda *arguments: wrapper(true, *arguments))


def lowering_swaps_the_operands_of_until(patch):
    def swapped(true, lowering, step, *operands):
        return true(lowering, step, *(operands[::-1] if step.operator == "U" else operands))

    wrap(patch, FormulaLowering, "_temporal", swapped)


def padding_flags_no_letter(patch):
    def unflagged(true, normal, flag):
        program = true(normal, flag)
        return replace(program, root=program.graph.conjunction([program.root, FALSE]))

    wrap(patch, solving, "padded", unflagged)


def terms_forget_that_until_may_wait(patch):
    patch.setitem(columns._RANGES, Mask.FROM, (I, I))


def circuits_forget_the_past(patch):
    patch.setattr(Circuit, "since", lambda circuit, hold, goal: goal)


# With each: a false inclusion, its lengths, and the strategy that then proves it.
FAULTS = {
    lowering_swaps_the_operands_of_until: ("x > 0 U y > 0", "F(x > 0)", None, ()),
    at_least_for_greater: ("G(x >= 0)", "G(x > 0)", None, "lemmas after rewriting"),
    padding_flags_no_letter: ("F(x > 0)", "X^10 true -> x > 0", "1..14", "simplified encoding"),
    terms_forget_that_until_may_wait: ("F(x > 0 & X y > 0)", "x > 0", None, "lemmas after rewriting"),
    circuits_forget_the_past: ("F(b & O a)", "F(a & b)", None, "circuits"),
}


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.__name__)
def test_a_wrong_verdict_gets_no_certificate(fault, monkeypatch, tmp_path):
    first, second, lengths, strategy = FAULTS[fault]
    assert uhatsmt.subset(first, second, lengths).verdict == "refuted"
    fault(monkeypatch)
    monkeypatch.setattr(net, "trial_words", lambda *_, **__: ())  # the net would catch most of these first
    wrong = uhatsmt.subset(first, second, lengths, strategy=strategy)
    assert wrong.verdict == "holds"

    path = tmp_path / "c.json"
    asked = uhatsmt.subset(first, second, lengths, strategy=strategy, certificate=path, timeout=3)
    assert "has no certificate" in asked.reason and not path.exists()

    # Nor does it help to take the engine's word for the last step.
    statement = statement_of(pose(Relation.SUBSET, [first, second]), wrong.lengths)
    theorems = [Lemma("theorem", c, Simplifier(c).simplified(~c)[1]) for c in statement.claims().values()]
    stated = {"relation": "subset", "lengths": statement.lengths or "all"}
    path.write_text(json.dumps({"format": FORMAT, "statement": stated, **written(theorems)}))
    assert "does not follow" in uhatsmt.recheck(path, "subset", first, second, wrong.lengths).reason
