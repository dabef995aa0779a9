from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.text import Text

from zeph_tui.ui.render.inks import inks_for
from zeph_tui.ui.render.lines import wrapped
from zeph_tui.ui.render.stream import MarkdownStream
from zeph_tui.ui.theme import load_theme

INKS = inks_for(load_theme())
FRAGMENTS = [
    *["\n", "\n", "\n\n", "text ", "**bold** ", "`code` ", "# ", "#tag", "- ", "1. ", "  ", "    "],
    *["> ", "```", "```python\n", "'''", "| a | b |\n", "|-|-|", "---", "===", "中文 ", "[a](b)"],
]
documents = st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join)


def drawn(pieces, width=40):
    stream = MarkdownStream(INKS)
    for piece in pieces:
        stream.feed(piece)
        for block in stream.blocks:
            block.lines(width)
    stream.close()
    return [line for block in stream.blocks for line in block.lines(width)]


def plain(source, width=40):
    return [line.plain.rstrip() for line in drawn([source], width)]


@settings(max_examples=400)
@given(documents, st.lists(st.integers(0, 150)))
def test_any_chunking_draws_the_same_as_the_whole(source, cuts):
    pieces = [source[a:b] for a, b in pairwise([0, *sorted(cuts), None])]
    assert drawn(pieces) == drawn([source])


@given(st.text("ab 中é\n", max_size=80), st.integers(4, 30))
def test_wrapping_fits_the_width_and_can_be_undone(text, width):
    lines = wrapped(Text(text), width)
    assert all(cell_len(line.plain.rstrip()) <= width for line in lines)
    undone = "".join(line.plain + line.joint for line in lines)
    assert [row.rstrip() for row in undone.split("\n")[:-1]] == [
        row.rstrip() for row in text.split("\n")
    ]


def test_markdown():
    source = "# Title\n\n1. one two three four five\n   - in\n2. [a](http://b)\n\n> so\n\n[x]: y"
    assert plain(source, 20) == [
        *["Title", "", "1. one two three", "   four five", "   • in", "2. a (http://b)"],
        *["", "▎ so", "", "[x]: y"],
    ]


def test_a_table_too_wide_for_the_screen_keeps_every_cell():
    source = "| a | b | c |\n|-|-|-|\n| one | two | three |"
    assert plain(source)[-1].split() == ["one", "│", "two", "│", "three"]
    assert plain(source, 12) == ["a: one", "b: two", "c: three"]


def test_a_finished_fence_is_highlighted_as_a_whole():
    source = "```python\ndef f():\n    '''\n" + "    if\n" * 60 + "    '''\n```"
    colors = {
        (segment.text.strip(), segment.style.color)
        for line in drawn(source.splitlines(keepends=True))
        for segment in line.segments
        if segment.text.strip() in ("def", "if")
    }
    assert colors == {("def", INKS.code("keyword").color), ("if", INKS.code("string").color)}


def test_settled_blocks_are_not_drawn_again():
    stream = MarkdownStream(INKS)
    stream.feed("- item\n" * 50)
    before = list(stream.blocks)
    stream.feed("- more\n")
    assert stream.blocks[:49] == before[:49] and len(stream.blocks) == 51


@pytest.mark.parametrize(
    "text",
    [r"\(x = \frac{a}{b}\) \[ \{a\} \\ b \]", r"C:\me\.config", "2*3*4 x**2 y**3 __init__.py"],
)
def test_characters_that_are_meant_literally_stay(text):
    assert plain(text, 80) == [text]


def test_emphasis_and_escapes_still_work():
    assert plain(r"*a* **b**c \*d\* __e f__") == ["a bc *d* e f"]


@pytest.mark.parametrize("edge", ["|", ""])
@pytest.mark.parametrize(
    ("row", "shown"), [("`a || b` | or", "a || b │ or"), ("a | b | c", "a │ b | c")]
)
def test_a_pipe_in_a_table_cell_loses_nothing(edge, row, shown):
    source = "\n".join(f"{edge}{line}{edge}" for line in ["x | y", "--|--", row])
    assert plain(source)[-1].split() == shown.split()
