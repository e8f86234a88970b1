"""The pairs that measure speed on unseen input. Reading or profiling them while tuning spoils the measurement."""

from fractions import Fraction
from random import Random

from scripts.pairs.dense import exact_copy, lossy_copy, permuted, pruned, random_dense, with_twin_units
from scripts.pairs.pair import INDICES, Pair, amount, fetch, highest, masked, model, unmasked

_XY = "inputs x, y\nread last"


def aged_scores(rng: Random) -> Pair:
    """A rightmost argmax with a recency bias, against the argmin of a scaled cost that counts age from the end."""
    slope, scale, shift = f"{amount(rng)}/5", amount(rng), amount(rng)
    fresh = f"maximizing y[j] - {slope}*(here[i] - here[j])"
    stale = f"minimizing {scale}*({slope}*(length[j] - here[j]) - y[j]) + {shift}*x[i]*live[j]"
    rest = highest("worst", "abs(x - x[j])"), f"accept worst < {amount(rng)}"
    return Pair(*(model(_XY, INDICES, f"attend rightmost j <= i {goal}", *rest) for goal in (fresh, stale)))


def common_point(rng: Random) -> Pair:
    """The intervals x ± |y| nearly share a point, against every two of them nearly meeting."""
    ends = highest("low", "x - abs(y)"), highest("high", "-x - abs(y)")
    pairs = highest("apart", "max(low - x, high + x) - abs(y)")
    slack = amount(rng)
    return Pair(model(_XY, *ends, f"accept low + high < {slack}"), model(_XY, *ends, pairs, f"accept apart < {slack}"))


def ordered_triple(rng: Random) -> Pair:
    """The best a x[i] - b y[j] + x[k] with i <= j <= k: nested maxima, against a look both ways from j."""
    first = highest("one", f"{amount(rng)}*x"), f"two = one - {amount(rng)}*y"
    accept = f"accept best > 3*{amount(rng)}"
    ahead = fetch("min(here, length)"), "kept = x[j]", "attend j >= i maximizing kept[j]"
    return Pair(
        model(_XY, *first, highest("before", "two"), highest("best", "before + x"), accept),
        model(_XY, INDICES, *first, *ahead, highest("best", "two + kept[j]"), accept),
    )


def bookings(rng: Random) -> Pair:
    """Each booking starts a pause after the one before it ends, against after all earlier ones end."""
    end = f"end = x + relu(y) + {amount(rng)}"
    rest = highest("clash", "min(live[j], relu(end[j] - x))"), "attend j maximizing clash[i]*(1 - live[j])"
    heads = "attend rightmost j < i else zero", "attend j < i maximizing end[j] else zero"
    return Pair(*(model(_XY, end, head, *rest, "accept live[j] > 0") for head in heads))


def mirror_ties(rng: Random) -> Pair:
    """The argmin of each prefix picks y, against the same done on the reversed word without turning the tie rule."""
    rest = "accept worst < " + amount(rng)
    cost = f"cost = x - {amount(rng)}*y"
    direct = "attend j <= i minimizing cost[j]", highest("worst", "abs(y - y[j])")
    backwards = f"""
        {fetch("max(length + 1 - here, 1)")}
        back_cost = cost[j]
        back_y = y[j]
        attend j >= i minimizing back_cost[j]
        """
    a = model(_XY, cost, *direct, rest)
    return Pair(
        a, model(_XY, INDICES, cost, backwards, highest("worst", "abs(back_y - back_y[j])"), rest), refuted_from=2
    )


def sampled_cooldown(rng: Random) -> Pair:
    """No spike at an even position soon after a dip, or ever after a fault: past and masked, future and unmasked."""
    spike, dip, fault = f"(i % 2 == 0 & x > {amount(rng)})", f"(y < -{amount(rng)})", f"(y > x + {amount(rng)})"
    steps = rng.randint(3, 5)
    past = f"G({spike} -> H[1,{steps}] !{dip} & H !{fault})"
    return Pair(masked(past), unmasked(f"G({dip} -> G[1,{steps}] !{spike}) & !F({fault} & F {spike})"))


def streak_slip(rng: Random) -> Pair:
    """A high run that began with a jump lasts, against a test that looks back only so far for the jump."""
    high, jump, steps = f"(x > {amount(rng)})", f"(x > x[-1] + {amount(rng)})", rng.randint(6, 10)
    since = f"({high} S ({high} & {jump}))"
    a, b = (masked(f"G({cause} -> y > 0)") for cause in (since, f"{since} & O[0,{steps}] {jump}"))
    return Pair(a, b, refuted_from=steps + 3)


def causal_reordered(rng: Random) -> Pair:
    """Three causal dense blocks with redundant units, against a merged, shuffled and rescaled copy."""
    dense = random_dense(rng, depth=3, width=4, rank=2, hidden=4, causal=True)
    return exact_copy(rng, with_twin_units(rng, dense), permuted(rng, dense))


def wide_sparsified(rng: Random) -> Pair:
    """One wide unmasked dense block, against the copy without its smallest weights."""
    dense = random_dense(rng, depth=1, width=8, rank=3, hidden=10, causal=False)
    return lossy_copy(rng, dense, pruned(dense, Fraction(1, 10)))


PAIRS = (
    *(aged_scores, common_point, ordered_triple, bookings, mirror_ties, sampled_cooldown, streak_slip),
    *(causal_reordered, wide_sparsified),
)
