"""Programs as machines that read a word letter by letter."""
