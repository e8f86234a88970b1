"""`import`."""

from typing import Any

import click

from uhatsmt.cli.common import Command, alphabet_option, inputs_option, json_option, show
from uhatsmt.cli.outputs import output_option
from uhatsmt.file_kinds import MATRICES, MODEL_TEXT


def _renamings(_context: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if any(pair.count("=") != 1 for pair in pairs):
        raise click.BadParameter("expected OLD=NEW")
    return dict(pair.split("=") for pair in pairs)


@click.command("import", cls=Command)
@click.argument("weights")
@output_option(MATRICES, MODEL_TEXT, required=True, help="The model to write, as .json or .uhat.")
@click.option("--samples", metavar="FILE", help="Holds sample_inputs and sample_outputs, if WEIGHTS does not.")
@click.option("--unchecked", is_flag=True, help="Import without comparing the model with samples.")
@click.option(
    "--label", type=int, metavar="K", help="The class to accept, counted from 0. Without it, the model predicts."
)
@click.option("--attention", metavar="softmax|hard", help="[default: what the samples or the library show]")
@click.option("--heads", type=int, metavar="K", help="The number of heads in each layer.")
@click.option("--read", metavar="first|last|mean|every", help="What the read-out is applied to.")
@inputs_option
@alphabet_option
@click.option("--mask", metavar="MASK", help="Such as 'j<=i' for causal attention.  [default: none]")
@click.option("--tie", metavar="RULE", help="leftmost, rightmost or average.  [default: leftmost]")
@click.option("--scale", metavar="NUMBER|sqrt", help="The factor of the embedding; sqrt is the root of the width.")
@click.option("--activation", metavar="NAME", help="relu, leaky_relu, gelu, gelu_tanh or silu.  [default: relu]")
@click.option("--readout-activation", metavar="NAME", help="Between the read-out's maps.  [default: the same]")
@click.option(
    "--norm", metavar="after|before|none", help="Where a layer has its layer norms.  [default: after, if any]"
)
@click.option("--norm-kind", metavar="layer|rms", help="Layer norm or RMS norm.  [default: layer]")
@click.option("--epsilon", type=float, metavar="NUMBER", help="That of the norms.  [default: 1e-5]")
@click.option("--slope", type=float, metavar="NUMBER", help="That of leaky ReLU.  [default: 0.01]")
@click.option("--class-position", metavar="first|none", help="The class token's row in the position table.")
@click.option(
    "--final-norm", metavar="positions|mean", help="What the last layer norm is applied to, with --read mean."
)
@click.option("--embedding", metavar="NAME", help="The table of tokens, where it is not found.")
@click.option("--projection", metavar="NAME", help="The input projection, where it is not found.")
@click.option("--position", metavar="NAME", help="The position table, where it is not found.")
@click.option("--class-token", metavar="NAME", help="The class token, where it is not found.")
@click.option("--readout", metavar="A,B", help="The read-out's maps in order, where they are not found.")
@click.option("--ignore", multiple=True, metavar="PATTERN", help="Leave out these tensors or modules.")
@click.option("--rename", multiple=True, metavar="OLD=NEW", callback=_renamings, help="Rename a tensor or module.")
@json_option
def import_command(weights: str, output: str, as_json: bool, **options: Any) -> None:
    """Turn a Hugging Face folder, or a network saved as .safetensors or .npz, into a model."""
    from uhatsmt.formats.saving import save
    from uhatsmt.formats.weights.importing import import_weights, listed_parts

    imported = import_weights(weights, **options)
    save(imported.model, output)
    size = imported.model.size
    lines = [f"wrote {output}: {size}", listed_parts(imported.parts), imported.notice]
    data = {"output": output, "parts": imported.parts, "notice": imported.notice}
    show(as_json, data | size.to_json(), "\n".join(lines))
