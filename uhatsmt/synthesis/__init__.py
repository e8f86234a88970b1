"""From a language back to a formula.

One search for small formulas, on words that are packed into bits, serves `describe`, `learn` and `compile`. Where it
finds nothing, a cascade builds a formula for any star-free language. Nothing here is trusted to say that a formula is
right: the queries prove each one. That a formula is the smallest, or its depth the least, does rest on this package.
"""
