"""Other constants for a transformer that leave its language as it is."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from uhatsmt.decide.asking import ask
from uhatsmt.decide.lengths import LengthsArgument, resolve_lengths
from uhatsmt.decide.settings import Settings
from uhatsmt.errors import InputError, InternalError, UndecidedError
from uhatsmt.evidence.question import Question
from uhatsmt.evidence.verdicts import Verdict
from uhatsmt.formats.loading import LanguageArgument, as_language
from uhatsmt.languages.language import accepts, signature_of
from uhatsmt.languages.transformer import Transformer
from uhatsmt.languages.word import Word
from uhatsmt.processes.workers import DEFAULT_MEMORY, DEFAULT_SECONDS, MAX_SECONDS, Ended, Workers, load_within
from uhatsmt.programs.graph import TRUE
from uhatsmt.programs.unroll import evaluate
from uhatsmt.semialgebraic.rationalizing.search import WeightSearch, WeightsVerdict

_LISTING_SECONDS = 3.0


def rational_weights(
    model: LanguageArgument,
    lengths: LengthsArgument = None,
    size: int | None = None,
    *,
    timeout: float = DEFAULT_SECONDS,
    memory: int = DEFAULT_MEMORY,
) -> WeightsVerdict:
    """Whether rationals can stand for the irrational constants, on words of these lengths with entries up to `size`."""

    def job(search: WeightSearch) -> Iterator[WeightsVerdict]:
        values = search.rounded_values()
        if values is not None or (values := search.find(TRUE, "rationals")) is not None:
            yield search.result("holds", "rational constants serve", values)
            return
        yield (refuted := search.result("refuted", "no rational constants serve"))
        yield replace(refuted, only=search.all_real_solutions())

    return _run(job, model, lengths, Settings(timeout, memory, size=size, certify=False))


def forced_weights(
    model: LanguageArgument,
    condition: LanguageArgument,
    lengths: LengthsArgument = None,
    size: int | None = None,
    *,
    timeout: float = DEFAULT_SECONDS,
    memory: int = DEFAULT_MEMORY,
) -> WeightsVerdict:
    """Whether all real constants that serve meet a formula over c1, c2, ..., the irrational constants in order."""

    def job(search: WeightSearch) -> Iterator[WeightsVerdict]:
        formula = as_language(condition)
        names = [constant.name for constant in search.family.constants]
        if formula.alphabet or not set(formula.inputs) <= set(names):
            raise InputError(f"{formula.source} may name only the model's real constants: {', '.join(names) or 'none'}")
        program = formula.program(signature_of([formula], names))
        met = evaluate(program, search.graph, [[unknown] for unknown in search.unknowns], 1)
        if (values := search.find(search.graph.negation(met), "reals")) is None:
            yield search.result("holds", "only constants that meet the formula serve")
        elif accepts(program, Word.of(tuple(names), [values])):
            raise InternalError("constants that were to break the formula meet it")
        else:
            yield search.result("refuted", "constants that break the formula serve", values)

    return _run(job, model, lengths, Settings(timeout, memory, size=size, certify=False))


def _run(
    job: Callable[[WeightSearch], Iterable[WeightsVerdict]],
    argument: LanguageArgument,
    lengths: LengthsArgument,
    settings: Settings,
) -> WeightsVerdict:
    """The job's last result. Once it has one, it gets only a little time to add to it."""
    budget, result = settings.budget(), None
    try:
        model = load_within(budget, lambda: as_language(argument), argument)
    except UndecidedError as error:
        return WeightsVerdict("unknown", str(error))
    if not isinstance(model, Transformer):
        raise InputError(f"{model.source}: only a transformer has weights")
    if (wanted := resolve_lengths(lengths, [model])) == "all":
        raise InputError("weights are sought for given lengths, not for all; name them, as in -n 1..8")

    def ask_within(question: Question, work: float) -> Verdict:
        return ask(question, wanted, settings, work)

    with Workers[WeightsVerdict](budget) as workers:
        workers.start(lambda: job(WeightSearch(model, wanted, settings.size, budget, ask_within)))
        while (received := workers.receive(MAX_SECONDS if result is None else _LISTING_SECONDS)) is not None:
            if isinstance(message := received[1], Ended):
                return WeightsVerdict("unknown", message.reason or budget.expiry) if result is None else result
            result = message
    return WeightsVerdict("unknown", budget.expiry) if result is None else result
