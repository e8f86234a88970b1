"""Which claims `check --certify` asks a certificate of, and which `check --no-certify` spares one."""

from uhatsmt.claims.claim import Claim
from uhatsmt.claims.commands import COMPARISONS
from uhatsmt.errors import InputError, located
from uhatsmt.files import read_text
from uhatsmt.formats.toml_text import parse_toml

EXCEPTIONS = "uncertified.toml"  # beside the claims; each line is NAME = "why it has no certificate"

# The other commands give evidence of their own, such as a point or a vector, and check it before they answer.
_ABOUT_WORDS = (*COMPARISONS, "robust", "ties")


def certifies_by_default(claim: Claim) -> bool:
    """A claim that insists on a certificate keeps it."""
    insists = any(word.partition("=")[0] in ("--certify", "--certificate") for word in claim.query)
    return claim.query[0] in (*_ABOUT_WORDS, "monotone") and not insists


def needs_certificate(claim: Claim) -> bool:
    if claim.expect != "holds" or claim.query[0] not in _ABOUT_WORDS:
        return False
    if not (path := claim.file.with_name(EXCEPTIONS)).is_file():
        return True
    text = read_text(path)
    with located(path):
        reasons = parse_toml(text)
        if not all(isinstance(reason, str) and reason for reason in reasons.values()):
            raise InputError('each line must be the name of a claim and a reason, as in my-claim = "it has GELU"')
    return claim.name not in reasons
