import sys
from itertools import pairwise
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.segment import Segment
from rich.text import Text

from zeph_tui.base.markdown import MAX_NESTING
from zeph_tui.store.records import UserMessage
from zeph_tui.ui.render.inline import inline
from zeph_tui.ui.render.lines import wrapped
from zeph_tui.ui.render.markdown import MarkdownStream
from zeph_tui.ui.render.styles import STYLES
from zeph_tui.ui.transcript import entries
from zeph_tui.ui.transcript.prompt import PromptView

FRAGMENTS = [
    *["\n", "\n", "\n\n", "text ", "**bold** ", "`code` ", "# ", "#tag", "- ", "1. ", "  ", "    "],
    *["> ", "```", "```python\n", "'''", "| a | b |\n", "|-|-|", "---", "===", "中文 ", "[a](b)"],
    *["$$", "$x^2$", "\\[", "\\]", "line\n" * 7, "  in\n" * 7, "> so\n" * 7, "\n" * 6],
]
# The start of a block, and its nth part.
LONG = {
    "one line": ("", "word{} **bold** and `code`. "),
    "one Chinese line": ("", "中文的句子{}，没有空格。"),
    "many lines": ("", "line {} of *one* paragraph\n"),
    "code": ("```python\n", "x = f({})  # so\n"),
    "one line of code": ("```json\n", '{{"key": {}}}, '),
    "indented code": ("", "    x = {}\n"),
    "code in a list": ("1. Run:\n\n   ```sh\n", "   echo {}\n"),
    "nested list": ("- all\n", "  - item {}\n"),
    "quote": ("", "> line {}\n>\n"),
    "table": ("| a | b |\n|-|-|\n", "| {} | *cell* |\n"),
    "open formula": ("$$\n", "x_{{{}}} +\n"),
    "blank lines": ("a\n", "\n\n\n"),
}
TANGLES = [
    "[",
    "![",
    "[a](",
    "*",
    "*a ",
    "_a",
    "`",
    "`a``",
    "> ",
    "- ",
    "<",
    "&",
    "$a ",
    "\\(",
    "|",
]
TANGLES += ["> # a\nb\n", "-\n", ">\n", "|a\n|-\n", "$$\n", "e\u0301", "http://a"]
# Each kind of block, around its text.
KINDS = [
    "{}",
    "# {}",
    "- {}",
    "> 1. {}",
    "```\n{}\n```",
    "    {}",
    "|a|b|\n|-|-|\n|{}|b|",
    "$$\n{}",
]
ENTRIES = [
    lambda text: PromptView(SimpleNamespace(prompt=text, message=UserMessage(text)), print),
    lambda text: entries.error_entry(text),
    lambda text: entries.table_entry("title", [("名", text), ("ab", "c")]),
    *(lambda text, kind=kind: entries.markdown_entry(kind.format(text)) for kind in KINDS),
]
documents = st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join)


def drawn(pieces, width=40):
    stream = MarkdownStream(STYLES)
    for piece in pieces:
        stream.feed(piece)
        for block in stream.blocks[-3:]:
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
    assert plain(source, 12) == ["a · b · c", "", "a: one", "b: two", "c: three"]


def test_a_finished_fence_is_highlighted_as_a_whole():
    source = "```python\ndef f():\n    '''\n" + "    if\n" * 60 + "    '''\n```"
    colors = {
        (segment.text.strip(), segment.style.color)
        for line in drawn(source.splitlines(keepends=True))
        for segment in line.segments
        if segment.text.strip() in ("def", "if")
    }
    assert colors == {("def", STYLES.code("keyword").color), ("if", STYLES.code("string").color)}


def test_settled_blocks_are_not_drawn_again():
    stream = MarkdownStream(STYLES)
    stream.feed("- item\n" * 50)
    before = list(stream.blocks)
    stream.feed("- more\n")
    assert stream.blocks[:49] == before[:49] and len(stream.blocks) == 51


