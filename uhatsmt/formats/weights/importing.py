"""From a file of weights to a model that reproduces the file's samples."""

import os
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from uhatsmt.errors import InputError, located
from uhatsmt.files import PathLike, on_disk
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.matrices.reader import default_inputs
from uhatsmt.formats.weights import lens
from uhatsmt.formats.weights.architecture import Choices, NormKind, NormPlace, Pooling, Roles, Weighting, longest_word
from uhatsmt.formats.weights.building import Decision, build_model
from uhatsmt.formats.weights.checking import SINGLE_PRECISION, SampleCheck
from uhatsmt.formats.weights.choices import read_choices
from uhatsmt.formats.weights.files import INPUTS, OUTPUTS, Tensors, read_tensors
from uhatsmt.formats.weights.folding import folded, without_rescalings
from uhatsmt.formats.weights.hugging_face import read_folder
from uhatsmt.formats.weights.known import Known
from uhatsmt.formats.weights.names import named_weights
from uhatsmt.formats.weights.roles import assign_roles
from uhatsmt.formats.weights.samples import has_samples, may_be_tokens, read_samples
from uhatsmt.languages.alphabet import check_plain_symbols
from uhatsmt.languages.language import check_inputs
from uhatsmt.languages.names import listed
from uhatsmt.languages.transformer import Transformer

_HARD = "This is the hard-attention model: each head picks its best position, with no softmax."
_SOFTMAX = "This model has softmax attention, so it is verified at given lengths."

Names: TypeAlias = Sequence[str] | Mapping[str, int] | Mapping[int, str]  # in order, or with their numbers

ROLES = ("embedding", "projection", "position", "class_token", "readout")
_NO_SAMPLES = (
    f"no samples. Weights do not show the code around them, so add the tensors {INPUTS} and {OUTPUTS} (some words, "
    "and your model's outputs for them), here or with --samples FILE; or give --unchecked"
)
_OPEN_IN_A_FOLDER = {"attention", "read", "tie"}
_PLACES = {Pooling.MEAN: "on the mean of all positions", Pooling.EVERY: "at every letter"}


@dataclass(frozen=True)
class Imported:
    model: Transformer
    parts: dict[str, str]  # how the file was understood

    @property
    def notice(self) -> str:
        return _SOFTMAX if self.model.has_softmax else _HARD


def import_weights(
    path: PathLike,
    *,
    samples: PathLike | None = None,
    unchecked: bool = False,
    label: int | None = None,
    attention: str | None = None,
    heads: int | None = None,
    read: str | None = None,
    inputs: Names | None = None,
    alphabet: Names | None = None,
    mask: str | None = None,
    tie: str | None = None,
    scale: float | str | None = None,
    activation: str | None = None,
    readout_activation: str | None = None,
    norm: str | None = None,
    norm_kind: str | None = None,
    epsilon: float | None = None,
    slope: float | None = None,
    class_position: str | None = None,
    final_norm: str | None = None,
    embedding: str | None = None,
    projection: str | None = None,
    position: str | None = None,
    class_token: str | None = None,
    readout: str | None = None,
    ignore: Sequence[str] = (),
    rename: Mapping[str, str] | None = None,
) -> Imported:
    """Reads a Hugging Face folder, or a safetensors or npz file.

    The options from `attention` to `readout` may also stand in the metadata of a file.
    """
    given: dict[str, object] = {
        "heads": heads,
        "read": read,
        "mask": mask,
        "tie": tie,
        "scale": scale,
        "activation": activation,
    }
    given |= {"readout_activation": readout_activation, "norm": norm, "epsilon": epsilon}
    given |= {"attention": attention, "norm_kind": norm_kind, "slope": slope}
    given |= {"class_position": class_position, "final_norm": final_norm, "embedding": embedding}
    given |= {"projection": projection, "position": position, "class_token": class_token, "readout": readout}
    if unchecked and samples is not None:
        raise InputError("give --samples or --unchecked, not both")
    chosen = {name: str(value) for name, value in given.items() if value is not None}
    ignored, source = [ignore] if isinstance(ignore, str) else ignore, os.fspath(path)
    sampled = None if samples is None else read_tensors(samples)
    if is_folder := on_disk(path).is_dir():
        if fixed := [*(chosen.keys() - _OPEN_IN_A_FOLDER), *["ignore"] * bool(ignore), *["rename"] * bool(rename)]:
            raise InputError(f"--{min(fixed).replace('_', '-')} is not for a folder, whose config.json tells all that")
        known, notes = read_folder(path), list[str]()
        options = known.options | chosen
    else:
        stored = read_tensors(path)
        sampled, options = sampled or stored, stored.metadata | chosen
        with located(samples or path):
            has_alphabet = bool(alphabet or options.get("alphabet"))
            reads_tokens = True if has_alphabet else may_be_tokens(sampled) if has_samples(sampled) else None
        with located(path):
            weights = named_weights(stored, [*given, "inputs", "alphabet"], ignored, rename or {})
            known, notes = _understood(weights, options, reads_tokens)
    roles, wanted = known.roles, options.get("attention")
    with located(path):
        choices = read_choices(known.options | options, roles)
        symbols = alphabet_of(_names(alphabet, options.get("alphabet")), roles)
        build = partial(built, roles, inputs=_names(inputs, options.get("inputs")), alphabet=symbols, label=label)
        imported = build(choices, source=source)
    checked, shown = "none needed" if is_folder else "not checked", choices
    if sampled is not None and not unchecked:
        with located(samples or path):
            if not has_samples(sampled):
                raise InputError(_NO_SAMPLES)
            batches = read_samples(sampled, roles, choices)
            bits = min(SINGLE_PRECISION, sampled.bits[OUTPUTS])  # stored doubles were often computed in less
            check = SampleCheck(roles, bits, symbols, listed_parts(imported.parts))
            shown = check.with_attention_shown(choices, batches)
            checked = check.confirm(shown, batches, is_attention_given=wanted is not None)
    if shown != choices and wanted is None:
        with located(f"{path}: the samples show {shown.attention} attention"):
            imported = build(shown, source=source)
    elif shown != choices:
        checked += f"; but that is with {shown.attention} attention, so they are another model's"
    return Imported(
        imported.model, imported.parts | ({"folded": ", ".join(notes)} if notes else {}) | {"samples": checked}
    )


