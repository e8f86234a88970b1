import random

import pytest
from gmpy2 import mpq

from support.paths import ENCODINGS
from support.random_formulas import random_formula
from support.random_models import as_transformer, random_model, random_word
from uhatsmt.errors import UndecidedError
from uhatsmt.formats.loading import formula, load
from uhatsmt.formats.words import read_word
from uhatsmt.languages.language import Signature, accepts, signature_of
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import TRUE, Graph, Program
from uhatsmt.programs.unroll import columns
from uhatsmt.semialgebraic.constraints import guards
from uhatsmt.semialgebraic.constraints.building import build_constraint, build_representation
from uhatsmt.semialgebraic.constraints.cells import build_cell
from uhatsmt.semialgebraic.constraints.graphs import Junction
from uhatsmt.semialgebraic.constraints.polynomials import degree, value_at

PAIR = Signature(("p", "q"))


def words(rng, signature, length, count):
    return [read_word(random_word(rng, len(signature.inputs), length), signature) for _ in range(count)]


def assert_agreement(rng, language, constraint):
    signature = constraint.signature
    original, built = language.program(signature), constraint.program(signature)
    for word in words(rng, signature, constraint.length, 12):
        assert accepts(built, word) == accepts(original, word), word


def depth(constraint):
    depths = []
    for gate in constraint.gates:
        depths.append(1 + max(depths[part] for part in gate.parts) if isinstance(gate, Junction) else 0)
    return depths[-1]


@pytest.mark.parametrize("seed", range(60))
def test_a_transformer_has_a_constraint_of_degree_two(seed):
    rng = random.Random(seed)
    model = as_transformer(random_model(rng, layers=3))
    constraint = build_constraint(model, signature_of([model]), rng.randint(1, 3))
    assert constraint.degree <= 2
    assert_agreement(rng, model, constraint)
    assert_agreement(rng, model, constraint.flattened())


@pytest.mark.parametrize("seed", range(40))
def test_a_formula_has_a_constraint(seed):
    rng = random.Random(seed)
    language = formula(random_formula(rng, ["p", "q"], 3))
    assert_agreement(rng, language, build_constraint(language, PAIR, rng.randint(1, 5)))


@pytest.mark.parametrize("seed", range(25))
def test_exactly_one_piece_applies_and_gives_the_output(seed):
    rng = random.Random(seed)
    model = as_transformer(random_model(rng, layers=2))
    signature, graph = signature_of([model]), Graph()
    *_, output = model.states(graph, signature)
    built = build_representation(model, signature, 2)
    for position, pieces in enumerate(built.pieces):
        assert len({piece.values for piece in pieces}) == len(pieces)
        assert all(degree(value) <= 1 for piece in pieces for value in piece.values)
        guards = [built.guard(piece).program(signature) for piece in pieces]
        for word in words(rng, signature, 2, 4):
            (piece,) = [piece for piece, guard in zip(pieces, guards, strict=True) if accepts(guard, word)]
            wanted = dict.fromkeys(output.vector, range(3))
            true = columns(Program(graph, TRUE, True), Exact(), word.columns, 2, wanted)
            point = [value for letter in word for value in letter]
            assert [value_at(value, point) for value in piece.values] == [true[id][position] for id in output.vector]


BEST_PRODUCT = {
    "format": "uhat/1",
    "dimension": 1,
    "layers": [
        {
            "kind": "attention",
            "query": {"weights": [[0, 1]]},
            "key": {"weights": [[0, 1]]},
            "output": {"weights": [[1, 0, 0, 0], [0, 1, 0, -2]]},
        }
    ]
    * 2,
    "accept": [0, 1],
}


@pytest.mark.parametrize(
    ("language", "lengths"),
    [
        (lambda: load(f"{ENCODINGS}/double.uhat"), (3, 8, 24)),
        (lambda: load(f"{ENCODINGS}/palindromes.uhat"), (3, 8, 24)),
        (lambda: formula("G(p U (q & wX(p S q)))"), (5, 10, 20)),
        (lambda: as_transformer(BEST_PRODUCT), (3, 4, 5)),
    ],
)
def test_alternations_do_not_grow_with_the_length(language, lengths):
    built = [build_constraint(language(), signature_of([language()]), n) for n in lengths]
    assert len({constraint.alternations for constraint in built}) == 1
    assert built[0].size < built[-1].size
    assert depth(built[-1].flattened()) == built[-1].alternations + 1


def test_the_measures_of_a_small_constraint():
    constraint = build_constraint(formula("p*q > 2 | (p >= 0 & 2*q > 0)"), PAIR, 1)
    # pq - 2 takes 1 + (3 + 2) + 4 bits, p and q take 1 + (3 + 1) each, and there are four wires.
    assert (constraint.degree, constraint.alternations, constraint.size) == (2, 1, 24)


def test_a_contradiction_is_dropped():
    assert build_constraint(formula("p > 1 & 2*p <= 2"), PAIR, 1).gates == (Junction(False, ()),)


def test_the_limit_of_size(monkeypatch):
    monkeypatch.setattr(guards, "MAX_ENTRIES", 1000)
    with pytest.raises(UndecidedError, match="limit of 1000"):
        build_constraint(load(f"{ENCODINGS}/double.uhat"), Signature(("x",)), 40)


def test_cases_that_multiply_are_refused_early(monkeypatch):
    monkeypatch.setattr("uhatsmt.semialgebraic.constraints.pieces.MAX_SPLIT_ENTRIES", 1000)
    with pytest.raises(UndecidedError, match="split one value"):
        build_constraint(formula(" + ".join(f"abs(p[{k}])" for k in range(12)) + " > 1"), PAIR, 12)


def test_a_constraint_can_be_run_on_the_shorter_words_of_a_search():
    constraint = build_constraint(formula("p + p[2] > 1"), PAIR, 3)
    assert accepts(constraint.program(PAIR), read_word([[2, 0]], PAIR))


@pytest.mark.parametrize("seed", range(40))
def test_a_cell_keeps_the_attention_and_the_answer(seed):
    rng = random.Random(seed)
    language = as_transformer(random_model(rng, 3)) if seed % 4 else formula(random_formula(rng, ["p", "q"], 3))
    signature = signature_of([language]) if seed % 4 else PAIR
    centre, *others = words(rng, signature, 2, 12)
    cell = build_cell(language, signature, centre)
    nudged = [[[x + mpq(rng.randint(-1, 1), 3) for x in letter] for letter in centre] for _ in range(8)]
    inside = cell.constraint.program(signature)
    for word in [centre, *others, *(read_word(letters, signature) for letters in nudged)]:
        if accepts(inside, word):
            assert accepts(language.program(signature), word) == cell.accepted
            assert not cell.attention or build_cell(language, signature, word).attention == cell.attention


@pytest.mark.slow
def test_the_views_of_a_masked_head_share_their_comparisons(monkeypatch):
    length = 100
    monkeypatch.setattr(guards, "MAX_ENTRIES", 10 * length**2)
    constraint = build_constraint(load(ENCODINGS / "double.uhat"), Signature(("x",)), length)
    assert len(constraint.inequalities) == length * (length - 1) // 2
