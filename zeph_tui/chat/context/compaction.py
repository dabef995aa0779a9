"""Summarizing a chat, in pieces if it no longer fits the window that it has outgrown."""

import sys
from collections.abc import Awaitable, Callable, Iterator, Sequence

from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.chat.context.messages import log_since_summary, since_summary, with_files
from zeph_tui.chat.context.window import BYTES_A_TOKEN
from zeph_tui.chat.step import Purpose, Step
from zeph_tui.chat.turn import Turn
from zeph_tui.providers.errors.causes import is_overflow
from zeph_tui.providers.filters.secret_shapes import secrets_in
from zeph_tui.store.records import Check, Summary, UserMessage

Send = Callable[[Purpose, str], Awaitable[Step]]  # Sends a prompt alone, as a step of the turn.

_INSTRUCTION = """\
Summarize the conversation above, so that it can be continued from your summary alone. Keep the \
goal, the decisions, the facts, names and numbers, any code that still matters, and what is still \
open. Write only the summary, in the conversation's language."""
_MIN_PIECE, _MAX_QUOTE, _MAX_SECRET, _MAX_FAILURE = 400, 4000, 17_000, 20_000  # In bytes.


def transcript_of(turns: Sequence[Turn]) -> str:
    summary, counted = since_summary(turns)
    if not counted:
        raise UserError(
            "There is nothing to summarize: no turn has come since the start or the last summary."
        )
    lines = [f"Summary of the start: {summary}"] if summary else []
    for entry in log_since_summary(turns):
        if isinstance(entry, Summary):
            lines = [f"Summary of the start: {entry.message}"]
        elif isinstance(entry, UserMessage):
            lines.append(f"User: {with_files(entry, None)}")
        elif isinstance(entry, Step):
            lines += lines_of(entry)
        elif isinstance(entry, Check) and entry.message:
            lines.append(f"User: {_ends_of(entry.message, _MAX_QUOTE)}")
    return "\n\n".join(lines)


def lines_of(
    step: Step, of_call: int = _MAX_QUOTE, of_result: int = _MAX_QUOTE, of_text: int = sys.maxsize
) -> Iterator[str]:
    """Quote a step, with about so many bytes of its text and of each call and result."""
    if step.text:
        yield f"Assistant: {_ends_of(step.text, of_text)}"
    for call in step.calls:
        result = step.results[call.id]
        yield f"Assistant called {call.name}: {_ends_of(call.arguments, of_call)}"
        yield f"Result ({result.status}): {_ends_of(result.text, of_result)}"


def failure_message(check: Check, window: int | None) -> str:
    """Return what a model is told of a failed check, in about a tenth of its window."""
    room = min(window * BYTES_A_TOKEN // 10, _MAX_FAILURE) if window else _MAX_FAILURE
    return (
        f"The job is not done, since my check fails ({check.outcome}):\n\n"
        f"<check>\n$ {check.command}\n{_ends_of(check.output, room)}\n</check>\n\n"
        "Find the cause and fix it. Do not weaken the check or its tests to make it pass."
    )


def _ends_of(text: str, about: int) -> str:
    """A command's verdict is at its end, so that stays too."""
    if len(text.encode()) <= about:
        return text
    start = _cut(text, _characters_in(text, about // 2))
    end = _cut(text, len(text) - _characters_in(text[::-1], about // 2))
    if end <= start:
        return text
    return f"{text[:start]}\n[{end - start:,} characters are left out here.]\n{text[end:]}"


def opening(text: str, about: int) -> str:
    """Return the start of a long text, cut where masking still sees each secret whole."""
    return text[: _cut(text, _characters_in(text, about))]


def _characters_in(text: str, size: int) -> int:
    """Return how many the first bytes hold. Tokens follow bytes, and a character takes up to 4."""
    return len(text[:size].encode()[:size].decode(errors="ignore"))


async def summarize(turn: Turn, send: Send) -> None:
    """Fill the turn of a /compact."""
    focus = turn.prompt.removeprefix("/compact").strip()
    instruction = f"{_INSTRUCTION} Above all: {focus}" if focus else _INSTRUCTION
    transcript = transcript_of(turn.ancestors())
    await in_pieces(turn, transcript, instruction, send, turn.selection.input_limit)


async def in_pieces(
    turn: Turn, transcript: str, instruction: str, send: Send, window: int | None
) -> str:
    """Return a summary. In the turn of a /compact, its last step is the reply."""
    rest, so_far = transcript, ""
    # Half of the window is left for the summary so far, and for the next one.
    piece = window * BYTES_A_TOKEN // 2 if window else len(rest.encode())
    while rest:
        cut = _cut(rest, _characters_in(rest, piece))
        text = f"Summary of the start: {so_far}\n\n{rest[:cut]}" if so_far else rest[:cut]
        is_reply = cut == len(rest) and turn.kind == "summary"
        prompt = f"<conversation>\n{text}\n</conversation>\n\n{instruction}"
        try:
            step = await send("reply" if is_reply else "summarize", prompt)
        except ProviderError as error:
            step = turn.requests[-1]
            piece = min(piece, len(rest.encode()))
            if not is_overflow(error) or step.items or piece <= _MIN_PIECE:
                raise
            turn.drop(step)
            piece //= 2
            continue
        if not is_reply and (step.stop not in ("end", "length") or not step.text.strip()):
            raise ProviderError(f"A part of the chat could not be summarized. {step.detail}")
        rest, so_far = rest[cut:], step.text
    return so_far


def _cut(text: str, about: int) -> int:
    """Return where a piece ends: between words, and never in a secret, which masking would miss."""
    if about >= len(text):
        return len(text)
    cut = (
        max(text.rfind(space, max(about // 2, about - _MAX_QUOTE), about) for space in " \n") + 1
        or about
    )
    near = secrets_in(text[: about + _MAX_SECRET])
    return max((end for start, end in near if start < cut < end), default=cut)
