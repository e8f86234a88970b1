"""The engine for strings, from the inside."""

import re
from contextlib import nullcontext
from dataclasses import replace
from itertools import product

import pytest

import uhatsmt
from scripts.strings.second import handshake
from support.models import model
from support.paths import outside_data
from support.random_models import as_transformer
from support.shrinking import Random
from support.string_cases import finite_case, proposition_case
from support.string_engines import (
    automaton_agrees_with_oracle,
    circuit_agrees_with_oracle,
    engines_agree,
    machine_accepts,
)
from uhatsmt.decide.settings import Settings
from uhatsmt.decide.strings import explicit, proof, signal_merging
from uhatsmt.decide.strings.circuit import OFF, Circuit
from uhatsmt.decide.strings.clauses import Clauses, sat_solver
from uhatsmt.decide.strings.deciding import by_merging
from uhatsmt.decide.strings.events import Clear, Safe, Trace
from uhatsmt.decide.strings.ic3 import find_invariant
from uhatsmt.decide.strings.machine import FALSE, TRUE, BitMachine
from uhatsmt.decide.strings.product import count_by_automata
from uhatsmt.decide.strings.query import query_for
from uhatsmt.decide.strings.reachability import reach_states
from uhatsmt.decide.task import Task
from uhatsmt.errors import InternalError
from uhatsmt.evidence.question import Relation
from uhatsmt.formats.brasp import read_brasp
from uhatsmt.formats.loading import as_language
from uhatsmt.queries.compare import pose

pytestmark = pytest.mark.usefixtures("diagrams_are_freed")


@pytest.mark.slow
def test_a_circuit_accepts_just_the_counterexamples_in_both_directions():
    assert sum(map(circuit_agrees_with_oracle, range(50))) > 20


@pytest.mark.slow
def test_the_engines_agree():
    assert {0, 1, 2, 3, 4} <= set(map(engines_agree, range(60, 130)))


def test_the_search_of_large_machines_agrees_too(monkeypatch):
    monkeypatch.setattr(explicit, "_COMPILED_GATES", 0)
    monkeypatch.setattr(proof, "_SAT_BITS", 0)
    assert {0, 1, 2} <= set(map(engines_agree, range(100, 140)))


def test_a_search_that_widens_looks_ahead_for_any_witness():
    tasks = [f"t{k}" for k in range(40)]
    once_each = " & ".join(f"O {task} & H({task} -> !Y O {task})" for task in tasks)
    machine = query_for(pose(Relation.EMPTY, [as_language(f"F(last & {once_each})", tasks)])).machine
    trace = next(event for event in explicit.search_states(machine, 1) if isinstance(event, Trace))
    assert sorted(given.symbol for given in trace.inputs) == list(range(40))


def test_windows_are_one_wire_however_they_are_written():
    windows = ["O[1,6] p", " | ".join(f"Y^{k} p" for k in range(1, 7)), "Y(p | Y(p | Y O[0,3] p))"]
    for window in windows[1:]:
        assert query_for(pose(Relation.EQUIV, [f"F(last & ({text}))" for text in (windows[0], window)])).goal == OFF


def test_an_automaton_that_never_returns_to_a_state_needs_no_loop():
    machine = query_for(pose(Relation.EMPTY, ["regex:a+[ab]{5}(a|bb)"]), backwards=False).machine
    assert len(machine.sinces) == 1
    assert all(abs(source) < register or register in machine.sinces for register, source in machine.registers.items())


@pytest.mark.parametrize("seed", range(12))
def test_such_an_automaton_keeps_its_words_with_an_end_marker_or_without(seed):
    rng, parts = Random(seed), ["a", "b", "a*", "b+", "[ab]", "[ab]*", "a?", "(ab|b)", "[ab]{2}"]
    pattern = "".join(rng.choices(parts, k=rng.randint(1, 4)))
    everything = model(f"alphabet a, b; end_marker {rng.choice(['on', 'off'])}; attend j; accept a[j] + b[j] >= 0")
    query = query_for(pose(Relation.SUBSET, [everything, f"regex:{pattern}"]), backwards=False)
    for length in range(1, 6):
        words = ["".join(letters) for letters in product("ab", repeat=length)]
        refuted = machine_accepts(query, [[["ab".index(letter)] for letter in word] for word in words])
        assert refuted == [not re.fullmatch(pattern, word) for word in words]


