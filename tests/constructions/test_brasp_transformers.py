import random

import pytest

import uhatsmt
from support import rasp_reference
from support.random_brasp import random_brasp, strings
from uhatsmt.formats.brasp import read_brasp
from uhatsmt.languages.language import accepts, signature_of

PROGRAM = """alphabet a b
start = bos
is_a = symbol a
is_b = symbol b
first = rightmost(true, start@j)
again = rightmost(is_a@i & is_a@j | is_b@i & is_b@j, first@j | is_b@i)
"""


@pytest.mark.parametrize("seed", range(40))
def test_random_programs_keep_their_language(seed):
    text = random_brasp(random.Random(seed))
    model, reference = uhatsmt.compile_formula(read_brasp(text, "p.brasp")), rasp_reference.read(text)
    program = model.program(signature := signature_of([model]))
    for word in strings("abc", 4):
        assert accepts(program, signature.spell(word)) == reference.accepts(word), (text, word)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(("command", "name"), [("convert", "m.uhat"), ("convert", "m.json"), ("compile", "m.uhat")])
def test_the_written_transformer_is_proved_equal(cli, tmp_path, command, name):
    (path := tmp_path / "p.brasp").write_text(PROGRAM)
    assert cli(command, path, "-o", tmp_path / name, "--alphabet", "b,a").status == 0
    assert uhatsmt.load(tmp_path / name).alphabet == ("b", "a")
    assert cli("equiv", path, tmp_path / name).out.startswith("holds for all lengths")


@pytest.mark.slow
@pytest.mark.parametrize("symbols", [["pi", "live"], ['" "', '","', '"a b"'], list(map(chr, range(0x7B, 0xB0)))])
def test_odd_symbols_survive_in_each_kind_of_file(tmp_path, symbols):
    lines = [f"alphabet {' '.join(symbols)}", f"x = symbol {symbols[0]}", f"y = symbol {symbols[-1]}"]
    program = read_brasp("\n".join([*lines, "z = rightmost(x@j | y@j, x@j & y@i)"]), "odd")
    uhatsmt.minimal_dfa(program).save(tmp_path / "odd.sfa")
    for name in ("odd.uhat", "odd.json"):
        uhatsmt.save(uhatsmt.compile_formula(program), tmp_path / name)
    for name in ("odd.sfa", "odd.uhat", "odd.json"):
        assert isinstance(uhatsmt.equivalent(program, tmp_path / name, "all"), uhatsmt.Holds)


def test_the_text_of_a_large_alphabet_has_no_vectors(tmp_path):
    symbols = [f"s{number}" for number in range(300)]
    (tmp_path / "p.brasp").write_text(f"alphabet {' '.join(symbols)}\nx = symbol s7\ny = rightmost(true, x@j)")
    uhatsmt.save(model := uhatsmt.compile_formula(uhatsmt.load(tmp_path / "p.brasp")), tmp_path / "m.uhat")
    assert (tmp_path / "m.uhat").stat().st_size < 3000
    assert uhatsmt.load(tmp_path / "m.uhat").embedding == model.embedding
