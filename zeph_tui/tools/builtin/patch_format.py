"""The patches that GPT models are trained to write. A hunk is placed by its text alone."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache

from zeph_tui.base.text import compiled_late, one_line, plain_ends
from zeph_tui.tools.tool import ToolError

ADD, DELETE, UPDATE = "Add", "Delete", "Update"
EXAMPLE = """\
*** Begin Patch
*** Update File: old.py
*** Move to: new.py
@@ def area(r):
     pi = 3.14
-    return pi * r
+    return pi * r * r
*** Add File: notes.txt
+A line
*** Delete File: junk.txt
*** End Patch"""

_BEGIN, _END, _END_OF_FILE = "*** Begin Patch", "*** End Patch", "*** End of File"
_MOVE = "*** Move to:"
_HEADING = compiled_late(r"\*\*\* (Add|Delete|Update) File:(.*)")
_LINE_RANGES = compiled_late(r"^-\d+(,\d+)? \+\d+(,\d+)? @@.*")  # As in a unified diff.
_LINE_NUMBER = compiled_late(r"[-+]? *\d+(\t|: | ?\|)")
_AS_TYPED = {
    ord(character): plain
    for plain, characters in {
        "-": "\u2010\u2011\u2012\u2013\u2014\u2015\u2212",
        "'": "\u2018\u2019\u201a\u201b",
        '"': "\u201c\u201d\u201e\u201f",
        " ": "\xa0\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000",
    }.items()
    for character in characters
}
# Ways to compare lines, the strictest first.
_FORMS: tuple[Callable[[str], str], ...] = (
    str,
    str.rstrip,
    str.strip,
    lambda line: line.translate(_AS_TYPED).strip(),
)


@dataclass
class Hunk:
    anchors: list[str] = field(default_factory=list)  # Lines above it, such as a function's first.
    lines: list[str] = field(default_factory=list)  # Each begins with a space, - or +.
    is_at_end: bool = False

    def without(self, sign: str) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != sign]


@dataclass
class Section:
    """What a patch does to one file."""

    verb: str
    path: str
    moved_to: str = ""
    hunks: list[Hunk] = field(default_factory=list)

    @property
    def sides(self) -> tuple[str, str]:
        """The old text that it gives, and the new."""
        old, new = (
            "".join(f"{line}\n" for hunk in self.hunks for line in hunk.without(sign))
            for sign in "+-"
        )
        return old, new


def paths_in(patch: str) -> list[str]:
    """It takes any text, even a broken patch."""
    return [match[2].strip() for line in patch.split("\n") if (match := _HEADING.match(line))]


def sections_of(patch: str) -> list[Section]:
    first, *lines = plain_ends(patch).strip().split("\n")
    if first.strip() != _BEGIN or not lines or lines.pop().strip() != _END:
        raise ToolError(f"Not run: a patch's first line is {_BEGIN}, and its last is {_END}.")
    sections: list[Section] = []
    blanks = 0
    for number, line in enumerate(lines, 2):
        if not line:  # It has lost its sign, or else it only parts two hunks.
            blanks += 1
            continue
        if heading := _HEADING.match(line):
            sections.append(Section(heading[1], heading[2].strip()))
        elif not (sections and _take(sections[-1], line, blanks)):
            raise ToolError(
                f"Not run: line {number} of the patch is out of place: {one_line(line, 80)!r}. "
                "Each line of Add File begins with +, each of Update File with a space, -, + or "
                f"@@, and Delete File has none.{hint_on_numbers(line)}"
            )
        blanks = 0
    if not sections:
        raise ToolError("Not run: the patch names no file.")
    for section in sections:
        has_lines = section.hunks and all(hunk.lines for hunk in section.hunks)
        if section.verb == UPDATE and not (has_lines or (section.moved_to and not section.hunks)):
            raise ToolError(f"Not run: the patch has an empty hunk for {section.path}.")
    return sections


def _take(section: Section, line: str, blanks: int) -> bool:
    """Add a line and the blank ones before it to a section, if it may stand there."""
    hunks, is_update = section.hunks, section.verb == UPDATE
    is_open = bool(hunks) and not hunks[-1].is_at_end
    if is_update and line.startswith(_MOVE) and not (hunks or section.moved_to):
        section.moved_to = line.removeprefix(_MOVE).strip()
        return bool(section.moved_to)
    if is_update and line.startswith("@@"):
        if not is_open or hunks[-1].lines:
            hunks.append(Hunk())
        anchor = _LINE_RANGES.sub("", line[2:].removeprefix(" "))
        hunks[-1].anchors += [anchor] if anchor.strip() else []
    elif is_update and is_open and line.rstrip() == _END_OF_FILE:
        hunks[-1].is_at_end = True
    elif line[0] in {ADD: "+", UPDATE: " -+", DELETE: ""}[section.verb]:
        if not is_open:
            hunks.append(Hunk())
        hunks[-1].lines += [*[" " if is_update else "+"] * blanks, line]
    else:
        return False
    return True


def hint_on_numbers(text: str) -> str:
    """Return a sentence, with a leading space, if text seems to be copied with line numbers."""
    if not any(map(_LINE_NUMBER.match, text.split("\n"))):
        return ""
    return " Leave out the line numbers that you read: they are not in the file."


def patched(text: str, section: Section, as_shown: Callable[[str], str]) -> str:
    """Apply the hunks. `as_shown` does to their lines what was done to `text`."""
    file, pieces, done = _Lines(text), [], 0
    for start, hunk in sorted(_places(file, section, as_shown), key=lambda pair: pair[0]):
        pieces += file.lines[done:start]
        done = max(start, done)
        for line in hunk.lines:
            if line[0] == "+":
                pieces.append(line[1:])
                continue
            if line[0] == " ":  # The file's own line stays, however loosely it matched.
                pieces += file.lines[done : done + 1]
            done += 1
    pieces += file.lines[done:]
    is_unended = text and not text.endswith("\n")
    return "".join(f"{line}\n" for line in pieces)[: -1 if is_unended else None]


class _Lines:
    def __init__(self, text: str) -> None:
        self.lines = text.removesuffix("\n").split("\n") if text else []
        # Models take the end of the last line for a blank line.
        self._in_form = cache(lambda form: [*map(form, self.lines), ""])

    def find(self, wanted: list[str], start: int) -> list[int]:
        """Return the places where these lines stand, by the strictest form that finds any."""
        for form in _FORMS:
            own, sought = self._in_form(form), list(map(form, wanted))
            firsts = (n for n in range(start, len(own)) if own[n] == sought[0])
            if places := [n for n in firsts if own[n : n + len(sought)] == sought]:
                return places
        return []

    def find_anchor(self, anchor: str, start: int) -> int | None:
        """The start of a line will do, as `class A` does for `class A(Base):`."""
        opens = re.compile(rf"\s*{re.escape(anchor.strip())}(?!\w)").match
        loosely = (n for n in range(start, len(self.lines)) if opens(self.lines[n]))
        return next(iter(self.find([anchor], start) or loosely), None)


def _places(
    file: _Lines, section: Section, as_shown: Callable[[str], str]
) -> Iterator[tuple[int, Hunk]]:
    """Yield each hunk with the line that it begins at. Each is sought below the one before.

    One with no anchor must have only one place above the next, or the wrong one could be changed.
    """
    end, below = len(file.lines), 0
    rival: tuple[int, ToolError] | None = None  # Where the last hunk could also end.

    def fault(number: int, what: str) -> ToolError:
        return ToolError(f"No file was changed. Hunk {number} of {section.path}: {what}")

    for number, hunk in enumerate(section.hunks, 1):
        start, where = below, f"below line {below}" if below else "in the file"
        for anchor in hunk.anchors:
            if (found := file.find_anchor(as_shown(anchor), start)) is None:
                missing = f"{one_line(anchor, 80)!r}, after @@, is not {where}."
                raise fault(number, missing + hint_on_numbers(anchor))
            start, where = found, f"below line {found + 1}"
        if not (old := hunk.without("+")):
            is_placed = hunk.anchors and not hunk.is_at_end
            below = start + 1 if is_placed else below
            yield below if is_placed else end, hunk
            continue
        sought = as_shown("\n".join(old))
        if hunk.is_at_end:
            start, where = max(start, end - len(old)), "at the file's end"
        if not (places := file.find(sought.split("\n"), start)):
            advice = hint_on_numbers(sought) or " Read it again, and keep the hunks in its order."
            raise fault(number, f"these lines are not {where}.{advice}\n{sought}")
        if rival and rival[0] <= places[0]:
            raise rival[1]
        below, rival = places[0] + len(old), None
        if len(places) > 1 and not hunk.anchors:
            lines = f"it fits at line {places[0] + 1} and at line {places[1] + 1}."
            advice = "Add the lines around it, or name its function after @@."
            rival = places[1] + len(old), fault(number, f"{lines} {advice}")
        yield places[0], hunk
    if rival:
        raise rival[1]
