import random
import re
from contextlib import suppress
from itertools import product

import pytest

import uhatsmt
from uhatsmt import Holds, InputError, Refuted
from uhatsmt.languages.language import Signature, accepts

ABC = Signature.over("abc")
WORDS = ["".join(word) for length in range(1, 5) for word in product("abc", repeat=length)]
REPEATS = ["*", "+", "?", "*?", "+?", "{2}", "{0}", "{1}", "{2,}", "{,2}", "{1,3}", "{0,}", "{2,3}?"]


def random_pattern(rng, depth):
    if depth == 0:
        return rng.choice(["a", "b", "c", "a", "b", ".", "[ab]", "[^a]", "[b-z]", "[^a-b]", r"\w", r"[\Wc]", "()"])
    left, right = random_pattern(rng, depth - 1), random_pattern(rng, rng.randrange(depth))
    return rng.choice([left + right, f"{left}|{right}", f"(?:{left}|){right}", *[f"({left}){rng.choice(REPEATS)}"] * 2])


def agrees_with_re(pattern, words):
    program = uhatsmt.regex(pattern).program(ABC)
    return all(accepts(program, ABC.spell(word)) == bool(re.fullmatch(pattern, word)) for word in words)


@pytest.mark.slow
def test_random_patterns_agree_with_re():
    rng = random.Random(1)
    for _ in range(300):
        pattern = random_pattern(rng, rng.randint(1, 4))
        assert agrees_with_re(pattern, [*WORDS[:12], *rng.sample(WORDS, 20)]), pattern


@pytest.mark.slow
def test_anchors_inside_groups_agree_with_re():
    def anchored(depth):
        if depth == 0:
            return rng.choice(["a", "b", ".", "(^)", "($)", "(^|a)", "(b|$)", "(^a)", "(b$)", "(^$)", "a?", ".*"])
        left, right = anchored(depth - 1), anchored(rng.randrange(depth))
        return rng.choice([left + right, left + right, f"({left}|{right})", f"({left}){rng.choice(REPEATS)}"])

    rng = random.Random(3)
    for _ in range(500):
        pattern = anchored(rng.randint(1, 4))
        assert agrees_with_re(pattern, WORDS[:39]), pattern


@pytest.mark.parametrize(
    "pattern",
    [
        r"[^ ]+",
        r"[a-z ]+",
        r"[ -~]{2}",
        r"a\s*b",
        r"\S+\x20\u0061",
        r"a\ ?b",
        r".*(^|[ ,])a(\s|$).*",
        r"[a,]+",
        r"[,-a]",
    ],
)
def test_a_space_and_a_comma_are_symbols_as_for_re(pattern):
    signature = Signature.over("ab ,")
    program = uhatsmt.regex(pattern).program(signature)
    for word in ("".join(word) for length in range(1, 4) for word in product("ab ,", repeat=length)):
        assert accepts(program, signature.spell(word)) == bool(re.fullmatch(pattern, word)), word


def test_a_blank_at_the_end_of_a_class_is_mentioned():
    assert uhatsmt.equivalent("regex:[a-z ]+", "regex:[a-z]+").witness.word.symbols == (" ",)
    assert uhatsmt.run("regex:[a-z ]+", "ab c") and uhatsmt.run("regex:[ a b ]", "b", alphabet=["a", "b"])


@pytest.mark.parametrize("text", ["ab c", "a bc", "hello world", "(t0 t1)+", "[a b]", "[a-z 0-9]+", "[ a ]"])
def test_a_blank_between_words_or_in_a_class_needs_an_alphabet(text):
    with pytest.raises(uhatsmt.InputError, match="may be the space, or only separate"):
        uhatsmt.equivalent(f"regex:{text}", f"regex:{text.replace(' ', '')}")


def test_blanks_that_are_dropped_get_a_hint_unless_an_alphabet_has_no_space():
    assert "only separate" in uhatsmt.equivalent("regex:a b c", "regex:abc").hints[0]
    assert not uhatsmt.equivalent("regex:ab c", "regex:abc", alphabet=["a", "b", "c"]).hints


@pytest.mark.slow_after(14)
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ab ?c", "follows a blank"),
        ("(a| )b", "a blank alone"),
        ("alphabet a, ' '\na a", "may be a symbol or only separate"),
        ("alphabet a, b, ' '\n[a b]", "may be a symbol or only separate"),
        ("alphabet a, $\n(a|$)", "may be a symbol or an anchor"),
        ("(a|b)*a# ends in a", "column 8: a comment needs a blank"),
        ("a* // any", "a comment begins with #"),
        ("(a|b)∗", r"the star is written \*"),
        ("a∪b", "a union is written"),
        ("Σ*a", "any symbol is written"),
        ("‘a’b", "quotes must be straight"),
        ("a²", r"U\+00B2 is not an operator"),
        ("a\u200bb", r"U\+200B is not an operator"),
        ("{a,b}*", "a set of symbols"),
        ("L = a*", "a pattern has no name"),
        ('"a+"', "quotes make one symbol"),
        ("alphabet = a, b\n.*a", "has no ="),
        ("alphabet=a,b\n.*a", "has no ="),
        ("alphabet {a, b}\n.*", "no brackets"),
        ("alphabet { a, b }\n.*", "no brackets"),
        ("alphabet a, #, b\n.*", "# starts a comment"),
        ("alphabet a-z\n.*", "no ranges"),
        ("alphabet a, b# two\n.*", "a comment begins"),
        ("alphabet a, “b”\n.*", "part of the symbol"),
    ],
)
def test_notation_never_becomes_a_symbol(tmp_path, text, message):
    (path := tmp_path / "m.re").write_text(text, "utf-8")
    with pytest.raises(InputError, match=message):
        uhatsmt.count(path, 2)
    with pytest.raises(InputError, match=message):
        uhatsmt.run(path, "a")


