"""Transformers as `.uhat` text."""
