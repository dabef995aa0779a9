"""Markdown that grows at its end, as a flat run of leaves: paragraphs, code, tables and the like.

Only the last few lines are ever parsed again. A leaf that no later text can change is handed over
and cut from the source, and a long one that is still open has its middle lines set aside.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from markdown_it.common.normalize_url import normalizeLink
from markdown_it.common.utils import normalizeReference
from markdown_it.token import Token

from zeph_tui.base.markdown import LINK_DEFINITION, parse

# A line's meaning can rest on the next one, as a table's header does.
_LINES_TO_SETTLE = 2
_OPENING_LINES = 2  # Enough to say what a leaf is.
# markdown-it is quadratic on some input, so it is never given much.
_SOME_LINES = re.compile(r"(?:.*+\n|.++){1,48}")
_LIKE_A_TABLES_RULE = re.compile(r"[\s>|:]*-[\s|:-]*")

_FENCE_MARKS = re.compile("```|~~~")
_TASK = re.compile(r"\[([ xX])\] +(?=\S)")
_ALERT = re.compile(r"\[!(note|tip|important|warning|caution)\] *(?=\n|$)", re.IGNORECASE)

_FOOTNOTE_DEFINITION = re.compile(r"^\[\^([^\s\[\]]{1,100})\]:", re.MULTILINE)
# Code is matched only to be passed over. A label before ( or [ is the text of another link.
_USE = re.compile(r"`[^`\n]*+`|(?<!\\)\[([^\[\]]{1,200}+)\](?!\(|\[[^\]])")


class Container(NamedTuple):
    """A quote, or an item of a list."""

    marker: str  # A bullet or a number; a quote has none.
    opener: str  # Source that opens one with the same indent.
    alert: str | None = None  # "note", "warning" and so on, for a quote that is one.


class Leaf(NamedTuple):
    kind: str
    info: str  # A fence's language, or a heading's tag.
    gap: bool  # Whether a blank line stands before it.
    containers: tuple[Container, ...]
    shared: int  # How many of them the leaf before is in too.
    text: str
    number: int | None = None  # A code block's, where they are shown.


class References(NamedTuple):
    """Links and footnotes that are defined apart from where they are used."""

    links: Mapping[str, Mapping[str, str]]  # By label, in the form that markdown-it reads.
    footnotes: Mapping[str, int]  # Each label's number.

    def without_definitions(self, leaves: Sequence[Leaf]) -> list[Leaf]:
        """Drop the definitions that are shown where they are used. Any other stays in view."""
        kept: list[Leaf] = []
        waiting, gap = set(self.links), False
        for leaf in leaves:
            if (definition := _definition(leaf)) and definition[0] in waiting:
                waiting.remove(definition[0])
                gap = gap or leaf.gap
            else:
                kept.append(leaf._replace(gap=bool(kept) and (gap or leaf.gap)))
                gap = False
        return kept


NO_REFERENCES = References({}, {})


class _Placed(NamedTuple):
    leaf: Leaf
    start: int
    end: int
    depths: Sequence[int]  # In a fence that holds fences: how many are open before each line.


class Outline:
    def __init__(self) -> None:
        self.unsettled: list[Leaf] = []
        # The source opens with an empty heading, which stands for all that has settled.
        self._source = "#\n"
        self._containers: tuple[Container, ...] = ()  # Those around that heading.
        self._set_aside = ""  # The middle of the first unsettled leaf.

    def extend(self, text: str) -> Iterator[Leaf]:
        """Yield the leaves that this text settles."""
        for piece in _SOME_LINES.findall(text):
            self._source += piece
            yield from self._settle()

    def _settle(self) -> list[Leaf]:
        lines = self._source.split("\n")
        placed = list(_leaves(parse(self._source), self._containers))[1:]
        leaves = [each.leaf for each in placed]
        if self._set_aside:
            *opening, rest = leaves[0].text.split("\n", _opening_rows(leaves[0]))
            leaves[0] = leaves[0]._replace(text="\n".join([*opening, self._set_aside + rest]))
        done = sum(each.end + _LINES_TO_SETTLE < len(lines) for each in placed[:-1])
        self.unsettled = leaves[done:]
        tail = 1
        if placed:
            leaf, start, end, _ = placed[-1]
            tail = start + 1 if leaf.kind == "empty" else end
        lines[tail:-1] = _without_long_gaps(lines[tail:-1])
        if done:
            self._set_aside = ""
        if placed:
            self._shorten(placed[done], lines)
        if done:
            leaf, _, end, _ = placed[done - 1]
            self._containers = leaf.containers[:-1] if leaf.kind == "empty" else leaf.containers
            lines[:end] = ["".join(container.opener for container in self._containers) + "#"]
        self._source = "\n".join(lines)
        return leaves[:done]

    def _shorten(self, placed: _Placed, lines: list[str]) -> None:
        leaf, start, end, depths = placed
        first = start + _OPENING_LINES
        last = min(end, len(lines) - 1) - _LINES_TO_SETTLE - 1
        if last <= first or leaf.kind == "empty":
            return
        if leaf.kind == "text" and _LIKE_A_TABLES_RULE.fullmatch(lines[last]):
            return  # The line that would come before it might pass for a header.
        if leaf.kind == "fence" and _FENCE_MARKS.search(lines[last]):
            return  # Whether it opens or closes can rest on the line before it.
        if depths and (
            depths[first - start] != depths[last - start] or _FENCE_MARKS.search(lines[first - 1])
        ):
            return
        rows = leaf.text.split("\n")[_opening_rows(leaf) :]
        if len(rows) > last - first and (leaf.kind != "code_block" or rows[last - first].strip()):
            self._set_aside += "".join(f"{row}\n" for row in rows[: last - first])
            del lines[first:last]


def _without_long_gaps(lines: list[str]) -> list[str]:
    """Keep two of each run of blank lines."""
    runs = groupby(lines, lambda line: "".join(line.split()))
    return [line for text, run in runs for line in islice(run, None if text.strip(">") else 2)]


def _opening_rows(leaf: Leaf) -> int:
    return _OPENING_LINES - (leaf.kind == "fence")


def _leaves(tokens: list[Token], resumed: tuple[Container, ...]) -> Iterator[_Placed]:
    containers: list[Container] = []
    indents = [0]
    shared, before = 0, 0
    for n, token in enumerate(tokens):
        kind, info, text = token.type, token.info, token.content
        if kind in ("blockquote_open", "list_item_open"):
            indents.append(token.meta.get("indent", 0))
            is_resumed = not before and len(containers) < len(resumed)
            width = indents[-1] - indents[-2]
            containers.append(resumed[len(containers)] if is_resumed else _container(token, width))
            if tokens[n + 1].nesting >= 0:
                continue
            kind, info = "empty", ""
        elif kind in ("blockquote_close", "list_item_close"):
            del containers[-1], indents[-1]
            shared = min(shared, len(containers))
            continue
        elif kind in ("paragraph_open", "heading_open"):
            kind, info, text = "text", token.tag, tokens[n + 1].content
            if info == "p" and containers and tokens[n - 1].nesting > 0:
                containers[-1], text = _marked(containers[-1], text)
        elif token.nesting or kind == "inline":
            continue
        start, end = token.map or (0, 0)
        if token.type == "list_item_open":
            end = start + 1  # Not the blank line after it.
        leaf = Leaf(kind, info, start > before, tuple(containers), shared, text)
        yield _Placed(leaf, start, end, token.meta.get("depths", ()))
        shared, before = len(containers), end


def _marked(container: Container, text: str) -> tuple[Container, str]:
    """Move a task's box, or an alert's kind, from the first words to the container."""
    if container.marker and (task := _TASK.match(text)):
        marker = container.marker.removeprefix("• ") + ("☐ " if task[1] == " " else "☑ ")
        return container._replace(marker=marker), text[task.end() :]
    if not container.marker and (alert := _ALERT.match(text)):
        title = f"**{alert[1].title()}**"
        return container._replace(alert=alert[1].lower()), title + text[alert.end() :]
    return container, text


def _container(token: Token, width: int) -> Container:
    if token.type == "blockquote_open":
        return Container("", "> ")
    opener = "1" * min(width - 2, 9) + "." if width > 2 else "-"
    return Container(f"{token.info}{token.markup} " if token.info else "• ", opener.ljust(width))


def references_in(leaves: Sequence[Leaf]) -> References:
    """Return what is both defined and used. The first definition of a label counts."""
    links = dict(filter(None, map(_definition, reversed(leaves))))
    prose = [leaf.text for leaf in leaves if leaf.kind in ("text", "table") and "[" in leaf.text]
    notes = {f"^{label}" for text in prose for label in _FOOTNOTE_DEFINITION.findall(text)}
    used = dict.fromkeys(label for text in prose for label in _USE.findall(text))
    return References(
        {label: links[label] for label in map(normalizeReference, used) if label in links},
        {label[1:]: n for n, label in enumerate(filter(notes.__contains__, used), 1)},
    )


def _definition(leaf: Leaf) -> tuple[str, dict[str, str]] | None:
    if leaf.kind != "definition" or not (match := LINK_DEFINITION.match(leaf.text)):
        return None
    link = {"href": normalizeLink(match["target"]), "title": match["title"] or ""}
    return normalizeReference(match["label"]), link
