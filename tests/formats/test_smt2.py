import random

import pytest
import sympy
import z3

from support.paths import ENCODINGS
from support.random_models import as_transformer, random_model, random_word
from uhatsmt.errors import InputError
from uhatsmt.evidence.verdicts import Holds
from uhatsmt.formats.constraints.symbolic import to_sympy
from uhatsmt.formats.constraints.writer import to_smtlib, to_text
from uhatsmt.formats.loading import formula
from uhatsmt.formats.smt2.reader import read_constraint
from uhatsmt.languages.language import signature_of
from uhatsmt.queries.compare import equivalent
from uhatsmt.queries.constraints import constraints, representation
from uhatsmt.queries.membership import run
from uhatsmt.semialgebraic.constraints.building import build_constraint

HEAD = "(declare-const x_1_1 Real)\n(declare-fun x_2_1 () Real)\n"
ROOT = "(declare-const r Real)"


def read(body):
    return read_constraint(HEAD + body, "c.smt2")


@pytest.mark.parametrize(
    "term",
    [
        "(< 0 x_1_1 x_2_1)",
        "(= (- x_1_1 x_2_1 1) (- 1))",
        "(let ((x_1_1 x_2_1) (x_2_1 x_1_1)) (> x_1_1 x_2_1))",
        "(=> (> x_1_1 0) (> x_2_1 0) (= x_1_1 x_2_1))",
        "(xor (> x_1_1 0) (> x_2_1 0) (distinct x_1_1 x_2_1 0.0))",
        "(>= (ite (= (> x_1_1 0) (> x_2_1 0)) (/ x_1_1 2 0.5) (* x_1_1 x_2_1 3)) (abs x_2_1))",
        "(! (ite (<= x_1_1 0) (not (> x_2_1 0)) (or false (= (+ 0.1 0.2) (* 0.3 x_2_1)))) :named a)",
        "(let ((one 0.0)) (above (twice x_1_1) (twice one)))",
        "(above x_2_1 x_1_1)",
    ],
)
def test_terms_mean_what_z3_takes_them_to(term):
    body = f"""(define-fun one () Real 1.0) (define-fun twice ((a Real)) Real (+ a a one))
        (define-fun above ((x_1_1 Real) (b Real)) Bool (> (twice x_1_1) b)) (assert {term})"""
    constraint, (theirs,) = read(body), z3.parse_smt2_string(HEAD + body)
    for a in range(-2, 3):
        for b in range(-2, 3):
            pins = [(z3.Real("x_1_1"), z3.RealVal(a)), (z3.Real("x_2_1"), z3.RealVal(b))]
            assert run(constraint, [a, b]) == z3.is_true(z3.simplify(z3.substitute(theirs, *pins)))


@pytest.mark.parametrize(
    "body",
    [
        "(set-info :source |(|) {} (set-info :notes |)|)",
        '(set-info :source "(""") {} (echo ")")',
        '(set-info :source |;"|) {} (echo "|;")',
        '; ( | "\r{} ; )',
        "(assert (! true :a (|(|) :b)) {} (assert (! true :a (|)|)))",
        "(define-fun |(| () Bool true) (assert |(|) {} (exit) notes",
        '{} (exit)\n(assert false) | " (\n',
        "(set-info :source |\n; uhatsmt inputs: y\n|) {}",
        "(define-fun |0| () Real 5.0) (assert (= |0| 5)) {}",
    ],
)
def test_quoted_text_hides_no_assertion(body):
    constraint = read(body.format("(assert (> |x_1_1| 0))"))
    assert constraint.inputs == ("x",)
    assert [run(constraint, [x, 0]) for x in (0, 1)] == [False, True]


def test_a_note_after_exit_still_names_the_inputs():
    assert read("(assert (> x_1_1 0)) (exit)\n  ; uhatsmt inputs: y\n").inputs == ("y",)


@pytest.mark.slow
def test_a_long_chain_of_lets():
    lets = "".join(f"(let ((t{k + 1} (+ t{k} 1)))\r\n" for k in range(5000))
    constraint = read(f"(assert (let ((t0 x_1_1)) {lets} (= t5000 x_2_1){')' * 5002}")
    assert run(constraint, [1, 5001])
    assert not run(constraint, [1, 5000])


