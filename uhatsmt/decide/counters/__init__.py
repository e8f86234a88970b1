"""Questions about strings that count or average, as machines with integer counters, at given lengths.

form.py       clears the denominators of a normal form, with ratios.py, attention.py and estimates.py
orienting.py  makes its numbers whole, and its counters run in one direction
machine.py    the step from one position to the next
sweep.py      all states of that machine, position by position, to decide and to count
"""
