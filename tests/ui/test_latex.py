import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zeph_tui.ui.render.latex import on_one_line
from zeph_tui.ui.render.markdown import markdown_lines

PARTS = r"""x 2 + - = | ( ) [ ] { } {} ^ _ & \\ , ! . \frac \sqrt \left \right \text \boxed \not
\operatorname{} \sin \sum \hat \mathbb \mathrm \,
\end{cases} \begin{cases} \begin{pmatrix}1\\2\end{pmatrix}"""


def shown(source, width=100):
    return [line.plain.rstrip() for line in markdown_lines(source, width)]


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"x=\frac{-b\pm\sqrt{b^2-4ac}}{2a}", "x = (-b ± √(b² - 4ac))/(2a)"),
        (r"\sum_{i=1}^n i^2 = \frac{n(n+1)}{2}", "∑ᵢ₌₁ⁿ i² = n(n + 1)/2"),
        (r"\int_0^\infty e^{-x^2}\,dx = \frac{\sqrt{\pi}}{2}", "∫₀^∞ e^(-x²) dx = √π/2"),
        (r"\frac{\partial^2 f}{\partial x^2} \ne -1", "∂²f/∂x² ≠ -1"),
        (r"\frac12 mv^2 + 2\frac{1}{2}", "(1/2)mv² + 2 1/2"),
        (r"\frac{1}{1+\frac{1}{x}} \div \frac{a}{b}", "1/(1 + 1/x) ÷ (a/b)"),
        (r"\frac{a}{b}^2 \cdot \left(\frac{a}{b}\right)^2", "(a/b)² · (a/b)²"),
        (r"\frac{n!}{k!(n-k)!} = \binom{n}{k}", "n!/(k!(n - k)!) = C(n, k)"),
        (r"\frac{1}{dx+1} + \frac{1}{(a)(b)}", "1/(dx + 1) + 1/((a)(b))"),
        (r"\sqrt{2}x + \sqrt{2x} + \sqrt[3]{27}", "√2 x + √(2x) + ∛27"),
        (r"\sin^2\theta + \cos(90^\circ)", "sin² θ + cos(90°)"),
        (r"\{x \in \mathbb{R} : |-x| \le 1{,}000\}", "{x ∈ ℝ : |-x| ≤ 1,000}"),
        (r"\boxed{5 \text{ km, or 3\%}}", "⟦5 km, or 3%⟧"),
        (r"a*b_1 * c_2", "a * b₁ * c₂"),
        (r"\begin{bmatrix} 1 & 2 \end{bmatrix}", "[1, 2]"),
    ],
)
@pytest.mark.parametrize("delimited", ["${}$", "$ {} $", "$${}$$", r"\({}\)", r"\[ {} \]"])
def test_formulas_within_a_line(latex, text, delimited):
    assert shown(f"So {delimited.format(latex)}.") == [f"So {text}."]


@pytest.mark.parametrize(
    "text",
    [
        *["$5 and $10", "$5-$10, 5$ or 10$", "US$5 or A$ 6", "$1 + $2", "$5, or $ 6", "$5到$十"],
        *["$HOME/$USER", "$PATH:$HOME", "${a}${b}", "$(a)/$(b)", "echo $$ and $$", '"$x" "$y"'],
        *["$a=$b", "$?/$!", "$MY_DIR and B$", "$$ is its id", r"see \[1\]", r"s/\(.*\)/\(abc\)/"],
        *[r"$\unknown{a}_b *c* d_e$", r"\(\frac{a}\)", r"$x^{2$", "$" + "{" * 99 + "^$"],
    ],
)
def test_prices_variables_and_what_cannot_be_read_stay_as_written(text):
    assert shown(text, 200) == [text]


def test_code_is_never_a_formula():
    assert shown("`$x^2$` $a `b$`\n```\n$$x^2$$\n```") == ["$x^2$ $a b$", " $$x^2$$"]


def test_lines_of_a_formula_are_not_taken_for_markdown():
    assert shown("So\n$$\na^2\n=\nb\n- c\n$$\n- d") == ["So", "  a² = b - c", "• d"]
    assert shown("\\[\n\\odd\n- c\n\\]") == ["  \\[", "  \\odd", "  - c", "  \\]"]


def test_aligned_equations():
    source = r"\begin{align*} f(x) &= (x+1)^2 \\[2pt] &= x^2+2x+1 \\ \end{align*}"
    assert shown(source) == ["  f(x) = (x + 1)²", "       = x² + 2x + 1"]


def test_cases():
    source = r"$$|x| = \begin{cases} x & \text{if } x \ge 0 \\ -x & \text{else} \end{cases}$$"
    assert shown(source) == ["  |x| = ⎧ x   if x ≥ 0", "        ⎩ -x  else"]


def test_a_matrix_goes_on_one_line_where_it_would_not_fit():
    source = r"\[ A = \begin{pmatrix} 1 & -2 \\ 30 & 4 \\ 5 & 6 \end{pmatrix}^T \]"
    assert shown(source) == ["      ⎛  1  -2 ⎞ᵀ", "  A = ⎜ 30   4 ⎟", "      ⎝  5   6 ⎠"]
    assert " ".join(shown(source, 14)).split() == ["A", "=", "(1,", "-2;", "30,", "4;", "5,", "6)ᵀ"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PARTS.split()), max_size=8).map(" ".join))
def test_any_formula_keeps_its_letters(latex):
    for source in (f"$${latex} y$$", rf"a \({latex} y\)"):
        assert {"y", "ʸ"} & set("".join(shown(source)))


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"\underbrace{a + b}_{n}", "(a + b)ₙ"),
        (r"a \overset{?}{=} b", "a =[?] b"),
        (r"A \xrightarrow{f} B", "A ─f→ B"),
        (r"\textcolor{red}{x} + \color{blue} y", "x + y"),
        (r"\argmax_x f", "argmaxₓ f"),
    ],
)
def test_annotations(latex, text):
    assert on_one_line(f"${latex}$") == text