def test_a_constant_is_pinned_by_its_assertions():
    constraint = read(ROOT + "(assert (and (= (* r r) 2) (> r 0) (> x_1_1 r)))")
    assert [run(constraint, [x, 0]) for x in ("1.41421356237309504880", "1.41421356237309504881")] == [False, True]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("(assert (> y 0))", "line 3: 'y' is not declared"),
        ("(assert (> x_1_1 0)", "ends too early"),
        ("(assert true) |", "ends too early"),
        ("(assert true))", "line 3"),
        ("(assert x_1_1)", "sort Bool"),
        ("(assert (x_1_1))", "well-formed"),
        ("(assert (not true true))", "2 arguments"),
        ("(assert (> (/ 1 x_1_1) 0))", "divisor"),
        ("(assert (> 1e999999999 0))", "limit"),
        ("(assert (forall ((y Real)) true))", "quantifier-free"),
        ("(push 1)", "'push' has no place"),
        ("(assert false)(reset-assertions)", "'reset-assertions' has no place"),
        ("(reset)", "'reset' has no place"),
        ("(check-sat-assuming (false))", "has no place"),
        ("(set-info :a b (assert false))", "inside set-info"),
        ("(assert (> |1| 0))", "not declared"),
        ("(assert (! true false))", "keyword"),
        ("(assert (let ((a true)) a false))", "one body"),
        ('(echo "a)', "ends too early"),
        ("(declare-const x_3_1 Int)", "sort Real"),
        ("(declare-const x_0_1 Real)", "count from 1"),
        ("(declare-const x_99999999999_1 Real)", "limit"),
        ("(declare-const x_1_1 Real)", "already has a meaning"),
        (ROOT + "(assert (> x_1_1 r))", "not a letter"),
        (ROOT + "(assert (= (* r r) 2))", "2 values"),
        ("; uhatsmt constant: r = pi\n" + ROOT + "(assert (< r 3))", "0 values"),
        ("; uhatsmt inputs: a, a", "line 3: the name a is repeated"),
        ("(assert " + "(let ((a " * 300, "nested deeper"),
        ("(assert (let ((a 3.0)) " + "(let ((a (* a a))) " * 40, "limit"),
        (
            "(define-fun f0 ((a Real)) Real (* a a))"
            + "".join(f"(define-fun f{k + 1} ((a Real)) Real (f{k} (f{k} a)))" for k in range(40)),
            "expand",
        ),
    ],
    ids=lambda text: text[:30],
)
def test_bad_files(body, message):
    with pytest.raises(InputError, match=f"^c.smt2: .*{message}"):
        read(body)


@pytest.mark.parametrize("seed", range(12))
def test_every_written_form_has_the_same_words(seed):
    rng = random.Random(seed)
    model = as_transformer(random_model(rng, layers=2))
    constraint = build_constraint(model, signature_of([model]), 2)
    forms = [read_constraint(to_smtlib(constraint), "c.smt2"), formula(to_text(constraint))]
    expression = to_sympy(constraint)
    for word in (random_word(rng, len(model.inputs), 2) for _ in range(4)):
        entries = [(f"x_{p}_{c}", x) for p, letter in enumerate(word, 1) for c, x in enumerate(letter, 1)]
        answer = expression.xreplace({sympy.Symbol(name, real=True): sympy.Rational(x) for name, x in entries})
        assert [bool(answer), *(run(form, word, model.inputs) for form in forms)] == [run(model, word)] * 3


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    "language",
    [
        f"{ENCODINGS}/double.json",
        f"{ENCODINGS}/palindromes.uhat",
        f"{ENCODINGS}/appendix_a.json",
        "G(price > (sqrt(2) + sqrt(3))*volume) | F('a, b)' > pi)",
        "i % 2 == 1",
    ],
)
def test_what_is_written_reads_back_as_equivalent(language):
    script = to_smtlib(constraints(language, 3))
    assert z3.parse_smt2_string(script)
    assert isinstance(equivalent(read_constraint(script, "c.smt2"), language), Holds)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("strategy", ["lemmas", "lemmas after rewriting", "simplified encoding"])
def test_a_constraint_is_not_tried_at_another_length(strategy):
    palindromes = f"{ENCODINGS}/palindromes.uhat"
    constraint = read_constraint(to_smtlib(constraints(palindromes, 3)), "c.smt2")
    assert isinstance(equivalent(constraint, palindromes, strategy=[strategy]), Holds)


def test_a_constant_with_no_expression_is_written_by_its_polynomial():
    quintic = read(ROOT + "(assert (= (- (^ r 5) r) 1)) (assert (> x_1_1 r))")
    constraint = constraints(quintic)
    assert isinstance(equivalent(read_constraint(to_smtlib(constraint), "d.smt2"), quintic), Holds)
    (root,) = to_sympy(constraint).atoms(sympy.CRootOf)
    assert 1.167 < -root < 1.168


def test_sympy_gets_exact_constants_and_pieces():
    x = sympy.Symbol("x_1_1", real=True)
    assert to_sympy(constraints("x >= sqrt(2)/3 + pi^2", 1)).lhs == x - sympy.sqrt(2) / 3 - sympy.pi**2
    first, *_ = to_sympy(representation(f"{ENCODINGS}/double.uhat", 2))
    assert {values for values, _ in first} == {(0,), (1,)}
