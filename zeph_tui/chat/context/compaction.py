"""Summarizing a chat, in pieces if it no longer fits the window that it has outgrown."""

from collections.abc import Awaitable, Callable, Iterator, Sequence

from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.chat.context.messages import since_summary, with_files
from zeph_tui.chat.context.window import BYTES_A_TOKEN
from zeph_tui.chat.step import Step
from zeph_tui.chat.turn import Turn
from zeph_tui.providers.errors.causes import is_overflow
from zeph_tui.providers.filters.secret_shapes import secrets_in
from zeph_tui.store.records import UserMessage

_INSTRUCTION = """\
<conversation>
{conversation}
</conversation>

Summarize the conversation above, so that it can be continued from your summary alone. Keep the \
goal, the decisions, the facts, names and numbers, any code that still matters, and what is still \
open. Write only the summary, in the conversation's language.{focus}"""
_MIN_PIECE, _MAX_QUOTE, _MAX_SECRET = 400, 4000, 17_000  # In characters.


def transcript_of(turns: Sequence[Turn]) -> str:
    summary, counted = since_summary(turns)
    if not counted:
        raise UserError(
            "There is nothing to summarize: no turn has come since the start or the last summary."
        )
    lines = [f"Summary of the start: {summary}"] if summary else []
    for turn in counted:
        for entry in turn.entries:
            if isinstance(entry, UserMessage):
                lines.append(f"User: {with_files(entry, None)}")
            elif isinstance(entry, Step) and entry.purpose == "reply":
                lines += _lines_of(entry)
    return "\n\n".join(lines)


def _lines_of(step: Step) -> Iterator[str]:
    if step.text:
        yield f"Assistant: {step.text}"
    for call in step.calls:
        result = step.results[call.id]
        yield f"Assistant called {call.name}: {opening(call.arguments, _MAX_QUOTE)}"
        yield f"Result ({result.status}): {opening(result.text, _MAX_QUOTE)}"


def opening(text: str, about: int) -> str:
    """Return the start of a long text, cut where masking still sees each secret whole."""
    return text[: _cut(text, about)]


async def summarize(turn: Turn, send: Callable[[Step, str], Awaitable[None]]) -> None:
    """Fill a summary turn. `send` streams the answer to an instruction into a step."""
    rest, so_far = transcript_of(turn.ancestors()), ""
    focus = turn.prompt.removeprefix("/compact").strip()
    # Half of the window is left for the summary so far, and for the next one.
    window = turn.selection.input_limit
    piece = window * BYTES_A_TOKEN // 2 if window else len(rest)
    while rest:
        cut = _cut(rest, piece)
        text = f"Summary of the start: {so_far}\n\n{rest[:cut]}" if so_far else rest[:cut]
        prompt = _INSTRUCTION.format(conversation=text, focus=focus and f" Above all: {focus}")
        is_last = cut == len(rest)
        step = Step(turn.selection, "reply" if is_last else "summarize")
        try:
            await send(step, prompt)
        except ProviderError as error:
            if not is_overflow(error) or step.items or min(piece, len(rest)) <= _MIN_PIECE:
                raise
            if is_last:
                turn.drop(step)
            piece = min(piece, len(rest)) // 2
            continue
        if not is_last and (step.stop not in ("end", "length") or not step.text.strip()):
            raise ProviderError(f"A part of the chat could not be summarized. {step.detail}")
        rest, so_far = rest[cut:], step.text


def _cut(text: str, about: int) -> int:
    """Return where a piece ends: between words, and never in a secret, which masking would miss."""
    if about >= len(text):
        return len(text)
    cut = max(text.rfind(space, about // 2, about) for space in " \n") + 1 or about
    near = secrets_in(text[: about + _MAX_SECRET])
    return max((end for start, end in near if start < cut < end), default=cut)
