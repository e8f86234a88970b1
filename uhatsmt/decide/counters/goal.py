"""That a word is a counterexample, as a term that the prover of lemmas has simplified."""

from dataclasses import replace
from typing import NamedTuple

from uhatsmt.certifying.counts import Counts
from uhatsmt.certifying.lemmas import Lemma
from uhatsmt.certifying.machines import Turned
from uhatsmt.certifying.simplifying import Simplifier
from uhatsmt.checker.columns import Irrational, constant
from uhatsmt.checker.terms import Term, equal
from uhatsmt.decide.counters.definitions import Spelling
from uhatsmt.decide.lemmas.columns import acceptance
from uhatsmt.errors import UndecidedError
from uhatsmt.exact.numbers import ONE, Number
from uhatsmt.languages.language import Signature
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import Graph
from uhatsmt.programs.nodes import Id, Mask, Tie
from uhatsmt.rewriting.normal_form import NormalForm

_COST_OF_A_NUMBER = 4  # a guess of one, in guesses of a flag
_MIRRORED_MASKS = {
    Mask.NONE: Mask.NONE,
    Mask.AFTER: Mask.BEFORE,
    Mask.FROM: Mask.UP_TO,
    Mask.BEFORE: Mask.AFTER,
    Mask.UP_TO: Mask.FROM,
}


class Goal(NamedTuple):
    term: Term
    reading: int  # 1 if the term is about the word, and -1 if it is about the word reversed
    signature: Signature
    forms: Counts  # what simplifying has learnt
    irrationals: dict[Term, Number]  # the number that each such term stands for
    spelling: Spelling  # machines for different lengths share it
    lemma: Lemma  # that the term says what the normal form does


def goal_of(normal: NormalForm, signature: Signature, reading: int) -> Goal:
    stated = acceptance(normal if reading > 0 else _mirrored(normal), signature)
    simplifier = Simplifier(stated)
    simple, instances = simplifier.simplified(stated)
    turned = Turned(simplifier.forms, simple)
    lemma = Lemma("goal", equal(turned.goal, stated), [*instances, *turned.uses])
    constants = [node.value for node in normal.graph.nodes if isinstance(node, nodes.Constant)]
    irrationals: dict[Term, Number] = {
        term: value for value in constants if isinstance(term := constant(value), Irrational)
    }
    return Goal(turned.goal, reading, signature, simplifier.forms, irrationals, Spelling(), lemma)


def readings_of(normal: NormalForm) -> tuple[int, int]:
    """The two directions. That in which fewer columns seem to look ahead comes first."""
    ahead = 0
    for node in map(normal.graph.__getitem__, normal.graph.cone([normal.root])):
        match node:
            case nodes.Sum(step=step) | nodes.Mean(mask=Mask(direction=step)):
                ahead += _COST_OF_A_NUMBER * step
            case nodes.Shift(offset=step) | nodes.Until(step=step) | nodes.Head(mask=Mask(direction=step)):
                ahead += step
    return (-1, 1) if ahead > 0 else (1, -1)


def _mirrored(normal: NormalForm) -> NormalForm:
    """It accepts the reversed words. An end marker's share in a mean is then that of a position before the first."""
    source, graph, images = normal.graph, Graph(), dict[Id, Id]()
    for id in source.cone([normal.root]):
        match node := source[id]:
            case nodes.Index():
                images[id] = graph.linear([(graph.add(nodes.Length()), ONE), (graph.add(node), -ONE)], ONE)
                continue
            case nodes.Shift():
                node = replace(node, offset=-node.offset)
            case nodes.At():
                node = replace(node, position=-1 - node.position)
            case nodes.Until() | nodes.Sum():
                node = replace(node, step=-node.step)
            case nodes.Head():
                tie = Tie.RIGHTMOST if node.tie.step > 0 else Tie.LEFTMOST
                node = replace(node, mask=_MIRRORED_MASKS[node.mask], tie=tie)
            case nodes.Mean() if not (node.query and node.end and node.mask.direction):
                node = replace(node, mask=_MIRRORED_MASKS[node.mask])
            case nodes.Pick():
                pass
            case _ if isinstance(node, nodes.Sequential):
                raise UndecidedError("that reads the word from the right")
        images[id] = graph.rebuild(node, [images[operand] for operand in nodes.operands(node)])
    return NormalForm(graph, images[normal.root])
