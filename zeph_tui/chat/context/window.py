"""How much of the model's window a chat fills."""

from collections.abc import Sequence
from typing import NamedTuple

from zeph_tui.base.messages import Attachment
from zeph_tui.chat.step import Step
from zeph_tui.chat.turn import Turn
from zeph_tui.locales import ENGLISH, Words
from zeph_tui.providers.events import CONTEXT_FULL
from zeph_tui.providers.request import RequestInputs
from zeph_tui.selection.selection import Selection

BYTES_A_TOKEN = 4
_TOKENS_A_PICTURE = 1500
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
        counted, since = _counted(turn.steps)
        if counted is not None:
            is_estimate = bool(tokens or since) or not turn.selection.is_on(selection)
            return Fill(counted + since + tokens, selection.input_limit, is_estimate)
        tokens += _estimate_prompt(turn) + since
    return Fill(tokens + estimate(summary) + estimate(system), selection.input_limit, True)


def estimate(text: str) -> int:
    return len(text.encode()) // BYTES_A_TOKEN


def input_estimate(turn: Turn, before: Step | None = None) -> int:
    """Return about how many tokens a step's request holds. By default that is the next step."""
    steps = turn.steps[: turn.steps.index(before)] if before in turn.steps else turn.steps
    counted, since = _counted(steps)
    if counted is None:
        earlier = fill_of(turn.ancestors(), turn.selection, turn.settings.system).tokens
        counted = earlier + _estimate_prompt(turn)
    return counted + since


def check_window(turn: Turn, step: Step, sent: RequestInputs) -> None:
    """Notice an overflow that the server did not call an error."""
    window, usage = sent.context, step.usage
    if not (window and usage.input):
        return
    if step.stop == "length" and usage.input + (usage.output or 0) >= window - 1:
        step.detail = CONTEXT_FULL
    tokens = sum(estimate(message.text) for message in sent.messages)
    if usage.input <= window < tokens / _SURELY_TOO_LONG:
        turn.warn(
            f"The chat is about {tokens:,} tokens, but the server read {usage.input:,}. It seems "
            "to have dropped a part. /compact makes the chat fit."
        )


def _counted(steps: Sequence[Step]) -> tuple[int | None, int]:
    """Return the tokens up to the last step that a server counted, and an estimate of the rest."""
    since = 0
    for step in reversed(steps):
        since += sum(estimate(result.text) for result in step.results.values())
        usage = step.usage
        if usage.input and usage.output is not None:
            # Thinking is not part of the next prompt, or is so only in a short signed form.
            thinking = estimate(step.thinking) if usage.reasoning is None else usage.reasoning
            return usage.input + max(usage.output - thinking, 0), since
        since += estimate(step.written)
    return None, since


def file_estimate(file: Attachment) -> int:
    return len(file.data) // BYTES_A_TOKEN if file.kind == "text" else _TOKENS_A_PICTURE


def _estimate_prompt(turn: Turn) -> int:
    return estimate(turn.prompt) + sum(map(file_estimate, turn.attachments))


def rounded(tokens: int) -> str:
    if tokens >= 999_500:
        return f"{tokens / 1e6:.1f}M".replace(".0", "")
    return f"{tokens / 1000:.0f}k" if tokens >= 1000 else str(tokens)
