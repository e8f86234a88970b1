"""How far arithmetic in doubles can be off. The bounds for tokens and for boxes both rest on this.

A sum of n products, in any order, is off by at most about n·2^-53 times the sum of their sizes. Each bound allows twice
that, n·`ROUNDING`. A bound is itself worked out in doubles, so it is then multiplied by `RAISED`, which adds far more
than its own rounding can take away.

Underflow is not relative to a size, so each engine also adds a floor, `TINY`. The two floors cannot be one. That for
tokens must exceed the width of an enclosed constant, and that for boxes must stay small when multiplied by 1e100.
"""

ROUNDING = 2.0**-52
RAISED = 1 + 2.0**-20
