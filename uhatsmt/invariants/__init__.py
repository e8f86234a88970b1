"""Invariants of a transition system with Bool, Int and Real registers. Call these only inside a worker.

The system may come from a normal form (decide/invariants/), from its counters (decide/counters/), or from the terms of
a certificate (certifying/machines.py). A formula about its state is passed around as SMT-LIB.

    system.py       the system, and its text
    invariant.py    the three queries that check an invariant, whatever found it
    spacer.py       Z3's Horn solver
    k_induction.py  induction over several steps, for windows
    guessing.py     equations and bounds between counters, from examples, with regions.py
    search.py       guesses and Spacer in turns
"""
