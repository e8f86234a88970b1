"""The bundled files agree with each other. CI proves the claims themselves with `uhatsmt check`."""

import re
from fnmatch import filter as matching

import pytest

from support.paths import ENCODINGS, ROOT
from uhatsmt.claims.claim import load_claims
from uhatsmt.processes.workers import Budget, confined
from uhatsmt.solvers.z3_solver import solve_script

PREFIXES = "all|appendix|composition|example|gallery|lecture|lemma|proposition|remark|section|strings|theorem"
NAMED = rf"`((?:{PREFIXES})[\w*-]*)`"


def test_the_docs_map_every_claim_and_no_other():
    names = [claim.name for claim in load_claims()]
    patterns = re.findall(NAMED, (ROOT / "docs" / "paper.md").read_text("utf-8"))
    assert len(set(names)) == len(names)
    assert [pattern for pattern in patterns if not matching(names, pattern)] == []
    assert {name for pattern in patterns for name in matching(names, pattern)} == set(names)


def test_each_slip_is_refuted_beside_its_correction():
    expected = {claim.name: claim.expect for claim in load_claims()}
    slips = matching(expected, "*-as-printed")
    assert len(slips) >= 13
    for name in slips:
        assert (expected[name], expected[name.removesuffix("-as-printed")]) == ("refuted", "holds")


@pytest.mark.slow
def test_the_scripts_have_the_status_that_they_state():
    scripts = {path.name: path.read_text("utf-8") for path in (ENCODINGS / "smt2").glob("*.smt2")}
    found = confined(lambda: {name: solve_script(text).status for name, text in scripts.items()}, Budget())
    assert len(scripts) > 40
    assert found == {name: re.search(r":status (\w+)", text)[1] for name, text in scripts.items()}
