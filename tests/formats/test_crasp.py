import csv

import pytest

import uhatsmt
from support import counting, rasp_reference
from support.paths import outside_data
from uhatsmt import InputError
from uhatsmt.formats.crasp.reader import read_crasp


def program(rules):
    return read_crasp(f"ALPHABET: a b\n{rules}", "p.crasp")


def language(rules):
    return {"".join(word) for word in counting.strings("ab", 4) if uhatsmt.run(program(rules), list(word))}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("C = #a & %2=0\nOut = C = 1", "Out = #(a & %2=0) = 1"),
        ("C = #<(1,2) a | b\nOut = C = 1", "Out = #<(1,2)(a | b) = 1"),
        ("Out = #a = #b & b", "Out = (#a = #b) & b"),
        ("Out = #!a = #%2=0", "Out = #(!a) = #(%2=0)"),
        ("G = a\nOut = G ? 1 : 0 + 2 = #b", "G = a\nOut = (G ? 1 : (0 + 2)) = #b"),
        ("G = a\nOut = 1 + G ? 1 : 0 = #b", "G = a\nOut = 1 + (G ? 1 : 0) = #b"),
        ("Out = !1 = #a", "Out = !(1 = #a)"),
        ("Out = (#a + 1) < #b", "Out = 1 + #a < #b"),
        ("Out = #<(2,1) a = 1", "Out = #<(1,2) a = 1"),
        ("Out = #<(-3,1) a = 1", "Out = #<(0,1) a = 1"),
        ("Out = #a - #b = -1", "Out = #a + 1 = #b"),
        ("// a note\nOut = /* one\n two */ a\n & Later Later = #b < 2", "Out = a & #b < 2"),
        ("A = a /* one */\nB = #b < 2\nOut = A & B /* two */", "Out = a & #b < 2"),
        ("Ca = #a\nCA = #b\nOut = Ca < CA", "Out = #a < #b"),
        ("Seen = 0 < #a\nOut = SEEN", "Out = 0 < #a"),
        ("Out = c | %2=2 | a", "Out = a"),
        ("Out = a\nOther = !Out", "Out = a"),
    ],
)
def test_either_parser_s_spellings_are_read(written, meant):
    reference = rasp_reference.read(f"ALPHABET: a b\n{meant}", brasp=False)
    assert (
        language(written) == {"".join(word) for word in counting.strings("ab", 4) if reference.accepts(word)} != set()
    )


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("Out = #<(2,0) a = 1", "read the window .2,0. differently"),
        ("Out = a /* one */ & #b < 1 /* two */", "first /. to the last"),
        ("Out = a /* open", "line 2: this comment is not closed"),
        ("P = a\nX = 1 + P ? 0 : 0 + 1\nOut = X = 2", "line 3: add brackets"),
        ("P = a\nOut = 1 - P ? 0 : P ? 1 : 2 - 1 = 0", "add brackets"),
        ("Out = #a > 1", "has no >"),
        ("A = B\nB = !A\nOut = A", "depends on itself"),
        ("Out = a\nOut = b", "line 3: Out is already defined"),
        ("Out = Missing", "Missing is not defined"),
        ("Ca = #a\nCA = #b\nOut = 0 < cA", "found 'cA'"),
        ("Lang = a", "such as Out = Lang"),
        ("Out = #a", "must be a condition"),
        ("C = #a\nOut = C & a", "& takes a condition, but C is a count"),
        ("C = #a\nD = C\nOut = D < 1", r"write C \+ 0"),
        ("Out = " + "(" * 10**5, "nested deeper"),
        ("Out = #a < " + "9" * 5000, "at most 1000 digits"),
    ],
)
def test_bad_files_are_refused_with_the_cause(rules, message):
    with pytest.raises(InputError, match=message):
        program(rules)


def test_a_long_chain_of_rules_needs_no_recursion():
    rules = "\n".join(f"C{k} = C{k + 1} + 1" for k in range(3000))
    assert uhatsmt.run(program(f"{rules}\nC3000 = #a\nOut = C0 = 3002"), "aba")


def test_a_trace_shows_conditions_and_counts():
    trace = uhatsmt.explain(program("Depth = #a - #b\nOut = Depth = 0"), "aab").to_json()[0]
    assert (trace["values"], trace["truths"][0]["holds"]) == ({"Depth": ["1", "2", "1"]}, [False] * 3)


@pytest.mark.slow
def test_convert_writes_an_equal_transformer(cli, tmp_path):
    source, model = tmp_path / "p.crasp", tmp_path / "p.uhat"
    source.write_text("ALPHABET: a b\nA = a\nOwn = A ? #a : #b\nOut = #<(1,2) b + Own = 3 | #(#a < #b) = 1")
    assert cli("convert", source, "-o", model).status == 0
    assert cli("equiv", source, model, "--json").json["lengths"] == "all"


def test_the_published_pairs():
    folder = outside_data("rasp")
    with (folder / "pairs.tsv").open() as file:
        rows = [row for row in csv.reader(file, delimiter="\t") if row[1].endswith(".crasp")]
    for first, second, expected, length in rows:
        verdict = uhatsmt.equivalent(folder / first, folder / second)
        assert (verdict.verdict, str(len(verdict.witness.word)) if length else "") == (expected, length)
