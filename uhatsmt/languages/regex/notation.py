"""Text that is more likely notation from a book or another tool than a symbol. Only an alphabet makes it one."""

import re
import unicodedata

_SPELLINGS = {
    "∗⋆＊✱": "the star is written *",
    "⁺": "once or more is written +",
    "∪∣∨｜": "a union is written |",
    "Σ∑Γ": "any symbol is written .",
    "ϵɛλΛ": "the empty word is written ()",
    "·⋅∘": "one part follows another without a sign",
    "‘’“”": "quotes must be straight",
}
_ADVICE = {sign: advice for signs, advice in _SPELLINGS.items() for sign in signs}
_ANYWHERE = [
    (re.compile(r"\{[^{},]{1,200},[^{}]{1,200}\}"), "a set of symbols is written [...]"),
    (re.compile(r"(?<=\s):?=\s"), "a pattern has no name"),
]
_IN_FILES = [
    (re.compile(r"#"), "a comment needs a blank before its #"),
    (re.compile(r"(?<!\S)(//|/\*)|(?<=\s/)/"), "a comment begins with #"),
]


def advice_on(text: str, at: int, in_file: bool) -> str | None:
    """What to write instead, if the character at this place looks like notation."""
    character = text[at]
    if character.isascii():
        if character.isalnum():
            return None
        forms = _ANYWHERE + _IN_FILES if in_file else _ANYWHERE
        return next((advice for form, advice in forms if form.match(text, at)), None)
    if character in _ADVICE:
        return _ADVICE[character]
    if character.isalnum() and unicodedata.is_normalized("NFKC", character):
        return None
    return f"U+{ord(character):04X} is not an operator"