def test_an_alphabet_or_a_backslash_makes_a_symbol_of_notation():
    assert uhatsmt.run("regex:Σ∗", "Σ∗", alphabet=["Σ", "∗"]) and uhatsmt.run(r"regex:é\∗", "é∗")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_any_text_is_refused_or_read_as_re_reads_it():
    rng, compared = random.Random(2), 0
    for _ in range(6000):
        pattern = "".join(rng.choices("aaabbc(()))[[]]|*+?{}12,.^$-\\", k=rng.randint(1, 7)))
        with suppress(InputError, re.error):
            assert agrees_with_re(pattern, WORDS[:39]), pattern
            compared += 1
    assert compared > 200


@pytest.mark.parametrize(
    ("pattern", "alphabet", "accepted", "rejected"),
    [
        ("(req ack+)*", "req ack", "req ack ack", "req req"),
        ("w0 [^w1 r1]* 'r0'", "w0 w1 r0 r1", "w0 w0 r0", "w0 r1 r0"),
        (r"(\( \))+ '#'?", "( ) #", "()()#", "(#"),
        ("ab*", "a b ab", "ab ab", "a b"),
        ("^(a|ε)b$", "a b", "b", "a"),
    ],
)
def test_symbols_of_any_spelling(pattern, alphabet, accepted, rejected):
    answers = [uhatsmt.run(f"regex:{pattern}", word, alphabet=alphabet.split()) for word in (accepted, rejected)]
    assert answers == [True, False]


@pytest.mark.slow
def test_queries_take_the_alphabet_of_a_model_or_the_symbols_mentioned():
    assert isinstance(uhatsmt.equivalent("regex:.*a", "bundled:strings/last.uhat", "all"), Holds)
    assert isinstance(uhatsmt.equivalent("regex:(ab)*a", "regex:a(ba)*", "all"), Holds)
    verdict = uhatsmt.equivalent("regex:a*", "regex:a*|c{3}", "all")
    assert isinstance(verdict, Refuted) and verdict.witness.word.symbols == ("c", "c", "c")
    for other in ("regex:a.*", "regex:[^b]*", "G !b"):
        with pytest.raises(InputError, match="depends on the alphabet; give --alphabet"):
            uhatsmt.equivalent("regex:a+", other, 3)


def test_a_file_may_have_an_alphabet_and_comments(tmp_path):
    (path := tmp_path / "m.re").write_text("# Pairs.\nalphabet req, ack  # two\n\n(req\n  .)*  # any answer\n| ack\n")
    assert [uhatsmt.run(path, word) for word in ("req req", "ack", "req")] == [True, True, False]
    for text, message in [
        ("ab\nba\n", "line 2, column 1: a second line"),
        ("alphabet a, '#'\na # a", "may be a symbol"),
    ]:
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            uhatsmt.load(path)


@pytest.mark.slow
def test_repeats_and_long_unions_stay_linear():
    words = "|".join(map("".join, product("abc", repeat=6)))
    for pattern, most in [("a{1,3000}", 3000), (f"({words})*", 4400), ("(" * 5000 + "a" + ")*" * 5000, 2)]:
        graph, root = (program := uhatsmt.regex(pattern).program(ABC)).graph, program.root
        assert len(graph[graph[root].operand].transitions) <= most


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("", "there is no regular expression"),
        ("(ab", r"column 1: this '\(' is not closed"),
        ("a)", "closes nothing"),
        ("a*+", "follows a repeat"),
        ("(a + b)*", r"a union is written \|"),
        ("a{3,2}", "is not a count"),
        ("(a)\\1", "not supported"),
        ("a(?=b)", "look-arounds"),
        ("a$b", "can only stand at an end"),
        ("ad", "column 2: unknown symbol d; the alphabet is a, b, c"),
        ("((a{999}){999}){999}", "longer than the limit"),
        ("a{" + "9" * 5000 + "}", "longer than the limit"),
        ("(a?){9999}", "more than the limit of"),
    ],
)
def test_errors(pattern, message):
    with pytest.raises(InputError, match=message):
        uhatsmt.regex(pattern).program(ABC)


@pytest.mark.parametrize("text", ["(a|b)*a ; ends in a", "(a|b)*a -- the end", "hello world"])
def test_prose_in_a_file_is_not_read_as_symbols(text, tmp_path):
    (path := tmp_path / "pattern.re").write_text(text)
    with pytest.raises(uhatsmt.InputError, match="may be the space, or only separate"):
        uhatsmt.count(path, 3)
