"""Choosing what of a message to copy. It comes from the source, never from the screen."""

from zeph_tui.errors import UserError
from zeph_tui.text import counted, printable


def code_blocks(markdown: str) -> list[str]:
    from zeph_tui.ui.render.parser import parse

    tokens = parse(printable(markdown))
    return [t.content.removesuffix("\n") for t in tokens if t.type in ("fence", "code_block")]


def part_to_copy(markdown: str, block: int | None) -> tuple[str, str]:
    """Return a message or one of its code blocks, and what to call it."""
    if block is None:
        return printable(markdown), "Message"
    blocks = code_blocks(markdown)
    if not 1 <= block <= len(blocks):
        raise UserError(
            f"That message has {counted(len(blocks), 'code block')}, so no number {block}."
        )
    return blocks[block - 1], f"Code block {block}"
