"""`compile`, `convert` and `compose`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from uhatsmt.cli.common import (
    Command,
    alphabet_option,
    inputs_option,
    json_option,
    limit_options,
    loaded,
    over_alphabet,
    show,
)
from uhatsmt.cli.outputs import output_option
from uhatsmt.file_kinds import MATRICES, MODEL_TEXT
from uhatsmt.files import write_file
from uhatsmt.processes.workers import Budget, confined

if TYPE_CHECKING:
    from uhatsmt.languages.transformer import Transformer

_output_option = output_option(MATRICES, MODEL_TEXT, help="A .json or .uhat file.  [default: print the text]")


@click.command(cls=Command)
@click.argument("formula")
@_output_option
@click.option("--masked", is_flag=True, help="Use masks and tie rules in place of a positional encoding.")
@inputs_option
@alphabet_option
@limit_options
@json_option
def compile_command(
    formula: str, masked: bool, inputs: list[str] | None, alphabet: list[str] | None, **delivery: Any
) -> None:
    """Write a transformer that accepts exactly the words of FORMULA.

    It may also be a program, or a star-free regular expression or automaton.
    """
    from uhatsmt.queries.models import compile_formula

    language, limits = loaded(formula), {name: delivery[name] for name in ("timeout", "memory")}
    _deliver(lambda: compile_formula(language, masked, inputs=inputs, alphabet=alphabet, **limits), **delivery)


@click.command(cls=Command)
@click.argument("model")
@_output_option
@over_alphabet("model")
@limit_options
@json_option
def convert_command(model: str, **delivery: Any) -> None:
    """Write MODEL, a transformer or a program, as matrices or as text."""
    from uhatsmt.queries.models import as_transformer

    _deliver(lambda: as_transformer(model), **delivery)


@click.command(cls=Command)
@click.argument("first")
@click.argument("second")
@_output_option
@click.option("--keep-marker", is_flag=True, help="Pass on FIRST's output at the end marker, in place of zero.")
@over_alphabet("first")
@limit_options
@json_option
def compose_command(first: str, second: str, keep_marker: bool, **delivery: Any) -> None:
    """Write the transformer that runs SECOND on the output of FIRST."""
    from uhatsmt.queries.models import compose

    _deliver(lambda: compose(first, second, keep_marker), **delivery)


def _deliver(make: Callable[[], "Transformer"], output: str | None, timeout: float, memory: int, as_json: bool) -> None:
    from uhatsmt.languages.transformer import Attention, Size
    from uhatsmt.queries.models import tested_text

    def made() -> tuple[int, int, Size, str]:
        model = make()
        text = tested_text(model, "model.uhat" if output is None else output)
        return len(model.layers), sum(isinstance(layer, Attention) for layer in model.layers), model.size, text

    layers, attention, size, text = confined(made, Budget(timeout, memory))
    shape = {"layers": layers, "attention": attention} | size.to_json()
    if output is None:
        show(as_json, shape | {"text": text}, text.rstrip(), is_file=True)
    else:
        write_file(output, text, MODEL_TEXT)
        show(as_json, shape | {"output": output}, f"wrote {output}: {size}")
