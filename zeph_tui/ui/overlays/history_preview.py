"""The opening of a stored chat, or the place in it that a search found."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from rich.style import Style
from rich.text import Text

from zeph_tui.base.text import one_line, printable
from zeph_tui.ui.render.lines import CONSOLE
from zeph_tui.ui.render.styles import STYLES

_FOUND = Style(reverse=True)
_PROMPT_LINES, _BEFORE_MATCH = 2, 60
_MAX_DRAWN = 4000  # In characters of a reply, on either side of a match.


def preview_lines(turns: Sequence[tuple[str, str]], query: str, width: int) -> Iterator[Text]:
    words = sorted(re.findall(r"\w+", query), key=len, reverse=True)
    pattern = re.compile("|".join(map(re.escape, words)) or "(?!)", re.IGNORECASE)
    for prompt, answer in turns:
        for line in [
            *_prompt(prompt, pattern, width),
            *_answer(answer, pattern, width),
        ]:
            for match in pattern.finditer(line.plain):
                line.stylize(_FOUND, *match.span())
            yield line
        yield Text()


def _prompt(prompt: str, pattern: re.Pattern[str], width: int) -> Iterator[Text]:
    match = pattern.search(prompt)
    start = max(match.start() - _BEFORE_MATCH, 0) if match else 0
    text = Text("…" * bool(start) + one_line(prompt[start:], 400), STYLES.strong)
    for n, line in enumerate(islice(text.wrap(CONSOLE, max(width - 2, 1)), _PROMPT_LINES)):
        yield Text.assemble(("  " if n else "› ", STYLES.accent), line)


def _answer(answer: str, pattern: re.Pattern[str], width: int) -> list[Text]:
    from zeph_tui.ui.render.markdown import markdown_lines

    at = match.start() if (match := pattern.search(answer)) else 0
    source = answer[max(at - _MAX_DRAWN, 0) : at + _MAX_DRAWN]
    lines = [
        Text.assemble("  ", *((part.text, part.style or "") for part in line.segments))
        for line in markdown_lines(printable(source), max(width - 2, 1), STYLES)
        if line.plain.strip()
    ]
    found = next((n for n, line in enumerate(lines) if pattern.search(line.plain)), 0)
    return lines[max(found - 1, 0) :]
