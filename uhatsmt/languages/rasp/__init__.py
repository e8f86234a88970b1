"""RASP, the language of Weiss, Goldberg and Yahav, "Thinking Like Transformers" (2021)."""
