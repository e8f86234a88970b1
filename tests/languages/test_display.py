from xml.etree import ElementTree

import pytest

import uhatsmt
from uhatsmt.formats.loading import read_language


@pytest.mark.parametrize(
    ("formula", "latex"),
    [
        ("G(a -> X^2 b)", r"\mathbf{G}\,(a \rightarrow \mathbf{X}^{2}\,b)"),
        ("!a U[1,3] (b | last)", r"\lnot a \mathbin{\mathbf{U}_{[1,3]}} (b \lor \mathsf{last})"),
        ("x - (y - 1) >= -(x + 1)*2^i", r"x - (y - 1) \ge (-(x + 1)) \cdot 2^{i}"),
        ("abs(x[-1]) < sqrt(2)/3 + 0.5", r"\left|x[-1]\right| < \frac{\sqrt{2}}{3} + \frac{1}{2}"),
        ("2*(i % 3) = count_past(a_1)", r"2 \cdot (i \bmod 3) = \overleftarrow{\#}(\mathit{a\_1})"),
        (r"'\input{x}$' & 'pi'", r"\mathtt{\backslash{}input\{x\}\$} \land \mathit{pi}"),
        (
            "up := x > 0\nF up",
            "\\begin{aligned}\n\\mathit{up} &:= x > 0 \\\\\n& \\mathbf{F}\\,\\mathit{up}\n\\end{aligned}",
        ),
    ],
)
def test_latex(formula, latex, cli):
    assert cli("latex", formula, "--json").json["latex"] == latex
    assert latex in uhatsmt.formula(formula)._repr_latex_()


def texts_in(markup):
    return set(ElementTree.fromstring(markup).itertext())


def test_an_automaton_is_drawn_with_its_guards_as_text():
    automaton = read_language("start p\naccept q\np -> p: x < 1 & '</svg>'\np -> q\nq -> p: x > 2\n", "a.sfa")
    assert texts_in(automaton._repr_svg_()) == {"p", "q", "x < 1 & '</svg>'", "(true)", "x > 2"}
    assert texts_in(uhatsmt.minimal_dfa("regex:(a|b)*a")._repr_svg_()) == {"q0", "q1", "a", "b"}
    assert uhatsmt.minimal_dfa("regex:a{40}")._repr_svg_() is None


def test_a_model_shows_its_heads():
    model = read_language("inputs x\nattend j <= i maximizing x[j]\nread last\naccept x >= x[j]\n", "<b>.uhat")
    assert {"<b>.uhat", "head at line 2", "mask j<=i, tie leftmost"} <= texts_in(model._repr_html_())
