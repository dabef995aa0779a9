"""Emphasis, code, links and formulas within a line. Raw HTML is shown as the text that it is."""

import os
import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token
from rich.segment import Segment
from rich.style import Style

from zeph_tui.base.text import compiled_late, printable
from zeph_tui.ui.render.flow import Cutter
from zeph_tui.ui.render.latex import formula_at, on_one_line
from zeph_tui.ui.render.outline import NO_REFERENCES, References
from zeph_tui.ui.render.styles import Styles

_EMPHASIS = {"strong": Style(bold=True), "em": Style(italic=True), "s": Style(strike=True)}
_UNDERLINE = Style(underline=True)
_MARKUP = re.compile(r"[\n\t\\`*_~\[<&$]|://")
_LITERAL = re.compile(
    r"""\\[^*_`|#~<>$\n]                        # LaTeX and Windows paths
      | (?<=[0-9A-Za-z])\*(?=[0-9A-Za-z])       # 2*3*4
      | (?<=[0-9A-Za-z])\*\*(?=[0-9])           # x**2
      | __[a-z][a-z0-9_]*__                     # __init__
      | (?<=\w/)_+ | (?<=/)_+(?=[^\W_]+_*/)     # docs/_build_/a
      | (?<=/)\*(?=/|\.\w) | (?<=/)\*\*(?=/)    # src/*/a, src/**/*.py
      | <(pre|code|kbd|samp|tt|script|style|textarea)\b (?s:.{0,1000}?) </\1>
      | <!-- (?s:.{0,1000}?) -->
      | <[A-Za-z][\w:-]*+ (?: \s++ [\w:@.-]++ (?: = (?:"[^"]*+"|'[^']*+') )?+ )++ \s*+ /?>
    """,
    re.VERBOSE,
)
# In a Windows path a backslash escapes nothing, whatever follows it.
_PATH_STEP = re.compile(r"\\(?:_+|\*(?!\*)|[#~<$])?")
_PATH_SO_FAR = re.compile(
    r"""(?: (?: \b[A-Za-z]: | %\w+% | \$env:\w+ | \bHK[A-Z_]+:? | (?<![\w.])(?:\.\.?|~) )
            (?: \\ [^\s\\]*+ (?: [ ][A-Z(][^\s\\]*+ )*+ )*+
          | \\ [^\W_] \S*+
        ) \Z""",
    re.VERBOSE,
)
_PATH_GOES_ON = re.compile(r"\\[\w$#~][\w.-]*+\\[^\W_]")
_MAX_PATH_LENGTH = 260
_FOOTNOTE = re.compile(r"\[\^([^\s\[\]]{1,100})\](:?)")
# What a terminal may be asked to open. Other schemes can run programs or read files.
_SAFE_TARGET = re.compile(r"(?:https?://|mailto:)[!-~]{1,2000}", re.IGNORECASE)
_BARE_ADDRESS = re.compile(
    r"(\bhttps?://(?:[\w.,;:!?/#=&%+~@$-]|\(\w*\))*(?:[\w/#=]|\(\w*\)))", re.ASCII
)
_UNSPACED = compiled_late("[\u3001-\u9fff\uac00-\ud7af\uff01-\uff5e]")
_PAIRS = (("[", "]"), ("(", ")"))


def _is_whole(text: str) -> bool:
    is_even = not any(text.count(mark) % 2 for mark in ("`", "**", "*", "~~", "$$"))
    return is_even and all(text.count(left) <= text.count(right) for left, right in _PAIRS)


# Markup cannot span two pieces. In return no text, however tangled, takes long to parse.
PROSE_CUTTER = Cutter(1000, 3000, re.compile(r"\n(?=\S)|[.!?] (?=[^\s\d])|。(?=\w)"), _is_whole)


def inline(
    source: str, style: Style, styles: Styles, references: References = NO_REFERENCES
) -> list[Segment]:
    if not _MARKUP.search(source):
        return [Segment(source, style)]
    tokens: list[Token] = []
    known = {"references": references.links, "footnotes": references.footnotes}
    _PARSER.inline.parse(source, _PARSER, known if any(references) else {}, tokens)
    return list(_segments(tokens, style, styles))


