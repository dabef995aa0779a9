"""The parts of a formula, and the spaces and brackets that keep its meaning on one line."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_SUPERSCRIPTS = dict(
    zip(
        "0123456789+-=()abcdefghijklmnoprstuvwxyzTHN⊤∘′*∗†",
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᵀᴴᴺᵀ°′**†",
        strict=True,
    )
)
_SUBSCRIPTS = dict(
    zip("0123456789+-=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ", strict=True)
)
SCRIPTS = {"^": _SUPERSCRIPTS, "_": _SUBSCRIPTS}
# An operand's shape: x a letter or number, ( anything in brackets, f a function, d as in dx.
_SHAPES = {"letter": "x", "number": "x", "open": "(", "function": "f"}
CLEAR_ABOVE = re.compile(r"(?:[xd(]|f\()+|√")
CLEAR_BELOW = re.compile(r"[xd(√]|dx|f\(")
VALUES = ("letter", "number", "close", "fraction", "loose", "group", "power")


class Grid(NamedTuple):
    rows: list[list[str]]
    fences: str  # The brackets on either side, or "lines" for equations that are lined up.


class Atom(NamedTuple):
    """A `loose` one has no clear end, like √2. A `group` has parts. A `power` follows a matrix."""

    kind: str
    text: str
    grid: Grid | None = None


def joined(atoms: Sequence[Atom], *, tight: bool = False) -> str:
    return "".join(spaced(atoms, tight=tight)).strip()


def spaced(atoms: Sequence[Atom], *, tight: bool = False) -> list[str]:
    """Return each atom's text, with the spaces and brackets that its neighbours call for."""
    texts: list[str] = []
    edge, gap = Atom("", ""), "" if tight else " "
    for before, atom, after in zip([edge, *atoms], atoms, [*atoms[1:], edge], strict=False):
        kind, text, _ = atom
        follows_value = before.kind in VALUES
        if kind == "fraction":
            if before.kind == "number" and text.replace("/", "").isdecimal():
                text = f" {text}"
            elif _is_tied(before, after):
                text = f"({text})"
        elif kind == "relation" or (kind == "operator" and follows_value):
            pad = " " if text.isalpha() else gap
            text = pad + text if kind == after.kind == "relation" else pad + text + pad
            text = text.lstrip() if kind == before.kind == "relation" else text
        elif kind == "comma":
            text += gap
        elif kind == "function":
            is_call = after.kind in ("open", "close", "comma") and text[:1].isalpha()
            text = text if is_call and not text.endswith(")") else f"{text} "
            text = f" {text}" if follows_value else text
        elif kind == "loose" and _is_factor(after):
            text += " "
        if texts and texts[-1].endswith(" ") and not text.startswith("  "):
            text = text.lstrip()
        texts.append(text)
    return texts


def _is_tied(before: Atom, after: Atom) -> bool:
    """Tell whether a fraction between these would seem to take one of them in."""
    touches = before.kind in VALUES and not before.text.endswith(" ")
    is_operand = before.text == "÷" or (before.kind == "function" and before.text[:1].isalpha())
    return touches or is_operand or _is_factor(after) or after.text == "!"


def _is_factor(atom: Atom) -> bool:
    is_punctuation = atom.text[:1] in ("", " ", ".")
    return (
        atom.kind in (*VALUES, "open", "function") and atom.kind != "close" and not is_punctuation
    )


def bracketed(atoms: Sequence[Atom], clear: re.Pattern[str]) -> str:
    """Return an operand, in brackets unless its shape is one that is clear without them."""
    depth, shape = 0, ""
    for kind, text, _ in atoms:
        if not depth and not text.startswith("!"):
            is_differential = kind == "letter" and text[:1] in ("d", "∂", "Δ")
            shape += "d" if is_differential else "√" if text[:1] == "√" else _SHAPES.get(kind, "?")
        depth += (kind == "open") - (kind == "close" and not text.startswith("!"))
    return joined(atoms) if clear.fullmatch(shape) and not depth else f"({joined(atoms)})"


def scripted(mark: str, atoms: Sequence[Atom]) -> tuple[str, bool]:
    """Return a sub- or superscript, and whether Unicode has the small characters for it."""
    text, small = joined(atoms, tight=True), SCRIPTS[mark]
    if all(character in small for character in text):
        return "".join(small[character] for character in text), True
    is_one = len(text) == 1 or (len(atoms) == 1 and text.isalnum())
    return mark + (text if is_one else f"({text})"), False


def as_atom(grid: Grid) -> Atom:
    if grid.fences == "lines":
        text = "; ".join(" ".join(filter(None, row)) for row in grid.rows)
    else:
        cells = "; ".join(", ".join(filter(None, (c.rstrip(",") for c in r))) for r in grid.rows)
        text = f"{{{cells}}}" if grid.fences == "{ " else cells.join(grid.fences).strip()
    return Atom("group", text, grid)
