"""Questions, verdicts and their checks. Nothing here passes through the simplifier or a solver."""
