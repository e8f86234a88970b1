"""What to try after an "unknown". The command line, JSON and Python all take it from here.

A reason is plain text: it is sent between processes, and each caller may add to it. So it is known by its phrases.
"""

import re

_ADVICE = [
    (r"no proof for all lengths", "given lengths, such as -n 1..8"),
    # After a prover has given up, more time would go only to the search for a counterexample.
    (r"(?<!the search then )timed out|gave up: timeout|in the time allowed", "a larger --timeout"),
    (r"memory cap|out of memory", "a larger --memory"),
    (r"(?<!was found )\(at length \d+\)|could be counted|which no solver takes", "shorter lengths, with -n"),
    (r"has no certificate", "the query without a certificate, or about a few short lengths"),
    (r"does not apply to this question|bounds every input", "the query without --strategy"),
    (r"the plain encoding is about", "the query without --encoding"),
    (r"differs over the reals", "--over reals, if letters may be irrational"),
    (r"satisfy the assumption", "a simpler --assume"),
    (r"enclosures of the real|cannot tell whether|could not be enclosed", "rationals in place of the real constants"),
]
_NO_AUTOMATON = (
    r"outside the fragment|averages its ties|has no bound|need not be regular|is too large: it|GELU cannot|only hard"
)


def advice_for(reason: str) -> str:
    """A sentence that begins with "try"."""
    if "GELU cannot be settled" in reason:  # neither time nor other lengths would help
        return "try writing equal values as the same expression, or comparing with a small margin, as in > 1e-9"
    options = [advice for pattern, advice in _ADVICE if re.search(pattern, reason)]
    if not options and re.search(_NO_AUTOMATON, reason):
        return "try count or equiv at given lengths, which need no automaton"
    return f"try {', or '.join(options) or 'a smaller case of the question'}"
