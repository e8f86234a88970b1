import pytest

import uhatsmt
from support.machines import dfa_agrees_with_evaluation
from support.paths import ENCODINGS, outside_data
from uhatsmt.decide.asking import ask
from uhatsmt.decide.settings import Settings
from uhatsmt.evidence.question import Relation
from uhatsmt.formats.sfa import read_automaton
from uhatsmt.queries.compare import pose
from uhatsmt.queries.regular import minimal_dfa

STRINGS = ENCODINGS / "strings"


@pytest.mark.slow
def test_random_languages_agree_with_their_dfa():
    assert max(map(dfa_agrees_with_evaluation, range(30))) > 5


@pytest.mark.slow_after(4)
@pytest.mark.parametrize(
    ("formula", "states"),
    [
        ("true", 1),
        ("F(a & X^4 last)", 32),
        ("X^30 a", 33),
        ("n % 7 == 0", 7),
        ("G(a -> F[0,20] b)", 22),
        ("n = 100", 102),
    ],
)
def test_the_number_of_states_is_the_least(formula, states):
    assert minimal_dfa(formula, alphabet="ab").states == states


def test_a_compiled_positional_model_has_the_dfa_of_its_formula():
    text = "G(a -> X(a U b))"
    assert minimal_dfa(uhatsmt.compile_formula(text, alphabet=["a", "b", "c"])) == minimal_dfa(text, alphabet="abc")


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("formula", ["G(p -> F(q | r))", "(p <-> q) U (r & !Y p)", "n % 2 == 0", "false"])
def test_the_dfa_of_propositions_reads_back(formula):
    automaton = read_automaton(minimal_dfa(formula).to_sfa(), "exported")
    assert uhatsmt.equivalent(automaton, formula, "all").lengths == "all"


@pytest.mark.parametrize("alphabet", [["a", "X", "'", "#", "0"], ["a", "n"]])
def test_awkward_symbols_read_back(alphabet):
    dfa = minimal_dfa("G(a -> X !a)", alphabet=alphabet)
    assert minimal_dfa(read_automaton(dfa.to_sfa(), "exported")) == dfa


def by_automata(question):
    return ask(question, "all", Settings(strategy="automata"))


def test_a_witness_is_the_shortest():
    question = pose(Relation.EQUIV, [STRINGS / "parity_wrong.uhat", STRINGS / "parity.sfa"])
    assert by_automata(question).witness.word.symbols == tuple("aaaaa")
    assert len(by_automata(pose(Relation.EMPTY, ["n % 17 == 0 & n % 19 == 0 & G p"])).witness.word) == 323


def test_an_assumption_counts():
    question = pose(Relation.EQUIV, [STRINGS / "tie_leftmost.uhat", STRINGS / "tie_rightmost.uhat"], "G !b")
    assert by_automata(question).proof.method == "automata"


def test_the_command_writes_a_file_and_json(cli, tmp_path):
    outcome = cli("dfa", STRINGS / "last.uhat", "-o", tmp_path / "last.sfa", "--json")
    expected = {"alphabet": ["a", "b"], "states": 2, "start": 0, "accepting": [1], "transitions": [[1, 0], [1, 0]]}
    assert (outcome.status, outcome.json) == (0, expected)
    assert cli("equiv", tmp_path / "last.sfa", STRINGS / "last.uhat", "-n", "all").status == 0


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([STRINGS / "palindromes.uhat"], 3, "palindromes.uhat: line "),
        (["F(a & 2*i = n)"], 3, "need not be regular"),
        ([ENCODINGS / "double.uhat"], 2, "needs an alphabet"),
        (["F c", "--alphabet", "a,b"], 2, "unknown symbol c"),
        (["F a", "--alphabet", "a,a"], 2, "repeated"),
        (["F a", "-o", "a.json"], 2, "must end in .sfa"),
        ([" | ".join(f"p{k}" for k in range(257))], 2, "limit of 256"),
    ],
)
def test_what_has_no_dfa_is_explained(cli, arguments, status, message):
    outcome = cli("dfa", *arguments)
    assert outcome.status == status
    assert message in outcome.out + outcome.err


@pytest.mark.slow
def test_a_dfa_over_reserved_names_reads_back(tmp_path):
    text = "G('i' -> X 'n')"
    uhatsmt.minimal_dfa(text, alphabet=["i", "n", "a"]).save(tmp_path / "dfa.sfa")
    assert uhatsmt.equivalent(tmp_path / "dfa.sfa", text, "all").lengths == "all"


@pytest.mark.slow
@pytest.mark.parametrize(("formula", "states"), [("n % 5003 == 0", 5003), ("G(a -> O[0,20] b)", 22)])
def test_long_periods_and_windows_into_the_past_are_cheap(formula, states):
    assert minimal_dfa(formula, alphabet="abc").states == states


