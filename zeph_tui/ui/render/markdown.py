"""Markdown as lines. Raw HTML and link targets are shown as the text that they are."""

from dataclasses import dataclass

from markdown_it.tree import SyntaxTreeNode
from rich import box
from rich.console import JustifyMethod
from rich.segment import Segment
from rich.style import Style
from rich.table import Table
from rich.text import Text

from zeph_tui.text import printable
from zeph_tui.ui.render.code import code_lines
from zeph_tui.ui.render.inks import Inks
from zeph_tui.ui.render.lines import BLANK, CONSOLE, NARROWEST, Line, line_of, prefixed, wrapped
from zeph_tui.ui.render.parser import parse

_EMPHASIS = {"strong": Style(bold=True), "em": Style(italic=True), "s": Style(strike=True)}
_UNDERLINE = Style(underline=True)
_ALIGNMENTS: dict[object, JustifyMethod] = {
    "text-align:right": "right",
    "text-align:center": "center",
}
_NARROWEST_COLUMN = 6


def markdown_lines(source: str, width: int, inks: Inks, *, growing: bool = False) -> list[Line]:
    try:
        return _Painter(inks, growing).children(SyntaxTreeNode(parse(source)), width)
    except RecursionError:
        return wrapped(Text.assemble((source, inks.text)), width)


@dataclass
class _Painter:
    inks: Inks
    growing: bool

    def children(self, parent: SyntaxTreeNode, width: int) -> list[Line]:
        lines: list[Line] = []
        previous: SyntaxTreeNode | None = None
        for node in parent.children:
            if previous and previous.map and node.map and previous.map[1] < node.map[0]:
                lines.append(BLANK)
            lines += self.block(node, max(width, NARROWEST))
            previous = node
        return lines

    def block(self, node: SyntaxTreeNode, width: int) -> list[Line]:
        inks = self.inks
        match node.type:
            case "paragraph":
                return wrapped(self.inline(node, inks.text), width)
            case "heading":
                style = inks.heading + _UNDERLINE if node.tag == "h1" else inks.heading
                return wrapped(self.inline(node, style), width)
            case "fence" | "code_block":
                language = next(iter(node.info.split()), "").lower()
                code = node.content.removesuffix("\n")
                return code_lines(code, language, width, inks, growing=self.growing)
            case "list_item":
                marker = f"{node.info}{node.markup} " if node.info else "• "
                body = self.children(node, width - len(marker)) or [BLANK]
                return prefixed(body, Segment(marker, inks.accent), copied=True)
            case "blockquote":
                bar = Segment("▎ ", inks.muted)
                return prefixed(self.children(node, width - 2) or [BLANK], bar, bar)
            case "hr":
                return [Line((Segment("─" * width, inks.border),))]
            case "table":
                return self.table(node, width)
        return self.children(node, width)

    def inline(self, node: SyntaxTreeNode, style: Style) -> Text:
        text = Text()
        for child in node.children:
            match child.type:
                case "text":
                    # Entities were decoded after the text was cleaned.
                    text.append(printable(child.content), style)
                case "code_inline":
                    text.append(child.content, style + self.inks.inline_code)
                case "softbreak" | "hardbreak":
                    text.append("\n")
                case "link" | "image":
                    label = self.inline(child, style + self.inks.accent + _UNDERLINE)
                    target = str(child.attrs.get("href") or child.attrs.get("src") or "")
                    text.append_text(label)
                    if target and target != label.plain and child.markup != "autolink":
                        text.append(f" ({target})", self.inks.muted)
                case kind:
                    text.append_text(self.inline(child, style + _EMPHASIS.get(kind)))
        return text

    def table(self, node: SyntaxTreeNode, width: int) -> list[Line]:
        head, *body = (row.children for section in node.children for row in section.children)
        titles = [self.inline(cell, self.inks.strong) for cell in head]
        rows = [[self.inline(cell, self.inks.text) for cell in row] for row in body]
        if width < len(head) * (_NARROWEST_COLUMN + 3):
            return self.records(titles, rows, width)
        table = Table(
            box=box.MINIMAL, border_style=self.inks.border, show_edge=False, pad_edge=False
        )
        for title, cell in zip(titles, head, strict=True):
            justify = _ALIGNMENTS.get(cell.attrs.get("style"), "left")
            table.add_column(title, justify=justify, overflow="fold")
        for row in rows:
            table.add_row(*row)
        options = CONSOLE.options.update(width=width)
        return [line_of(line) for line in CONSOLE.render_lines(table, options, pad=False)]

    def records(self, titles: list[Text], rows: list[list[Text]], width: int) -> list[Line]:
        """Show a table that is too wide as one `title: value` line a cell."""
        lines: list[Line] = []
        for row in rows or [[Text()] * len(titles)]:
            for title, cell in zip(titles, row, strict=False):
                lines += wrapped(Text.assemble(title, ": ", cell), width)
            lines.append(BLANK)
        return lines[:-1]
