"""A screen as text that can be read in a diff: its characters, a letter for each cell's style, and
what each letter means. UPDATE_SNAPSHOTS=1 writes them afresh."""

import os
from pathlib import Path
from string import ascii_letters

from rich.cells import cell_len

FOLDER = Path(__file__).parent.parent / "snapshots"


def picture(app):
    letters, lines, styles = {}, [], []
    for strip in app.screen._compositor.render_strips():
        lines.append(strip.text.rstrip())
        row = ""
        for text, style, _ in strip:
            look = str(style.clear_meta_and_links()) if style else "none"
            if text.isspace() and not (style and (style.reverse or style.underline)):
                look = f"on {style.bgcolor.name}" if style and style.bgcolor else "none"
            row += letters.setdefault(look, f".{ascii_letters}"[len(letters)]) * cell_len(text)
        styles.append(row.rstrip("."))
    legend = [f"{letter} {look}" for look, letter in letters.items()]
    return "\n".join([*lines, "=" * 20, *styles, "=" * 20, *legend, ""])


def check(app, name):
    file, now = FOLDER / f"{name}.txt", picture(app)
    if os.environ.get("UPDATE_SNAPSHOTS"):
        FOLDER.mkdir(exist_ok=True)
        file.write_text(now, "utf-8")
    assert now == file.read_text("utf-8"), "if the change is meant, run with UPDATE_SNAPSHOTS=1"
