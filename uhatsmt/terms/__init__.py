"""The simplifier: programs in normal form, and their encoding at one length."""
