"""`constraints`, `cell` and `rationalize`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from uhatsmt.cli.common import Command, inputs_option, json_option, limit_options, over_alphabet, show, status_of
from uhatsmt.cli.outputs import output_option
from uhatsmt.cli.table_options import as_source, table_options
from uhatsmt.errors import InputError
from uhatsmt.file_kinds import MATRICES, MODEL_TEXT, SMT_LIB, TEXT
from uhatsmt.files import write_file
from uhatsmt.formats.sources import DataSource

if TYPE_CHECKING:
    from uhatsmt.semialgebraic.constraints.graphs import PolynomialConstraint, Representation

_language = click.argument("language", metavar="LANG")
_length = click.option("-n", "length", metavar="N", help="The length of the words.")
_output = output_option(SMT_LIB, TEXT, help="Write to this file: .smt2, or .ltl or .txt for text.")


@click.command(cls=Command)
@_language
@_length
@_output
@click.option("--pieces", is_flag=True, help="Give a transformer's output as guarded affine maps (Lemma 6), as text.")
@inputs_option
@over_alphabet("language")
@limit_options
@json_option
def constraints_command(
    language: str,
    length: str | None,
    output: str | None,
    pieces: bool,
    inputs: list[str] | None,
    as_json: bool,
    **limits: Any,
) -> None:
    """Write the words of LANG of one length as a polynomial constraint (Proposition 5)."""
    from uhatsmt.queries.constraints import constraints, representation

    write = _writer(output)
    if not pieces:
        _deliver(constraints(language, length, inputs=inputs, **limits), write, output, as_json)
    elif inputs is not None or (output is not None and not output.lower().endswith(".txt")):
        raise InputError("--pieces takes no --inputs, and writes only to a .txt file")
    else:
        _deliver(representation(language, length, **limits), write, output, as_json)


@click.command(cls=Command)
@_language
@click.argument("word", callback=as_source)
@table_options()
@_output
@inputs_option
@over_alphabet("language")
@limit_options
@json_option
def cell_command(language: str, word: str | DataSource, output: str | None, as_json: bool, **options: Any) -> None:
    """Give the inequalities under which LANG treats a word as it treats WORD: same attention, same answer."""
    from uhatsmt.formats.constraints.writer import inequality_text
    from uhatsmt.queries.constraints import cell

    write = _writer(output)
    found = cell(language, word, **options)
    if output is not None:
        write_file(output, write(found.constraint))
    inequalities = [inequality_text(gate, found.constraint.inputs) for gate in found.constraint.inequalities]
    answer = f"{'accepted' if found.accepted else 'rejected'}, as is every word of length {found.constraint.length}"
    lines = [answer + " with" * bool(inequalities), *(f"  {text}" for text in inequalities)]
    for number, pattern in enumerate(found.attention, 1):
        lines.append(f"head {number} attends to {' '.join('+'.join(map(str, tied)) or '-' for tied in pattern)}")
    data = {"accepted": found.accepted, "inequalities": inequalities, "attention": found.attention}
    show(as_json, data, "\n".join(lines))


@click.command(cls=Command)
@_language
@_length
@click.option("-m", "size", type=int, metavar="M", help="Agree on the words whose entries have size at most M.")
@output_option(
    SMT_LIB, TEXT, MATRICES, MODEL_TEXT, help="Write the constraint here, or with --weights the transformer."
)
@click.option("--weights", is_flag=True, help="Replace the constants of the transformer itself. N may be A..B.")
@click.option(
    "--forces", metavar="FORMULA", help="With --weights: do all real constants c1, c2, ... that serve meet this?"
)
@inputs_option
@over_alphabet("language")
@limit_options
@json_option
def rationalize_command(
    language: str,
    length: str | None,
    size: int | None,
    output: str | None,
    weights: bool,
    forces: str | None,
    inputs: list[str] | None,
    as_json: bool,
    **limits: Any,
) -> int | None:
    """Replace the real constants of LANG by rationals, in its constraint (Proposition 7) or in its weights."""
    if weights:
        if inputs is not None or (forces is not None and output is not None):
            raise InputError("--weights takes no --inputs, and --forces writes no file")
        return _weights(language, length, size, output, forces, as_json, limits)
    if size is None or forces is not None:
        raise InputError("give -m M for a rational constraint, or --weights for rational constants or for --forces")
    from uhatsmt.queries.constraints import rationalize

    write = _writer(output)
    _deliver(rationalize(language, length, size, inputs=inputs, **limits), write, output, as_json, verdict="holds")
    return None


def _weights(
    language: str,
    lengths: str | None,
    size: int | None,
    output: str | None,
    forces: str | None,
    as_json: bool,
    limits: dict[str, Any],
) -> int:
    from uhatsmt.formats.saving import save
    from uhatsmt.queries.weights import forced_weights, rational_weights

    if output is not None and not output.lower().endswith((".json", ".uhat")):
        raise InputError(f"{output}: a model file must end in .json or .uhat")
    if forces is None:
        result = rational_weights(language, lengths, size, **limits)
    else:
        result = forced_weights(language, forces, lengths, size, **limits)
    if output is not None and result.model is not None:
        save(result.model, output)
    show(as_json, result.to_json(), str(result))
    return status_of(result.to_json())


def _writer(output: str | None) -> Callable[[Any], str]:
    from uhatsmt.formats.constraints.writer import writer_for

    return writer_for(".txt" if output is None else output)


def _deliver(
    built: "PolynomialConstraint | Representation",
    write: Callable[[Any], str],
    output: str | None,
    as_json: bool,
    **extra: str,
) -> None:
    measures, text = built.measures(), write(built)
    summary = ", ".join(f"{name} {value}" for name, value in measures.items())
    if output is None:
        show(as_json, extra | measures | {"text": text}, f"# {summary}\n{text.rstrip()}", is_file=True)
    else:
        write_file(output, text)
        show(as_json, extra | measures | {"output": output}, f"wrote {output}: {summary}")
