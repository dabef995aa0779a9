"""The blocks of a Markdown text: CommonMark's, with tables, formulas and a limit on nesting.

The screen and the commands that take out code both read these, so they number the same blocks.
"""

import re

from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.rules_block import StateBlock, fence, table
from markdown_it.token import Token

from zeph_tui.base.text import printable

MAX_NESTING = 20  # A quote is one level and a list two. What lies deeper is shown as plain lines.
CODE_KINDS = ("fence", "code_block")
LINK_DEFINITION = re.compile(
    r"""\[ (?P<label>[^\[\]^][^\[\]]{0,200}+) \]: \s*+ <?(?P<target>[^\s<>]++)>?
        (?: \s++ ["'(] (?P<title>.*) ["')] )? \s*$""",
    re.VERBOSE,
)

_FENCE = re.compile(r"(`{3,}+|~{3,}+)\s*+([^`\s]*+)[^`]*$")
_MARKDOWN = ("markdown", "md", "mdx", "gfm")
_HTML = re.compile(
    rf"<(?P<raw>pre|script|style|textarea)[\s>]|<!--|</?(?:{'|'.join(block_names)}|svg)(?:[\s/>]|$)"
    r"|<!doctype|<\?xml",
    re.IGNORECASE,
)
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


def code_blocks(markdown: str) -> list[str]:
    """Return the fenced and the indented code, in order. The first is block 1."""
    tokens = parse(printable(markdown))
    return [token.content.removesuffix("\n") for token in tokens if token.type in CODE_KINDS]


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """markdown-it's own limit drops the text. This also notes the indent of a list item's text."""
    if state.tokens and state.tokens[-1].type == "list_item_open":
        state.tokens[-1].meta["indent"] = state.blkIndent
    return state.level >= MAX_NESTING and _push_block(state, "plain", start, start + 1)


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
    return _push_block(state, "table", start, line)


def _fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Let a fence hold others of its own length, as models write a README or a heredoc."""
    opening = _fence_at(state, start)
    if silent or not opening:
        return bool(opening)
    marker, language = opening[1], opening[2].lower()
    line, depths = start + 1, [0, 0]  # How many inner fences are open as each line begins.
    while line < end and _is_inside(state, line):
        depth, inner = depths[-1], _fence_at(state, line)
        if inner and inner[1].startswith(marker):
            if inner[2]:  # The same language again is a block that was begun twice.
                depth += language in _MARKDOWN or inner[2].lower() != language
            elif depth:
                depth -= 1
            elif language in _MARKDOWN and _introduces_code(state, line, end):
                depth += 1
            else:
                break
        depths.append(depth)
        line += 1
    if not any(depths):
        return fence(state, start, end, False)
    state.line = line + (line < end and _is_inside(state, line))
    token = state.push("fence", "code", 0)
    token.info, token.markup, token.map = opening[0][len(marker) :], marker, [start, state.line]
    token.content = state.getLines(start + 1, line, state.sCount[start], True)
    token.meta["depths"] = depths
    return True


def _fence_at(state: StateBlock, line: int) -> re.Match[str] | None:
    match = _FENCE.match(state.src, state.bMarks[line] + state.tShift[line], state.eMarks[line])
    return match if match and not state.is_code_block(line) else None


def _introduces_code(state: StateBlock, line: int, end: int) -> bool:
    """A bare fence opens a block if it is led up to, and text follows it at once."""
    before = _text_of(state, line - 1).rstrip()
    is_led_up_to = not before or before.endswith(":") or before.startswith("##")
    return is_led_up_to and _goes_on(state, line + 1, end) and not _fence_at(state, line + 1)


def _html(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """HTML is kept as written. Unlike CommonMark's, it never swallows a fence."""
    match = _HTML.match(state.src, state.bMarks[start] + state.tShift[start], state.eMarks[start])
    if not match or state.is_code_block(start):
        return False
    if silent:
        return True
    closer = f"</{match['raw'].lower()}>" if match["raw"] else "-->" if match[0] == "<!--" else None
    line = start + 1
    while line < end and _is_inside(state, line) and not _fence_at(state, line):
        if closer in _text_of(state, line - 1).lower() if closer else state.isEmpty(line):
            break
        line += 1
    _push_block(state, "html", start, line)
    state.tokens[-1].content = state.getLines(start, line, state.blkIndent, False)
    return True


def _definition(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """markdown-it's own rule leaves no token, so a definition that nothing uses would vanish."""
    is_one = LINK_DEFINITION.match(_text_of(state, start)) is not None
    return is_one and _push_block(state, "definition", start, start + 1)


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
    return _push_block(state, "formula", start, line)


def _text_of(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def _goes_on(state: StateBlock, line: int, end: int) -> bool:
    return line < end and not state.isEmpty(line) and state.sCount[line] >= state.blkIndent


def _is_inside(state: StateBlock, line: int) -> bool:
    return state.isEmpty(line) or state.sCount[line] >= state.blkIndent


def _push_block(state: StateBlock, kind: str, start: int, end: int) -> bool:
    token = state.push(kind, "", 0)
    token.content = "\n".join(_text_of(state, line) for line in range(start, end))
    token.map, state.line = [start, end], end
    return True


_INTERRUPTS = ["paragraph", "blockquote"]
_PARSER = MarkdownIt("js-default")
_PARSER.block.ruler.at("fence", _fence, {"alt": [*_INTERRUPTS, "list"]})
_PARSER.block.ruler.at("html_block", _html, {"alt": _INTERRUPTS})
_PARSER.block.ruler.at("reference", _definition)
_PARSER.block.ruler.at("table", _table, {"alt": ["paragraph"]})
_PARSER.block.ruler.before("table", "too_deep", _too_deep)
_PARSER.block.ruler.before("fence", "formula", _formula, {"alt": _INTERRUPTS})