def bracketed(rng, summands):
    """Their sum modulo 2, in a random order. Negations come in pairs."""
    if len(summands) == 1:
        return summands[0]
    summands, cut = rng.sample(summands, len(summands)), rng.randrange(1, len(summands))
    shape = rng.choice(["({} xor {})", "!({} <-> {})", "(!{} <-> {})", "(!{} xor !{})"])
    return shape.format(bracketed(rng, summands[:cut]), bracketed(rng, summands[cut:]))


def test_parities_are_one_wire_however_they_are_bracketed():
    rng, summands = Random(0), [f"(Y^{k} {name})" for name in "pq" for k in range(1, 30)]
    sides = [f"F(last & {bracketed(rng, summands)})" for _ in range(2)]
    assert query_for(pose(Relation.EQUIV, sides)).goal == OFF


@pytest.mark.parametrize("seed", range(10))
def test_parities_that_differ_are_kept_apart(seed):
    rng, atoms = Random(seed), ["p", "q", "(Y p)", "(Y !p)", "(Y^2 q)", "(Y (p xor q))", "(Y (p <-> Y q))", "(O q)"]
    sums = [bracketed(rng, rng.choices(atoms[: 3 + seed], k=rng.randint(2, 4))) for _ in range(30)]
    query = query_for(pose(Relation.EMPTY, [formula := f"F(last & {bracketed(rng, ['p', 'q', *sums])})"]))
    for length in range(1, 5):
        words = [[rng.choices([0, 1], k=2) for _ in range(length)] for _ in range(6)]
        assert machine_accepts(query, words) == [uhatsmt.run(formula, word) for word in words]


def test_a_pipeline_is_proved_without_frames():
    (program,) = handshake(12).programs
    machine = query_for(pose(Relation.EMPTY, [read_brasp(program.text(), "pipeline")])).machine
    events = list(find_invariant(machine, 1))
    assert events[-1].proof.checked()
    assert not any(isinstance(event, Clear) for event in events)


@pytest.mark.parametrize("width", [16, 17, 300])
def test_a_wide_gate_needs_each_of_its_operands(width):
    with sat_solver() as solver:
        clauses = Clauses(solver.add_clause)
        gate = clauses.all_of(operands := [clauses.fresh() for _ in range(width)])
        assert solver.solve([gate])
        assert not solver.solve([-gate, *operands])
        assert not any(solver.solve([gate, -operand]) for operand in operands)


@pytest.mark.slow
def test_the_ways_to_build_an_automaton_agree():
    assert max(automaton_agrees_with_oracle(seed) or 0 for seed in range(60)) > 8


def test_an_automaton_settles_a_delayed_guess_before_it_makes_the_next():
    formula = "F(r & Y^4(p & X(p U Y q)) | !r & q & Y^4 p & X(p U Y q))"
    dfa, rng = uhatsmt.minimal_dfa(formula), Random(0)
    for _ in range(200):
        letters, state = rng.choices(range(8), k=rng.randint(5, 8)), 0
        for letter in letters:
            state = dfa.transitions[state][letter]
        word = {name: [letter >> bit & 1 for letter in letters] for bit, name in enumerate(dfa.names)}
        assert (state in dfa.accepting) == uhatsmt.run(formula, word)


def test_a_wrong_rewrite_is_caught(monkeypatch):
    since = Circuit.since
    monkeypatch.setattr(Circuit, "since", lambda circuit, hold, goal: since(circuit, 1, goal))
    with pytest.raises(AssertionError):
        list(map(circuit_agrees_with_oracle, range(50)))


def proof_by(engine):
    machine = query_for(pose(Relation.SUBSET, ["p & G(p -> wX q) & G(q -> wX p)", "G(p | q)"])).machine
    return next(event.proof for event in engine(machine, 1) if isinstance(event, Safe))


def test_a_weakened_invariant_fails_its_check():
    found = proof_by(find_invariant)
    with pytest.raises(InternalError, match="fails its check"):
        replace(found, clauses=found.clauses[-1:]).checked()


@pytest.mark.parametrize("bits", [0, 10**6])
def test_a_missing_state_fails_the_check(monkeypatch, bits):
    monkeypatch.setattr(proof, "_SAT_BITS", bits)
    found = proof_by(explicit.search_states)
    for lost in range(len(found.states)):
        with pytest.raises(InternalError, match="check"):
            replace(found, states=[state for k, state in enumerate(found.states) if k != lost]).checked()


