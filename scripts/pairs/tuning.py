"""The pairs that may be profiled and tuned for. A causal model read at the last letter never sees the end marker."""

from random import Random

from scripts.pairs.dense import exact_copy, lossy_copy, permuted, quantised, random_dense, with_twin_units
from scripts.pairs.pair import INDICES, Pair, amount, fetch, highest, masked, model, unmasked

_X, _XY = "inputs x\nread last", "inputs x, y\nread last"


def scaled_scores(rng: Random) -> Pair:
    """A score, against a multiple of it with a constant and a term in i added."""
    cost, scale, shift, limit = (amount(rng) for _ in range(4))
    score = f"x[j] - {cost}*y[j]"
    moved = f"{scale}*({score} + {shift}) + (y[i] - {shift}*x[i])*live[j]"
    rest = highest("worst", "abs(y[j] - y)"), f"accept worst < {limit}"
    return Pair(*(model(_XY, f"attend j <= i maximizing {s}", *rest) for s in (score, moved)))


def rightmost_record(rng: Random) -> Pair:
    """The rightmost argmax of a prefix is the latest letter that equals the running maximum."""
    rest = highest("worst", "y[j] - y"), f"accept worst < {amount(rng)}"
    record = highest("top", "x"), "gap = top - x", "attend rightmost j <= i minimizing gap[j]"
    return Pair(model(_XY, "attend rightmost j <= i maximizing x[j]", *rest), model(_XY, *record, *rest))


def tie_slip(rng: Random) -> Pair:
    """An argmax picks another coordinate, with leftmost against rightmost ties."""
    score = f"x[j] + {amount(rng)}*y[j]"
    rest = highest("worst", "y[j] - y"), f"accept worst < {amount(rng)}"
    a, b = (model(_XY, f"attend {tie} j <= i maximizing {score}", *rest) for tie in ("leftmost", "rightmost"))
    return Pair(a, b, refuted_from=2)


def argmax_pointer(rng: Random) -> Pair:
    """Picking y at an argmax, against picking its index and then fetching y from there."""
    choose = f"attend j <= i maximizing x[j] - {amount(rng)}*y[j]"
    rest = highest("worst", "y - y[j]"), f"accept worst < {amount(rng)}"
    return Pair(model(_XY, choose, *rest), model(_XY, INDICES, choose, "place = here[j]", fetch("place"), *rest))


def three_maxima(rng: Random) -> Pair:
    """max x + c max y > max z, against the best sum over pairs of letters, taken at the later one."""
    weight, limit = amount(rng), amount(rng)
    tops = "inputs x, y, z\nread last", *(highest(f"top_{name}", name) for name in "xyz")
    pairs = highest("best", f"max(x + {weight}*top_y, top_x + {weight}*y)")
    return Pair(
        model(*tops, f"accept top_x + {weight}*top_y > top_z + {limit}"),
        model(*tops, pairs, f"accept best > top_z + {limit}"),
    )


def spread_slip(rng: Random) -> Pair:
    """The range of x is small, against a test that compares each letter only with the first and the one before."""
    limit = amount(rng)
    near = "attend j <= i", "start = x[j]", "attend rightmost j < i"
    a = model(_X, highest("top", "x"), highest("depth", "-x"), f"accept top + depth < {limit}")
    b = model(_X, *near, highest("worst", "max(abs(x - start), abs(x - x[j]))"), f"accept worst < {limit}")
    return Pair(a, b, refuted_from=4)


def two_trades(rng: Random) -> Pair:
    """The best profit of two trades with a fee: four nested maxima, against a best prefix plus a best suffix."""
    fee, goal = amount(rng), amount(rng)
    first = highest("bought", "-x"), highest("sold", f"relu(x + bought - {fee})")
    second = highest("again", "sold - x"), highest("profit", f"max(sold, x + again - {fee})")
    split = f"""
        {fetch("min(here, length)")}
        price = x[j]  # the end marker repeats the last letter
        attend j >= i maximizing price[j]
        gain = relu(price[j] - price - {fee})
        attend j >= i maximizing gain[j]
        """
    accept = f"accept profit > {goal}"
    return Pair(
        model(_X, *first, *second, accept),
        model(_X, INDICES, *first, split, highest("profit", "sold + gain[j]"), accept),
    )


