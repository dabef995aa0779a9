"""Finds formulas in text and lays them out. One that cannot be read stays as its source."""

import re
from itertools import zip_longest

from rich.cells import cell_len

from zeph_tui.ui.render.latex_atoms import Grid, joined, spaced
from zeph_tui.ui.render.latex_reader import UnreadableError, atoms_of

MAX_FORMULA_LENGTH = 4000

_INLINE = re.compile(
    r"""\\\( (?P<a>[^`]{1,500}?) \\\)
      | \\\[ (?P<b>[^`]{1,500}?) \\\]
      | \$\$ (?P<c>[^`$]{1,500}+) \$\$
      | (?<![\w$]) (?<!\d[-–]) \$ (?P<d>(?:[^`$\n\\]|\\.){1,500}+) \$ (?: (?=th\b) | (?![\w{(]) )
      | (?P<e>\\boxed \{ (?:[^{}]|\{[^{}]*+\}){1,200}+ \})
    """,
    re.VERBOSE | re.ASCII,
)
_DISPLAYED = re.compile(r"(?:\$\$(.*)\$\$|\\\[(.*)\\\]|(\\begin.*\}))([.,]?)\s*", re.DOTALL)
_SIGN_OF_MATH = re.compile(r"\\[A-Za-z{]|[\^=]|(?<![A-Za-z]{2})_")
_WORDS = re.compile(r"[a-z]{3}|\d\s+[a-z]{2}|[\u3000-\u9fff\uff00-\uffef]|[\"#@?]")
_LOOSE_END = re.compile(r"^[/:;,.+*)]|(?<![\^_\\])[/:;,=+*(-]$")
_CALL = re.compile(r"\w\(.*\)")
_TALL = dict(zip("()[]{}", ["⎛⎜⎝", "⎞⎟⎠", "⎡⎢⎣", "⎤⎥⎦", "⎧⎪⎩", "⎫⎪⎭"], strict=True))


def formula_at(text: str, start: int, end: int) -> str | None:
    """Return the formula that starts here, with its delimiters. Prices and variables are none."""
    match = _INLINE.match(text, start, end)
    if not match:
        return None
    inner = match[match.lastgroup or 0]
    latex = inner.strip()
    if not latex or _LOOSE_END.search(latex):
        return None
    if match["d"] and inner[0].isspace() != inner[-1].isspace():
        return None
    if _SIGN_OF_MATH.search(latex):
        return match[0]
    # Brackets are also escaped to keep them from being a link, as in \[1\].
    is_escape = match["b"] and inner == latex and latex.isalnum()
    return None if is_escape or (_WORDS.search(latex) and not _CALL.fullmatch(latex)) else match[0]


def on_one_line(source: str) -> str:
    """Convert what `formula_at` found."""
    delimiter = (
        0 if source.startswith(r"\boxed") else 2 if source[:2] in ("$$", r"\(", r"\[") else 1
    )
    try:
        return joined(atoms_of(source[delimiter : len(source) - delimiter])) or source
    except UnreadableError:
        return source


def displayed(source: str, width: int) -> str:
    """Convert a formula that stands alone. Matrices and cases take several lines if they fit."""
    if not (match := _DISPLAYED.fullmatch(source)):
        return source
    try:
        atoms = atoms_of((match[1] or match[2] or match[3] or "") + match[4])
    except UnreadableError:
        return source
    boxes: list[list[str]] = []
    for atom, text in zip(atoms, spaced(atoms), strict=True):
        if atom.kind == "power":
            boxes.append([text, *[" " * cell_len(text)] * (len(boxes[-1]) - 1)])
        else:
            boxes.append(_box(atom.grid) if atom.grid else [text])
    rows = _side_by_side(boxes)
    if len(rows) > 1 and max(map(cell_len, rows)) <= width:
        return "\n".join(rows)
    text = joined(atoms)
    return (text.replace("; ", "\n") if atoms and _is_lines(atoms[0].grid) else text) or source


def _is_lines(grid: Grid | None) -> bool:
    return grid is not None and grid.fences == "lines"


def _box(grid: Grid) -> list[str]:
    widths = [max(map(cell_len, column)) for column in zip_longest(*grid.rows, fillvalue="")]
    rows = []
    for row in grid.rows:
        cells = []
        for n, (cell, width) in enumerate(zip_longest(row, widths, fillvalue="")):
            spare = " " * (int(width) - cell_len(cell))
            to_right = not n % 2 and len(widths) > 1 if _is_lines(grid) else grid.fences != "{ "
            cells.append(spare + cell if to_right else cell + spare)
        rows.append((" " if _is_lines(grid) else "  ").join(cells))
    if _is_lines(grid) or grid.fences.isspace():
        return rows
    left, right = (_fence(fence, len(rows)) for fence in grid.fences)
    return [f"{a} {row} {b}" for a, row, b in zip(left, rows, right, strict=True)]


def _fence(fence: str, height: int) -> str:
    if height == 1 or fence not in _TALL:
        return fence.replace("|", "│") * height
    parts = _TALL[fence]
    return parts[0] + parts[1] * (height - 2) + parts[2]


def _side_by_side(boxes: list[list[str]]) -> list[str]:
    height = max(map(len, boxes), default=0)
    rows = [""] * height
    for box in boxes:
        blank, above = " " * cell_len(box[0]), (height - len(box)) // 2
        for y in range(height):
            rows[y] += box[y - above] if 0 <= y - above < len(box) else blank
    return [row.rstrip() for row in rows]