def rare_symbols_question():
    """A witness begins with one of three symbols among 130, so inputs that differ seem equal on random words."""
    symbols = [f"s{k}" for k in range(130)]
    low, high, other = (" | ".join(part) for part in (symbols[9:], symbols[10:], symbols[::2]))
    text = f"""lo := {low}\nhi := {high}\nother := {other}
F((lo & !Y true) | hi) & G(Y true | s8 | s9 | s10) & F(other & Y lo & !Y hi & !Y Y true)"""
    return text, symbols


@pytest.mark.parametrize("start", [1, 5])
@pytest.mark.parametrize("engine", [explicit.search_states, reach_states])
def test_the_states_of_long_runs_are_checked_too(engine, start):
    machine = query_for(pose(Relation.EMPTY, [f"p & n < {start} | G p & F !p"])).machine
    found = next(event.proof for event in engine(machine, start) if isinstance(event, Safe))
    with pytest.raises(InternalError, match="check"):
        replace(found, machine=replace(found.machine, bad=TRUE, stop=FALSE)).checked()


def test_runs_that_are_too_short_to_matter_must_lead_into_the_states():
    machine = query_for(pose(Relation.EMPTY, ["n = 2 & F p | n = 3 & G p"])).machine
    states, stages = (list(engine(machine, 5))[-1].proof for engine in (explicit.search_states, reach_states))
    for lost in range(len(states.earlier)):
        if states.earlier[lost]:
            with pytest.raises(InternalError, match="check"):
                replace(states, earlier=[*states.earlier[:lost], [], *states.earlier[lost + 1 :]]).checked()
    with pytest.raises(InternalError, match="check"):
        replace(stages, stages=stages.stages[1:]).checked()


def test_merged_signals_must_be_equal_from_the_start():
    machine = BitMachine()
    started, kept = machine.add(), machine.add()
    machine.registers = {started: TRUE, kept: kept}
    assert proof.Equalities(machine, {kept: FALSE}).checked()
    for wrong in ({started: TRUE}, {started: FALSE}, {kept: started}):
        with pytest.raises(InternalError, match="fails its check"):
            proof.Equalities(machine, wrong).checked()


def with_circuit(question):
    return Task(question, range(1, 9), Settings(), endless=True, circuit=query_for(question).on_words)


def test_merging_reports_nothing_that_fails_its_check(monkeypatch):
    monkeypatch.setattr(signal_merging, "_refined", lambda *given, from_start: None)
    text, symbols = rare_symbols_question()
    with pytest.raises(InternalError, match="fails its check"):
        list(by_merging(with_circuit(pose(Relation.EMPTY, [as_language(text, symbols)]))))


def test_merging_finds_a_witness_of_rare_symbols():
    text, symbols = rare_symbols_question()
    verdict = uhatsmt.empty(text, alphabet=symbols, strategy="signal merging")
    assert (len(verdict.witness.word), verdict.shortest) == (2, True)


def test_the_check_of_a_window_agrees_with_the_diagrams():
    outcomes = set()
    for seed in range(150):
        machine = query_for(proposition_case(Random(seed)).question).machine
        if not machine.sinces and not machine.memory()[1]:
            is_safe = isinstance(next(e for e in reach_states(machine, 1) if isinstance(e, Safe | Trace)), Safe)
            outcomes.add(is_safe)
            with nullcontext() if is_safe else pytest.raises(InternalError, match="fails its check"):
                proof.Window(machine).checked()
    assert outcomes == {True, False}


def test_the_peers_pairs_get_their_published_verdicts():
    folder = outside_data("rasp")
    rows = [line.split("\t") for line in (folder / "pairs.tsv").read_text().splitlines() if ".crasp" not in line]
    for first, second, expected, shortest in rows[1:]:
        verdict = uhatsmt.equivalent(folder / first, folder / second, "all")
        assert verdict.to_json()["verdict"] == expected
        assert not shortest or (len(verdict.witness.word), verdict.shortest) == (int(shortest), True)


@pytest.mark.slow
def test_a_deep_witness_is_found_and_known_to_be_shortest():
    lines = ["alphabet a b", "is0 = symbol a", "is1 = symbol b", "v0 = is0"]
    for k in range(1, 3000):
        lines += [f"before{k} = rightmost(v{k - 1}@j, true)", f"v{k} = is{k % 2} & before{k}"]
    verdict = uhatsmt.empty(read_brasp("\n".join(lines), "alternation"), "all")
    assert ("".join(verdict.witness.word.symbols), verdict.shortest) == ("ab" * 1500, True)


