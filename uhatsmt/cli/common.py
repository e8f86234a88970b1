"""Options and printing that commands share."""

import json
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar

import click

from uhatsmt.cli.outputs import declare_outputs
from uhatsmt.cli.status import Status
from uhatsmt.errors import located
from uhatsmt.processes.budget import DEFAULT_MEMORY, DEFAULT_SECONDS, MAX_SECONDS, Budget
from uhatsmt.processes.supervision import lift_limits, supervised
from uhatsmt.terminal import legible

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from uhatsmt.languages.language import Language

T = TypeVar("T")

_QUIET_SECONDS = 0.5
_LOADED = "uhatsmt.languages"
_OTHER_LANGUAGES = ("assume", "specification", "second")  # they take their letters from the first one


class Command(click.Command):
    """Every command has --timeout and --memory, and they cover its loading.

    One that does not declare them gets them with no default, and they then cover all of its work.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.has_own_limits = any(parameter.name == "timeout" for parameter in self.params)
        if not self.has_own_limits:
            self.params += [
                click.Option(["--timeout"], type=float, metavar="SECONDS", help="Give up after this."),
                click.Option(["--memory"], type=int, metavar="MIB", help="Cap for the whole command."),
            ]

    def invoke(self, ctx: click.Context) -> Any:
        declare_outputs(ctx)
        take = ctx.params.get if self.has_own_limits else ctx.params.pop
        seconds, memory = take("timeout"), take("memory")
        budget = Budget(MAX_SECONDS if seconds is None else seconds, DEFAULT_MEMORY if memory is None else memory)
        if not ctx.obj or (seconds is None and memory is None):  # `obj` says whether the process is the command's own
            return super().invoke(ctx)
        with supervised(budget, covers_workers=not self.has_own_limits):
            return super().invoke(ctx)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Takes an argument such as `-x > 0` or `-1/2` as it stands, instead of as an option."""
        options = {name: option for option in self.get_params(ctx) for name in option.opts if name.startswith("-")}
        named: list[str] = []
        positional: list[str] = []
        words = iter(args)
        for word in words:
            option = options.get(word)
            if word == "--":
                positional += words
            elif isinstance(option, click.Option) and not option.is_flag:
                if (value := next(words, None)) is None:
                    raise click.BadOptionUsage(word, f"Option {word} needs a value.")
                named += [word, value]
            elif option or word.startswith("--") or (word[:2] in options and not set(word[2:]) & set(" <>=")):
                named.append(word)
            else:
                positional.append(word)
        return super().parse_args(ctx, [*named, "--", *positional])


def _names(_context: click.Context, _option: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",")]


def _symbols(_context: click.Context, _option: click.Parameter, text: str | None) -> list[str] | None:
    """Quotes make a symbol of a space or a comma. So does a lone space, in a list that is not padded with others."""
    if text is None:
        return None
    from uhatsmt.languages.alphabet import check_unquoted

    symbols = []
    for double, single, bare in re.findall(r"""(?:\s*(?:"([^"]+)"|'([^']+)')\s*|([^,]*)),""", text + ","):
        with located("--alphabet"):
            check_unquoted(bare.strip())
        is_space = bare == " " and text.count(" ") == 1
        symbols.append(double or single or (bare if is_space else bare.strip()))
    return symbols


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
inputs_option = click.option("--inputs", metavar="A,B", callback=_names, help="The coordinates of a letter, in order.")
alphabet_option = click.option(
    "--alphabet", metavar="A,B", callback=_symbols, help='Read strings over these symbols, in order; " " and "," too.'
)
_timeout_option = click.option(
    "--timeout", type=float, default=DEFAULT_SECONDS, show_default=True, metavar="SECONDS", help="Give up after this."
)
memory_option = click.option(
    "--memory",
    type=int,
    default=DEFAULT_MEMORY,
    metavar="MIB",
    help="Cap for the whole command, with all its workers.  [default: half of the machine's]",
)
over_option = click.option(
    "--over",
    type=click.Choice(["rationals", "reals"]),
    default="rationals",
    show_default=True,
    help="The numbers that letters may hold.",
)
encoding_option = click.option(
    "--encoding",
    type=click.Choice(["simplified", "plain"]),
    default="simplified",
    show_default=True,
    help="The plain one is slow, but owes nothing to the simplifier.",
)
strategy_option = click.option(
    "--strategy", metavar="NAME", multiple=True, help="Run this strategy alone; may be repeated."
)
jobs_option = click.option("--jobs", type=int, default=1, metavar="K", help="Spread the work over K cores.")
scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Spread the work over this Dask cluster.")
stats_option = click.option(
    "--stats", is_flag=True, help="Show each strategy that ran, its CPU time, and why it stopped."
)
cross_check_option = click.option(
    "--cross-check", is_flag=True, help="Confirm the verdict with the plain encoding, on cvc5."
)


