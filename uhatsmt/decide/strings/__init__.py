"""Questions over finitely many letters: symbols, or sets of propositions.

A question first becomes a circuit, and then a machine with registers:

    query.py      programs to a circuit (circuit.py), with positions.py, numbers.py, tables.py and heads.py
    ends.py       the question about a whole word, asked at its last position
    registers.py  the circuit to a machine (machine.py)

deciding.py runs five engines on that machine: unrolling.py, explicit.py, signal_merging.py, ic3.py and reachability.py.
They report the events of events.py. proof.py checks a proof for all lengths, and certificate/ turns it into lemmas.

automata.py builds the minimal automaton of one language, and product.py compares or counts with those.
"""
