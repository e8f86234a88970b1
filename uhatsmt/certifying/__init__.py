"""The prover of lemmas. It is not trusted: a solver or the checker judges each lemma that it writes.

A "holds" that is not certified does rest on two files here. lemmas.py builds the instances of a lemma, and
confirming.py asks Z3, through z3_terms.py, whether they imply it.

It works on the checker's own terms. The claim is first simplified column by column, with a lemma for each:

    simplifying.py  each column and sum, parts first
    heads.py        a head as fixed positions and running searches
    forms.py        one form for each comparison and ReLU; sums.py, ratios.py, thresholds.py and signs.py add to it
    tables.py       a comparison of counts that two letters choose
    means.py        the laws of a mean of free numbers
    conjectures.py  a simpler column or count, guessed from the samples of runs.py and then proved

What is left goes to the methods, which take turns in proving.py:

    instantiation.py  the axioms at a few positions, with theory.py and polarity.py
    refinement.py     just those instances that a solver's model breaks
    machines.py       the goal as a transition system
    invariants.py     an invariant of that
    unrolling.py      one length at a time
    boxes.py          bounds over a box

valuation.py evaluates terms, and writing.py makes the lemmas a certificate.
"""
