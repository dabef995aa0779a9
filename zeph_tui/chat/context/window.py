"""How much of the model's window a chat fills."""

from collections.abc import Sequence
from typing import NamedTuple

from zeph_tui.base.messages import Attachment, Message, Part, Text, ToolCall, ToolResult
from zeph_tui.chat.step import Step
from zeph_tui.chat.turn import Entry, Turn
from zeph_tui.locales import ENGLISH, Words
from zeph_tui.providers.events import CONTEXT_FULL
from zeph_tui.selection.selection import Selection
from zeph_tui.store.records import Check, Summary, UserMessage

BYTES_A_TOKEN = 4
_TOKENS_A_PICTURE = 1500
_TOKENS_A_FRAME = 40  # The id and the tags around a call or a result.
NEARLY_FULL = 0.85
# Our estimate is rough, so only a chat this far past the window is taken to have been cut.
_SURELY_TOO_LONG = 1.5


class Fill(NamedTuple):
    tokens: int
    window: int | None
    is_estimate: bool

    @property
    def share(self) -> float:
        return self.tokens / self.window if self.window else 0

    def in_words(self, words: Words = ENGLISH) -> str:
        mark = "~" if self.is_estimate else ""
        if not self.window:
            return words("status.tokens", tokens=mark + rounded(self.tokens))
        amount = f"{mark}{self.share:.0%}" if self.share >= 0.01 else "<1%"
        return words("status.fill", share=amount, window=rounded(self.window))


def fill_of(turns: Sequence[Turn], selection: Selection, system: str) -> Fill:
    """Take the server's last count, and estimate whatever has come since."""
    summary, tokens = "", 0
    for turn in reversed(turns):
        if turn.is_summary:
            summary = turn.text
            break
        if not turn.is_in_history:
            continue
        counted, since = _counted(turn.entries)
        if counted is not None:
            is_estimate = bool(tokens or since) or not turn.selection.is_on(selection)
            return Fill(counted + since + tokens, selection.input_limit, is_estimate)
        tokens += since
    return Fill(tokens + estimate(summary) + estimate(system), selection.input_limit, True)


def estimate(text: str) -> int:
    return len(text.encode()) // BYTES_A_TOKEN


def input_estimate(turn: Turn, before: Step | None = None) -> int:
    """Return about how many tokens a step's request holds. By default that is the next step."""
    entries = turn.entries
    counted, since = _counted(entries[: entries.index(before)] if before in entries else entries)
    if counted is None:
        counted = fill_of(turn.ancestors(), turn.selection, turn.settings.system).tokens
    return counted + since


def check_window(turn: Turn, step: Step) -> None:
    """Notice an overflow that the server did not call an error."""
    window, usage, tokens = step.selection.window, step.usage, step.history_tokens
    if not (window and usage.input):
        return
    if step.stop == "length" and usage.input + (usage.output or 0) >= window - 1:
        step.detail = CONTEXT_FULL
    if usage.input <= window < tokens / _SURELY_TOO_LONG and not _has_warned(turn):
        turn.warn(
            f"The chat is about {tokens:,} tokens, but the server read {usage.input:,}. It seems "
            "to have dropped a part. /compact makes the chat fit."
        )


def _has_warned(turn: Turn) -> bool:
    return any("seems to have dropped" in warning for warning in turn.warnings)


def _counted(entries: Sequence[Entry]) -> tuple[int | None, int]:
    """Return the tokens up to the last step that a server counted, and an estimate of the rest."""
    since = 0
    for entry in reversed(entries):
        match entry:
            case Summary(_, message):
                return 0, since + estimate(message)
            case UserMessage(text, files):
                since += estimate(text) + sum(map(file_estimate, files))
            case Check(message=message):
                since += estimate(message)
            case Step(purpose="reply", usage=usage):
                since += sum(map(_part_estimate, entry.results.values()))
                if usage.input and usage.output is not None:
                    # Thinking is not part of the next prompt, or is so only in a short signed form.
                    thought = (
                        estimate(entry.thinking) if usage.reasoning is None else usage.reasoning
                    )
                    return usage.input + max(usage.output - thought, 0), since
                since += estimate(entry.written)
    return None, since


def file_estimate(file: Attachment) -> int:
    return len(file.data) // BYTES_A_TOKEN if file.kind == "text" else _TOKENS_A_PICTURE


def message_estimate(message: Message) -> int:
    return sum(map(_part_estimate, message.parts))


def _part_estimate(part: Part) -> int:
    match part:
        case Text(text):
            return estimate(text)
        case Attachment():
            return file_estimate(part)
        case ToolCall(_, name, arguments):
            return _TOKENS_A_FRAME + estimate(name + arguments)
        case ToolResult():
            return _TOKENS_A_FRAME + estimate(part.text) + sum(map(file_estimate, part.media))
    return 0


def rounded(tokens: int) -> str:
    if tokens >= 999_500:
        return f"{tokens / 1e6:.1f}M".replace(".0", "")
    return f"{tokens / 1000:.0f}k" if tokens >= 1000 else str(tokens)
