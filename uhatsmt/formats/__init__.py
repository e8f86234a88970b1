"""The grammar, and each kind of file in and out."""
