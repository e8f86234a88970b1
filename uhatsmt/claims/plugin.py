"""The pytest plugin. It loads the rest of the product only when it meets a claim file."""

from pathlib import Path

import pytest

from uhatsmt.claims.discovery import is_claim_file


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("uhatsmt", "claims about transformers")
    group.addoption("--claims-cache", metavar="FOLDER", help="Keep the results of claims here, and reuse them.")
    group.addoption("--claims-cross-check", action="store_true", help="Ask for a second opinion on each claim.")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not is_claim_file(file_path, needs_header=True):  # another project's cases may have a query and an expect
        return None
    from uhatsmt.claims.collection import ClaimFile

    return ClaimFile.from_parent(parent, path=file_path)
