"""Threshold circuits, perceptrons and separators."""
