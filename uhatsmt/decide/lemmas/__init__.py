"""Proofs for all lengths by the prover of lemmas, which is also what writes certificates.

deciding.py  the two strategies: one starts from the user's statement, and one from the normal form
columns.py   a normal form as the checker's terms
"""