def test_a_length_far_beyond_the_shortest_witness_is_decided():
    assert isinstance(uhatsmt.empty("n % 2 == 0 & F p", 5001), uhatsmt.Holds)
    verdict = uhatsmt.empty("n % 7 == 0 & F p & G(p -> X !p)", "3000..4000")
    assert (len(verdict.witness.word), verdict.shortest) == (3003, True)


def test_a_table_of_positions_is_read_by_a_state_that_knows_its_place():
    model = as_transformer(
        {"format": "uhat/1", "dimension": 1, "alphabet": {"a": [0], "b": [1]}, "end_marker": False, "read": "last"}
        | {"position": [{"table": [-5, -1, -7, -0.5, -2]}], "layers": [], "accept": [1, 1]}
    )
    verdict = uhatsmt.empty(model, "1..5", strategy="circuits")
    assert (len(verdict.witness.word), verdict.witness.word.symbols[-1], verdict.shortest) == (4, "b", True)
    assert isinstance(uhatsmt.empty(model, 5, strategy="circuits"), uhatsmt.Holds)


def test_counts_by_automata_agree_with_the_oracle():
    counts = set()
    for seed in range(200, 230):
        case = finite_case(Random(seed))
        (found,) = count_by_automata(Task(case.question, (3,), Settings()))
        assert found.count == sum(map(case.refutes, case.words(3))), case.text
        counts.add(found.count)
    assert len(counts) > 8


def random_machine(rng, registers, cuts, free):
    machine = BitMachine()
    held = [machine.add() for _ in range(registers)]
    machine.ladder = {cut: machine.add() for cut in range(1, cuts + 1)}
    machine.free = [machine.add() for _ in range(free)]

    def literal():
        return rng.choice([1, -1]) * rng.randint(1, len(machine.gates) - 1)

    for _ in range(6):
        machine.add((literal(), literal()))
    machine.registers = {register: literal() for register in held}
    machine.bad, machine.stop = (rng.choice([FALSE, FALSE, literal()]) for _ in range(2))
    return machine


def plain_steps(machine, registers, state):
    """For each input: whether the step is bad, whether it stops, and the next state."""
    for given in machine.every_input():
        values = {TRUE: True} | {r: bool(state >> k & 1) for k, r in enumerate(registers)} | machine.values_of(given)
        for variable, operands in list(enumerate(machine.gates))[1:]:
            values.setdefault(variable, all(values[operand] for operand in operands))
            values[-variable] = not values[variable]
        after = sum(values[machine.registers[register]] << k for k, register in enumerate(registers))
        yield values[machine.bad], values[machine.stop], after


@pytest.mark.parametrize("chunk_bits", [1, 200, 1 << 26])
@pytest.mark.parametrize("shape", [(0, 0, 0), (0, 1, 1), (3, 0, 0), (8, 2, 0), (11, 1, 2)])
def test_a_list_of_states_passes_just_if_it_has_the_start_and_is_closed(monkeypatch, shape, chunk_bits):
    monkeypatch.setattr(proof, "_SAT_BITS", -1)
    monkeypatch.setattr(proof, "_CHUNK_BITS", chunk_bits)
    for rng in map(Random, range(8)):
        machine = random_machine(rng, *shape)
        registers, steps, pending = rng.sample(list(machine.registers), shape[0]), {}, [0]
        while pending:
            if (state := pending.pop()) not in steps:
                steps[state] = list(plain_steps(machine, registers, state))
                pending += [after for _, stops, after in steps[state] if not stops]
        is_safe = not any(is_bad for moves in steps.values() for is_bad, _, _ in moves)
        for lost in [[], list(steps), *([state] for state in rng.sample(list(steps), min(len(steps), 3)))]:
            states = [state.to_bytes(shape[0] + 7 >> 3, "little") for state in steps if state not in lost]
            with nullcontext() if is_safe and not lost else pytest.raises(InternalError, match="check"):
                proof.Reached(machine, registers, states).checked()


def test_a_fact_about_a_register_that_is_merged_into_a_gate():
    machine = BitMachine()
    machine.ladder = {1: (low := machine.add()), 2: (high := machine.add())}
    first, second = machine.add(), machine.add()
    both = machine.add((first, second))
    was_high = machine.add()
    machine.registers = {first: low, second: high, was_high: high}
    machine.facts = [(-high, low), (-was_high, first)]
    machine.bad = machine.add((was_high, -first))
    proof.Equalities(machine, {was_high: both}).checked()
    *_, safe = find_invariant(machine.merged({was_high: both}), 1)
    safe.proof.checked()
