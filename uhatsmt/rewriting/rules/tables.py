"""Which rules a rewriter applies, and in what order."""

from uhatsmt.rewriting.rewriter import Rules
from uhatsmt.rewriting.rules import comparisons, logic, moves, pointwise, positions

# For a formula at one length. Each of these costs about as much as the node that it looks at.
POINTWISE = Rules(
    conjunction=[logic.flattened],
    positive=[pointwise.sign_by_bounds, pointwise.scaled_comparison],
    relu=[pointwise.relu_by_bounds, pointwise.scaled_relu],
    choice=[pointwise.negated_test, pointwise.constant_gap, pointwise.choice_by_cases, pointwise.common_terms],
    product=[pointwise.gated_product, pointwise.multiplied_out],
)

# For whole columns, where there are few nodes and each stands for n terms. There is no end marker here.
COLUMNS = POINTWISE._replace(
    conjunction=[logic.clash_elsewhere, logic.merged],
    comparison=[positions.near_edge, comparisons.opened_extremes, comparisons.elsewhere, comparisons.some_exceeds],
    relu=[positions.short_ramp, *POINTWISE.relu],
    call=[positions.split_power, positions.inverse_power, positions.alternating_sign, positions.remainder_cases],
    shift=[moves.shift_of_uniform, moves.shift_inwards],
    at=[moves.at_of_uniform, moves.at_inwards],
    until=[moves.trivial_until],
)
