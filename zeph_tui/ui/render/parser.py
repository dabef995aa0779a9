"""CommonMark's block structure, with tables, formulas and a limit on nesting."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, table
from markdown_it.token import Token

DEEPEST = 20  # A quote is one level and a list two. What lies deeper is shown as plain lines.

# At the start of a line: a whole formula, or the first line of one.
_FORMULA = re.compile(
    r"""\$\$ (?: (?:(?!\$\$).)++ \$\$ [.,]? | (?!.*\$\$) (?:.*[\\^=].*+)? ) \s*$
      | \\\[ (?: (?:(?!\\\]).)++ \\\] [.,]? | (?!.*\\\]) (?:.*[\\^=].*+)? ) \s*$
      | \\begin\{(?P<name>(?:align|equation|gather)(?:ed|\*)?|cases|[bpv]matrix)\}
    """,
    re.VERBOSE,
)


def parse(source: str) -> list[Token]:
    """Return the blocks of printable text. What is inside a line is left to `inline`."""
    tokens: list[Token] = []
    _PARSER.block.parse(source, _PARSER, {}, tokens)
    return tokens


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """markdown-it's own limit drops the text. This also notes the indent of a list item's text."""
    if state.tokens and state.tokens[-1].type == "list_item_open":
        state.tokens[-1].meta["indent"] = state.blkIndent
    return state.level >= DEEPEST and _take(state, "plain", start, start + 1)


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Keep the rows as text. markdown-it drops cells past the last column, and splits code."""
    if not table(state, start, end, True):
        return False
    if silent:
        return True
    interrupters = _PARSER.block.ruler.getRules("blockquote")
    line, outer, state.parentType = start + 2, state.parentType, "table"
    while _goes_on(state, line, end) and not any(r(state, line, end, True) for r in interrupters):
        line += 1
    state.parentType = outer
    return _take(state, "table", start, line)


def _formula(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A formula's lines can look like lists and headings, so it is a block of its own."""
    first = _text_of(state, start)
    match = None if state.is_code_block(start) else _FORMULA.match(first)
    if silent or not match:
        return bool(match)
    closer = rf"\end{{{match['name']}}}" if match["name"] else "$$" if first[0] == "$" else r"\]"
    line, text = start + 1, first[2:]
    while closer not in text and _goes_on(state, line, end):
        if (text := _text_of(state, line)).startswith("```"):
            break
        line += 1
    return _take(state, "formula", start, line)


def _text_of(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def _goes_on(state: StateBlock, line: int, end: int) -> bool:
    return line < end and not state.isEmpty(line) and state.sCount[line] >= state.blkIndent


def _take(state: StateBlock, kind: str, start: int, end: int) -> bool:
    token = state.push(kind, "", 0)
    token.content = "\n".join(_text_of(state, line) for line in range(start, end))
    token.map, state.line = [start, end], end
    return True


# A reference definition would vanish, and could change blocks that are already drawn.
_PARSER = MarkdownIt("js-default").disable(["reference", "html_block"])
_PARSER.block.ruler.at("table", _table, {"alt": ["paragraph"]})
_PARSER.block.ruler.before("table", "too_deep", _too_deep)
_PARSER.block.ruler.before("fence", "formula", _formula, {"alt": ["paragraph", "blockquote"]})
