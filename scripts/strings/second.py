"""Families that the engine was not designed for, but has since been profiled and tuned on."""

from random import Random

from scripts.strings.programs import Member, Program, by_name


def _delays(p: Program, name: str, count: int) -> list[str]:
    ago = [name]
    for _ in range(count):
        ago.append(p.previous(ago[-1]))
    return ago


def _differ(p: Program, x: str, y: str) -> str:
    return p.let("|", ("&", x, ("!", y)), ("&", ("!", x), y))


def window_parity(k: int) -> Member:
    """Whether s0 is odd among the last k letters: letter by letter, against by halves. k is a power of two."""
    a, b = Program(2), Program(2)
    total, *rest = _delays(a, a.letters[0], k - 1)
    for name in rest:
        total = _differ(a, total, name)
    block = b.letters[0]
    for level in range(k.bit_length() - 1):
        block = _differ(b, block, _delays(b, block, 1 << level)[-1])
    return Member("holds", [a, b])


def palindrome(k: int) -> Member:
    """The last 2k letters read the same both ways, and no two neighbours in either half are equal."""
    p = Program(3)
    ago = [_delays(p, letter, 2 * k - 1) for letter in p.letters]

    def same(x: int, y: int) -> str:
        return p.let("|", *(("&", column[x], column[y]) for column in ago))

    mirrored = [same(m, 2 * k - 1 - m) for m in range(k)]
    p.let("&", *mirrored, *(("!", same(m, m + 1)) for m in range(k - 1)))
    return Member("refuted", [p])


def maze(k: int) -> Member:
    """Letters are rooms with three random doors each. No walk from room 0 gets into the other half of the rooms."""
    p, random = Program(2 * k), Random(k)
    rooms = random.sample(p.letters[1:], 2 * k - 1)
    ours, theirs = [p.letters[0], *rooms[: k - 1]], rooms[k - 1 :]
    was = {room: p.previous(room) for room in p.letters}
    doors = [(room, random.choices(half, k=3)) for half in (ours, theirs) for room in half]
    faults = [("&", was[room], *(("!", door) for door in exits)) for room, exits in doors]
    astray = p.let("&", ("|", *p.letters[1:]), ("!", ("|", *was.values())))
    p.let("&", ("!", p.ever(p.let("|", astray, *faults))), theirs[0])
    return Member("holds", [p])


def priority(k: int) -> Member:
    """The greatest letter so far is odd: from the top down, against by the last letter that broke the record."""
    a, b = Program(k), Program(k)
    odd = a.let("&", a.letters[0], ("!", a.letters[0]))
    for rank, letter in enumerate(a.letters):
        odd = a.let("|", a.before(letter), odd) if rank % 2 else a.let("&", ("!", a.before(letter)), odd)
    records, beaten = [b.letters[-1]], b.before(b.letters[-1])
    for letter in b.letters[-2::-1]:
        records.append(b.let("&", letter, ("!", beaten)))
        beaten = b.let("|", beaten, b.before(letter))
    b.latest(("j", b.let("|", *records)), ("|", *(("j", letter) for letter in b.letters[1::2])))
    return Member("holds", [a, b])


def handshake(k: int) -> Member:
    """k stages each pass on a request to the next tick. The last cannot fire before k ticks have been seen."""
    p = Program(3)
    request, tick, _ = p.letters
    fired, counted = request, tick
    for stage in range(k):
        fired = p.let("&", tick, p.latest(("|", ("j", fired), ("j", tick)), ("j", fired)))
        counted = p.let("&", tick, p.before(counted)) if stage else tick
    p.let("&", fired, ("!", counted))
    return Member("holds", [p])


def rare_fault(k: int) -> Member:
    """Two matchers of k keywords of four letters, of which one has a wrong last letter in one keyword."""
    programs = []
    for is_faulty in (False, True):
        p, random = Program(16), Random(k)
        ago, found = {letter: _delays(p, letter, 3) for letter in p.letters}, []
        for number in range(k):
            *start, end = random.choices(p.letters[:14], k=4)
            end = p.letters[14 + is_faulty] if number == k // 2 else end
            if is_faulty:
                found.append(p.let("&", end, *(ago[letter][3 - m] for m, letter in enumerate(start))))
            else:
                here = start[0]
                for letter in (*start[1:], end):
                    here = p.let("&", letter, p.previous(here))
                found.append(here)
        p.ever(p.let("|", *found))
        programs.append(p)
    return Member("refuted", programs)


FAMILIES = by_name(window_parity, palindrome, maze, priority, handshake, rare_fault)
