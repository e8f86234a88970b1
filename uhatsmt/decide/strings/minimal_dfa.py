"""A minimal DFA as users get it: with named letters, as JSON, and as a `.sfa`, DOT or HOA file."""

import os
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from uhatsmt.decide.strings.acceptors import Acceptor
from uhatsmt.decide.strings.guards import Guards
from uhatsmt.errors import InputError
from uhatsmt.file_kinds import AUTOMATON, DOT, HOA
from uhatsmt.files import PathLike, write_file
from uhatsmt.formats.grammar.parsing import is_name
from uhatsmt.languages.alphabet import is_symbol
from uhatsmt.languages.formula_lowering import RESERVED

LISTED_PROPOSITIONS = 10  # with more, JSON has guards in place of a column for each letter
MAX_CELLS = 1 << 24
MAX_HOA_SYMBOLS = 2048
_DOT_WIDTH = 500  # characters in a line of a label, since Graphviz also limits the length of an edge
FORMATS = {"sfa": AUTOMATON, "dot": DOT, "hoa": HOA}


@dataclass(frozen=True, repr=False)
class Dfa:
    """Complete, with state 0 as the start. `transitions[q][k]` is the state after letter k in state q.

    The letters are the symbols in `names`. If it is `propositional`, letter k makes name b true when k has bit b set.
    """

    names: tuple[str, ...]
    propositional: bool
    acceptor: Acceptor
    longest: int | None = None  # the length at which the model's position table ends, if it does

    @property
    def caveat(self) -> str:
        if self.longest is None:
            return ""
        return f"the position table ends at length {self.longest}, so it rejects every longer word"

    @property
    def states(self) -> int:
        return len(self.acceptor.roots)

    @cached_property
    def accepting(self) -> tuple[int, ...]:
        return tuple(state for state, accepts in enumerate(self.acceptor.accepting) if accepts)

    @cached_property
    def transitions(self) -> tuple[tuple[int, ...], ...]:
        if self.propositional and len(self.names) > LISTED_PROPOSITIONS and self._cells > MAX_CELLS:
            raise InputError(f"a table for {len(self.names)} propositions is too large; to_json() has guards instead")
        return tuple(map(tuple, self.acceptor.moves))

    @property
    def _cells(self) -> int:
        return self.states * self.acceptor.letters.number

    def __repr__(self) -> str:
        return f"<Dfa: {self.states} states>"

    def _repr_svg_(self) -> str | None:
        from uhatsmt.languages.display.diagrams import MAX_STATES, automaton_svg

        if self.states > MAX_STATES or (self.propositional and len(self.names) > LISTED_PROPOSITIONS):
            return None
        edges = [(f"q{p}", guard or "true", f"q{q}") for p, guard, q in self._edges(self._guards(_shown), _shown)]
        return automaton_svg([f"q{q}" for q in range(self.states)], ["q0"], [f"q{q}" for q in self.accepting], edges)

    def __hash__(self) -> int:
        return hash((self.names, self.accepting))

    def to_json(self) -> dict[str, Any]:
        data = {
            "propositions" if self.propositional else "alphabet": list(self.names),
            "states": self.states,
            "start": 0,
            "accepting": list(self.accepting),
        }
        if self.longest is not None:
            data |= {"longest": self.longest, "note": self.caveat}
        if not self.propositional or len(self.names) <= LISTED_PROPOSITIONS:
            return data | {"transitions": [list(row) for row in self.transitions]}
        guards = self._guards(written_name)
        edges = [[state, guard or "true", target] for state, guard, target in self._edges(guards, written_name)]
        return data | {"edges": edges, "definitions": guards.definitions}

    def to_sfa(self) -> str:
        return "".join(self._sfa_pieces())

    def _sfa_pieces(self) -> Iterator[str]:
        lines = [f"# The minimal DFA, with {self.states} state{'s' * (self.states > 1)}."]
        if self.caveat:
            lines.append(f"# Note: {self.caveat}.")
        if self.names:
            lines.append(f"{'inputs' if self.propositional else 'alphabet'} {', '.join(map(written_name, self.names))}")
        lines += ["start q0", f"accept {', '.join(f'q{state}' for state in self.accepting)}".rstrip(), ""]
        guards = self._guards(written_name)
        if not self.propositional:
            lines += [f"q{p}{_arrow(guard, q)}" for p, guard, q in self._edges(guards, written_name)]
        by_state = [list(guards.of(root)) for root in self.acceptor.roots if self.propositional]
        lines += [f"{name} := {text}" for name, text in guards.definitions.items()]
        yield "\n".join([*lines, ""])
        # There may be millions of edges, so the lines of a bundle are made in one step, from parts that states share.
        arrows = cache(lambda bundle: [_arrow(guard, target) for target, guard in bundle.guards.items()])
        for state, bundles in enumerate(by_state):
            source = f"q{state}"
            blocks = [f"{ending}\n{source}".join(arrows(bundle)) + f"{ending}\n" for bundle, ending in bundles]
            yield source + source.join(blocks)

    def to_dot(self) -> str:
        guards, accepting = self._guards(_shown), set(self.accepting)
        lines = ["digraph dfa {", "  rankdir=LR", "  start [shape=point]", "  start -> q0"]
        lines += [f"  q{q} [shape={'double' * (q in accepting)}circle]" for q in range(self.states)]
        lines += [f"  q{p} -> q{q} [label={_dot(guard or 'true')}]" for p, guard, q in self._edges(guards, _shown)]
        caption = [*filter(None, [self.caveat]), *(f"{name} := {text}" for name, text in guards.definitions.items())]
        if caption:
            lines.append(f"  label={_dot(*caption)}")
        return "\n".join([*lines, "}", ""])

    def to_hoa(self) -> str:
        """HOA has no finite words, so the accepting states are marked as a Büchi automaton's are."""
        numbers, aliases = {name: str(k) for k, name in enumerate(self.names)}, {}
        guards = self._guards(numbers.__getitem__, "@g")
        if self.propositional:
            edges = list(self._edges(guards, numbers.__getitem__))
        elif len(self.names) > MAX_HOA_SYMBOLS:
            raise InputError(f"in HOA an alphabet has at most {MAX_HOA_SYMBOLS} symbols, not {len(self.names)}")
        else:  # a proposition for each symbol, and just one holds
            every = numbers.values()
            aliases = {f"@s{own}": "&".join("!" * (k != own) + k for k in every) for own in every}
            edges = [(p, " | ".join(f"@s{k}" for k in chosen), q) for p, chosen, q in self._symbol_edges()]
        title = "; ".join(filter(None, ["the minimal DFA", "it reads finite words", self.caveat]))
        lines = ["HOA: v1", f'name: "{title}"', f"States: {self.states}", "Start: 0"]
        lines.append(" ".join(["AP:", str(len(self.names)), *map(_quoted, self.names)]))
        lines += [f"Alias: {name} {text}" for name, text in (aliases | guards.definitions).items()]
        lines += ["acc-name: Buchi", "Acceptance: 1 Inf(0)", "properties: explicit-labels state-acc deterministic"]
        body = [[f"State: {state}{' {0}' * accepts}"] for state, accepts in enumerate(self.acceptor.accepting)]
        for state, guard, target in edges:
            body[state].append(f"[{guard or 't'}] {target}")
        return "\n".join([*lines, "--BODY--", *(line for block in body for line in block), "--END--", ""])

    def text(self, format: str) -> str:
        return {"sfa": self.to_sfa, "dot": self.to_dot, "hoa": self.to_hoa}[format]()

    def pieces(self, format: str) -> Iterator[str]:
        """The text in parts, since it can be far larger than the automaton."""
        return self._sfa_pieces() if format == "sfa" else iter([self.text(format)])

    def save(self, path: PathLike) -> None:
        format = format_of(path)
        write_file(path, self.pieces(format), FORMATS[format])

    def _guards(self, written: Callable[[str], str], prefix: str = "g") -> Guards:
        while any(name.startswith(prefix) and name[len(prefix) :].isdigit() for name in self.names):
            prefix += "g"
        names = [written(self.names[bit]) for bit in self.acceptor.letters.bits if self.propositional]
        return Guards(self.acceptor, names, prefix)

    def _symbol_edges(self) -> Iterator[tuple[int, list[int], int]]:
        for state, row in enumerate(self.transitions):
            letters: dict[int, list[int]] = {}
            for letter, target in enumerate(row):
                letters.setdefault(target, []).append(letter)
            yield from ((state, chosen, target) for target, chosen in letters.items())

    def _edges(self, guards: Guards, written: Callable[[str], str]) -> Iterator[tuple[int, str, int]]:
        """The guard is empty where every letter passes it."""
        if self.propositional:
            for state, root in enumerate(self.acceptor.roots):
                for bundle, ending in guards.of(root):
                    yield from ((state, guard + ending, target) for target, guard in bundle.guards.items())
            return
        names = list(map(written, self.names))
        for state, chosen, target in self._symbol_edges():
            if 2 * len(chosen) <= len(names):
                yield state, " | ".join(names[k] for k in chosen), target
            else:
                yield state, " & ".join(f"!{names[k]}" for k in sorted({*range(len(names))} - {*chosen})), target


def format_of(path: PathLike) -> str:
    if (suffix := os.fspath(path).lower().rpartition(".")[2]) not in FORMATS:
        raise InputError(f"{path}: an automaton's file must end in .sfa, .dot or .hoa")
    return suffix


def _arrow(guard: str, target: int) -> str:
    return f" -> q{target}{guard and ': '}{guard}"


def written_name(name: str) -> str:
    if is_name(name) and name not in RESERVED:
        return name
    if ("'" in name and '"' in name) or not is_symbol(name):
        raise InputError(f"a guard cannot name the symbol {name!r}; use --json, or --format dot or hoa")
    return f'"{name}"' if "'" in name else f"'{name}'"


def _shown(name: str) -> str:
    return name if name.isidentifier() or name.isdigit() else repr(name)


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _dot(*lines: str) -> str:
    """Graphviz reads HTML entities in a label. It refuses a string of over 16 KiB, but joins shorter ones with +."""
    rows = [row for line in lines for row in textwrap.wrap(line, _DOT_WIDTH, break_on_hyphens=False)]
    return '"' + '\\n" + "'.join(_quoted(row.replace("&", "&amp;"))[1:-1] for row in rows) + '"'
