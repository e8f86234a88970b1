"""Theorem 3: formulas as transformers."""
