"""Exit statuses."""

from enum import IntEnum


class Status(IntEnum):
    HOLDS = 0  # or accepted, or done
    REFUTED = 1  # or rejected
    BAD_INPUT = 2
    UNKNOWN = 3
    INTERNAL_ERROR = 4
    INTERRUPTED = 130
