import re
import shutil
import subprocess

import pytest

from support.paths import ENCODINGS

STRINGS = ENCODINGS / "strings"
ABC = shutil.which("berkeley-abc") or shutil.which("abc")
PARITY = ["equiv", STRINGS / "parity_wrong.uhat", STRINGS / "parity.sfa"]


@pytest.mark.slow_after(1)
@pytest.mark.skipif(ABC is None, reason="needs ABC")
@pytest.mark.parametrize(
    "query",
    [
        ["equiv", STRINGS / "flip_flop.uhat", STRINGS / "flip_flop.ltl"],
        ["subset", "p & G(p -> wX p)", "G p"],
        ["subset", "G(p -> F q) & Y^3 true", "F(O p & X q)"],
        ["empty", "F(last & Y^9 c & Y^3 e)", "--alphabet", "a,b,c,d,e"],
        ["empty", "F(last & Y^9 c & !Y^9 (c | d))", "--alphabet", "a,b,c,d,e"],
        ["empty", "n % 5 == 0 & G p", "-n", "6..9"],
        ["empty", "n % 5 == 0 & G p", "-n", "6..10"],
        PARITY,
        [*PARITY, "-n", "1..4"],
    ],
)
def test_abc_gives_the_same_verdict_and_length(cli, tmp_path, query):
    verdict = cli(*query, "--emit-aiger", tmp_path / "query.aig", "--json").json
    engine = "pdr" if verdict["verdict"] == "holds" else "bmc3"
    command = [ABC, "-c", f"read_aiger query.aig; {engine}; print_status"]
    said = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=60, check=True).stdout
    if verdict["verdict"] == "holds":
        assert "Status = 1" in said
    else:
        has_marker = b"end marker" in (tmp_path / "query.aig").read_bytes()
        assert int(re.search(r"asserted in frame (\d+)", said)[1]) + 1 == len(verdict["witness"]["word"]) + has_marker


def test_the_text_form_runs_as_the_formula_does(cli, tmp_path):
    cli("empty", "F(last & q & Y(q S p))", "--emit-aiger", path := tmp_path / "query.aag")
    head, *lines = path.read_text().splitlines()
    inputs, latches, _, gates = map(int, head.split()[2:])
    rows = [list(map(int, line.split())) for line in lines[: inputs + latches + 1 + gates]]
    names = [line.split()[1] for line in lines[len(rows) :][:inputs]]
    state, outputs = [0] * latches, []
    for letter in ["q", "p", "q", "q", "", "q"]:
        values = [0, *(int(name in letter) for name in names), *state]
        for _, left, right in rows[inputs + latches + 1 :]:
            values.append((values[left >> 1] ^ left & 1) & (values[right >> 1] ^ right & 1))
        *state, output = [values[row[-1] >> 1] ^ row[-1] & 1 for row in rows[inputs : inputs + latches + 1]]
        outputs.append(output)
    assert outputs == [0, 0, 1, 1, 0, 0]


def test_numbers_have_no_circuit(cli, tmp_path):
    outcome = cli("empty", "x > 1", "--emit-aiger", tmp_path / "query.aig")
    assert (outcome.status, list(tmp_path.iterdir())) == (2, [])
    assert "strings or propositions" in outcome.err
