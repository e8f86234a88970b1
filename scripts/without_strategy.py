"""`python scripts/without_strategy.py NAME ARGUMENTS` is `uhatsmt ARGUMENTS`, with no work for that strategy."""

import sys

from uhatsmt.__main__ import main
from uhatsmt.decide import shares

if __name__ == "__main__":
    shares.TABLE[sys.argv.pop(1)] = shares.Row((0,) * len(shares.Kind))
    main()
