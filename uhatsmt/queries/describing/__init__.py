"""From a language, or from labelled words, back to a formula."""
