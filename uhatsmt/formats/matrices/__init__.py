"""Transformers as `uhat/1` files."""
