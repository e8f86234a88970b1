"""Families that were written without reading the engine. Nothing has been tuned on them or profiled with them."""

from random import Random

from scripts.strings.programs import Member, Program, by_name


def _delayed(p: Program, name: str, count: int) -> str:
    for _ in range(count):
        name = p.previous(name)
    return name


def _now_or_latest(p: Program, event: str, value: str) -> str:
    """The value at the last event, which may be this position."""
    return p.let("|", ("&", event, value), ("&", ("!", event), p.latest(("j", event), ("j", value))))


def adder(k: int) -> Member:
    """Letters are pairs of bits. The last k carry when added: by ripple, against by lookahead. k is a power of two."""
    a, b = Program(4), Program(4)
    carry, passes = a.letters[3], a.let("|", *a.letters[1:])
    for _ in range(k - 1):
        carry = a.let("|", a.letters[3], ("&", passes, a.previous(carry)))
    carry, passes = b.letters[3], b.let("|", *b.letters[1:3])
    for level in range(k.bit_length() - 1):
        low_carry, low_passes = _delayed(b, carry, 1 << level), _delayed(b, passes, 1 << level)
        passes, carry = b.let("&", passes, low_passes), b.let("|", carry, ("&", passes, low_carry))
    return Member("holds", [a, b])


def near_match(k: int) -> Member:
    """Where a pattern of 2k letters is found with at most one wrong letter, one of its halves is found exactly."""
    p, random = Program(4), Random(k)
    pattern = random.choices(p.letters, k=2 * k)
    exact, near = [pattern[0]], p.let("|", *p.letters)
    for letter in pattern[1:]:
        matched = p.previous(exact[-1])
        near = p.let("|", matched, ("&", letter, p.previous(near)))
        exact.append(p.let("&", letter, matched))
    second_half = pattern[k]
    for letter in pattern[k + 1 :]:
        second_half = p.let("&", letter, p.previous(second_half))
    p.let("&", near, ("!", _delayed(p, exact[k - 1], k)), ("!", second_half))
    return Member("holds", [p])


def coherence(k: int) -> Member:
    """Each of k caches has a letter to read, write and evict a line. None has it dirty while another has a copy."""
    p = Program(3 * k)
    reads, writes, evictions = (p.letters[start::3] for start in range(3))
    any_read, any_write = p.let("|", *reads), p.let("|", *writes)
    has_copy = has_dirty = clash = p.let("&", any_read, any_write)
    for read, write, evict in zip(reads, writes, evictions, strict=True):
        copy = _now_or_latest(p, p.let("|", any_write, read, evict), p.let("|", read, write))
        dirty = _now_or_latest(p, p.let("|", any_write, evict, ("&", any_read, ("!", read))), write)
        has_copy, has_dirty, clash = (
            p.let("|", has_copy, copy),
            p.let("|", has_dirty, dirty),
            p.let("|", clash, ("&", dirty, has_copy), ("&", copy, has_dirty)),
        )
    return Member("holds", [p])


def debounce(k: int) -> Member:
    """A filter follows a signal once it has been steady for k letters. A second such filter only delays the first."""

    def filtered(p: Program, signal: str) -> str:
        always = sometimes = signal
        for _ in range(k - 1):
            always, sometimes = p.let("&", signal, p.previous(always)), p.let("|", signal, p.previous(sometimes))
        return _now_or_latest(p, p.let("|", always, ("!", sometimes)), signal)

    a, b = Program(2), Program(2)
    filtered(a, filtered(a, a.letters[1]))
    _delayed(b, filtered(b, b.letters[1]), k - 1)
    return Member("holds", [a, b])


def philosophers(k: int) -> Member:
    """Each of k diners takes the left fork, takes the right, and puts both down. They can all be stuck with one."""
    p = Program(3 * k)
    diners = [p.letters[3 * seat : 3 * seat + 3] for seat in range(k)]
    has_left = [p.latest(("|", ("j", left), ("j", down)), ("j", left)) for left, _, down in diners]
    has_right = [p.latest(("|", ("j", right), ("j", down)), ("j", right)) for _, right, down in diners]
    faults, waiting = [], []
    for seat, (left, right, down) in enumerate(diners):
        faults += [
            ("&", left, ("|", has_left[seat], has_right[seat - 1])),
            ("&", right, ("|", ("!", has_left[seat]), has_right[seat], has_left[(seat + 1) % k])),
            ("&", down, ("!", has_right[seat])),
        ]
        waiting.append(("|", left, ("&", has_left[seat], ("!", has_right[seat]), ("!", right))))
    p.let("&", ("!", p.ever(p.let("|", *faults))), *waiting)
    return Member("refuted", [p])


def colouring(k: int) -> Member:
    """The last k letters colour a graph of k nodes. Its 2k random edges all fit one hidden colouring."""
    p, random = Program(3), Random(k)
    hidden = random.sample([node % 3 for node in range(k)], k)
    nodes = [p.letters]
    for _ in range(k - 1):
        nodes.append([p.previous(colour) for colour in nodes[-1]])
    clashes: list[str] = []
    while len(clashes) < 2 * k:
        u, v = random.sample(range(k), 2)
        if hidden[u] != hidden[v]:
            clashes.append(p.let("|", *(("&", x, y) for x, y in zip(nodes[u], nodes[v], strict=True))))
    p.let("&", ("|", *nodes[-1]), ("!", ("|", *clashes)))
    return Member("refuted", [p])


FAMILIES = by_name(adder, near_match, coherence, debounce, philosophers, colouring)
