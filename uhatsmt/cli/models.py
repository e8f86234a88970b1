"""`compile`, `convert` and `compose`."""

from typing import TYPE_CHECKING

import click

from uhatsmt.cli.common import Command, inputs_option, json_option, show

if TYPE_CHECKING:
    from uhatsmt.languages.transformer import Transformer

_output_option = click.option(
    "-o", "--output", metavar="FILE", help="A .json or .uhat file.  [default: print the text]"
)


@click.command(cls=Command)
@click.argument("formula")
@_output_option
@click.option("--masked", is_flag=True, help="Use masks and tie rules in place of a positional encoding.")
@inputs_option
@click.option("--alphabet", metavar="A,B", help="Read strings over these symbols, in place of vectors.")
@json_option
def compile_command(
    formula: str, output: str | None, masked: bool, inputs: list[str] | None, alphabet: str | None, as_json: bool
) -> None:
    """Write a transformer that accepts exactly the words of FORMULA."""
    from uhatsmt.queries.models import compile_formula

    symbols = None if alphabet is None else [symbol.strip() for symbol in alphabet.split(",")]
    _deliver(compile_formula(formula, masked, inputs=inputs, alphabet=symbols), output, as_json)


@click.command(cls=Command)
@click.argument("model")
@_output_option
@json_option
def convert_command(model: str, output: str | None, as_json: bool) -> None:
    """Write the transformer MODEL as matrices or as text."""
    from uhatsmt.queries.models import as_transformer

    _deliver(as_transformer(model), output, as_json)


@click.command(cls=Command)
@click.argument("first")
@click.argument("second")
@_output_option
@click.option("--keep-marker", is_flag=True, help="Pass on FIRST's output at the end marker, in place of zero.")
@json_option
def compose_command(first: str, second: str, output: str | None, keep_marker: bool, as_json: bool) -> None:
    """Write the transformer that runs SECOND on the output of FIRST."""
    from uhatsmt.queries.models import compose

    _deliver(compose(first, second, keep_marker), output, as_json)


def _deliver(model: "Transformer", output: str | None, as_json: bool) -> None:
    from uhatsmt.formats.model_text_writer import write_model_text
    from uhatsmt.formats.saving import save
    from uhatsmt.languages.transformer import Attention

    layers, width = len(model.layers), max(model.widths)
    attention = sum(isinstance(layer, Attention) for layer in model.layers)
    shape = {"layers": layers, "attention": attention, "width": width}
    if output is None:
        text = write_model_text(model)
        show(as_json, shape | {"text": text}, text.rstrip())
    else:
        save(model, output)
        summary = f"wrote {output}: {layers} layer{'s' * (layers != 1)} ({attention} of attention), width {width}"
        show(as_json, shape | {"output": output}, summary)
