"""Questions about strings that count or average, as machines with integer counters, at given lengths.

The prover of lemmas takes the heads apart and clears the denominators, and a solver confirms each of its steps. The
machine only evaluates the terms that are left.

goal.py         the question as such a term, for a word that is read from either end
definitions.py  what each function in it is at one position, given the neighbouring ones
machine.py      the registers that this needs, and the step from one letter to the next, with arithmetic.py
sweep.py        all states of that machine, letter by letter; prospects.py drops those that cannot accept
deciding.py     the strategy, which decides and counts
"""
