"""Transformers, formulas, automata and constraints: their data, and the programs that they stand for."""