def limit_options(command: Callable[..., T]) -> Callable[..., T]:
    return _timeout_option(memory_option(command))


def certificate_options(command: Callable[..., T]) -> Callable[..., T]:
    written = "Write a certificate of holds, which `recheck` checks."
    command = click.option("--certificate", type=click.Path(dir_okay=False), help=written)(command)
    insisting = "Say holds only with a certificate, or make none.  [default: certify if that is cheap]"
    return click.option("--certify/--no-certify", default=None, help=insisting)(command)


def loaded(argument: str, alphabet: list[str] | None = None) -> "Language":
    """The language that an argument names. `show` will add the hints about it."""
    from uhatsmt.formats.loading import as_language

    language = as_language(argument, alphabet)
    click.get_current_context().meta.setdefault(_LOADED, []).append(language)
    return language


def over_alphabet(*arguments: str) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """Adds `--alphabet`. The command gets its languages `loaded`, and these arguments over those symbols."""

    def decorator(command: Callable[..., T]) -> Callable[..., T]:
        @wraps(command)
        def wrapped(alphabet: list[str] | None, **given: Any) -> T:
            for name in (*arguments, *_OTHER_LANGUAGES):
                if given.get(name) is not None:
                    given[name] = loaded(given[name], alphabet if name in arguments else None)
            return command(**given)

        return alphabet_option(wrapped)

    return decorator


def show(as_json: bool, data: Mapping[str, Any], text: str | Iterator[str], is_file: bool = False) -> None:
    """Prints a result with its hints. If it `is_file`, a pipe gets it unchanged, and hints go to standard error.

    A long text may come in pieces, each with its own line ends.
    """
    hints = list(dict.fromkeys([*data.get("hints", ()), *_hints()]))
    lift_limits()
    if as_json:
        click.echo(json.dumps({**data, "hints": hints} if hints else data))
        return
    is_unchanged = is_file and not sys.stdout.isatty()
    for piece in [text + "\n"] if isinstance(text, str) else text:
        # Without `color`, click would drop what looks like a colour code.
        click.echo(piece if is_unchanged else legible(piece), nl=False, color=is_unchanged or None)
    for hint in hints:
        click.echo(legible(f"hint: {hint}"), err=is_file)
    for row in data.get("stats", ()):
        click.echo(legible(f"{row['cpu_seconds']:9.2f} s  {row['strategy']:22} {row['stopped']}"))


def _hints() -> list[str]:
    if not (languages := click.get_current_context().meta.get(_LOADED)):
        return []
    from uhatsmt.languages.language import hints_about

    return hints_about(languages)


def status_of(data: Mapping[str, Any]) -> Status:
    """The exit status for a result that has a `verdict` key."""
    return Status[data["verdict"].upper()]


def cluster_at(address: str | None) -> "AbstractContextManager[Executor | None]":
    """What `--scheduler` names."""
    if address is None:
        return nullcontext()
    from uhatsmt.processes.executors import scheduler

    return scheduler(address)


@contextmanager
def progress_line() -> Iterator[Callable[[str], None] | None]:
    """A way to report progress on one line of the terminal, if there is a terminal. Quick work shows nothing."""
    if not sys.stderr.isatty():
        yield None
        return
    started = time.monotonic()

    def report(text: str) -> None:
        if (elapsed := time.monotonic() - started) > _QUIET_SECONDS:
            line = legible(f"{elapsed:.0f} s: {text}")[: shutil.get_terminal_size().columns - 1]
            click.echo(f"\r\x1b[K{line}", err=True, nl=False)

    try:
        yield report
    finally:
        click.echo("\r\x1b[K", err=True, nl=False)
