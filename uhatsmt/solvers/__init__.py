"""Solvers, and the child processes that confine them."""