def lipschitz(rng: Random) -> Pair:
    """Neighbours differ by at most c, against any two letters by at most c times their distance."""
    slope = amount(rng)
    steps = "attend rightmost j < i", highest("worst", f"relu(abs(x - x[j]) - {slope})")
    cones = highest("floor", f"x + {slope}*here"), highest("roof", f"{slope}*here - x")
    far = highest("worst", f"max(floor - x, roof + x) - {slope}*here")
    clean = "attend j maximizing worst[i]*(1 - live[j])", "accept live[j] > 0"  # the marker wins unless worst is 0
    return Pair(model(_X, *steps, *clean), model(_X, INDICES, *cones, far, *clean))


def mirror_signed(rng: Random) -> Pair:
    """Nearly a palindrome: all distances to the mirror image, against signed differences only."""
    mirror, accept = fetch("length + 1 - here"), f"accept worst < {amount(rng)}"
    return Pair(*(model(_X, INDICES, mirror, highest("worst", gap), accept) for gap in ("abs(x - x[j])", "x - x[j]")))


def recency_clipped(rng: Random) -> Pair:
    """A linear recency bias, against one whose index stops growing at a context length."""
    slope, context = f"{amount(rng)}/4", rng.randint(9, 14)
    rest = highest("worst", "y[j] - y"), f"accept worst < {amount(rng)}"
    a, b = (
        model(_XY, INDICES, f"time = {time}", f"attend j <= i maximizing x[j] - {slope}*(time[i] - time[j])", *rest)
        for time in ("here", f"min(here, {context})")
    )
    return Pair(a, b, refuted_from=context + 1)


def masked_until(rng: Random) -> Pair:
    """One formula with nested until, compiled with masks and with a positional encoding."""
    formula = f"G(x > {amount(rng)} -> (y < x U (y > {amount(rng)} & X(x < y))))"
    return Pair(masked(formula), unmasked(formula))


def past_precedence(rng: Random) -> Pair:
    """No grant without a request since the last reset, said with past and with future operators."""
    grant, request, reset = f"(x > {amount(rng)})", f"(y > {amount(rng)})", f"(x + y < -{amount(rng)})"
    wait = f"(!{grant} W {request})"
    future = f"{wait} & G({reset} & !{request} -> {wait})"
    return Pair(masked(f"G({grant} -> (!{reset} S {request}))"), masked(future))


def periodic_zigzag(rng: Random) -> Pair:
    """Peaks at even positions, said from the even positions and from the odd ones."""
    rise = amount(rng)
    even = f"G(i % 2 == 0 -> x > x[-1] + {rise} & x > wnext(x))"
    odd = f"G(i % 2 == 1 -> wnext(x) > x + {rise} & wprev(x) > x)"
    return Pair(unmasked(even), masked(odd))


def deadline_slip(rng: Random) -> Pair:
    """A bounded response whose deadline is off by one."""
    alarm, calm, steps = f"x > {amount(rng)}", f"x < -{amount(rng)}", rng.randint(5, 9)
    a, b = (masked(f"G({alarm} -> F[0,{k}]({calm}))") for k in (steps, steps + 1))
    return Pair(a, b, refuted_from=steps + 2)


def periodic_slip(rng: Random) -> Pair:
    """Until as its own two-step unfolding at odd positions, with one case of the unfolding forgotten."""
    start, hold, goal = f"i % 2 == 1 & x > {amount(rng)}", "(y > x)", f"(y < -{amount(rng)})"
    until = f"({hold} U {goal})"
    unfolded = f"{goal} | ({hold} & X({goal} | X {until}))"
    return Pair(unmasked(f"G({start} -> {until})"), unmasked(f"G({start} -> {unfolded})"), refuted_from=3)


def deep_permuted(rng: Random) -> Pair:
    """Four unmasked dense blocks, against a copy with shuffled coordinates and rescaled hidden units."""
    dense = random_dense(rng, depth=4, width=3, rank=2, hidden=3, causal=False)
    return exact_copy(rng, dense, permuted(rng, dense))


def wide_pruned(rng: Random) -> Pair:
    """One wide dense block with redundant hidden units, against the copy that merges them."""
    dense = random_dense(rng, depth=1, width=12, rank=4, hidden=16, causal=False)
    return exact_copy(rng, with_twin_units(rng, dense), dense)


def causal_quantised(rng: Random) -> Pair:
    """Two causal dense blocks, against their 8-bit copy."""
    dense = random_dense(rng, depth=2, width=4, rank=2, hidden=6, causal=True)
    return lossy_copy(rng, dense, quantised(dense, 8))


PAIRS = (
    *(scaled_scores, rightmost_record, tie_slip, argmax_pointer, three_maxima, spread_slip, two_trades, lipschitz),
    *(mirror_signed, recency_clipped, masked_until, past_precedence, periodic_zigzag, deadline_slip, periodic_slip),
    *(deep_permuted, wide_pruned, causal_quantised),
)
