"""The inputs of scripts/bench_commands.py, each with a check of its answer."""
