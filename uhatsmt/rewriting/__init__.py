"""Programs to normal form.

Storage is in `affine`, the analyses in `bounds`, `cases` and `merging`, and the rules in `rules` and `attention`.
A `rewriter` applies a table of rules.
"""
