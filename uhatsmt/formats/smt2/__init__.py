"""Constraints as SMT-LIB."""
