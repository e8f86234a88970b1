"""`check`."""

import textwrap
from collections import deque
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import click

from uhatsmt.claims.claim import Claim, load_claims
from uhatsmt.claims.outcomes import Outcome, Result
from uhatsmt.claims.runner import DEFAULT_CLAIM_SECONDS, Runner
from uhatsmt.cli.common import Command, json_option, memory_option, progress_line, show
from uhatsmt.cli.status import Status
from uhatsmt.files import write_file
from uhatsmt.processes.executors import scheduler
from uhatsmt.processes.supervision import finish_loading
from uhatsmt.terminal import legible

_STATUSES = {
    Result.PASSED: Status.HOLDS,
    Result.UNKNOWN: Status.UNKNOWN,
    Result.FAILED: Status.REFUTED,
    Result.INVALID: Status.BAD_INPUT,
    Result.ERROR: Status.INTERNAL_ERROR,
}
_COLOURS = {Result.PASSED: "green", Result.UNKNOWN: "yellow"}


@click.command(cls=Command)
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("-k", "select", multiple=True, metavar="NAME", help="Only claims whose name has this part or pattern.")
@click.option("--root", multiple=True, metavar="FOLDER", help="Let claims read here too, outside their project.")
@click.option("--list", "only_list", is_flag=True, help="List the claims without running them.")
@click.option("--jobs", type=int, default=1, metavar="K", help="Run K claims at a time.")
@click.option("--scheduler", "address", metavar="ADDRESS", help="Run the claims on this Dask cluster.")
@click.option("--cross-check", is_flag=True, help="Ask for a second opinion on each equiv, subset and empty.")
@click.option(
    "--certify/--no-certify",
    default=None,
    help="Require a certificate for each query about words that holds, or make none.  [default: if it is cheap]",
)
@click.option(
    "--cache", metavar="FOLDER", help="Where results are kept.  [default: $UHATSMT_CACHE, or ~/.cache/uhatsmt]"
)
@click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
@click.option("--junit", metavar="FILE", help="Also write a JUnit XML report.")
@click.option(
    "--timeout",
    default=DEFAULT_CLAIM_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="Stop a claim this long past its own timeout.",
)
@memory_option
@json_option
def check_command(
    paths: tuple[str, ...],
    select: tuple[str, ...],
    only_list: bool,
    address: str | None,
    cache: str | None,
    no_cache: bool,
    junit: str | None,
    as_json: bool,
    **options: Any,
) -> int:
    """Check the claims in TOML files and folders, or else the bundled ones."""
    claims = load_claims(paths, select)
    finish_loading()  # --timeout is for each claim
    if only_list:
        listed = [{"name": claim.name, "file": str(claim.file), "source": claim.source} for claim in claims]
        width = max(len(claim.name) for claim in claims)
        show(as_json, {"claims": listed}, "\n".join(f"{c.name:{width}}  {c.source}".rstrip() for c in claims))
        return Status.HOLDS
    with nullcontext() if address is None else scheduler(address) as executor, progress_line() as progress:
        table = _Table(claims, as_json, progress is not None)
        runner = Runner(
            executor=executor,
            cache=not no_cache and (cache or True),
            progress=progress,
            on_outcome=table.add,
            **options,
        )
        report = runner.run(claims)
    if junit is not None:
        from uhatsmt.claims.junit import junit_xml

        write_file(junit, junit_xml(report))
    details = [f"{o.claim}\n  {o.result}: {o.message}\n" for o in report.outcomes if not o.passed]
    show(as_json, report.to_json(), "\n".join(["", *details, str(report)]))
    return _STATUSES[report.result]


class _Table:
    """Prints the rows in the order of the claims, each as soon as those above it are known."""

    def __init__(self, claims: Sequence[Claim], silent: bool, has_progress_line: bool) -> None:
        self.unprinted, self.silent, self.has_progress_line = deque(claims), silent, has_progress_line
        self.width = max(len(claim.name) for claim in claims)
        self.outcomes: dict[int, Outcome] = {}

    def add(self, outcome: Outcome) -> None:
        self.outcomes[id(outcome.claim)] = outcome
        while self.unprinted and (ready := self.outcomes.get(id(self.unprinted[0]))):
            self.unprinted.popleft()
            if not self.silent:
                self._print(ready)

    def _print(self, outcome: Outcome) -> None:
        if self.has_progress_line:
            click.echo("\r\x1b[K", err=True, nl=False)
        result = click.style(f"{outcome.result:7}", fg=_COLOURS.get(outcome.result, "red"))
        spent = "cached" if outcome.cached else f"{outcome.seconds:.2f} s"
        message = textwrap.shorten(outcome.message, 100, placeholder=" ...")
        click.echo(result + legible(f"  {outcome.claim.name:{self.width}}  {spent:>8}  {message}"))
        for hint in outcome.hints:
            click.echo(legible(f"{'':7}  hint: {hint}"))
