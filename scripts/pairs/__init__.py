"""Seeded pairs of `uhat/1` transformers with known answers, for timing `equiv`."""
