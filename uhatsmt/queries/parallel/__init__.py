"""Work spread over cores and clusters."""
