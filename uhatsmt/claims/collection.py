"""Claims as pytest's items."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from uhatsmt.claims import HINT
from uhatsmt.claims.claim import Claim, read_claims
from uhatsmt.claims.runner import Runner
from uhatsmt.errors import InputError
from uhatsmt.terminal import legible


class ClaimFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            claims = read_claims(self.path, self.config.rootpath)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        for claim in claims:
            yield ClaimItem.from_parent(self, name=claim.name, claim=claim)


class ClaimItem(pytest.Item):
    def __init__(self, *, claim: Claim, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.claim = claim

    def runtest(self) -> None:
        given, start = vars(self.config.option), self.config.invocation_params.dir
        runner = Runner(
            cache=bool(given.get("uhatsmt_cache")) and start / given["uhatsmt_cache"],
            cross_check=given.get("uhatsmt_cross_check", False),
            root=[start / root for root in given.get("uhatsmt_root") or ()],
        )
        (outcome,) = runner.run([self.claim]).outcomes
        self.user_properties += [(HINT, legible(hint)) for hint in outcome.hints]
        if not outcome.passed:
            pytest.fail(legible(f"{outcome.result}: {outcome.message}\n{self.claim}"), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"claim {self.name}"
