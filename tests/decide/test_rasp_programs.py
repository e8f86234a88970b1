"""Questions about RASP programs: the tables, compiling, and proofs for all lengths."""

import json
import random
from itertools import product

import pytest

import uhatsmt
from support.paths import outside_data
from support.random_rasp import ALPHABET, Programs
from uhatsmt.errors import InputError
from uhatsmt.formats.rasp.compiling import rasp_transformer
from uhatsmt.formats.rasp.reader import read_rasp

REVERSE = "y = aggregate(select(indices, length - 1 - indices, ==), tokens);"
MIRRORED = "G(y = a <-> at(a, n + 1 - i) = 1)"


def program(text, alphabet="ab"):
    return read_rasp(text, "p.rasp").over(tuple(alphabet))


@pytest.mark.parametrize("strategy", ["value diagrams", "listing"])
@pytest.mark.parametrize("seed", range(15))
def test_counts_agree_with_running_every_word(seed, strategy):
    programs = Programs(random.Random(seed))
    sides = [(programs.text if seed % 3 == 0 else programs.truth)(3) for _ in range(2)]
    outputs = ([side.outputs(word) for side in sides] for word in product(ALPHABET, repeat=4))
    expected = sum(first is None or first != second for first, second in outputs)
    models = [program(f"y = {side.text};", ALPHABET) for side in sides]
    assert uhatsmt.count(*models, 4, strategy=strategy).count == expected


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("text", "specification", "slip"),
    [
        (REVERSE, MIRRORED, ("length - 1", "length - 1 + indicator(length == 9)")),
        ("y = selector_width(select(tokens, tokens, ==));", "G(a -> y = count(a))", ("==", ">=")),
        (
            'y = round(indices * aggregate(select(indices, indices, <), indicator(tokens == "a")));',
            "G(y = count_past(a) - a)",
            ("<", "<="),
        ),
        (
            "s = select(tokens, tokens, ==) or select(indices, 0, ==);\ny = round(1 / aggregate(s, indices == 0));",
            "b -> G(a -> y = count(a) + 1)",
            ("indices, 0", "indices, 1"),
        ),
        ('y = shift(tokens, 1, "-");', 'y = "-" & G(a -> wnext(y) = a)', ("1", "2")),
    ],
    ids=["reverse", "histogram", "strict prefix", "inverse of a mean", "shift"],
)
def test_proofs_for_all_lengths_are_certified_and_slips_are_found(text, specification, slip):
    verdict = uhatsmt.satisfies(program(text), specification, certify=True)
    assert (verdict.lengths, verdict.certified) == ("all", True)
    assert uhatsmt.satisfies(program(text.replace(*slip)), specification).verdict == "refuted"


def test_the_dyck_program_of_the_paper():
    depth = 'count_past("(") - count_past(")")'
    specification = f'G((y = "F" <-> O({depth} < 0)) & (y = T <-> H({depth} >= 0) & {depth} = 0))'
    file = outside_data("weiss/paper_examples.rasp")
    assert uhatsmt.satisfies(f"{file}:dyck1_ptf", specification, alphabet=["(", ")"], certify=True).lengths == "all"


def test_sorting_at_a_length():
    sorting, specification = program("y = sort(tokens, tokens);"), "G(y <= wnext(y)) & count(y = a) = count(a)"
    assert uhatsmt.satisfies(sorting, specification, 12).verdict == "holds"
    assert uhatsmt.equivalent(sorting, program(REVERSE)).witness.answers == ((("a",), ("b",)), (("b",), ("a",)))


@pytest.mark.slow
def test_a_word_on_which_a_program_stops_is_a_counterexample(cli, tmp_path):
    (file := tmp_path / "p.rasp").write_text('\ny = 1 / count(tokens, "a");')
    outcome = cli("satisfies", file, "G(y <= 1)", "--alphabet", "a,b", "--trace")
    assert outcome.status == 1 and "line 2: at letter 1, it divides by zero" in outcome.out
    assert "error" in cli("equiv", file, file, "--alphabet", "a,b", "--json").json["witness"]["answers"][0]
    assert cli("satisfies", file, "G(y <= 1)", "--alphabet", "a,b", "-n", "1..6", "--assume", "F a").status == 0


