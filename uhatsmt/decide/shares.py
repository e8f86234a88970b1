"""How the cores are shared among the strategies. Every number that tunes this is here.

No strategy is best on most questions, and a wrong choice can cost any amount, so all that apply get some work. A core
always goes to the strategy that has had the least work for its share, and the rest are paused. Work is processor time,
so the order in which things happen does not depend on what else the machine is doing.
"""

from enum import IntEnum
from math import inf
from typing import NamedTuple

from uhatsmt.decide.task import Task
from uhatsmt.decide.tokens import scope
from uhatsmt.programs.nodes import Head, Index, Length


class Kind(IntEnum):
    """Of a question. These are the columns of the table."""

    LOGIC = 0  # strings or propositions, with no heads, positions or counts
    HEADS = 1  # the same, with heads or positions
    POINTERS = 2  # the same, with heads and positions, at given lengths
    COUNTS = 3  # the same, with sums or averages
    TRAINED = 4  # a dense network over tokens
    LINEAR = 5  # numbers
    PRODUCTS = 6  # numbers that are multiplied
    BOX = 7  # a network whose inputs are bounded


class Row(NamedTuple):
    shares: tuple[float, ...]  # by kind; with zero it runs only if it is named
    prime: float = inf  # seconds of work within which it mostly succeeds, if it does at all
    longest: float = inf  # the length up to which it is at its best


# fmt: off
TABLE = {
    #                              logic  heads  pointer counts train. linear prod.  box
    "normal form":            Row((2,     4,     4,     16,    1/8,   16,    16,    1),      prime=2),
    "simplified encoding":    Row((1/4,   1/2,   1/4,   1/2,   1/8,   8,     8,     1/2),    longest=16),
    "plain encoding":         Row((1/16,  1/16,  1/16,  1/16,  1/16,  1/4,   1/4,   0),      longest=8),
    "cube and conquer":       Row((1,     1,     1,     1,     1,     2,     2,     1)),
    "value tables":           Row((1/2,   2,     16,    3,     1/4,   0,     0,     0),      longest=256),
    "value diagrams":         Row((2,     2,     4,     8,     1/4,   0,     0,     0),      longest=256),
    "listing":                Row((1,     2,     2,     2,     4,     1,     1,     0),      longest=12),
    "tokens":                 Row((2,     2,     2,     1,     16,    2,     2,     0)),
    "circuits":               Row((16,    16,    6,     2,     1/8,   0,     0,     0)),
    "SAT unrolling":          Row((8,     8,     6,     2,     1/4,   0,     0,     0),      prime=2),
    "state search":           Row((8,     8,     3,     2,     1/4,   0,     0,     0)),
    "signal merging":         Row((12,    12,    3,     2,     1/4,   0,     0,     0),      prime=2),
    "IC3":                    Row((6,     6,     2,     1,     1/4,   0,     0,     0)),
    "decision diagrams":      Row((6,     6,     2,     1,     1/4,   0,     0,     0)),
    "automata":               Row((4,     8,     8,     1/2,   1/4,   0,     0,     0),      prime=0.5),
    "lemmas":                 Row((3,     4,     12,    32,    1/8,   32,    24,    0),      prime=3),
    "lemmas after rewriting": Row((1/4,   1/2,   1/2,   4,     1/8,   8,     8,     1/4),    prime=2),
    "neighbours":             Row((2,     2,     2,     2,     16,    0,     0,     0)),
    "gradients":              Row((0,     0,     0,     0,     0,     1,     2,     8)),
    "counter states":         Row((1/2,   1/2,   1/2,   12,    1/16,  0,     0,     0)),
    "case splitting":         Row((0,     0,     0,     0,     0,     1,     2,     16)),
    "sampling":               Row((1/8,   1/4,   1/4,   1/2,   1/8,   2,     8,     1),      prime=0.6),
    "forced values":          Row((0,     0,     0,     0,     0,     16,    0,     0),      prime=0.5),
    "short words":            Row((1/8,   1/4,   1/4,   1/4,   1/16,  4,     1,     1/4),    prime=0.6),
}
# fmt: on

USUAL_NODES = 10_000
SIZEABLE = 1.25  # of `scale_of`; if so large a program has a circuit, little else can prove all its lengths
LARGE = 3  # likewise; a start is then costly, so a strategy that may have to start again begins late
CUT = 8  # a share is divided by this for each reason to expect less of a strategy
START = 0.05  # seconds of work that a start is taken to cost, so a small share starts late, and then runs on
SHORT = 8  # up to this length, a proof for all lengths is seldom the quickest
SHORT_WITH_COUNTS = 64  # the same for strings with counts, whose tables stay small for longer
SEARCH_PRIME = 0.3  # seconds; in a question about all lengths, a counterexample mostly comes within this
FAR_AHEAD = 4  # a strategy is behind once the open length is this many times the length that it has reached
TELLING = 16  # up to this length, being ahead or behind says little
STRIDE, STALL = 1.25, 3  # a prover has stalled if its work has tripled while its length has not grown by a quarter
BESIDE_PIECES = 1 / 4  # of a core, for all the strategies, while the pieces of a count fill the machine
SHORTEST_TURN, LONGEST_TURN, TURNS = 0.04, 0.25, 10  # a turn is a tenth of the time so far, within these seconds

# Once no proof can come, how long the strategies go on looking for a counterexample.
GRACE, LEAST_GRACE = 2.0, 0.5  # seconds of work for the one with the largest share, and for any other
SEARCHED_WITHOUT_A_PROVER = 128  # the length at which that search ends in any case
TRIALS_ALONE = 0.3  # seconds of work, after which a counterexample that the net has met is good enough


def scale_of(task: Task) -> float:
    """Everything takes longer on a large program, so the seconds above are multiplied by this."""
    return 1 + sum(len(program.graph.nodes) for program in task.question.programs) / USUAL_NODES


def kind_of(task: Task) -> Kind:
    if task.box is not None and not task.has_network:
        return Kind.PRODUCTS if task.has_heads_or_products else Kind.LINEAR
    if scope.is_dense(task.question):
        return Kind.TRAINED
    if task.may_have_box and task.has_network and not scope.has_token_model(task.question):
        return Kind.BOX
    if not task.has_finite_letters:
        return Kind.PRODUCTS if task.is_nonlinear else Kind.LINEAR
    if task.has_counters:
        return Kind.COUNTS
    if Head in task.kinds and not task.kinds.isdisjoint({Index, Length}) and not task.endless:
        return Kind.POINTERS
    return Kind.LOGIC if task.kinds.isdisjoint({Head, Index, Length}) else Kind.HEADS
