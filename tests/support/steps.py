"""Records each step of rewriting from outside, and holds it against exact evaluation on a word."""

from contextlib import ExitStack, contextmanager
from typing import NamedTuple
from unittest.mock import patch

from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import TRUE, Graph, Program
from uhatsmt.programs.nodes import Head, Tie
from uhatsmt.programs.unroll import columns
from uhatsmt.rewriting import normaliser
from uhatsmt.rewriting.attention.heads import HeadLowering
from uhatsmt.rewriting.attention.selections import Selection
from uhatsmt.rewriting.fingerprints import Fingerprints
from uhatsmt.rewriting.rewriter import Rewriter

HEAD_RULES = [
    "_by_query_cases",
    "_by_position",
    "_by_target",
    "_by_sign",
    "_by_key_groups",
    "_mean",
    "_contest",
    "_kept",
]


class Rewrite(NamedTuple):
    """`node`, whose operands are in `graph`, equals the column `result`."""

    graph: Graph
    node: object
    result: int


class Image(NamedTuple):
    """A column of `source` equals `parts` in `graph`. A fingerprint has one part, which covers the end marker too."""

    source: Program
    id: int
    graph: Graph
    parts: tuple
    is_fingerprint: bool


class Picked(NamedTuple):
    """The head has a candidate just where `exists` holds. `result` is its pick there, and else the fallback."""

    head: HeadLowering
    score: list
    among: tuple
    value: tuple
    fallback: int | None
    exists: int
    result: int


@contextmanager
def recorded_steps():
    """Gives the list of the steps, and the set of the rules for heads and sums that have applied."""
    steps, rules = [], set()

    def rewritten(result, graph, _, node):
        if graph[result] != node:
            steps.append(Rewrite(graph, node, result))
        return result

    def compacted(result, graph, id):
        if result != id:
            rules.add("compacted")
        return rewritten(result, graph, None, graph[id])

    def named(names, graph, program):
        kept = [id for id in names if not isinstance(program.graph[id], Head)]
        steps.extend(Image(program, id, graph, (names[id],), True) for id in kept)
        return names

    def normalised(images, owner, program):
        assert set(images) == set(program.graph.cone([program.root]))
        steps.extend(Image(program, id, owner.graph, parts, False) for id, parts in images.items() if parts)
        return images

    def selected(selection, head, score, among=None):
        def pick(value, fallback):
            result, parts = selection.pick(value, fallback), head.among if among is None else (among,)
            steps.append(Picked(head, score, parts, value, fallback, selection.exists, result))
            return result

        return Selection(selection.exists, pick)

    def noting(rule):
        def note(result, *_):
            if result is not None:
                rules.add(rule)
            return result

        return note

    watchers = [
        (Rewriter, "apply", rewritten),
        (normaliser, "compacted", compacted),
        (Fingerprints, "names", named),
        (normaliser.Normaliser, "columns", normalised),
        (normaliser.Normaliser, "_affine", noting("same fingerprint")),
        (HeadLowering, "select", selected),
        (HeadLowering, "_letters", selected),
        *((HeadLowering, rule, noting(rule)) for rule in HEAD_RULES),
    ]
    with ExitStack() as stack:
        for owner, name, watcher in watchers:
            stack.enter_context(patch.object(owner, name, _watched(getattr(owner, name), watcher)))
        yield steps, rules


def _watched(function, watcher):
    return lambda *arguments: watcher(function(*arguments), *arguments)


class Replay:
    def __init__(self, word):
        self.word, self.copies, self.known = word, {}, {}

    def column(self, graph, id, end_marker=False):
        if (key := (graph, id, end_marker)) not in self.known:
            length, program = len(self.word), Program(graph, TRUE, end_marker)
            wanted = dict.fromkeys(graph.cone([id]), range(length + end_marker))
            found = columns(program, Exact(), self.word.columns, length, wanted)
            self.known |= {(graph, other, end_marker): values for other, values in found.items()}
        return self.known[key]

    def joined(self, graph, parts):
        """The values at the letters, and then at the end marker."""
        assert all(len(set(self.column(graph, end))) == 1 for end in parts[1:])
        return self.column(graph, parts[0]) + [self.column(graph, end)[0] for end in parts[1:]]

    def check(self, step):
        match step:
            case Rewrite():
                if step.graph not in self.copies:
                    self.copies[step.graph] = Graph()
                    for node in step.graph.nodes:
                        self.copies[step.graph].add(node)
                graph = self.copies[step.graph]
                assert self.column(graph, graph.add(step.node)) == self.column(graph, step.result), step
            case Image(source, id, graph, parts, is_fingerprint):
                marker = source.end_marker
                made = self.column(graph, parts[0], marker) if is_fingerprint else self.joined(graph, parts)
                assert made == self.column(source.graph, id, marker), (source.graph[id], step)
            case _:
                self.check_pick(step)

    def check_pick(self, step):
        graph, head, length = step.head.graph, step.head, len(self.word)
        among, values = self.joined(graph, step.among), self.joined(graph, step.value)
        score = [(self.column(graph, query), self.joined(graph, key)) for query, key in step.score]
        for i in range(length):
            seen = [j for j in head.mask.allowed(length if head.at_end else i, length + 1) if among[j:][:1] == [True]]
            scores = {j: sum(query[i] * key[j] for query, key in score) for j in seen}
            best = [values[j] for j in seen if scores[j] == max(scores.values())]
            result = self.column(graph, step.result)[i]
            assert self.column(graph, step.exists)[i] == bool(best), step
            if best:
                assert result == (sum(best) / len(best) if head.tie is Tie.AVERAGE else best[min(head.tie.step, 0)]), (
                    step
                )
            elif step.fallback is not None:
                assert result == self.column(graph, step.fallback)[i], step
