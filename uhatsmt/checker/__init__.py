"""The checker of certificates. It trusts the readers of files, exact numbers, CaDiCaL and cvc5.

It trusts nothing of the engine. docs/checker.md says why it is sound. Read it in this order:

    terms.py        quantifier-free terms over integers, reals and truth values
    columns.py      the functions of a position that terms may apply, and their axioms
    clauses.py      a lemma as clauses for a SAT solver
    queries.py      a lemma as a question for cvc5, where the clauses do not show it
    proof.py        a certificate's terms and lemmas, checked one by one
    meaning/        what each kind of language means, as a term
    statement.py    what a verdict says, as terms that must be among the lemmas
    certificate.py  the file, from its text to the statement that it proves
    strength.py     whether that statement is as strong as the query
"""
