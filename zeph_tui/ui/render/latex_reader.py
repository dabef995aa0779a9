"""Reads LaTeX into Unicode. It refuses what it does not know, since a guess could change meaning.

pylatexenc and flatlatex both guess: they drop unknown commands or a numerator's brackets.
"""

import re
import unicodedata
from html.entities import html5

from zeph_tui.ui.render.latex_atoms import (
    CLEAR_ABOVE,
    CLEAR_BELOW,
    SCRIPTS,
    VALUES,
    Atom,
    Grid,
    as_atom,
    bracketed,
    joined,
    scripted,
)


def _symbols(as_in_html: str, others: str) -> dict[str, str]:
    """HTML took most of its entity names from TeX. The others come as name and symbol."""
    words = others.split()
    return {name: html5[f"{name};"] for name in as_in_html.split()} | dict(
        zip(words[::2], words[1::2], strict=True)
    )


_LETTERS = _symbols(
    """alpha beta gamma delta epsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi varpi
    rho varrho sigma varsigma tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma
    Upsilon Phi Psi Omega nabla forall emptyset varnothing ell hbar aleph Re Im wp angle square
    blacksquare prime dagger top bot checkmark nexists""",
    """varepsilon ε varphi φ infty ∞ partial ∂ exists ∃ neg ¬ lnot ¬ triangle △ degree ° ldots …
    dots … cdots ⋯ vdots ⋮ ddots ⋱ vert | Vert ‖ | ‖ backslash \\ % % $ $ & & # # _ _""",
)
_OPERATORS = _symbols(
    "pm mp times div cup cap wedge vee oplus ominus otimes odot setminus bullet",
    "cdot · circ ∘ ast ∗ star ⋆ land ∧ lor ∨ bmod mod mod mod",
)
_RELATIONS = _symbols(
    """le leq ge geq leqslant geqslant ne lt gt ll gg approx sim simeq cong equiv propto in notin ni
    subset supset subseteq supseteq subsetneq perp parallel mid nmid prec succ preceq succeq vdash
    models rightarrow leftarrow leftrightarrow Rightarrow Leftarrow Leftrightarrow mapsto uparrow
    downarrow longrightarrow Longrightarrow Longleftrightarrow rightleftharpoons iff therefore
    because triangleq""",
    "neq ≠ to → gets ← implies ⇒ coloneqq ≔ colon :",
)
_OPENERS = _symbols("langle lfloor lceil lbrace lbrack", "{ { lvert | lVert ‖")
_CLOSERS = _symbols("rangle rfloor rceil rbrace rbrack", "} } rvert | rVert ‖")
_FUNCTIONS = _symbols("sum prod int oint bigcup bigcap bigoplus", "iint ∬ iiint ∭") | {
    name: name
    for name in (
        *("sin", "cos", "tan", "cot", "sec", "csc", "arcsin", "arccos", "arctan", "sinh", "cosh"),
        *("tanh", "log", "ln", "lg", "exp", "lim", "limsup", "liminf", "max", "min", "sup", "inf"),
        *("arg", "det", "dim", "ker", "deg", "gcd", "Pr"),
    )
}
_ACCENTS = {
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
_DOUBLE_STRUCK = dict(zip("CEFHNPQRZ1", "ℂ𝔼𝔽ℍℕℙℚℝℤ𝟙", strict=True))

_MAX_DEPTH = 30
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\d+(?:[.,]\d+)*|\S", re.DOTALL)
_COMMANDS = {
    f"\\{name}": (kind, text)
    for kind, table in {
        "letter": _LETTERS,
        "operator": _OPERATORS,
        "relation": _RELATIONS,
        "open": _OPENERS,
        "close": _CLOSERS,
        "function": _FUNCTIONS,
        "space": dict.fromkeys([*",;: \n"], " ") | {"quad": "  ", "qquad": "    "},
    }.items()
    for name, text in table.items()
}
_CHARACTERS = {
    **dict.fromkeys("+-*×·±", "operator"),
    **dict.fromkeys("=<>:≤≥≠≈→", "relation"),
    **dict.fromkeys("([", "open"),
    **dict.fromkeys(")]!", "close"),
    **dict.fromkeys(",;", "comma"),
}
_IGNORED = re.compile(
    r"\\(?:!|[bB]igg?[lr]?|(?:display|text)style|(?:no)?limits|nonumber|notag|hline)"
)
_TEXT = re.compile(r"\\(?:text(?:bf|it|rm|tt|sf)?|mbox|operatorname|tag)")
_FONT = re.compile(r"\\(?:math(?:rm|bf|it|sf|tt|cal|scr|frak)|boldsymbol|bm)")
_FRACTION = re.compile(r"\\[cdt]?frac")
_ENVIRONMENTS = {
    **dict.fromkeys(["align", "aligned", "split", "gather", "gathered", "equation"], "lines"),
    "array": "  ",
    "matrix": "  ",
    "cases": "{ ",
    "pmatrix": "()",
    "bmatrix": "[]",
    "Bmatrix": "{}",
    "vmatrix": "||",
    "Vmatrix": "‖‖",
}
_ROOTS = {"": "√", "2": "√", "3": "∛", "4": "∜"}
_WORDS = re.compile(r"\s*\{((?:[^{}\\$]|\\[%$&#_{} ])*)\}")
_ROW_SPACING = re.compile(r"\[[\d.]+[a-z]{2}\]")


class UnreadableError(Exception):
    pass


def atoms_of(latex: str) -> list[Atom]:
    return _Reader(latex).formula()


class _Reader:
    def __init__(self, latex: str) -> None:
        self._latex = latex
        self._at = 0
        self._depth = 0

    def formula(self) -> list[Atom]:
        rows = self._rows("")
        if len(rows) == 1 and len(rows[0]) == 1:
            return rows[0][0]
        return [as_atom(Grid([[joined(cell) for cell in row] for row in rows], "lines"))]

    def _peek(self) -> str:
        return token[0] if (token := _TOKEN.search(self._latex, self._at)) else ""

    def _next(self, *, one_digit: bool = False) -> str:
        if not (token := _TOKEN.search(self._latex, self._at)):
            raise UnreadableError
        text = token[0][0] if one_digit and token[0][0].isdigit() else token[0]
        self._at = token.start() + len(text)
        return text

    def _rows(self, end: str) -> list[list[list[Atom]]]:
        rows = [[self._until(end, "&", "\\\\")]]
        while self._peek() != end:
            if self._next() == "\\\\":
                rows.append([])
                spacing = _ROW_SPACING.match(self._latex, self._at)
                self._at = spacing.end() if spacing else self._at
            rows[-1].append(self._until(end, "&", "\\\\"))
        if not any(map(any, rows)):
            raise UnreadableError
        return [row for row in rows if any(row)]

    def _until(self, *ends: str) -> list[Atom]:
        atoms: list[Atom] = []
        while self._peek() not in ends:
            token = self._next()
            if token in SCRIPTS:
                kind, text, grid = atoms.pop() if atoms else Atom("letter", "")
                script, is_small = scripted(token, self._argument())
                if kind == "fraction" or (kind == "loose" and text.startswith(("√", "∛", "∜"))):
                    kind, text = "letter", f"({text})"
                if grid:
                    atoms.append(Atom(kind, text, grid))
                    kind, text = "power" if token == "^" else kind, ""
                kind = "loose" if not is_small and kind in ("letter", "number") else kind
                atoms.append(Atom(kind, text + script))
            elif token == "|":
                atoms.append(Atom("close" if atoms and atoms[-1].kind in VALUES else "open", "|"))
            else:
                atoms += self._atoms(token)
        return atoms

    def _argument(self) -> list[Atom]:
        return self._atoms(self._next(one_digit=True))

    def _group(self, end: str) -> list[Atom]:
        atoms = self._until(end)
        self._next()
        return atoms

    def _verbatim(self) -> str:
        if not (match := _WORDS.match(self._latex, self._at)):
            raise UnreadableError
        self._at = match.end()
        return re.sub(r"\\(.)", r"\1", match[1]).replace("\n", " ")

    def _atoms(self, token: str) -> list[Atom]:
        self._depth += 1
        if self._depth > _MAX_DEPTH or token in ("}", "&", "$", "#", "\\", *SCRIPTS):
            raise UnreadableError
        if token == "{":
            atoms = self._group("}")
            atoms = [Atom("letter", ",")] if atoms == [Atom("comma", ",")] else atoms
        elif token in _COMMANDS:
            atoms = [Atom(*_COMMANDS[token])]
        elif token.startswith("\\"):
            atoms = self._command(token)
        elif token in ("~", "'"):
            atoms = [Atom("space", " ") if token == "~" else Atom("letter", "′")]
        else:
            atoms = [
                Atom("number" if token[0].isdigit() else _CHARACTERS.get(token, "letter"), token)
            ]
        self._depth -= 1
        return atoms

    def _command(self, token: str) -> list[Atom]:
        name = token[1:]
        if _IGNORED.fullmatch(token):
            return []
        if _FONT.fullmatch(token):
            atoms = self._argument()
            is_word = all(atom.kind == "letter" for atom in atoms)
            return [Atom("letter", joined(atoms))] if is_word else atoms
        if _TEXT.fullmatch(token):
            text = self._verbatim()
            if name == "tag":
                return [Atom("space", f"    ({text})")]
            kind = "group" if " " in text.strip() else "letter"
            return [Atom("function" if name == "operatorname" else kind, text)]
        if _FRACTION.fullmatch(token):
            above = bracketed(self._argument(), CLEAR_ABOVE)
            return [Atom("fraction", f"{above}/{bracketed(self._argument(), CLEAR_BELOW)}")]
        if name in _ACCENTS:
            text = joined(self._argument())
            if len(text) == 1 or (name == "overline" and text.isalnum()):
                return [Atom("letter", "".join(c + _ACCENTS[name] for c in text))]
            return [Atom("letter", f"{name}({text})")]
        match name:
            case "left" | "right":
                fence = joined(self._argument())
                return [Atom("open" if name == "left" else "close", fence.strip("."))]
            case "sqrt":
                return [self._root()]
            case "boxed":
                return [Atom("open", "⟦"), *self._argument(), Atom("close", "⟧")]
            case "binom" | "dbinom" | "tbinom":
                return [
                    Atom("letter", f"C({joined(self._argument())}, {joined(self._argument())})")
                ]
            case "underbrace" | "overbrace":
                return [Atom("open", "("), *self._argument(), Atom("close", ")")]
            case "overset" | "stackrel" | "underset":
                note, base = joined(self._argument()), joined(self._argument())
                return [Atom("relation", f"{base}[{note}]")]
            case "xrightarrow" | "xleftarrow":
                note = joined(self._argument())
                return [Atom("relation", f"─{note}→" if "right" in name else f"←{note}─")]
            case "color" | "textcolor":
                self._verbatim()
                return []
            case "cancel":
                return [Atom("letter", "".join(c + "\u0336" for c in joined(self._argument())))]
            case "argmax" | "argmin":
                return [Atom("function", name)]
            case "pmod":
                return [Atom("space", f" (mod {joined(self._argument())})")]
            case "mathbb":
                text = joined(self._argument())
                return [Atom("letter", _DOUBLE_STRUCK.get(text, text))]
            case "not":
                struck = joined(self._argument()) + "\u0338"
                return [Atom("relation", unicodedata.normalize("NFC", struck))]
            case "begin":
                return self._environment()
        raise UnreadableError

    def _root(self) -> Atom:
        degree = []
        if self._peek() == "[":
            self._next()
            degree = self._group("]")
        sign = _ROOTS.get(joined(degree))
        if sign is None:
            script, is_small = scripted("^", degree)
            if not is_small:
                raise UnreadableError
            sign = f"{script}√"
        under = self._argument()
        is_bare = len(under) == 1 and under[0].kind in ("letter", "number")
        text = joined(under)
        is_bare = is_bare and (len(text) == 1 or text.isascii())
        return Atom("loose", sign + (text if is_bare else f"({text})"))

    def _environment(self) -> list[Atom]:
        name = self._verbatim().rstrip("*")
        if name not in _ENVIRONMENTS:
            raise UnreadableError
        if name == "array":
            self._verbatim()
        rows = self._rows("\\end")
        self._next()
        if self._verbatim().rstrip("*") != name:
            raise UnreadableError
        if name == "equation" and len(rows) == len(rows[0]) == 1:
            return rows[0][0]
        return [as_atom(Grid([[joined(c) for c in row] for row in rows], _ENVIRONMENTS[name]))]
