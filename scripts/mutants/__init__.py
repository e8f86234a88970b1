"""Mutation tests of the checker."""
