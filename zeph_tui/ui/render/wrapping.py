"""Where a row of text breaks. No break falls inside a character as the reader sees it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from rich.cells import split_graphemes

_NOT_ONE_CELL = re.compile("[^ -~\xa0-\xac\xae-\u02ff\u0391-\u03c9\u2010-\u2027]")
_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]{2}")
_SPACES = re.compile(" *")
_NEVER_FIRST = "，。、；：！？）」』】》〉”’…,.;:!?)"
_NEVER_LAST = "（「『【《〈“‘("


def breaks(row: str, width: int, *, at_words: bool) -> Iterator[tuple[int, int]]:
    """Yield where each line but the last ends, and where the next one starts."""
    ruler = _Ruler(row) if _NOT_ONE_CELL.search(row) else None
    start = 0
    while (edge := ruler.edge(start, width) if ruler else start + width) < len(row):
        end = following = edge
        if at_words:
            word = row.rfind(" ", start, edge + 1)
            if ruler:
                word = ruler.last_break(start, word, edge)
            if word > start and (kept := row[start:word].rstrip(" ")):
                end = start + len(kept)
            following = spaces.end() if (spaces := _SPACES.match(row, end)) else end
            if following == len(row):
                return
        yield end, following
        start = following


class _Ruler:
    """Measures a row that has wide or combining characters."""

    def __init__(self, row: str) -> None:
        self._row = row
        halves = {flag.start() + 1 for flag in _FLAG.finditer(row)}
        graphemes, _ = split_graphemes(row)
        columns = accumulate((cells for _, _, cells in graphemes), initial=0)
        offsets = [*(start for start, _, _ in graphemes), len(row)]
        stops = [stop for stop in zip(offsets, columns, strict=True) if stop[0] not in halves]
        self._offsets = [offset for offset, _ in stops]
        self._columns = [column for _, column in stops]

    def edge(self, start: int, width: int) -> int:
        """Return the end of what fits."""
        column = self._columns[bisect_left(self._offsets, start)]
        return self._offsets[bisect_right(self._columns, column + width) - 1]

    def last_break(self, start: int, space: int, edge: int) -> int:
        """Chinese and Japanese have no spaces, and may break beside any wide character."""
        row, columns = self._row, self._columns
        n = bisect_left(self._offsets, edge)
        while (at := self._offsets[n]) > max(start, space):
            is_wide = max(columns[n + 1] - columns[n], columns[n] - columns[n - 1]) > 1
            if is_wide and row[at] not in _NEVER_FIRST and row[at - 1] not in _NEVER_LAST:
                return at
            n -= 1
        return space
