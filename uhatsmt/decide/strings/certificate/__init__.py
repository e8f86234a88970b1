"""Certificates over finitely many letters.

The checker has its own meaning of every language, so an invariant of the engine's circuit says nothing to it. Here the
checker's claim itself becomes a machine, each of whose signals is one of the checker's terms. The engines find an
invariant of that machine, and the invariant is then a lemma as it stands. Nothing here is trusted.

    values.py     numbers with finitely many values, as truth values
    places.py     which terms are read at another position
    heads.py      a head as searches that the checker can follow from each position to the next
    scanning.py   the machine
    induction.py  its invariant, and the lemmas
    lengths.py    a claim at one length, which needs no machine
"""
