"""Exact bounds over a box of inputs."""
