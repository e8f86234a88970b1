"""Text that is safe to print, whatever the input that it repeats."""

import re

# Those that drive a terminal, or reorder the text round them. A tab and a line feed do neither.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def legible(text: str) -> str:
    r"""With each control character written out, as in \x1b."""
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)