@pytest.mark.parametrize(
    "text",
    [r"\frac{a}{b} \{a\} \\ b", r"C:\me\.config", "2*3*4 x**2 y**3 __init__.py"],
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


def long_text(name, parts):
    start, part = LONG[name]
    return start + "".join(map(part.format, range(1000, 1000 + parts)))


def calls_in(work):
    """Count function calls, which unlike time do not depend on the machine."""
    calls = []
    sys.setprofile(lambda *_: calls.append(None))
    try:
        work()
    finally:
        sys.setprofile(None)
    return len(calls)


@pytest.mark.parametrize("name", LONG)
def test_a_long_block_is_the_same_in_any_chunking_and_loses_nothing(name):
    source = long_text(name, 300)
    whole = drawn([source])
    assert drawn(source[at : at + 23] for at in range(0, len(source), 23)) == whole
    shown, digits = "".join(line.plain for line in whole), str.isdigit
    assert list(filter(digits, shown)) == list(filter(digits, source))


def test_a_long_paragraph_shows_no_seams():
    source = long_text("one line", 400).strip()
    whole = wrapped(Text(source.replace("*", "").replace("`", "")), 40)
    assert plain(source) == [line.plain for line in whole]


@pytest.mark.parametrize("name", LONG)
def test_a_frame_costs_the_same_however_long_the_open_block(name):
    def cost(parts):
        stream, source = MarkdownStream(STYLES), long_text(name, parts + 150)

        def frames(pieces):
            for piece in pieces:
                stream.feed(piece)
                stream.blocks[-1].lines(80)

        start = len(long_text(name, parts))
        frames([source[:start]])
        return calls_in(lambda: frames(source[n : n + 50] for n in range(start, len(source), 50)))

    assert cost(2000) < 1.3 * cost(200)


@pytest.mark.parametrize("tangle", TANGLES)
def test_tangled_text_takes_linear_time(tangle):
    def cost(size):
        return calls_in(lambda: drawn([tangle * (size // len(tangle)) + "end"]))

    assert cost(9000) < 3.6 * cost(3000)


@pytest.mark.parametrize("opener", ["> ", "- ", "> 1. "])
def test_past_the_nesting_limit_text_is_plain_and_whole(opener):
    first, *_, last = plain(opener * 200 + "*deep*\n\n*after*", 2000)
    assert first.endswith(opener * (200 - MAX_NESTING) + "*deep*") and last == "after"
    assert first[0] in "▎•"


def test_deep_margins_leave_room_for_the_text():
    lines = plain("".join(f"{'  ' * n}- level{n}\n" for n in range(9)), 18)
    assert [line.strip() for line in lines] == [f"• level{n}" for n in range(9)]
    assert max(map(len, lines)) <= 18


def test_a_blank_line_keeps_the_bars_beside_it():
    stream = MarkdownStream(STYLES, Segment("│ "))
    stream.feed("> a\n>\n> b\n\n> c")
    lines = [line.plain.rstrip() for block in stream.blocks for line in block.lines(20)]
    assert lines == ["│ ▎ a", "│ ▎", "│ ▎ b", "│", "│ ▎ c"]


def test_a_table_aligns_its_cells_and_wraps_only_the_wide_column():
    source = "|n|mid|note|\n|-:|:-:|-|\n|1|$|x|$|one<br>two|\n|1000|x|some more words|\n|2|"
    assert plain(source, 24) == [
        "   n │ mid │ note",
        "─────┼─────┼────────────",
        "   1 │ |x| │ one",
        "     │     │ two",
        "1000 │  x  │ some more",
        "     │     │ words",
        "   2 │     │",
    ]


@pytest.mark.parametrize(
    ("source", "shown", "link"),
    [
        ("[a](https://b.org/c)", "a (https://b.org/c)", "https://b.org/c"),
        ('![a](http://b "c")', 'a (http://b "c")', "http://b"),
        ("<me@b.org>", "me@b.org", "mailto:me@b.org"),
        ("(See https://b.org/C_(d).)", "(See https://b.org/C_(d).)", "https://b.org/C_(d)"),
        ("[a](<http://b/c d;\x1b>)", "a (http://b/c%20d;%E2%90%9B)", "http://b/c%20d;%E2%90%9B"),
        ("[a](ssh://b)", "a (ssh://b)", None),
        ("[a](file:///b)", "[a](file:///b)", None),
        ("`https://b.org`", "https://b.org", None),
    ],
)
def test_links_show_their_target_and_only_safe_ones_can_be_opened(source, shown, link):
    (line,) = drawn([source], 80)
    assert line.plain == shown
    assert {segment.style.link for segment in line.segments} - {None} == {link} - {None}


@pytest.mark.parametrize("entry", ENTRIES)
def test_markup_and_escape_sequences_stay_text(entry):
    markup = "a[/b] [bold]x [@click=app.quit]y[/] <T>"
    text = f"{markup} \x1b[2J \x1b]52;c;eA==\x07 \x9b2J \u202e &#27;[H &#x9d;0;t &#7; \tend"
    shown = "".join(line.plain for block in entry(text).blocks for line in block.lines(200))
    assert markup in shown and "end" in shown and shown.isprintable()


@pytest.mark.parametrize("entry", ENTRIES)
@pytest.mark.parametrize("character", ["中", "👨‍👩‍👧", "e\u0301\u0323", "❤️", "🇯🇵", "👍🏽"])
def test_no_character_is_cut_at_the_wrap_column(entry, character):
    blocks = entry(f"x{character * 25} {character * 3}").blocks
    for width in range(18, 22):
        lines = [line.plain for block in blocks for line in block.lines(width)]
        assert sum(line.count(character) for line in lines) == 28
        assert max(map(cell_len, lines)) <= width
        assert len({cell_len(line.split("│")[0]) for line in lines if "│" in line}) <= 1


def test_chinese_fills_the_line_and_no_line_starts_with_a_comma():
    assert plain("用 heap 就可以了，很快", 16) == ["用 heap 就可以", "了，很快"]


@pytest.mark.parametrize(
    ("source", "bold"),
    [
        ("**注意：**这是重点，**“其次”**也是。", ["注意：", "“其次”"]),
        ("见**(a)**节 ** 空", ["(a)"]),
    ],
)
def test_bold_with_no_spaces_around_it(source, bold):
    segments = inline(source, STYLES.text, STYLES)
    assert [segment.text for segment in segments if segment.style.bold and segment.text] == bold


def test_with_no_colour_code_keeps_its_backticks(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    assert "".join(segment.text for segment in inline("a `b`", STYLES.text, STYLES)) == "a `b`"
