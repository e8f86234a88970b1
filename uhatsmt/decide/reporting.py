"""What each side of a question answers to a witness, in words."""

from uhatsmt.decide.membership import Trial
from uhatsmt.evidence.question import Question
from uhatsmt.evidence.verdicts import Witness
from uhatsmt.languages.answers import Answer, Crash, said_by
from uhatsmt.languages.mismatches import Violation, with_outputs

_SHOWN = 30  # letters of a long answer


def witness_lines(question: Question, witness: Witness) -> list[str]:
    lines = [_said(side.source, answer, witness) for side, answer in zip(question.sides, witness.answers, strict=False)]
    if any(isinstance(answer, tuple) for answer in witness.answers):
        names = with_outputs(question.sides[0]).output_names()
        lines[:0] = [f"an output is ({', '.join(names)})"] if len(names) > 1 else []
        if (place := witness.difference) is not None:
            lines.append(f"they first differ at letter {place[0]}" + f", in {names[place[1] - 1]}" * (len(names) > 1))
    if isinstance(violation := question.mismatch, Violation) and not isinstance(witness.answers[0], Crash):
        _, seen = question.views(witness.word)
        failure = Trial(seen.language, seen.signature, seen.word).membership().failure
        lines.append(f"{violation.specification.source} is false" + (f": {failure}" if failure else ""))
    return lines


def _said(source: str, answer: Answer, witness: Witness) -> str:
    """Of long outputs, the part around their first difference."""
    if not isinstance(answer, tuple) or len(answer) <= 2 * _SHOWN:
        return said_by(source, answer)
    position, _ = witness.difference or (1, 1)
    start = max(0, min(position - _SHOWN // 2, len(answer) - _SHOWN))
    return f"{said_by(source, answer[start : start + _SHOWN])} at letters {start + 1}..{start + _SHOWN}"
