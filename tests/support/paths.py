from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ENCODINGS = ROOT / "encodings"


def outside_data(name):
    """A public data file that is kept beside the checkout; the test is skipped without it."""
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"needs the outside data file {name}, which is not part of the project")
    return path
