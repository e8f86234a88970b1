"""Any program over strings, exactly, at one length.

A column takes few values at each position. So a number is a table from each of its values to the condition on the
letters under which it is taken, and arithmetic is done on the values, once. No real number is left for a solver.

1. partitions.py splits the words into cells, and tables.py is the algebra of numbers on them. heads.py adds attention.
2. conditions.py keeps conditions in one of three ways: as gates for a SAT solver, which decides; as decision diagrams,
   which count; or as a bit for each of many words, which lists them.
3. deciding.py has a strategy for each way.
"""
