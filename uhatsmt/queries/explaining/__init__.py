"""A certificate that the checker has accepted, as a person would read it. Nothing here is trusted.

Every line is rendered from terms. A name comes from the user's files or is made up here, never from the certificate.

names.py     which term has which of the user's names
notation.py  a term as text
outline.py   which lemmas are worth a line
"""
