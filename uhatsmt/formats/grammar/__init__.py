"""The one expression grammar."""
