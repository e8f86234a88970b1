"""Invariants of a transition system with Bool, Int and Real registers. Call these only inside a worker.

Nothing here is trusted, as each invariant becomes a lemma. A formula about the state is passed around as SMT-LIB.

    system.py     the system, and its text
    invariant.py  questions about one step
    spacer.py     Z3's Horn solver
    guessing.py   equations and bounds between counters, from examples, with regions.py
    search.py     guesses and Spacer in turns
"""
