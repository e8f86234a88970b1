"""The project's own files, damaged at random. Each must be read or refused in words, and must never crash a reader."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import uhatsmt
from support.paths import ROOT
from support.shrinking import Random
from uhatsmt.formats.labelled_words import read_labelled_words
from uhatsmt.languages.language import signature_of

SUFFIXES = (".uhat", ".ltl", ".rasp", ".crasp", ".brasp", ".re", ".sfa", ".smt2", ".json", ".csv")
_LABELLED_WORDS = ["+,ab\n-,a\n+,aab\n", 'label;word\n1;"go stop"\n0;go\n', "ab\ttrue\nba\tfalse\n"]
_LARGEST = 4000  # bytes
_TOKEN = re.compile(r"\w+|\s+|.")
_NOISE = ["", "0", "-1", "0.5", "1e400", "9" * 30, "null", "[]", "{}", "/*", "//", *"\"'#()[]{},:;=^%/-\n\0é٣"]


@cache
def _samples(suffix):
    if suffix == ".csv":
        return [_TOKEN.findall(text) for text in _LABELLED_WORDS]
    folders = ("encodings", "scripts", "tests")
    paths = sorted(path for folder in folders for path in (ROOT / folder).rglob(f"*{suffix}"))
    small = [path for path in paths if path.stat().st_size <= _LARGEST and "certificates" not in path.parts]
    return [_TOKEN.findall(path.read_text("utf-8")) for path in small]


def damaged(rng, suffix):
    """Mostly a word takes the place of another, as that gets past the grammar to the checks behind it."""
    tokens = list(rng.choice(_samples(suffix)))
    for _ in range(rng.randint(1, 2)):
        place, others = rng.randrange(len(tokens)), [*tokens, *rng.choice(_samples(suffix))]
        alike = [other for other in others if other[:1].isalnum() == tokens[place][:1].isalnum()]
        tokens[place] = rng.choice(_NOISE if rng.random() < 0.3 else alike)
    return "".join(tokens)


def damaged_file_is_read_or_refused(suffix, seed):
    """Returns whether it was read."""
    with TemporaryDirectory() as folder:
        (path := Path(folder, f"damaged{suffix}")).write_text(damaged(Random(seed), suffix), encoding="utf-8")
        try:
            if suffix == ".csv":
                return bool(read_labelled_words(path))
            language = uhatsmt.load(path, alphabet=list("ab()") if suffix == ".rasp" else None)
        except uhatsmt.InputError as error:
            assert path.name in str(error), error
            return False
    with suppress(uhatsmt.InputError, uhatsmt.UndecidedError):
        signature = signature_of([language])
        letter = signature.alphabet[0] if signature.alphabet else [1] * len(signature.inputs)
        uhatsmt.run(language, [letter] * (language.only_length or 3))
    return True
