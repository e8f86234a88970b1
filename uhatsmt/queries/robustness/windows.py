"""`robust` on many words, and the share of them that is proved robust."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple, Unpack

from gmpy2 import mpq

from uhatsmt.decide.settings import Settings
from uhatsmt.errors import InputError, UndecidedError, located
from uhatsmt.evidence.base_verdict import BaseVerdict, VerdictWord
from uhatsmt.evidence.verdicts import Holds, Unknown, Verdict, remarks_json, summed_efforts
from uhatsmt.files import read_text
from uhatsmt.formats.frames import is_list
from uhatsmt.formats.json_text import parse_json
from uhatsmt.formats.loading import LanguageArgument
from uhatsmt.formats.sources import DataSource
from uhatsmt.formats.words import WordArgument
from uhatsmt.languages.answers import Answer, answer_fields
from uhatsmt.languages.word import Word
from uhatsmt.processes.workers import MAX_SECONDS, Budget, Ended, Workers
from uhatsmt.queries.membership import word_reader
from uhatsmt.queries.robustness.deciding import EmptyBoxError, decide
from uhatsmt.queries.robustness.posing import NearOptions, Subject, posed, settings_in


class Outcome(NamedTuple):
    number: int  # from 1: the word's place in its list, or the letter at which the window starts
    verdict: Verdict
    answer: "Answer | None" = None  # the word's own, unless the time ran out on that

    def to_json(self) -> dict[str, Any]:
        answer = {} if self.answer is None else answer_fields(self.answer)
        return {"number": self.number} | self.verdict.to_json() | answer


@dataclass(frozen=True)
class Certification(BaseVerdict):
    """It holds if every word is proved robust, and is refuted if any is."""

    outcomes: tuple[Outcome, ...]

    @property
    def counts(self) -> dict[str, int]:
        found = Counter[str](outcome.verdict.verdict for outcome in self.outcomes)
        return {word: found[word] for word in ("holds", "refuted", "unknown")}

    @property
    def share(self) -> mpq:
        return mpq(self.counts["holds"], len(self.outcomes))

    @property
    def verdict(self) -> VerdictWord:  # type: ignore[override]
        return "refuted" if self.counts["refuted"] else "unknown" if self.counts["unknown"] else "holds"

    @property
    def advice(self) -> str | None:
        """That for the first word that is unknown."""
        given = (outcome.verdict.advice for outcome in self.outcomes)
        return next(filter(None, given), None) if self.verdict == "unknown" else None

    @property
    def certified(self) -> bool:
        """Whether some word was proved robust, and the checker has accepted a certificate for each that was."""
        proofs = [outcome.verdict for outcome in self.outcomes if isinstance(outcome.verdict, Holds)]
        return bool(proofs) and all(proof.certified for proof in proofs)

    @property
    def dropped(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(fault for outcome in self.outcomes for fault in outcome.verdict.dropped))

    def to_json(self) -> dict[str, Any]:
        totals = {"total": len(self.outcomes), "counts": self.counts, "certified_share": str(self.share)}
        stats = summed_efforts(effort for outcome in self.outcomes for effort in outcome.verdict.stats)
        if self.verdict == "holds":
            totals["certified"] = self.certified
        results = {"results": [outcome.to_json() for outcome in self.outcomes]}
        return super().to_json() | totals | results | remarks_json(stats, self.dropped)

    def __str__(self) -> str:
        holds, refuted, unknown = self.counts.values()
        percent = 1000 * holds // len(self.outcomes) / 10  # never rounded up
        return f"{holds} of {len(self.outcomes)} proved robust ({percent:g}%); {refuted} refuted, {unknown} unknown"


def certified_share(
    language: LanguageArgument,
    words: WordArgument | Iterable[WordArgument],
    radius: object = None,
    *,
    changes: int | None = None,
    window: int | None = None,
    stride: int | None = None,
    **options: Unpack[NearOptions],
) -> Certification:
    """`robust` on each of a list of words or, with `window`, on each run of so many letters of one long word.

    Each gets the whole `timeout`, and `jobs` of them are decided at once. Certificates are made only with `certify`.
    """
    settings = Settings(**settings_in(options))
    for name, value in (("window", window), ("stride", stride)):
        if value is not None and (type(value) is not int or value < 1):
            raise InputError(f"the {name} is a whole number that is 1 or more, not {value!r}")
    if window is None and stride is not None:
        raise InputError("a stride needs a window")
    if settings.certificate is not None:
        raise InputError("a certificate is about one word; --certify checks one for each")
    if settings.executor is not None:
        raise InputError("the words are spread over this machine's cores, by jobs, and not over an executor")
    listed: list[Any] = [words] if window else _listed(words)
    subject, first = posed(language, listed[0], radius, changes, options, settings.budget())
    if window is not None:
        return _certify(subject, _windows(first, window, stride or 1), settings)
    reader = word_reader(subject.language, subject.signature, options.get("inputs"))
    read = {}
    for number, item in enumerate(listed, 1):
        with located(f"word {number}"):
            read[number] = reader.read(item)[0]
    return _certify(subject, read, settings)


def _listed(words: Any) -> list[Any]:
    """A list of words; or the path of a JSON one, or of a file with a word on each line."""
    if isinstance(words, DataSource):
        return [replace(words, data=word) for word in _listed(words.data)]
    if isinstance(words, str | os.PathLike):
        name = os.fspath(words)
        if name.lower().endswith((".csv", ".tsv")):
            raise InputError(f"{name}: a table is one long word; --window N cuts it up, and --window 1 takes each row")
        is_inline = name.lstrip().startswith("[")
        text = name if is_inline else read_text(name)
        with located("the words" if is_inline else name):
            is_json = is_inline or name.lower().endswith(".json")
            words = parse_json(text) if is_json else [line for line in text.splitlines() if line.strip()]
    if not is_list(words) or not (found := list(words)):
        raise InputError("expected a list of words, with at least one")
    return found


def _windows(word: Word, length: int, stride: int) -> dict[int, Word]:
    if length > len(word):
        raise InputError(f"a window of {length} letters does not fit in the word, which has {len(word)}")

    def cut(part: slice) -> Word:
        columns = tuple(column[part] for column in word.columns)
        return replace(word, columns=columns, length=length, symbols=word.symbols and word.symbols[part])

    return {start + 1: cut(slice(start, start + length)) for start in range(0, len(word) - length + 1, stride)}


def _certify(subject: Subject, words: dict[int, Word], settings: Settings) -> Certification:
    found: dict[int, Outcome] = {}
    numbered, each = list(words.items()), replace(settings, jobs=1, progress=None, certify=settings.insists)
    with Workers[Outcome](Budget(MAX_SECONDS, settings.memory)) as workers:
        shares = [numbered[k :: settings.jobs] for k in range(min(settings.jobs, len(numbered)))]
        left = {workers.start(partial(_outcomes, subject, share, each)): share for share in shares}
        while (received := workers.receive()) is not None:
            child, message = received
            if isinstance(message, Outcome):
                found[message.number] = message
            elif isinstance(message, Ended) and (rest := [pair for pair in left[child] if pair[0] not in found]):
                found[rest[0][0]] = Outcome(rest[0][0], Unknown(message.reason or "its worker ended"))
                left[workers.start(partial(_outcomes, subject, rest[1:], each))] = rest[1:]
            if settings.progress is not None:
                settings.progress(f"{len(found)} of {len(words)} words are done")
    return Certification(tuple(found[number] for number in words))


def _outcomes(subject: Subject, words: Sequence[tuple[int, Word]], settings: Settings) -> Iterator[Outcome]:
    # Each word has workers of its own, which then start with these loaded.
    for module in ("uhatsmt.decide.boxes.splitting", "uhatsmt.exact.linear.highs"):
        import_module(module)
    for number, word in words:
        budget = settings.budget()
        try:
            near = subject.near(word, budget)
            yield Outcome(number, decide(near, settings, budget, tidy=False), near.centre.answer)
        except (UndecidedError, EmptyBoxError) as error:
            yield Outcome(number, Unknown(str(error)))
