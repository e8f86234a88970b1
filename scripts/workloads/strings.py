"""Commands about strings: counting, programs, regular expressions and models over tokens."""

import re
from collections.abc import Callable
from random import Random
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

import uhatsmt
from scripts import token_tasks
from scripts.measuring import ENCODINGS
from scripts.strings import tuning
from scripts.workloads.models import writing
from scripts.workloads.workload import Trial, Workload, holds, written
from uhatsmt.queries.models import as_transformer

GALLERY = ENCODINGS / "gallery"
BALANCED = "ALPHABET: a b\nD = #a - #b\nOut = #(D < 0) = 0 & D = 0\n"


def string(length: int, rng: Random, letters: str = "ab") -> str:
    return "".join(rng.choices(letters, k=length))


def is_balanced(word: str) -> bool:
    depths = np.cumsum([1 if letter == "a" else -1 for letter in word])
    return bool(depths.min() >= 0 and depths[-1] == 0)


def balanced(length: int, rng: Random) -> str:
    """A random walk, folded at zero, and its mirror image."""
    steps = np.diff(abs(np.cumsum([0, *rng.choices([1, -1], k=length // 2)])))
    return "".join("a" if step > 0 else "b" for step in [*steps, *-steps[::-1]])


def counting(language: str, length: int, expected: int) -> Trial:
    return Trial(
        [language, "-n", length],
        lambda: uhatsmt.count(language, length).to_json(),
        lambda answer: answer["count"] == expected,
    )


def count_regex(length: int, _: Random) -> Trial:
    before, now = 1, 2
    for _k in range(length - 1):
        before, now = now, before + now
    return counting("regex:(a|ba)*b?", length, now)


def count_program(length: int, _: Random) -> Trial:
    catalan = 1
    for k in range(length // 2):
        catalan = catalan * (4 * k + 2) // (k + 2)
    return counting(written("balanced.crasp", BALANCED), length, catalan)


def count_softmax(length: int, _: Random) -> Trial:
    """The model's answer is one of its classes on every word, so the two counts add up."""
    uhatsmt.save(uhatsmt.import_weights(ENCODINGS / "trained" / "llama-max-8").model, "model.json")
    others = uhatsmt.count("model.json", "answer = 7", length).count
    return Trial(
        ["model.json", "answer != 7", "-n", length],
        lambda: uhatsmt.count("model.json", "answer != 7", length).to_json(),
        lambda answer: answer["count"] + others == 8**length,
    )


def satisfies(name: str) -> Callable[[int, Random], Trial]:
    def make(length: int, _: Random) -> Trial:
        files = GALLERY / f"{name}.uhat", GALLERY / f"{name}.ltl"
        return Trial([*files, "-n", length], lambda: uhatsmt.satisfies(*files, length).to_json(), holds)

    return make


def keywords(count: int, rng: Random) -> list[str]:
    return sorted({string(8, rng, "abcd") for _ in range(count)})


def equiv_regex(count: int, rng: Random) -> Trial:
    words = keywords(count, rng)
    first, second = (
        written("a.re", f"[a-d]*({'|'.join(words)})"),
        written("b.re", "|".join(f"[a-d]*{w}" for w in words)),
    )
    return Trial([first, second], lambda: uhatsmt.equivalent(first, second).to_json(), holds)


def dfa_regex(count: int, rng: Random) -> Trial:
    path = written("a.re", f"[a-d]*({'|'.join(words := keywords(count, rng))})")

    def check(_: object) -> bool:
        automaton = uhatsmt.load("out.sfa")
        tried = ["ab" + words[0], words[-1], words[0] + "a", string(20, rng, "abcd")]
        return all(uhatsmt.run(automaton, word) == word.endswith(tuple(words)) for word in tried)

    return Trial([path, "-o", "out.sfa"], lambda: uhatsmt.minimal_dfa(path).save("out.sfa"), check)


def convert_brasp(depth: int, _: Random) -> Trial:
    path = written("a.brasp", tuning.far_back(depth).programs[0].text())
    words = [[first, *["s1"] * depth] for first in ("s0", "s1")]
    return writing([path], "out.uhat", lambda: as_transformer(path), words, lambda word: word[0] == "s0")


def convert_crasp(count: int, _: Random) -> Trial:
    rules = "".join(f"C{k + 1} = #({'ab'[k % 2]} & 0 < C{k})\n" for k in range(count))
    path = written("a.crasp", f"ALPHABET: a b\nC0 = 1\n{rules}Out = 0 < C{count}\n")
    words = [("ab" * count)[:length] for length in (count, count - 1)]
    return writing([path], "out.uhat", lambda: as_transformer(path), words, lambda word: len(word) == count)


def import_tokens(symbols: int, rng: Random) -> Trial:
    """The bundled model for `factor`, with further random tokens."""
    task, generator = token_tasks.TUNING["factor"], np.random.default_rng(rng.getrandbits(32))
    weights = load_file(ENCODINGS / "trained" / "factor.safetensors")
    weights["embed.weight"] = generator.normal(size=(symbols, task.width)).astype("float32")
    weights["sample_inputs"] = words = generator.integers(symbols, size=(16, task.length))
    words[0, :2] = 0, symbols - 1  # an import needs both, as either may be padding
    weights["sample_outputs"] = outputs = token_tasks.logits(weights, task, words)
    save_file(weights, "net.safetensors")
    answers = {tuple(word): output > 0 for word, (output,) in zip(words, outputs, strict=True)}
    return writing(
        ["net.safetensors", "--heads", task.heads, "--read", "last"],
        "out.json",
        lambda: uhatsmt.import_weights("net.safetensors", heads=task.heads, read="last").model,
        [[f"t{token}" for token in word] for word in list(answers)[:2]],
        lambda word: answers[tuple(int(token[1:]) for token in word)],
    )


def robust_changes(length: int, rng: Random) -> Trial:
    word = written("word.txt", "aab" * 3 + string(length - 9, rng))
    rule = "regex:[ab]*ab[ab]*"
    return Trial(
        [rule, word, "--changes", 2, "--alphabet", "a,b"],
        lambda: uhatsmt.robust(rule, word, changes=2, alphabet=["a", "b"]).to_json(),
        holds,
    )


def is_equal(formula: str, rule: str) -> bool:
    return uhatsmt.equivalent(formula, rule, alphabet=["a", "b"], certify=False).verdict == "holds"


def alternating(blocks: int) -> str:
    return "regex:" + "".join(f"{'ab'[k % 2]}+" for k in range(blocks))


def describe_regex(blocks: int, _: Random) -> Trial:
    rule = alternating(blocks)
    return Trial([rule], lambda: uhatsmt.describe(rule).to_json(), lambda answer: is_equal(answer["formula"], rule))


def compile_regex(blocks: int, _: Random) -> Trial:
    rule, words = alternating(blocks), [("ab" * blocks)[:length] for length in (blocks, blocks + 1)]
    return writing([rule], "out.json", lambda: uhatsmt.compile_formula(rule), words, lambda word: len(word) == blocks)


def learn_words(count: int, rng: Random) -> Trial:
    words = [string(rng.randint(1, 24), rng) for _ in range(count)]
    path = written("words.csv", "".join(f"{'-+'['aab' in word]},{word}\n" for word in words))
    return Trial(
        [path], lambda: uhatsmt.learn(path).to_json(), lambda answer: is_equal(answer["formula"], "regex:.*aab.*")
    )


def latex_formula(count: int, _: Random) -> Trial:
    path = written("a.ltl", " & ".join(f"G(p{k} -> F q{k})" for k in range(count)))
    return Trial(
        [path],
        lambda: {"latex": uhatsmt.load(path).to_latex()},
        lambda answer: answer["latex"].count(r"\rightarrow") == count,
    )


def running(
    language: Callable[[], Any],
    draw: Callable[[int, Random], str],
    expected: Callable[[str], object],
    alphabet: list[str] | None = None,
) -> Callable[[int, Random], Trial]:
    """`expected` gives the word's answer: a truth, or the first output at each letter."""

    def make(length: int, rng: Random) -> Trial:
        source, path = language(), written("word.txt", word := draw(length, rng))

        def check(answer: Any) -> bool:
            found = answer.get("accepted", answer.get("outputs")) if isinstance(answer, dict) else answer
            return expected(word) == (found if isinstance(found, bool) else [int(letter[0]) for letter in found])

        options = ["--alphabet", ",".join(alphabet)] if alphabet else []
        return Trial([source, path, *options], lambda: uhatsmt.run(source, path, alphabet=alphabet), check)

    return make


_SEEN = "alphabet a b\nA = symbol a\nB = symbol b\nP = rightmost(true, A@j)\nS = rightmost(P@j & B@j & B@i, true)\n"
_RUNS = {
    "a regular expression": running(lambda: "regex:[ab]*a[ab]{12}", string, lambda word: word[-13:-12] == "a"),
    "an automaton": running(
        lambda: written("even.sfa", "alphabet a, b\nstart p\naccept p\np -> q: a\nq -> p: a\np -> p: b\nq -> q: b\n"),
        string,
        lambda word: word.count("a") % 2 == 0,
    ),
    "a B-RASP program": running(lambda: written("a.brasp", _SEEN), string, lambda w: bool(re.search("ab.*b$", w))),
    "a C-RASP program": running(lambda: written("a.crasp", BALANCED), balanced, is_balanced),
    "a transformer that sorts by averages": running(
        lambda: GALLERY / "sorting.uhat",
        lambda length, rng: string(length, rng, "abc"),
        lambda word: sorted(" abc".index(letter) for letter in word),
    ),
}

WORKLOADS = [
    *(Workload("run", f"{what}, on N letters", (100, 30_000, 300_000), make) for what, make in _RUNS.items()),
    Workload("count", "a regular expression, at length N", (8, 1000, 10_000), count_regex),
    Workload("count", "balanced brackets in C-RASP, at length N", (8, 200, 2000), count_program),
    Workload("count", "a softmax model, at length N (64 times the words)", (3, 10, 12), count_softmax),
    Workload("satisfies", "binary addition of N digits", (8, 1000, 10_000), satisfies("addition")),
    Workload("satisfies", "an induction head, at length N", (8, 1000, 10_000), satisfies("induction")),
    Workload("equiv", "two regular expressions for N keywords", (2, 100, 1000), equiv_regex),
    Workload("dfa", "a regular expression for N keywords", (2, 100, 1000), dfa_regex),
    Workload("describe", "a regular expression for N blocks of letters", (2, 4, 40), describe_regex),
    Workload("compile", "a regular expression for N blocks of letters", (2, 4, 40), compile_regex),
    Workload("learn", "a factor, from N labelled words", (300, 10_000, 100_000), learn_words),
    Workload("latex", "a formula of N rules", (2, 500, 5000), latex_formula),
    Workload("convert", "a B-RASP program of N heads", (2, 100, 1000), convert_brasp),
    Workload("convert", "a C-RASP program of N nested counts", (2, 20, 200), convert_crasp),
    Workload("import", "two layers over N tokens, checked on 16 samples", (2, 500, 5000), import_tokens),
    Workload("robust", "two changes to a string of N letters", (12, 1000, 10_000), robust_changes),
]
