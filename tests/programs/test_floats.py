from random import Random

import numpy as np

from support.differential import as_word
from support.random_models import as_transformer, random_document
from uhatsmt.evidence.question import Relation
from uhatsmt.programs.floats import Floats
from uhatsmt.programs.unroll import evaluate
from uhatsmt.queries.compare import pose


def test_on_small_integers_floats_agree_with_exact_evaluation():
    rng, wrong = Random(0), 0
    for _ in range(150):
        question = pose(Relation.EMPTY, [as_transformer(random_document(rng))])
        length = rng.randint(1, 5)
        words = [[[rng.randint(-1, 2) for _ in range(2)] for _ in range(length)] for _ in range(6)]
        with np.errstate(all="ignore"):
            answers = evaluate(question.programs[0], Floats(6), list(map(list, np.array(words, float).T)), length)
        exact = [question.witness(as_word(question, word)) is not None for word in words]
        wrong += list(np.broadcast_to(answers, 6)) != exact
    assert wrong <= 1  # a mean of three is rounded
