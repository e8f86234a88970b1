"""Exact hard attention on numbers."""

from uhatsmt.exact.numbers import ZERO, Number
from uhatsmt.programs.nodes import Tie
from uhatsmt.programs.unroll import Scoring


def winners(scoring: Scoring[Number, bool]) -> list[tuple[int, ...]]:
    """For each asking position, the positions that it attends to: none, one, or all the tied ones when averaging."""
    result = []
    for position, query in zip(scoring.asking, scoring.queries, strict=True):
        allowed = [j for j in scoring.mask.allowed(position, len(scoring.keys)) if scoring.among[j]]
        scores = [sum((q * k for q, k in zip(query, scoring.keys[j], strict=True)), ZERO) for j in allowed]
        best = max(scores, default=ZERO)
        tied = tuple(j for j, score in zip(allowed, scores, strict=True) if score == best)
        result.append({Tie.LEFTMOST: tied[:1], Tie.RIGHTMOST: tied[-1:], Tie.AVERAGE: tied}[scoring.tie])
    return result
