"""CommonMark, bent where it would swallow characters that models mean literally."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

_LITERAL = re.compile(
    r"""\\[^*_`|#~<>$\n]                        # LaTeX and Windows paths
      | (?<=[0-9A-Za-z])\*(?=[0-9A-Za-z])       # 2*3*4
      | (?<=[0-9A-Za-z])\*\*(?=[0-9])           # x**2
      | __[a-z][a-z0-9_]*__                    # __init__
    """,
    re.VERBOSE,
)
_CODE_SPAN = re.compile(r"(`+).+?\1")
_PIPE = re.compile(r"(?<!\\)\|")


def new_parser() -> MarkdownIt:
    # A reference definition would vanish, and could change blocks that are already drawn.
    parser = MarkdownIt("js-default").disable("reference")
    parser.inline.ruler.before("escape", "literal", _literal)
    return parser


def _literal(state: StateInline, silent: bool) -> bool:
    match = _LITERAL.match(state.src, state.pos, state.posMax)
    if match:
        state.pending += "" if silent else match[0]
        state.pos = match.end()
    return match is not None


_PARSER = new_parser()


def parse(source: str) -> list[Token]:
    """Parse, keeping the text of a table row that has more pipes than the table has columns."""
    tokens = _PARSER.parse(source)
    lines = source.split("\n")
    columns = 0
    for token in tokens:
        if token.type in ("table_open", "th_open"):
            columns = columns + 1 if token.type == "th_open" else 0
        elif token.type == "tr_open" and token.map and columns:
            lines[token.map[0]] = _mended_row(lines[token.map[0]], columns)
    mended = "\n".join(lines)
    return tokens if mended == source else _PARSER.parse(mended)


def _mended_row(row: str, columns: int) -> str:
    row = _CODE_SPAN.sub(lambda span: _PIPE.sub(r"\\|", span[0]), row.rstrip())
    cells = _PIPE.split(row)
    if not cells[-1]:
        cells.pop()
    last = columns - bool(cells[0].strip("> \t"))  # A leading pipe opens no cell.
    return "|".join([*cells[:last], "\\|".join(cells[last:])]) + "|"
