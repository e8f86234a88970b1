"""Whether the words near a given one get its answer."""
