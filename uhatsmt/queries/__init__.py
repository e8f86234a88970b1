"""Decision procedures."""