def test_a_program_is_compared_with_a_transformer_that_has_an_end_marker(tmp_path):
    (file := tmp_path / "m.uhat").write_text("alphabet a, b\nattend average j <= i\ny = a[j]\noutput y")
    mean = 'y = aggregate(select(indices, indices, {}), tokens == "a");'
    assert uhatsmt.equivalent(read_rasp(mean.format("<="), "p.rasp"), file, "1..8").verdict == "holds"
    assert uhatsmt.equivalent(file, read_rasp(mean.format(">="), "p.rasp"), "1..8").verdict == "refuted"
    with pytest.raises(InputError, match=r"outputs symbols, but .* outputs numbers"):
        uhatsmt.equivalent(program(REVERSE), file)


def test_symbols_are_compared_by_their_text_and_not_by_their_places():
    wider = program('y = "A" if indices < 0 else tokens;')
    assert wider.output_symbols["y"] == ("A", "a", "b")
    assert uhatsmt.equivalent(wider, program("y = tokens;"), certify=True).certified
    assert uhatsmt.satisfies(program("y = tokens;", "123"), "G(y = 1 <-> '1')", certify=True).certified


@pytest.mark.parametrize(
    ("specification", "message"),
    [
        ("G(y = 0)", "y is never 0"),
        ("G(y + 1 > 0)", "can only be compared"),
        ("G y", "can only be compared"),
        ("G(y = i)", "compare it with one"),
        ("G(y = a[1])", "compare it with one"),
        ("G(y = a = b)", "can only be compared"),
        ("max(y[0..1]) = a", "can only be compared"),
        ("G(at(a, y) = 1)", "can only be compared"),
        ("z := y\nG(z = a)", "can only be compared"),
    ],
)
def test_the_place_of_a_symbol_is_not_a_number_to_the_user(specification, message):
    with pytest.raises(InputError, match=message):
        uhatsmt.satisfies(program(REVERSE), specification)


@pytest.mark.slow
def test_a_symbol_may_have_the_name_of_the_output():
    answers = program('y = "y" if tokens == "a" else "n";')
    for specification in ('G(y = "y")', 'G("y" <= y)', 'G(wnext(y) = "y")', 'G("y"[0] = "y")'):
        assert uhatsmt.satisfies(answers, specification).verdict == "refuted"
    assert uhatsmt.satisfies(answers, 'G(y = "y" <-> a)', certify=True).certified
    assert uhatsmt.satisfies(program("y = tokens;", "xy"), 'G(y = "y")').verdict == "refuted"
    for specification in ("G(y = y)", 'G("y" = "y")'):
        with pytest.raises(InputError, match="is an output and a symbol"):
            uhatsmt.satisfies(answers, specification)
    with pytest.raises(InputError, match="y is never y"):
        uhatsmt.satisfies(program(REVERSE), 'G(y = "y")')


def test_an_output_whose_name_needs_quotes_is_compared_with_itself(tmp_path):
    (file := tmp_path / "m.uhat").write_text('alphabet a, b\noutput "the y" = argmax(a: a, b: b)')
    assert uhatsmt.satisfies(file, 'G("the y" <= wnext("the y")) <-> G(b -> wX b)').verdict == "holds"


@pytest.mark.slow_after(2)
@pytest.mark.parametrize(
    ("alphabet", "comparison"), [("01 1", "y = 01"), ("1.0 1", "y != 1.0"), ("0.5 1", "y = 0.5"), ("9 10", "y <= 9")]
)
def test_a_numeral_needs_quotes_where_its_number_would_compare_otherwise(alphabet, comparison):
    copy = program("y = tokens;", alphabet.split())
    with pytest.raises(InputError, match="write this symbol in quotes"):
        uhatsmt.satisfies(copy, f"G({comparison})")
    assert uhatsmt.satisfies(program("y = tokens;", ["9", "10"]), 'G(y <= "9" & (y = 9 | y = 10))').verdict == "holds"


@pytest.mark.slow
def test_a_certificate_is_about_its_own_program(cli, tmp_path):
    file, proof = tmp_path / "p.rasp", tmp_path / "proof.json"
    query = ["satisfies", file, MIRRORED, "--alphabet", "a,b"]
    file.write_text(REVERSE)
    assert cli(*query, "--certificate", proof).status == 0
    assert '[y = "b"]' in cli("recheck", proof, *query, "--explain").out
    file.write_text(REVERSE.replace("tokens", "tokens if 1 / (length - 99) < 9 else tokens"))
    assert cli("recheck", proof, *query).status == 1
    file.write_text(REVERSE)
    data = json.loads(proof.read_text())
    data["statement"]["assume"] = [[".rasp", 'load "p";']]
    proof.write_text(json.dumps(data))
    assert "an assumption is the extension" in "".join(map(str, vars(cli("recheck", proof, *query)).values()))


