"""What a language does on one word, step by step."""
