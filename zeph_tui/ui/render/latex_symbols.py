"""LaTeX's names for symbols, by the part that each plays in a formula."""

from html.entities import html5


def _symbols(as_in_html: str, others: str) -> dict[str, str]:
    """HTML took most of its entity names from TeX. The others come as name and symbol."""
    words = others.split()
    return {name: html5[f"{name};"] for name in as_in_html.split()} | dict(
        zip(words[::2], words[1::2], strict=True)
    )


LETTERS = _symbols(
    """alpha beta gamma delta epsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi varpi
    rho varrho sigma varsigma tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma
    Upsilon Phi Psi Omega nabla forall emptyset varnothing ell hbar aleph Re Im wp angle square
    blacksquare prime dagger top bot checkmark nexists""",
    """varepsilon ε varphi φ infty ∞ partial ∂ exists ∃ neg ¬ lnot ¬ triangle △ degree ° ldots …
    dots … cdots ⋯ vdots ⋮ ddots ⋱ vert | Vert ‖ | ‖ backslash \\ % % $ $ & & # # _ _""",
)
OPERATORS = _symbols(
    "pm mp times div cup cap wedge vee oplus ominus otimes odot setminus bullet",
    "cdot · circ ∘ ast ∗ star ⋆ land ∧ lor ∨ bmod mod mod mod",
)
RELATIONS = _symbols(
    """le leq ge geq leqslant geqslant ne lt gt ll gg approx sim simeq cong equiv propto in notin ni
    subset supset subseteq supseteq subsetneq perp parallel mid nmid prec succ preceq succeq vdash
    models rightarrow leftarrow leftrightarrow Rightarrow Leftarrow Leftrightarrow mapsto uparrow
    downarrow longrightarrow Longrightarrow Longleftrightarrow rightleftharpoons iff therefore
    because triangleq""",
    "neq ≠ to → gets ← implies ⇒ coloneqq ≔ colon :",
)
OPENERS = _symbols("langle lfloor lceil lbrace lbrack", "{ { lvert | lVert ‖")
CLOSERS = _symbols("rangle rfloor rceil rbrace rbrack", "} } rvert | rVert ‖")
FUNCTIONS = _symbols("sum prod int oint bigcup bigcap bigoplus", "iint ∬ iiint ∭") | {
    name: name
    for name in (
        *("sin", "cos", "tan", "cot", "sec", "csc", "arcsin", "arccos", "arctan", "sinh", "cosh"),
        *("tanh", "log", "ln", "lg", "exp", "lim", "limsup", "liminf", "max", "min", "sup", "inf"),
        *("arg", "det", "dim", "ker", "deg", "gcd", "Pr"),
    )
}
ACCENTS = {
    "hat": "\u0302",
    "widehat": "\u0302",
    "tilde": "\u0303",
    "widetilde": "\u0303",
    "bar": "\u0304",
    "overline": "\u0305",
    "dot": "\u0307",
    "ddot": "\u0308",
    "vec": "\u20d7",
}
SUPERSCRIPTS = dict(
    zip(
        "0123456789+-=()abcdefghijklmnoprstuvwxyzTHN⊤∘′*∗†",
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᵀᴴᴺᵀ°′**†",
        strict=True,
    )
)
SUBSCRIPTS = dict(
    zip("0123456789+-=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True)
)
DOUBLE_STRUCK = dict(zip("CEFHNPQRZ1", "ℂ𝔼𝔽ℍℕℙℚℝℤ𝟙", strict=True))
