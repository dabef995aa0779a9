"""The Markdown export: the branch in view, to read."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from zeph_tui.base.messages import Attachment, Text, Thinking, ToolCall, ToolResult
from zeph_tui.base.text import counted, one_line, printable, size_in_words
from zeph_tui.store.records import (
    Check,
    Reminder,
    StepRecord,
    StoredChat,
    Summary,
    TurnRecord,
    UserMessage,
)

_WITHOUT_HTML = MarkdownIt("commonmark", {"html": False}).disable("inline")
_READERS = (MarkdownIt("commonmark"), MarkdownIt("commonmark").enable("table"))
# An escape, a code span and an autolink are passed over. The group is what would open a tag.
_OPENING = re.compile(
    r"\\.|(`++).{0,2000}?(?<!`)\1(?!`)|`+|<https?://[^\s<>]*+>|(?P<tag><)(?=[A-Za-z/!?])", re.DOTALL
)
_LAST_LINE = "end"
_ENDINGS = {
    None: "It did not end: the app closed first.",
    "cancelled": "It was stopped.",
    "length": "It was cut at the output limit.",
    "refusal": "The model refused.",
    "questions": "It asked before answering.",
    "error": "It failed.",
}


def as_markdown(chat: StoredChat) -> str:
    return "\n\n".join(filter(None, _chat(chat))) + "\n"


def _chat(chat: StoredChat) -> Iterator[str]:
    record, branch = chat.record, chat.branch()
    yield f"# {as_line(record.title) or 'Chat'}"
    about = [record.created[:10], record.id]
    if others := len(chat.turns) - len(branch):
        about.append(f"{counted(others, 'turn')} on other branches, in the JSON export")
    yield " · ".join(about)
    if record.setup.system:
        yield from ("## System", as_blocks(record.setup.system))
    siblings = Counter(turn.parent for turn in chat.turns)
    for turn in branch:
        yield from _turn(turn, siblings[turn.parent])


def _turn(turn: TurnRecord, branches: int) -> Iterator[str]:
    if turn.kind == "prompt":
        yield from ("## You", as_blocks(turn.prompt))
    yield from map(_attached, turn.attachments)
    about = [turn.model, turn.effort.label]
    if turn.kind == "summary":
        about.append("summary of the above")
    if branches > 1:
        about.append(f"one of {branches} branches")
    yield (heading := f"## {as_line(' · '.join(filter(None, about)))}")
    for entry in turn.entries:
        match entry:
            case StepRecord():
                yield from _step(entry)
            case UserMessage(text, files):
                yield from ("## You", as_blocks(text), *map(_attached, files), heading)
            case Reminder(text):
                yield from _folded("Told to the model", as_blocks(text))
            case Summary(text):
                yield from _folded("Compacted", as_blocks(text))
            case Check():
                shown = as_code(f"$ {entry.command}\n{entry.output}", "console")
                yield from _folded(f"{entry.title}: {entry.verdict}", shown)
    sources = {source.url: source.title for step in turn.steps for source in step.sources}
    if sources:
        yield "Sources:"
        yield "\n".join(f"- {as_line(f'{title} {url}')}" for url, title in sources.items())
    if turn.stop != "end":
        yield f"*{_ENDINGS.get(turn.stop, '')}* {as_line(turn.detail)}".rstrip()


def _step(step: StepRecord) -> Iterator[str]:
    results = {result.call_id: result for result in step.results}
    for part in step.parts:
        match part:
            case Text(text):
                yield as_blocks(text)
            case Thinking(text):
                yield from _folded("Thinking", as_blocks(text))
            case ToolCall():
                yield from _call(part, results.get(part.id))


def _call(call: ToolCall, result: ToolResult | None) -> Iterator[str]:
    blocks = [as_code(call.arguments, "json")]
    if result:
        blocks += [as_code(result.text), *map(_attached, result.media)]
    return _folded(f"{call.name}: {result.status if result else 'interrupted'}", *blocks)


def _folded(summary: str, *blocks: str) -> Iterator[str]:
    yield f"<details>\n<summary>{html.escape(one_line(summary, 200))}</summary>"
    yield from blocks
    yield "</details>"


def _attached(file: Attachment) -> str:
    return f"*Attached: {as_line(file.name)}, {size_in_words(len(file.data))}*"


def as_line(text: str) -> str:
    """Return text for a heading or a caption."""
    return re.sub(r"([\\`*\[])", r"\\\1", one_line(text, 2000)).replace("<", "&lt;")


def as_code(text: str, language: str = "") -> str:
    text = printable(text).removesuffix("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def as_blocks(markdown: str) -> str:
    """Keep the Markdown, show its HTML as written, and close a code block that was left open."""
    markdown = printable(markdown).rstrip()
    if not any(mark in markdown for mark in ("<", "```", "~~~")):
        return markdown
    tokens = _WITHOUT_HTML.parse(f"{markdown}\n\n{_LAST_LINE}")
    lines = markdown.split("\n")
    for token in reversed(tokens):
        if token.type == "inline" and token.map and (span := lines[slice(*token.map)]):
            lines[slice(*token.map)] = _OPENING.sub(_escaped, "\n".join(span)).split("\n")
    if tokens[-1].type == "fence":
        lines.append(tokens[-1].markup)
    safe = "\n".join(lines)
    # Where readers differ on what is code, as in a table, no guess is made.
    if "<" in safe and any(_has_html(reader.parse(safe)) for reader in _READERS):
        return as_code(markdown)
    return safe


def _escaped(match: re.Match[str]) -> str:
    return "&lt;" if match["tag"] else match[0]


def _has_html(tokens: Iterable[Token]) -> bool:
    return any(t.type.startswith("html") or _has_html(t.children or ()) for t in tokens)
