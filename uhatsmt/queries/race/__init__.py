"""The strategies that decide a question, and the race between them."""
