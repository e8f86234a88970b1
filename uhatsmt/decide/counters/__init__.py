"""Questions about strings that count or average, as machines with integer counters, at given lengths.

The prover of lemmas takes the heads apart and clears the denominators, and a solver confirms each of its steps. The
machine only evaluates the terms that are left. This covers:

- heads whose scores are constant or depend on the two letters alone, and heads that point at what counts name;
- positions that are rational in i and n, remainders, or (-1)^i;
- a mean of running means, where it matters only whether it is at its least or its greatest value, as in Dyck-1;
- the largest or least of some running means, where its sign matters or it is compared with a value of the whole word.

It refuses the size of a mean of means, and a question in which each position reads the word at a place of its own.

goal.py         the question as such a term, for a word that is read from either end
definitions.py  what each function in it is at one position, given the neighbouring ones
machine.py      the registers that this needs, and the step from one letter to the next, with arithmetic.py
sweep.py        all states of that machine, letter by letter, without those that cannot accept
deciding.py     the strategy, which decides and counts
"""
