"""The table of strategies: what each does, when it applies, and what it needs. Its share of the work is in shares.py.

To add one, write a function from a task to findings, and add its row here and there.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from math import inf

from uhatsmt.certifying.arguments import Method
from uhatsmt.decide import shares
from uhatsmt.decide.findings import Finding
from uhatsmt.decide.normalising import normalise
from uhatsmt.decide.settings import spelling
from uhatsmt.decide.strategy import Reach, Strategy, deferred
from uhatsmt.decide.task import Product, Task
from uhatsmt.decide.tokens import scope
from uhatsmt.errors import InputError
from uhatsmt.programs import nodes

# What small queries load. None imports NumPy, whose threads would keep a caller from forking.
USUAL_MODULES = tuple(
    f"{__package__}.{name}"
    for name in (
        "unrolled.solving",
        "lemmas.deciding",
        "strings.deciding",
        "strings.unrolling",
        "strings.explicit",
    )
)

_FOR_SELECTORS = ("value tables", "value diagrams", "listing", "lemmas")
_LONG = 64  # beyond this length the plain encoding is hopeless


def _has_goal(task: Task) -> bool:
    """A prover that is given the goal `false` would vouch for nothing."""
    return task.normal is not None and not task.is_trivial


def _has_strings(task: Task) -> bool:
    return task.has_finite_letters and not scope.is_enclosed(task.question)


def _limit_of_lemmas(task: Task) -> float:
    """A query without -n must not seem to hang. With products, general heads or plain strings, it is quick or fails."""
    if not task.by_default or task.has_counters:
        return inf
    return 3.0 if task.has_finite_letters or task.has_general_parts else inf


def _can_list(task: Task) -> bool:
    if scope.has_network(task.question):
        return scope.can_list(task.question, task.lengths[0])
    return task.has_finite_letters


def _by_listing(function: str, task: Task) -> Iterable[Finding]:
    """A network is run in doubles with proved bounds, and everything else exactly."""
    package = "tokens" if scope.has_network(task.question) else "values"
    yield from deferred(f"{package}.deciding:{function}")(task)


def _on_the_circuit(name: str, function: str, reach: Reach, restarts_with: Product | None = None) -> Strategy:
    return Strategy(
        name,
        deferred(f"strings.deciding:{function}"),
        reach,
        applies=lambda task: task.circuit is not None,
        needs=Product.CIRCUIT,
        restarts_with=restarts_with,
        families=("circuits",),
        patience=4.0,
        gives_invariant=reach is Reach.ALL_LENGTHS,
    )


_NORMAL_FORM = Strategy(
    "normal form",
    normalise,
    Reach.ALL_LENGTHS,
    # Inside a known box, bounds do more than the normal form, which is slow to make for a trained network.
    applies=lambda task: task.box is None and not scope.is_enclosed(task.question),
    makes=Product.NORMAL_FORM,
)
_CIRCUITS = Strategy(
    "circuits",
    deferred("strings.deciding:make_circuit"),
    Reach.ALL_LENGTHS,
    applies=_has_strings,
    makes=Product.CIRCUIT,
    gives_invariant=True,
)
_PLAIN = Strategy("plain encoding", deferred("unrolled.solving:solve_plain"), Reach.SOME_LENGTHS)
_SPREAD = Strategy(
    "cube and conquer",
    deferred("unrolled.cubes:share_out"),
    Reach.SOME_LENGTHS,
    count=deferred("prefixes:count_by_prefixes"),
    needs=Product.NORMAL_FORM,
)

STRATEGIES = (
    replace(_NORMAL_FORM, fallback=replace(_NORMAL_FORM, decide=partial(normalise, warily=True))),
    Strategy(
        "simplified encoding",
        deferred("unrolled.solving:solve_simplified"),
        Reach.SOME_LENGTHS,
        needs=Product.NORMAL_FORM,
        is_conclusive=True,
    ),
    _PLAIN,
    _SPREAD,
    Strategy("value tables", deferred("values.deciding:decide_by_solving"), Reach.SOME_LENGTHS, applies=_has_strings),
    Strategy(
        "value diagrams",
        deferred("values.deciding:decide_by_diagrams"),
        Reach.SOME_LENGTHS,
        count=deferred("values.deciding:count_by_diagrams"),
        applies=_has_strings,
        families=("decision diagrams",),
    ),
    Strategy(
        "listing",
        partial(_by_listing, "decide_by_listing"),
        Reach.SOME_LENGTHS,
        count=partial(_by_listing, "count_by_listing"),
        applies=_can_list,
    ),
    Strategy(
        "tokens",
        deferred("tokens.deciding:decide_by_cubes"),
        Reach.SOME_LENGTHS,
        count=deferred("tokens.deciding:count_by_cubes"),
        applies=lambda task: scope.has_token_model(task.question),
    ),
    # If the programs use positions freely, it takes what the normal form has proved of their heads.
    replace(_CIRCUITS, fallback=replace(_CIRCUITS, needs=Product.NORMAL_FORM)),
    _on_the_circuit("SAT unrolling", "by_unrolling", Reach.SOME_LENGTHS),
    _on_the_circuit("state search", "by_state_search", Reach.ALL_LENGTHS),
    _on_the_circuit("signal merging", "by_merging", Reach.ALL_LENGTHS),
    _on_the_circuit("IC3", "by_ic3", Reach.ALL_LENGTHS, Product.MERGED_CIRCUIT),
    _on_the_circuit("decision diagrams", "by_diagrams", Reach.ALL_LENGTHS, Product.MERGED_CIRCUIT),
    Strategy(
        "automata",
        deferred("strings.product:prove_by_automata"),
        Reach.ALL_LENGTHS,
        count=deferred("strings.product:count_by_automata"),
        applies=_has_strings,
        families=("circuits",),
        patience=4.0,
        gives_invariant=True,
    ),
    Strategy(
        "lemmas",
        deferred("lemmas.deciding:prove_the_statement"),
        Reach.ALL_LENGTHS,
        applies=lambda task: task.is_as_stated,
        families=tuple(Method),
        limit=_limit_of_lemmas,
        patience=4.0,
        gives_invariant=True,
    ),
    Strategy(
        "lemmas after rewriting",
        deferred("lemmas.deciding:prove_the_normal_form"),
        Reach.ALL_LENGTHS,
        applies=_has_goal,
        needs=Product.NORMAL_FORM,
        families=tuple(Method),
        limit=_limit_of_lemmas,
        patience=4.0,
        gives_invariant=True,
    ),
    Strategy(
        "neighbours",
        deferred("tokens.neighbours:list_neighbours"),
        Reach.SOME_LENGTHS,
        applies=lambda task: task.nearby is not None,
    ),
    Strategy(
        "gradients",
        deferred("boxes.splitting:search_by_gradients"),
        Reach.NOTHING,
        applies=lambda task: task.may_have_box,
    ),
    Strategy(
        "counter states",
        deferred("counters.deciding:decide_by_states"),
        Reach.SOME_LENGTHS,
        count=deferred("counters.deciding:count_by_states"),
        applies=lambda task: _has_goal(task) and task.has_finite_letters and (task.counts or task.has_counters),
        needs=Product.NORMAL_FORM,
    ),
    Strategy(
        "case splitting",
        deferred("boxes.splitting:search_by_cases"),
        Reach.SOME_LENGTHS,
        applies=lambda task: task.may_have_box,
    ),
    Strategy(
        "sampling",
        deferred("search.sampling:search_by_sampling"),
        Reach.NOTHING,
        applies=lambda task: task.box is None,
    ),
    Strategy(
        "forced values",
        deferred("search.forced_values:search_forced_values"),
        Reach.NOTHING,
        applies=lambda task: task.box is None and not task.has_finite_letters,
        limit=lambda task: 20.0,
        patience=4.0,
    ),
    Strategy(
        "short words",
        deferred("search.short_words:search_short_words"),
        Reach.NOTHING,
        applies=lambda task: task.box is None and task.lengths[0] > 1,
        needs=Product.NORMAL_FORM,
    ),
)

# What these can do is of use only in some questions, so otherwise they run only if they are named.
_IS_OF_USE = {
    _PLAIN.name: lambda task: task.lengths[0] <= _LONG and task.box is None,
    _SPREAD.name: lambda task: task.settings.executor is not None or task.settings.jobs > 1,
    "tokens": lambda task: scope.is_for_cubes(task.question),
    "forced values": lambda task: task.lengths[-1] > _LONG and task.kinds.isdisjoint({nodes.Head, nodes.Product}),
    "short words": lambda task: task.lengths[0] > shares.SHORT,
}


def chosen_strategies(task: Task) -> list[Strategy]:
    """Those that are of use; or those that the user named, with the makers of what they need."""
    names, is_plain = task.settings.strategy, task.settings.encoding == "plain"
    if not names:
        rows = [_PLAIN, _SPREAD] if is_plain else list(STRATEGIES)
        if scope.is_enclosed(task.question) and not is_plain:
            engines = [only] if (only := scope.only_strategy(task.question)) else ["tokens", "listing"]
            rows = named_strategies([*engines, "neighbours", *[_SPREAD.name] * task.counts])
        elif task.has_selectors and not is_plain:
            rows = named_strategies([*_FOR_SELECTORS, *[_SPREAD.name] * task.counts])
        is_of_use = _IS_OF_USE | ({_PLAIN.name: lambda task: True} if is_plain else {})
        rows = [row for row in rows if row.name not in is_of_use or is_of_use[row.name](task)]
    else:
        rows = named_strategies(names)
        if is_plain and any(row not in (_PLAIN, _SPREAD) for row in rows):
            raise InputError(f"with the plain encoding, the strategies are {_PLAIN.name} and {_SPREAD.name}")
    if task.has_position_calls:  # floats cannot follow 1/4^i, which the normal form removes
        rows = [_after_normalising(row) if row.name == "sampling" else row for row in rows]
    if task.counts:
        rows = [replace(row, needs=None) if row is _SPREAD else row for row in rows]
    return rows if is_plain else _with_makers(rows)


def _after_normalising(row: Strategy) -> Strategy:
    return replace(row, needs=Product.NORMAL_FORM, applies=lambda task: task.normal is not None)


def _with_makers(rows: list[Strategy]) -> list[Strategy]:
    """A product is a part of each proof that starts from it, and sometimes all of it. Other rows only borrow it."""
    for maker in reversed([row for row in STRATEGIES if row.makes]):
        users = [row for row in rows if maker.makes in (row.needs, row.fallback and row.fallback.needs)]
        if users and maker not in rows:
            proves = any(row.reach is Reach.ALL_LENGTHS and row.needs is maker.makes for row in users)
            rows = [maker if proves else _lending(maker), *rows]
    return rows


def _lending(maker: Strategy) -> Strategy:
    return replace(maker, reach=Reach.NOTHING, fallback=maker.fallback and _lending(maker.fallback))


def named_strategies(names: Sequence[str]) -> list[Strategy]:
    known = {spelling(name): name for row in STRATEGIES for name in row.names}
    if unknown := [name for name in names if spelling(name) not in known]:
        raise InputError(f"there is no strategy {unknown[0][:40]!r}; the strategies are {', '.join(known.values())}")
    wanted = {known[spelling(name)] for name in names}
    return [row for row in STRATEGIES if not wanted.isdisjoint(row.names)]
