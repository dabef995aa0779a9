"""Diffs and commands exactly as they are, with nothing in them that the eye could miss."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from zeph_tui.base.text import counted, encodable, one_line
from zeph_tui.ui.render.lines import Block, Line, broken, prefixed, wrapped
from zeph_tui.ui.render.styles import STYLES
from zeph_tui.ui.transcript.entries import BAR, GAP, Fixed, Fold, marked, with_outcome

if TYPE_CHECKING:
    from zeph_tui.project.checkpoints.patches import Diff, Patch

_LINES_PER_BLOCK = 40
_MAX_FILES = 6

_FILE_NAMES = re.compile(r"(?m)^--- .*\n\+\+\+ .*\n(?=@@)")
_NOT_PLAIN = re.compile(r"([^\t\n -~])")


def diff_entry(patches: Sequence["Patch"]) -> Fixed:
    """Each file is laid out only when it comes into view."""
    blocks = [GAP, _heading(f"{counted(len(patches), 'file')} changed", STYLES.strong, patches)]
    return Fixed([*blocks, GAP, *patch_blocks(patches)] if patches else blocks)


def patch_blocks(patches: Sequence["Patch"]) -> list[Block]:
    blocks = []
    for patch in patches:
        blocks += [GAP, _heading(_name_of(patch), STYLES.heading, [patch])]
        blocks += diff_blocks(patch.hunks)
    return blocks[1:]


def changes_blocks(diff: "Diff", folds: Mapping[int, Fold]) -> list[Block]:
    """List the first few files that a turn changed. Each unfolds to its diff."""
    patches, others = diff.patches, diff.other_files
    if not (count := diff.file_count):
        return []
    blocks = [GAP, _heading(f"{counted(count, 'file')} changed", STYLES.strong, patches)]
    for n, patch in enumerate(patches[:_MAX_FILES]):
        fold = folds[n]
        name = Text(f"{fold.arrow} {_name_of(patch)}", STYLES.accent)
        blocks.append(Block(partial(with_outcome, name, totals_of([patch])), fold.toggle))
        blocks += diff_blocks(patch.hunks, BAR) if fold.is_open else []
    rest = [f"{one_line(name, 300)} ({why})" for name, why in others.items()]
    rest = rest[: max(_MAX_FILES - len(patches), 0)]
    if more := len(patches) + len(others) - len(patches[:_MAX_FILES]) - len(rest):
        rest.append(f"and {more:,} more, which /diff shows")
    return [*blocks, *(Block(partial(marked, Segment("  "), text, STYLES.muted)) for text in rest)]


def diff_blocks(diff: str, bar: Segment | None = None) -> list[Block]:
    lines = diff.replace("\r\n", "\n").removesuffix("\n").split("\n") if diff else []
    parts = (lines[n : n + _LINES_PER_BLOCK] for n in range(0, len(lines), _LINES_PER_BLOCK))
    return [Block(partial(_draw, part, bar)) for part in parts]


def without_sole_name(diff: str) -> str:
    """Leave out the two lines that name the file, unless there are several files."""
    hunks, files = _FILE_NAMES.subn("", diff)
    return hunks if files == 1 else diff


def counts_in(diff: str) -> str:
    changes = "\n" + _FILE_NAMES.sub("", diff)
    return "+{} −{}".format(changes.count("\n+"), changes.count("\n-"))


def coloured_counts(words: str) -> Text:
    text = Text(words, STYLES.muted)
    text.highlight_regex(r"\+[\d,]+", STYLES.code("string"))
    text.highlight_regex(r"−[\d,]+", STYLES.error)
    return text


def detail_segments(text: str, *, is_diff: bool) -> list[Segment]:
    marks = {"+": STYLES.code("string"), "-": STYLES.error, "@": STYLES.muted} if is_diff else {}
    segments = []
    for line in text.split("\n"):
        segments += [Segment("\n"), *spelled_out(line, marks.get(line[:1], STYLES.text))]
    return segments[1:]


def spelled_out(text: str, style: Style) -> list[Segment]:
    """Spell out each character that would steer the terminal, take no room or pass for a space."""
    return [
        Segment(piece, style)
        if n % 2 == 0 or piece.isprintable()
        else Segment(f"‹U+{ord(piece):04X}›", STYLES.warning)
        for n, piece in enumerate(_NOT_PLAIN.split(text))
    ]


def _name_of(patch: "Patch") -> str:
    return one_line(patch.name, 300) + (f" ({patch.remark})" if patch.remark else "")


def totals_of(patches: Sequence["Patch"]) -> Text:
    counts = [patch.counts for patch in patches]
    added, removed = sum(n for n, _ in counts), sum(n for _, n in counts)
    return coloured_counts(f"  +{added} −{removed}" if patches else "")


def _heading(title: str, style: Style, patches: Sequence["Patch"]) -> Block:
    return Block(lambda width: wrapped(Text.assemble((title, style), totals_of(patches)), width))


def _draw(lines: list[str], bar: Segment | None, width: int) -> list[Line]:
    segments = detail_segments(encodable("\n".join(lines)), is_diff=True)
    drawn = broken(segments, width - (bar.cell_length if bar else 0), at_words=False)
    return prefixed(drawn, bar, bar) if bar else drawn