def _understood(weights: Tensors, options: Mapping[str, str], reads_tokens: bool | None) -> tuple[Known, list[str]]:
    """With notes on what was folded in."""
    if lens.has_lens_names(weights):
        return lens.from_tensors(weights, options), []
    weights, rescalings = without_rescalings(weights)
    roles = assign_roles(weights, {role: options[role] for role in ROLES if role in options}, reads_tokens)
    roles, notes = folded(roles, rescalings, read_choices(options, roles).epsilon)
    return Known(roles, {}), notes


def built(
    roles: Roles,
    choices: Choices,
    inputs: tuple[str, ...] | None,
    alphabet: Sequence[str] | None,
    label: int | None,
    source: str,
    decision: Decision | None = None,
) -> Imported:
    model, meaning = build_model(roles, choices, _inputs(inputs, roles), alphabet, label, source, decision)
    return Imported(model, _parts(model, roles, choices, meaning))


def listed_parts(parts: Mapping[str, str]) -> str:
    return "\n".join(f"  {role + ':':<12}{part}" for role, part in parts.items())


def names_in_order(given: Names) -> list[str]:
    """A vocabulary, in either direction, is sorted by its numbers."""
    if isinstance(given, Set):
        raise InputError("a set of names does not say which has which number; give a list, or a mapping to the numbers")
    if not isinstance(given, Mapping):
        return list(given)
    by_number = dict(pair[::-1] if isinstance(pair[0], str) else pair for pair in given.items())
    if by_number.keys() != set(range(len(given))):
        raise InputError(f"the {len(given)} names must have the numbers 0 to {len(given) - 1}, one each")
    return [str(by_number[number]) for number in range(len(given))]


def _names(given: Names | None, stored: str | None) -> tuple[str, ...] | None:
    names = stored.split(",") if given is None and stored is not None else given
    return None if names is None else tuple(name.strip() for name in names_in_order(names))


def _inputs(names: tuple[str, ...] | None, roles: Roles) -> tuple[str, ...]:
    if names is None:
        return default_inputs(roles.dimension)
    if roles.embedding:
        raise InputError(f"inputs: {excerpt(roles.embedding.name)} is a table of tokens; name them with --alphabet")
    if len(names) != roles.dimension:
        raise InputError(f"inputs: the model reads {roles.dimension} numbers at each letter, not {len(names)}")
    with located("inputs"):
        check_inputs(names)
    return names


def alphabet_of(names: Sequence[str] | None, roles: Roles) -> tuple[str, ...] | None:
    if roles.embedding is None:
        if names is not None:
            raise InputError("alphabet: no table of tokens was found; name it with --embedding")
        return None
    count = len(roles.embedding.weight)
    names = tuple(f"t{k}" for k in range(count)) if names is None else tuple(names)
    if len(names) != count:
        raise InputError(f"alphabet: {excerpt(roles.embedding.name)} has {count} tokens, not {len(names)}")
    with located("alphabet"):
        check_plain_symbols(names)
    return names


def _parts(model: Transformer, roles: Roles, choices: Choices, meaning: str) -> dict[str, str]:
    scaled = f", times {choices.scale:g}" * (choices.scale != 1)
    if roles.embedding:
        parts = {"alphabet": listed(model.alphabet or ()), "embedding": roles.embedding.name + scaled}
    else:
        projection = roles.projection.name if roles.projection else "none"
        parts = {"inputs": listed(model.inputs), "projection": projection + scaled}
    limit = longest_word(roles, choices)
    parts["position"] = f"{roles.position.name}, for up to {limit} letters" if roles.position else "none"
    if roles.rotary and not roles.position:
        parts["position"] = "rotary"
    if roles.class_token:
        parts["class"] = f"{roles.class_token.name}, in front of the word"
    names = (block.name + " (attention alone)" * (not block.feed_forward) for block in roles.blocks)
    parts["layers"] = ", ".join(names) or "none"
    if roles.blocks:
        rule = f"tie {choices.tie}" if choices.attention is Weighting.HARD else "softmax"
        parts["attention"] = f"width {roles.width}, heads {choices.heads}, mask {choices.mask}, {rule}"
    norms = [roles.first_norm.name] if roles.first_norm else []
    norms += [f"{choices.norm} each part of a layer"] * (choices.norm is not NormPlace.NONE)
    if norms := norms + ([roles.final_norm.name] if roles.final_norm else []):
        parts["norm"] = f"{', then '.join(norms)}; epsilon {choices.epsilon:g}" + "; RMS" * (
            choices.norm_kind is NormKind.RMS
        )
    place = _PLACES.get(choices.read, f"at the {choices.read} letter")
    if roles.class_token and choices.read is Pooling.FIRST:
        place = "at the class token"
    return parts | {"readout": f"{', '.join(part.name for part in roles.readout)}, {place}; {meaning}"}
