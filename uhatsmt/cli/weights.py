"""`import`."""

from typing import Any

import click

from uhatsmt.cli.common import Command, inputs_option, json_option, show


@click.command("import", cls=Command)
@click.argument("weights")
@click.option("-o", "--output", required=True, metavar="FILE", help="The model to write, as .json or .uhat.")
@click.option("--heads", type=int, metavar="K", help="The number of heads in each layer.")
@click.option("--read", metavar="first|last", help="The position that the read-out is applied to.")
@inputs_option
@click.option("--mask", metavar="MASK", help="Such as 'j<=i' for causal attention.  [default: none]")
@click.option("--tie", metavar="RULE", help="leftmost, rightmost or average.  [default: leftmost]")
@click.option("--activation", metavar="NAME", help="What the model was trained with. Only relu is exact.")
@click.option("--label", type=int, metavar="K", help="The class to accept, counted from 0.  [default: 1, of two]")
@click.option("--projection", metavar="NAME", help="The input projection, where it is not found.")
@click.option("--position", metavar="NAME", help="The position table, where it is not found.")
@click.option("--readout", metavar="NAME", help="The read-out, where it is not found.")
@json_option
def import_command(weights: str, output: str, as_json: bool, **options: Any) -> None:
    """Turn a PyTorch encoder, saved as .safetensors or .npz, into its hard-attention model."""
    from uhatsmt.formats.saving import save
    from uhatsmt.formats.weights.importing import NOTICE, import_weights

    imported = import_weights(weights, **options)
    save(imported.model, output)
    lines = [f"wrote {output}", *(f"  {role + ':':<12}{part}" for role, part in imported.parts.items()), NOTICE]
    show(as_json, {"output": output, "parts": imported.parts, "notice": NOTICE}, "\n".join(lines))