@pytest.mark.parametrize("seed", range(100))
def test_a_compiled_program_has_its_outputs_or_is_refused_with_its_line(seed):
    choices = random.Random(seed)
    expression = Programs(choices).any(2)
    try:
        model = rasp_transformer(program(f"y = {expression.text};", ALPHABET))
    except InputError as error:
        assert str(error).startswith(("p.rasp: line 1: no layers are known", "p.rasp: its output"))
        return
    for length in (1, 2, 3, 4, 7):
        word = choices.choices(ALPHABET, k=length)
        assert expression.outputs(word) in (None, [value for (value,) in uhatsmt.run(model, word)])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "lengths"),
    [
        ("y = selector_width(select(tokens, tokens, ==));", "all"),
        ('y = count(tokens, "a") % 3;', "all"),
        ('y = average(tokens == "a") > 0.5;', "all"),
        ("y = sort(tokens, tokens);", "1..6"),
        ('y = round(length / count(tokens, "a"));', "1..7"),
        ('y = aggregate(select(indices, indices, !=), tokens == "a") > 0;', "1..6"),
    ],
)
def test_a_program_equals_its_transformer(text, lengths, tmp_path, cli):
    (source := tmp_path / "p.rasp").write_text(text)
    assert cli("compile", source, "--alphabet", "a,b", "-o", tmp_path / "m.uhat").status == 0
    assumed = ["--assume", "F a"] * ("round" in text)
    assert cli("equiv", source, tmp_path / "m.uhat", "-n", lengths, *assumed).status == 0


def test_beside_a_letter_y_the_output_is_called_out():
    reverse, mirrored = program(REVERSE, "xy"), "G(out = y <-> at(y, n + 1 - i) = 1)"
    assert uhatsmt.satisfies(reverse, mirrored, certify=True).certified
    assert uhatsmt.count(reverse, "G(out = y <-> y)", 2).count == 2
    with pytest.raises(InputError, match="call the output out"):
        uhatsmt.satisfies(reverse, "G(y = x)")


def test_a_constant_output_is_certified_by_a_circuit():
    assert uhatsmt.satisfies(program("y = not indices == 2;"), "G(y = 0)", strategy="circuits", certify=True).certified


@pytest.mark.parametrize(
    "text",
    [
        "aggregate(select(length, 50, <), 1) > 0",
        'round(aggregate(select(tokens, "a", ==) or select(indices, indices, <), 1))',
        "round(length / 2)",
        "round(indices / 6)",
        'round(count(tokens, "a") / 3)',
    ],
)
def test_a_compiled_quotient_is_right_on_long_words_and_where_nothing_is_selected(text):
    model = rasp_transformer(source := program(f"y = {text};"))
    for word in ("b", "ba", "aab", "abaab", "aab" * 17):
        assert uhatsmt.run(model, list(word)) == uhatsmt.run(source, list(word))


def test_an_output_that_cannot_be_a_symbol_is_refused_with_its_line():
    with pytest.raises(InputError, match=r"p\.rasp: line 2: .* cannot be a symbol"):
        rasp_transformer(program('\ny = shift(tokens, 1, "");'))


def test_a_program_that_reads_spaces_is_compiled(tmp_path):
    uhatsmt.save(rasp_transformer(program(REVERSE, "a ")), file := tmp_path / "m.uhat")
    assert uhatsmt.equivalent(program(REVERSE, "a "), file, "1..4").verdict == "holds"


def test_the_second_of_two_composed_programs_reads_what_the_first_outputs():
    second = read_rasp(REVERSE, "q.rasp")
    model = uhatsmt.compose(program('y = shift(tokens, 1, "_");'), second)
    assert [symbol for (symbol,) in uhatsmt.run(model, list("abb"))] == list("ba_")
    with pytest.raises(InputError, match=r"q\.rasp reads symbols"):
        uhatsmt.compose(program("y = indices;"), second)
