from gmpy2 import mpq

from uhatsmt.rewriting.affine import INDEX
from uhatsmt.rewriting.rewriter import Rewriter, Rules


def test_the_relu_of_a_negative_number_is_zero_even_where_no_rule_removes_it():
    graph = Rewriter(Rules())
    assert graph.bounds(graph.relu(graph.scaled(INDEX, mpq(-1)))) == (0, 0)
