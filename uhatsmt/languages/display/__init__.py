"""How formulas, automata and models show themselves in a notebook or a paper. The names in them stay text."""
