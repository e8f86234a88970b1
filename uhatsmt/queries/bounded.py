"""Decides a question at given lengths."""

from collections.abc import Iterator, Sequence

from uhatsmt.evidence.question import Question
from uhatsmt.evidence.verdicts import Holds, Refuted, Unknown, Verdict, Witness
from uhatsmt.queries.encoding import encode
from uhatsmt.queries.points import find_word
from uhatsmt.queries.settings import Settings
from uhatsmt.solvers.workers import Budget, Ended, Workers
from uhatsmt.terms.plain import Plain


def settle(question: Question, lengths: Sequence[int], settings: Settings, budget: Budget) -> Verdict:
    """The verdict for ascending `lengths`."""

    def job() -> Iterator[int | Witness]:
        for length in lengths:
            graph = Plain()
            letters = graph.letters(length, len(question.signature.inputs))
            word = find_word(graph, encode(question, graph, letters, length), letters, length, question, settings)
            yield length if word is None else question.replay(word)

    proved: list[int] = []
    with Workers[int | Witness](budget) as workers:
        workers.start(job)
        while (received := workers.receive()) is not None:
            match received[1]:
                case int(length):
                    proved.append(length)
                case Witness() as witness:
                    return Refuted(witness, tuple(proved))
                case Ended(str(reason)):
                    return Unknown(reason, tuple(proved))
    return Holds(tuple(proved)) if len(proved) == len(lengths) else Unknown(budget.expiry, tuple(proved))
