"""An import must reproduce its samples, and the samples must rule out the other usual choices.

The user's floats were rounded at every step. How far that can move an output is measured, by running the same word
with coarser rounding and the same picks. Rounding can also turn a near tie of attention, and move the output by any
amount; such a sample counts only if some run with coarser rounding and free picks gives its output.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from uhatsmt.errors import InputError
from uhatsmt.formats.weights.architecture import Choices, Roles, Weighting, longest_word
from uhatsmt.formats.weights.choices import variations
from uhatsmt.formats.weights.files import Tensor
from uhatsmt.formats.weights.samples import SampleBatch, probes_for
from uhatsmt.formats.weights.simulation import Rounding, Simulation
from uhatsmt.languages.names import listed

SINGLE_PRECISION = 24
_ERROR_RUNS, _TIE_RUNS = 4, 48
_SPARE_BITS = 2  # the runs round four times as coarsely as the user's floats
_MARGIN = 4  # and the tolerance is this many times the largest change that they show
_FEW = 4
_CLEARLY = 8  # tolerances between two networks that count as different

Samples: TypeAlias = Sequence[tuple[SampleBatch, Tensor]]  # with the tolerance of each word


@dataclass(frozen=True)
class SampleCheck:
    roles: Roles
    bits: int  # the precision of the user's floats
    alphabet: Sequence[str] | None
    summary: str  # of how the file was understood

    def with_attention_shown(self, choices: Choices, batches: Sequence[SampleBatch]) -> Choices:
        """The other kind of attention, if it reproduces more of the samples."""

        def reproduced(tried: Choices) -> int:
            return sum(self._agrees(tried, batch, self._tolerance(tried, batch.words)).sum() for batch in batches)

        others = [replace(choices, attention=kind) for kind in Weighting if kind is not choices.attention]
        return max([choices, *others], key=reproduced) if self.roles.blocks else choices

    def confirm(self, choices: Choices, batches: Sequence[SampleBatch], is_attention_given: bool) -> str:
        """Says what was checked, or raises an input error."""
        samples, plain = self.require_reproduced(choices, batches, lambda: self._advice(choices, batches))
        total = sum(len(batch.words) for batch in batches)
        turned = total - sum(len(batch.words) for batch, _ in plain)
        rivals = variations(self.roles, choices)
        open_rivals = [pair for pair in rivals if not is_attention_given or pair[1].attention is choices.attention]
        self._rule_out(open_rivals, choices, samples, plain, bool(turned))
        unseen = self._unseen_tokens(batches)
        shortest, longest = batches[0].words.shape[1], batches[-1].words.shape[1]
        lengths = f"{shortest} to " * (shortest < longest) + f"{longest} letter{'s' * (longest > 1)}"
        ties = f", {turned} of them only if rounding turns a near tie" * bool(turned)
        unchecked = f"; no word has {listed(unseen)}" if unseen else ""
        return f"all {total} reproduced to within rounding, on words of {lengths}{ties}{unchecked}"

    def require_reproduced(
        self, choices: Choices, batches: Sequence[SampleBatch], advice: Callable[[], str]
    ) -> tuple[Samples, Samples]:
        """All the samples, and those that need no near tie."""
        samples = [(batch, self._tolerance(choices, batch.words)) for batch in batches]
        differing, plain = [], []
        for batch, tolerance in samples:
            agrees = self._agrees(choices, batch, tolerance)
            plain.append((batch[agrees], tolerance[agrees]))
            wrong = np.flatnonzero(~agrees)
            left = self._not_near_ties(choices, batch, tolerance, wrong)
            differing += [(batch.numbers[k], batch, k) for k in left]
        total = sum(len(batch.words) for batch in batches)
        if differing:
            number, batch, k = min(differing, key=lambda entry: entry[0])
            raise InputError(
                f"{len(differing)} of the {total} samples are not reproduced. The first is sample {number + 1}:\n"
                f"  word:     {self._shown(batch.words[k])}\n"
                f"  yours:    {_numbers(batch.outputs[k])}\n"
                f"  imported: {_numbers(self._run(choices, batch.words[k : k + 1])[0])}\n"
                f"{advice()}"
            )
        return samples, plain

    def _run(self, choices: Choices, words: Tensor) -> Tensor:
        return Simulation(self.roles, choices, Rounding()).outputs(words)

    def _coarse(self, run: int, runs: int) -> Rounding:
        return Rounding(self.bits - _SPARE_BITS, 2 ** ((run + 0.5) / runs))

    def _tolerance(self, choices: Choices, words: Tensor) -> Tensor:
        """For each word. One word's runs may be lucky, so none gets less than the median."""
        fine = Simulation(self.roles, choices, Rounding())
        outputs = fine.outputs(words)
        runs = [
            Simulation(self.roles, choices, self._coarse(k, _ERROR_RUNS), fine.attention) for k in range(_ERROR_RUNS)
        ]
        moved = np.max([np.abs(run.outputs(words) - outputs).max(1) for run in runs], axis=0)
        return _MARGIN * np.maximum(moved, np.median(moved))

    def _agrees(self, choices: Choices, batch: SampleBatch, tolerance: Tensor) -> Tensor:
        if batch.words.shape[1] > (longest_word(self.roles, choices) or batch.words.shape[1]):
            return np.zeros(len(batch.words), bool)
        return _within(self._run(choices, batch.words), batch.outputs, tolerance)

    def _fits(self, choices: Choices, samples: Iterable[tuple[SampleBatch, Tensor]]) -> bool:
        """A few words at a time: most other choices fail at once, and more heads need more memory."""
        parts = ((batch, bound, slice(k, k + _FEW)) for batch, bound in samples for k in range(0, len(bound), _FEW))
        return all(self._agrees(choices, batch[part], bound[part]).all() for batch, bound, part in parts)

    def _not_near_ties(self, choices: Choices, batch: SampleBatch, tolerance: Tensor, wrong: Tensor) -> Tensor:
        # Near ties are rare, so many wrong samples have another cause.
        may_turn = choices.attention is Weighting.HARD and len(wrong) <= 1 + len(batch.words) // 2
        for run in range(_TIE_RUNS * may_turn):
            if len(wrong):
                outputs = Simulation(self.roles, choices, self._coarse(run, _TIE_RUNS)).outputs(batch.words[wrong])
                wrong = wrong[~_within(outputs, batch.outputs[wrong], tolerance[wrong])]
        return wrong

    def _advice(self, choices: Choices, batches: Sequence[SampleBatch]) -> str:
        """Looks for one or two options, or for other code. A cause is named only if it explains every sample."""
        rough = [(batch, 2.0 ** (10 - self.bits) * _sizes(batch.outputs)) for batch in reversed(batches)]

        def fits(other: Choices) -> bool:
            samples = ((batch, self._tolerance(other, batch.words)) for batch in batches)
            return self._fits(other, rough) and self._fits(other, samples)

        singles = list(variations(self.roles, choices, slight=True))
        pairs = ((f"{a} {b}", both) for a, one in singles for b, both in variations(self.roles, one) if a < b)
        for tried in (singles, pairs):
            for options, other in tried:
                if fits(other):
                    return f"They are reproduced with {options}."
        classes = len(self.roles.readout[-1].weight)
        for name in ["sigmoid"] + ["softmax", "log_softmax"] * (classes > 1):
            if all(
                _within(_squashed(self._run(choices, batch.words), classes, name), batch.outputs, bound).all()
                for batch, bound in rough
            ):
                return f"Your outputs have been through {name}. Make the samples from the read-out's raw outputs."
        opening = "The file was read as follows. Compare this with your code, which must run in eval mode."
        return "\n".join([opening, self.summary, *_likely_causes(self.roles)])

    def _unseen_tokens(self, batches: Sequence[SampleBatch]) -> list[str]:
        """Code may mask its padding, which is the first token, the last, or the one that the samples leave out."""
        if not self.alphabet:
            return []
        seen = {int(token) for batch in batches for token in np.unique(batch.words)}
        unseen = [token for token in range(len(self.alphabet)) if token not in seen]
        if padding := [token for token in unseen if token in (0, len(self.alphabet) - 1) or len(unseen) == 1]:
            raise InputError(
                f"the samples are too weak: no word has {self.alphabet[padding[0]]}, so they are also reproduced by a "
                "model that masks it as padding. Add words with every token"
            )
        return [self.alphabet[token] for token in unseen]

    def _rule_out(
        self, rivals: Iterable[tuple[str, Choices]], choices: Choices, samples: Samples, plain: Samples, turned: bool
    ) -> None:
        """Refuses the import if another network fits the samples. It need not fit those that a near tie has turned."""
        precision = ", and compute them in float32" * (self.bits < SINGLE_PRECISION)
        probes: Samples = ()
        for name, other in rivals:
            if not self._fits(other, reversed(plain)):
                continue
            weak = f"the samples are too weak: they are also reproduced with {name}, which is another model"
            weak += "; say which with --attention" * (other.attention is not choices.attention)
            if turned and self._fits(other, samples):
                raise InputError(f"{weak}, and one that needs no near tie to fit them. Add more words{precision}")
            probes = probes or self._probes(choices, samples[-1][0].words)
            for probe, tolerance in probes:
                if (differs := ~self._agrees(other, probe, tolerance)).any():
                    word = self._shown(probe.words[differs.argmax()])
                    raise InputError(f"{weak}. Add words of several lengths, such as {word}{precision}")

    def _probes(self, choices: Choices, like: Tensor) -> Samples:
        """Words with this network's outputs. What single precision can tell apart counts as different."""
        single = replace(self, bits=SINGLE_PRECISION)
        return [
            (
                SampleBatch(np.arange(len(words)), words, self._run(choices, words)),
                _CLEARLY * single._tolerance(choices, words),
            )
            for words in probes_for(self.roles, like)
        ]

    def _shown(self, word: Tensor) -> str:
        if self.alphabet:
            return " ".join(self.alphabet[int(token)] for token in word)
        return " ".join(f"({_numbers(letter)})" for letter in word)


