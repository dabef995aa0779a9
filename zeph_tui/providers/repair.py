"""Makes any chat one that a host takes, and that its chat template cannot turn against the effort.

Roles alternate, and each call has one result. Some templates, such as SmolLM3's, need more.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from zeph_tui.base.messages import Message, Part, Text, Thinking, ToolCall, ToolResult
from zeph_tui.catalog.quirks import INLINE_THINKING, SLASH_SWITCH
from zeph_tui.catalog.spec import ModelSpec
from zeph_tui.providers.request import RequestInputs

# Some hosts refuse a prompt straight after a result, and the others take it for the same turn.
STOPPED = Text("[The turn stopped here.]")
_NO_RESULT = "The call was interrupted before it gave a result. It may have partly run."
# The model copies its earlier replies: after one with no thinking, or an empty one, it skips it.
_STAND_IN_THOUGHT = "Okay, let me think about what the user is asking."
# Any system prompt displaces the template's own instruction to think.
_INSTRUCTION = "Think the problem through step by step inside <think> </think> before you answer."

# A step only adds to the one before it, so it starts from that one's work. This changes no result.
_last: list[tuple[object, list[Message], list[Message]]] = []


def repaired(inputs: RequestInputs, chat: Sequence[Message], as_text: int) -> list[Message]:
    """The calls in the first `as_text` messages go as text."""
    setting, chat = (inputs.spec, bool(inputs.tools), as_text), list(chat)
    start, messages = 0, []
    for was_setting, was_chat, was_repaired in list(_last):
        if was_setting == setting and chat[: len(was_chat)] == was_chat:
            start, messages = len(was_chat), list(was_repaired)
    for n, message in _with_results(chat, start, inputs.spec):
        if (n < as_text or not inputs.tools) and (message.role == "tool" or _has_calls(message)):
            message = _as_text(message)
        last = messages[-1] if messages else None
        if last and last.role == message.role:
            messages[-1] = Message(last.role, (*last.parts, Text("\n\n"), *message.parts))
            continue
        if last and (last.role, message.role) == ("tool", "user"):
            messages.append(Message("assistant", (STOPPED,), effort=messages[-2].effort))
        messages.append(message)
    if chat and chat[-1].role != "assistant":  # Results may yet come for that one's calls.
        _last[:] = [(setting, chat, list(messages))]
    return messages


def _has_calls(message: Message) -> bool:
    return message.role == "assistant" and ToolCall in map(type, message.parts)


def _with_results(
    messages: Sequence[Message], start: int, spec: ModelSpec
) -> Iterator[tuple[int, Message]]:
    """Follow each reply's calls with their results, in the same order. Leave out empty replies."""
    for n, message in enumerate(messages[start:], start):
        if _has_calls(message):
            given = {r.call_id: r for after in messages[n + 1 : n + 2] for r in after.results}
            results = (
                given.get(call.id) or ToolResult(call.id, _NO_RESULT, "interrupted")
                for call in message.calls
            )
            yield n, message
            yield n, Message("tool", tuple(_readable(result, spec) for result in results))
        elif message.role == "user" or (message.role == "assistant" and message.text.strip()):
            yield n, message


def _readable(result: ToolResult, spec: ModelSpec) -> ToolResult:
    """Return a result with some text, and with only the media that the model takes."""
    if not result.media and result.text and not result.text.isspace():
        return result
    texts, media = [result.text] if result.text.strip() else [], []
    for file in result.media:
        if file.kind == "text":
            texts.append(file.text)
        elif spec.takes(file.kind):
            media.append(file)
        else:
            texts.append(f"[{file.name} is part of this result, and cannot be shown.]")
    text = "\n\n".join(texts)
    if not text.strip():
        text = "[The result is attached.]" if media else "[No output.]"
    return result._replace(text=text, media=tuple(media))


def _as_text(message: Message) -> Message:
    """With no tools on offer, some hosts refuse earlier calls and some templates drop them."""
    parts: list[Part] = [part for part in message.parts if isinstance(part, Thinking)]
    lines = [message.text] if message.text.strip() else []
    lines += (f"[Called the tool {call.name} with {call.arguments}]" for call in message.calls)
    for result in message.results:
        lines.append(f'<tool_result status="{result.status}">\n{result.text}\n</tool_result>')
        parts += result.media
    role = "user" if message.role == "tool" else message.role
    return Message(role, (*parts, Text("\n\n".join(lines))), effort=message.effort)


def primed_to_think(inputs: RequestInputs, *, inline: bool) -> RequestInputs:
    """Give every earlier reply a thought, inside its text if the template reads no other field."""
    if INLINE_THINKING not in inputs.spec.quirks or not (
        inputs.thinking and inputs.thinking.active
    ):
        return inputs

    def with_thought(message: Message) -> Message:
        if message.role != "assistant":
            return message
        thought = message.thinking or _STAND_IN_THOUGHT
        if inline:
            text = Text(f"<think>\n{thought}\n</think>\n{message.text}")
            plain = message.signed and message.signed._replace(items=())
            return Message(message.role, (text, *message.calls), plain)
        return message._replace(parts=(Thinking(thought), Text(message.text), *message.calls))

    system = inputs.system and f"{inputs.system}\n\n{_INSTRUCTION}"
    return replace(inputs, system=system, messages=[with_thought(m) for m in inputs.messages])


def overruled(inputs: RequestInputs) -> str:
    """Return a warning if the system prompt holds a switch that beats the effort, else ""."""
    if SLASH_SWITCH not in inputs.spec.quirks or inputs.thinking is None:
        return ""
    switch = next((word for word in ("/no_think", "/think") if word in inputs.system), "")
    if switch != ("/think" if inputs.thinking.disabled else "/no_think"):
        return ""
    return (
        f"The system prompt holds {switch}, which this model obeys instead of the effort. "
        "Take it out to control thinking here."
    )
