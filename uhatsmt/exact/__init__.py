"""Exact numbers and the linear algebra on them."""
