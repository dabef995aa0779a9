"""What a reply says is what is shown and what is copied."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.text import Text

from tests.ui.test_render import FRAGMENTS, drawn, plain
from zeph_tui.base.markdown import code_blocks
from zeph_tui.ui.render.lines import wrapped
from zeph_tui.ui.render.markdown import MarkdownStream
from zeph_tui.ui.render.styles import STYLES

MORE_FRAGMENTS = [
    *["```markdown\n", "\n```\n", "\n```sh\n", "~~~\n", "Run:\n", "<pre>", "</pre>", "<div>\n"],
    *["<!--", "-->", "[a]: http://b\n", "[a] ", "[^n]", "\n[^n]: so", "[ ] ", "[!NOTE]\n", "\t"],
]
README = "# Tool\n\n```sh\npip install tool\n```\n\nThen run:\n```\ntool\n```\n\nDone."


def numbered(pieces):
    stream = MarkdownStream(STYLES, first_number=1)
    for piece in pieces:
        stream.feed(piece)
        list(stream.blocks)  # As a frame would.
    stream.close()
    return [line for block in stream.blocks for line in block.lines(200)]


def copied(lines):
    return "".join(line.copied(line.start, line.end) + line.joint for line in lines)


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(FRAGMENTS + MORE_FRAGMENTS * 2), max_size=40).map("".join),
    st.lists(st.integers(0, 250)),
)
def test_in_any_chunking_the_numbers_shown_are_those_of_the_blocks_taken_out(source, cuts):
    lines = numbered(source[a:b] for a, b in pairwise([0, *sorted(cuts), None]))
    assert lines == numbered([source])
    labels = [line.plain for line in lines if not line.joint and line.start == line.end]
    numbers = [label.partition("[")[2].partition("]")[0] for label in labels]
    assert numbers == [str(n + 1) for n in range(len(code_blocks(source)))]


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("markdown", README),
        ("md", "\n\n".join([README] * 30)),
        ("markdown", "```markdown\n```js\nlet a\n```\n```"),
        ("bash", "cat >README.md <<END\n```python\nimport tool\n```\nEND"),
        ("", "Example:\n```json\n{}\n```"),
    ],
    ids=["readme", "long", "twice", "heredoc", "bare"],
)
def test_a_fence_may_hold_fences(language, code):
    source = f"```{language}\n{code}\n```\n\nAnd:\n\n```c\nint a;\n```"
    assert code_blocks(source) == [code, "int a;"]
    assert copied(numbered(source.splitlines(keepends=True))) == f"{code}\n\nAnd:\n\nint a;\n"


def test_code_blocks_in_a_row_stand_apart_under_their_numbers():
    lines = numbered(["```sh\na\n```\n```\nb\n```\n- c\n\n      d"])
    shown = [line.plain.strip() for line in lines]
    assert shown == ["[1] sh", "a", "", "[2]", "b", "• c", "", "[3]", "d"]


def test_a_long_line_of_code_is_marked_and_copied_whole():
    lines = drawn(["```\n0123456789abcdef\nend\n```"], 12)
    assert [line.plain.rstrip() for line in lines] == [" 0123456789↩", " abcdef", " end"]
    assert copied(lines) == "0123456789abcdef\nend\n"


@pytest.mark.parametrize("width", [6, 9, 40])
def test_a_tab_is_copied_as_a_tab(width):
    code = "all:\n\tcc -o\ta.c\n\t\t    x"
    assert copied(drawn([f"```make\n{code}\n```"], width)) == f"{code}\n"


def test_tabs_line_up_in_any_text():
    lines = wrapped(Text("a\tb\n中\tc\tdone"), 40)
    assert [line.plain for line in lines] == ["a   b", "中  c   done"]
    assert copied(lines) == "a\tb\n中\tc\tdone\n"
    assert copied(drawn(["a\t`b\tc`"])) == "a\tb\tc\n"


@pytest.mark.parametrize(
    "text",
    [
        r"E:\site\_build and C:\_a_\__pycache__\*.pyc",
        r"C:\Program Files (x86)\_old\#1\~tmp and C:\$Recycle.Bin",
        r"\\host\share\_x, %APPDATA%\_y, .\_z, docs\_build\html and C:\Users\<name>",
        "C:\\dir\\\nnext",
        "src/*/a/*.py, src/**/b/**/c and docs/_a_/b",
        "<pre>**a**</pre>",
        "<pre>\n  # a *b*\n\n    - c &amp;\n</pre>",
        '<div class="a">\n    <p>*b*</p>\n</div>',
        'Use <code>*a* &lt;</code> or <a href="_b_?c&amp;d">, <!-- *e* -->',
        "[^0-9] and a[b][c]",
    ],
)
def test_paths_patterns_and_html_are_shown_as_written(text):
    assert plain(text, 200) == text.split("\n")


def test_escapes_and_emphasis_beside_paths_still_work():
    assert plain(r"**C:\a\** snake\_case\_name **src/**.", 80) == ["C:\\a\\ snake_case_name src/."]


def test_html_hides_no_code():
    assert code_blocks("<details>\n```sh\nls\n```\n</details>\n<script>\n```\nb\n```") == [
        "ls",
        "b",
    ]


def test_reference_links_and_footnotes():
    source = (
        "See [the docs][D], [d] and `[e]`.[^why]\n\n"
        '[d]: https://b.org "B"\n[e]: https://e.org\n\n[^why]: Because.'
    )
    assert plain(source, 100) == [
        'See the docs (https://b.org "B"), d (https://b.org "B") and [e].[1]',
        *["", "[e]: https://e.org", "", "[1] Because."],
    ]


def test_tasks_and_alerts():
    source = "- [ ] a\n- [x] b\n1. [X] c\n\n> [!WARNING]\n> Hot.\n\n[x] d"
    assert plain(source) == ["☐ a", "☑ b", "1. ☑ c", "", "▎ Warning", "▎ Hot.", "", "[x] d"]
    assert drawn([source])[5].segments[0].style == STYLES.warning


def test_a_table_breaks_no_word_while_another_column_has_room():
    source = "|name|note|\n|-|-|\n|a_very_long_identifier_name|it is one of the few we do use|"
    assert plain(source)[2:] == [
        "a_very_long_identifier_name │ it is one",
        "                            │ of the few",
        "                            │ we do use",
    ]