def _sizes(outputs: Tensor) -> Tensor:
    """For each word. An output near zero was rounded like the others, so none gets less than the median."""
    sizes = np.abs(outputs).max(1)
    return np.maximum(sizes, np.median(sizes))


def _squashed(outputs: Tensor, classes: int, function: str) -> Tensor:
    """What a model often does to its outputs before it returns them."""
    raw = outputs.reshape(len(outputs), -1, classes)
    with np.errstate(all="ignore"):
        logarithms = raw - np.logaddexp.reduce(raw, -1, keepdims=True)
        results = {"sigmoid": 1 / (1 + np.exp(-raw)), "softmax": np.exp(logarithms), "log_softmax": logarithms}
    return results[function].reshape(outputs.shape)


def _likely_causes(roles: Roles) -> Iterator[str]:
    if roles.blocks and not roles.position:
        yield "If your code computes positions, save their table with the weights, for example by register_buffer."
    if roles.blocks and not roles.blocks[-1].feed_forward and len(roles.readout) > 2:
        first, second = (part.name for part in roles.readout[:2])
        yield f"If {first} and {second} belong to the layer, give --rename {first}=linear1 --rename {second}=linear2."
    if not roles.is_plain:
        yield "Pooling by the largest value or by the sum cannot be imported, nor a layer that drops its input."


def _within(outputs: Tensor, expected: Tensor, tolerance: Tensor) -> Tensor:
    if outputs.shape != expected.shape:
        return np.zeros(len(expected), bool)
    return np.isfinite(tolerance) & (np.abs(outputs - expected).max(1) <= tolerance)


def _numbers(values: Tensor) -> str:
    return ", ".join(f"{value:.7g}" for value in values)
