"""Checks of the certificates over finitely many letters, in this process. Each takes a seed."""

from math import inf

from support.shrinking import Random
from support.string_cases import finite_case
from support.value_tables import any_case
from uhatsmt.certifying.lemmas import Lemma, needed_for
from uhatsmt.checker.columns import I, N, at, letter, symbol
from uhatsmt.checker.queries import ask
from uhatsmt.checker.terms import TRUE, all_of, equal, implies, number, substitute, truth
from uhatsmt.decide.certification import statement_of
from uhatsmt.decide.letters import letters_of
from uhatsmt.decide.strings.certificate.lengths import at_length
from uhatsmt.decide.strings.certificate.scanning import Scan


def assert_accepted(theorem, text=""):
    for lemma in needed_for([theorem]):
        assert ask([each.fact for each in lemma.instances], lemma.claim) == "unsat", f"{lemma.role}: {text}"


def run_of(scan, claim):
    """The lemma that the terms of the signals are a run of the machine, which ends badly just if the claim fails."""
    machine, terms, laws = scan.machine, {1: TRUE}, []

    def term(literal):
        return terms[literal] if literal > 0 else ~terms[-literal]

    for variable, operands in enumerate(machine.gates[2:], 2):
        gate = all_of(map(term, operands))
        terms[variable] = scan.names.get(variable, gate)
        laws += [equal(terms[variable], gate)] * bool(operands)
    before, is_last = {I: I - scan.step}, equal(I, scan.end)
    for register, source in machine.registers.items():
        laws.append(equal(term(register), substitute(scan.inside(I) & term(source), before)))
    laws += [equal(term(machine.stop), is_last), implies(is_last, equal(term(machine.bad), ~claim))]
    instances = [*scan.instances, *(each.at(before) for each in scan.instances)]
    return Lemma("run", implies(scan.inside(I), all_of(laws)), instances)


def checker_follows_the_machine(seed):
    """Whether or not the claim is true. Returns the number of registers."""
    case = finite_case(rng := Random(seed))
    claim, _ = statement_of(case.question, rng.choice(["all", "all", [2, 3]])).claims().values()
    scan = Scan(claim, inf, backwards=rng.choice([False, True]))
    assert_accepted(run_of(scan, claim), case.text)
    return len(scan.machine.registers)


def instances_settle_each_word(seed):
    """At one length they show what the claim says of any word. Returns whether it held of the words that were tried."""
    text, question, refutes = any_case(rng := Random(seed))
    signature, length = question.signature, rng.randint(1, 3)
    claim, _ = statement_of(question, "all").claims().values()
    words, cases = [rng.choices(letters_of(signature), k=length) for _ in range(6)], []
    for word in words:
        facts = [equal(N, number(length))]
        for position, codes in enumerate(word, 1):
            if signature.alphabet:
                tests = [equal(symbol(len(signature.alphabet)), number(codes[0]))]
            else:
                tests = [equal(letter(x) > 0, truth(bit > 0)) for x, bit in zip(signature.inputs, codes, strict=True)]
            facts.append(at(all_of(tests), number(position)))
        cases.append(implies(all_of(facts), equal(claim, truth(not refutes(word)))))
    assert_accepted(Lemma("words", all_of(cases), at_length(claim, length, inf).instances), text)
    return not any(map(refutes, words))
