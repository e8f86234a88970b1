"""Claims as pytest's items."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from uhatsmt.claims.claim import Claim, read_claims
from uhatsmt.claims.runner import Runner
from uhatsmt.errors import InputError


class ClaimFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            claims = read_claims(self.path)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        for claim in claims:
            yield ClaimItem.from_parent(self, name=claim.name, claim=claim)


class ClaimItem(pytest.Item):
    def __init__(self, *, claim: Claim, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.claim = claim

    def runtest(self) -> None:
        folder, cross_check = self.config.getoption("claims_cache"), self.config.getoption("claims_cross_check")
        runner = Runner(cache=bool(folder) and self.config.invocation_params.dir / folder, cross_check=cross_check)
        (outcome,) = runner.run([self.claim]).outcomes
        if not outcome.passed:
            pytest.fail(f"{outcome.result}: {outcome.message}\n{self.claim}", pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"claim {self.name}"
