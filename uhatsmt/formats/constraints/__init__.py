"""Polynomial constraints as text and as sympy expressions."""
