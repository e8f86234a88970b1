"""Writes encodings/smt2/: the plain encoding of each bundled comparison, at one small length.

With --check it writes nothing, and exits 1 if a file is missing, out of date or left over.
"""

import argparse
import shlex
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from uhatsmt.claims.claim import Claim, load_claims
from uhatsmt.claims.commands import COMPARISONS, parameters
from uhatsmt.claims.judging import prepared
from uhatsmt.claims.witnesses import question_of
from uhatsmt.decide.encoding.formulas import plain_encoding, script_for
from uhatsmt.decide.lengths import resolve_lengths
from uhatsmt.evidence.question import Question
from uhatsmt.files import write_file
from uhatsmt.formats.words import read_word
from uhatsmt.languages.rasp.language import RaspProgram
from uhatsmt.programs.graph import FALSE

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "encodings" / "smt2"
TELLING_LENGTH = 3  # the first at which a letter has two others to choose from


def script(claim: Claim) -> str | None:
    """None for a claim that no short script states."""
    with tempfile.TemporaryDirectory() as scratch, chdir(claim.file.parent):
        query = prepared(claim, Path(scratch))
        question, given = question_of(query), parameters(query)
        if any(isinstance(side, RaspProgram) for side in question.sides):
            return None
        length = small_length(claim, question, given["lengths"])
    if length is None or given["size"] is not None:
        return None
    header = [
        f"; {claim.name} ({claim.source}), at length {length}. Written by scripts/regenerate_encodings.py.",
        *(f"; uhatsmt {shlex.join(command)}" for command in claim.commands),
        f"; x_P_C is coordinate C of ({', '.join(question.signature.inputs)}) at position P; sat means refuted.",
        f"(set-info :status {'sat' if claim.expect == 'refuted' else 'unsat'})",
    ]
    return "\n".join([*header, script_for(question, [length], plain=True)])


def small_length(claim: Claim, question: Question, given: str | None) -> int | None:
    if claim.expect == "refuted":
        return None if claim.witness is None else len(read_word(claim.witness, question.signature))
    lengths = resolve_lengths(given, question.languages)
    small = [length for length in range(1, 9) if lengths == "all" or length in lengths]
    telling = (n for n in small if n >= TELLING_LENGTH and plain_encoding(question, n).goal != FALSE)
    return next(telling, small[-1] if small else None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    only_check = parser.parse_args().check
    claims = [claim for claim in load_claims(ROOT / "problems") if claim.query[0] in COMPARISONS]
    wanted = {FOLDER / f"{claim.name}.smt2": text for claim in claims if (text := script(claim)) is not None}
    present = {path: path.read_text("utf-8") for path in FOLDER.glob("*.smt2")}
    stale = sorted(path for path in {*wanted, *present} if wanted.get(path) != present.get(path))
    for path in stale:
        print(
            f"{path.relative_to(ROOT)}: {'out of date' if only_check else 'written' if path in wanted else 'removed'}"
        )
        if only_check:
            continue
        if path in wanted:
            FOLDER.mkdir(exist_ok=True)
            write_file(path, wanted[path])
        else:
            path.unlink()
    return int(only_check and bool(stale))


if __name__ == "__main__":
    sys.exit(main())