def _segments(tokens: Sequence[Token], style: Style, styles: Styles) -> Iterator[Segment]:
    stack, link = [style], 0
    for n, token in enumerate(tokens):
        style = stack[-1]
        if token.type == "link_open":
            stack.append(linked(style, str(token.attrs["href"]), styles))
            link = n
        elif token.nesting > 0:
            stack.append(style + _EMPHASIS[token.tag])
        elif token.nesting < 0:
            stack.pop()
            if token.type == "link_close" and token.markup != "autolink":
                yield from _target(tokens[link], tokens[link + 1 : n], styles)
        elif token.type == "image":
            label = token.children or []
            yield from _segments(label, linked(style, str(token.attrs["src"]), styles), styles)
            yield from _target(token, label, styles)
        elif token.type in ("softbreak", "hardbreak"):
            yield Segment("\n", style)
        elif token.type == "footnote":
            yield Segment(token.content, style + styles.accent)
        elif token.type == "code_inline":
            mark = token.markup if os.environ.get("NO_COLOR") else ""  # Nothing else would show it.
            yield Segment(mark + _shown(token.content) + mark, style + styles.inline_code)
        elif style.underline or "://" not in token.content:
            yield Segment(_shown(token.content), style)
        else:
            for place, part in enumerate(_BARE_ADDRESS.split(_shown(token.content))):
                yield Segment(part, linked(style, part, styles) if place % 2 else style)


def _shown(text: str) -> str:
    """Entities and addresses are decoded after the source was cleaned."""
    return text if text.isprintable() else printable(text)


def linked(style: Style, target: str, styles: Styles) -> Style:
    link = Style(link=target) if _SAFE_TARGET.fullmatch(target) else None
    return style + styles.accent + _UNDERLINE + link


def _target(link: Token, label: Sequence[Token], styles: Styles) -> Iterator[Segment]:
    """Always show where a link leads, since its label can lie and not every terminal has links."""
    target = str(link.attrs.get("href") or link.attrs.get("src") or "")
    if target == "".join(token.content for token in label):
        target = ""
    title = link.attrs.get("title")
    if words := " ".join(filter(None, [target, f'"{title}"' if title else ""])):
        yield Segment(f" ({_shown(words)})", styles.muted)


def _formula(state: StateInline, silent: bool) -> bool:
    source = formula_at(state.src, state.pos, state.posMax)
    return source is not None and _consume(state, source, on_one_line(source), silent)


def _literal(state: StateInline, silent: bool) -> bool:
    """Keep the characters that models mean literally and CommonMark would swallow."""
    match = _LITERAL.match(state.src, state.pos, state.posMax)
    return match is not None and _consume(state, match[0], match[0], silent)


def _path(state: StateInline, silent: bool) -> bool:
    source, at = state.src, state.pos
    if not (step := _PATH_STEP.match(source, at, state.posMax)) or source.startswith("\\", at + 1):
        return False
    is_begun = _PATH_SO_FAR.search(source, max(at - _MAX_PATH_LENGTH, 0), at)
    is_path = bool(is_begun or _PATH_GOES_ON.match(source, at))
    return is_path and _consume(state, step[0], step[0], silent)


def _footnote(state: StateInline, silent: bool) -> bool:
    """One that is not defined stays as it is: it may be a pattern, such as [^0-9]."""
    match = _FOOTNOTE.match(state.src, state.pos, state.posMax)
    if not match or not (number := state.env.get("footnotes", {}).get(match[1])):
        return False
    if not silent:
        state.push("footnote", "", 0).content = f"[{number}]"
    begins_line = state.src[state.pos - 1 : state.pos] in ("", "\n")
    state.pos = match.end() if begins_line else match.start(2)
    return True


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark wants spaces around a span that ends in punctuation. CJK text has none."""
    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[max(start - 1, 0) : start], state.src[state.pos : state.pos + 1]
    if state.src[start] == "*" and _UNSPACED.search(before + after):
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = bool(after.strip()), bool(before.strip())
    return True


def _consume(state: StateInline, source: str, shown: str, silent: bool) -> bool:
    state.pending += "" if silent else shown
    state.pos += len(source)
    return True


_PARSER = MarkdownIt("js-default", {"maxNesting": 8})
_PARSER.inline.ruler.before("escape", "formula", _formula)
_PARSER.inline.ruler.before("escape", "path", _path)
_PARSER.inline.ruler.before("escape", "literal", _literal)
_PARSER.inline.ruler.before("link", "footnote", _footnote)
_PARSER.inline.ruler.at("emphasis", _emphasis)