@pytest.mark.slow
def test_many_propositions_have_guards_in_place_of_a_table():
    text = f"G(({' xor '.join(f'p{k}' for k in range(30))}) -> X g1)"
    dfa = minimal_dfa(text)
    data = dfa.to_json()
    assert (dfa.states, "transitions" in data, len(data["edges"])) == (3, False, 6)
    assert "gg1" in data["definitions"]
    assert uhatsmt.equivalent(read_automaton(dfa.to_sfa(), "exported"), text, "all").lengths == "all"
    with pytest.raises(uhatsmt.InputError, match="too large"):
        dfa.transitions  # noqa: B018


@pytest.mark.parametrize(("name", "states"), [("nim-2-2", 37), ("counter-6", 384)])
def test_large_formulas_have_as_many_states_as_spot_finds(name, states):
    """Spot accepts on edges, and counts no sinks."""
    acceptor = minimal_dfa(outside_data(f"ltlf-hard/{name}.ltl")).acceptor
    rows = {root for state, root in enumerate(acceptor.roots) if root != state}
    assert len(rows) - states in (0, 1)  # the start may be a state of its own


def test_hoa_has_the_moves_of_the_table():
    dfa = minimal_dfa("(p <-> q) U (r & !Y p)")
    header, body = dfa.to_hoa().split("--BODY--\n")
    assert 'AP: 3 "p" "q" "r"' in header
    for state, block in enumerate(body.removesuffix("--END--\n").split("State: ")[1:]):
        title, *edges = block.splitlines()
        assert title == f"{state}{' {0}' * (state in dfa.accepting)}"
        for letter, target in enumerate(dfa.transitions[state]):
            python = {str(k): str(bool(letter >> k & 1)) for k in range(3)} | {
                "t": "1",
                "!": "not ",
                "&": "and",
                "|": "or",
            }
            split = [edge[1:].split("] ") for edge in edges]
            assert [int(to) for label, to in split if eval(label.translate(str.maketrans(python)))] == [target]


def test_dot_and_hoa_are_written_with_names_as_text(cli, tmp_path):
    arguments = ["dfa", "F(last & a)", "--alphabet", 'a,"\\&,c']
    for format in ("dot", "hoa"):
        assert cli(*arguments, "-o", tmp_path / f"out.{format}").status == 0
        assert (tmp_path / f"out.{format}").read_text() == cli(*arguments, "--format", format).out
    assert 'AP: 3 "a" "\\"\\\\&" "c"' in (hoa := (tmp_path / "out.hoa").read_text())
    assert "Alias: @s1 !0&1&!2" in hoa
    assert 'q0 -> q0 [label="!a"]' in (tmp_path / "out.dot").read_text()
    assert cli(*arguments, "--format", "hoa", "-o", tmp_path / "out.dot").status == 2


@pytest.mark.slow
def test_the_most_propositions_have_guards():
    dfa = minimal_dfa(" & ".join(f"G p{number}" for number in range(256)))
    assert (dfa.states, dfa.to_sfa().count("p255")) == (2, 3)


def test_a_rule_of_positions_is_not_asked_about_the_empty_word(tmp_path):
    (path := tmp_path / "m.uhat").write_text("alphabet a, b\nposition t = 1/min(n, 2)\nattend j > i\naccept b[j] > t")
    assert minimal_dfa(path) == minimal_dfa("X b", alphabet=["a", "b"])


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    "lines", ["attend rightmost j < i\naccept a[j] + t > 0", "end_marker off\naccept a + t > 0"], ids=["marker", "none"]
)
def test_a_dfa_says_that_it_ends_with_the_position_table(cli, tmp_path, lines):
    (model := tmp_path / "m.uhat").write_text(f"alphabet a, b\nposition t = table(0, 1, 0, 1)\nread last\n{lines}")
    for form in ("sfa", "dot", "hoa"):
        assert "table ends at length 4" in cli("dfa", model, "--format", form).out
    assert "table ends at length 4" in cli("dfa", model, "-o", tmp_path / "m.sfa").out
    assert cli("dfa", model, "--json").json["longest"] == 4
    assert cli("equiv", model, tmp_path / "m.sfa").status == 0
    assert cli("run", tmp_path / "m.sfa", "aaaaa").status == 1


def test_a_long_label_is_cut_into_strings_that_graphviz_takes():
    symbols = [f"symbol{k}" for k in range(4000)]
    text = minimal_dfa(" | ".join(symbols[:2000]), alphabet=symbols).to_dot()
    assert max(map(len, text.split('"'))) < 16384 and "symbol1999" in text
