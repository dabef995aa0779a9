"""Keeping the effort true on chat templates that work against it, as SmolLM3's does."""

from dataclasses import replace

from zeph_tui.base.messages import Message, Text, Thinking
from zeph_tui.catalog.rows import INLINE_THINKING, SLASH_SWITCH
from zeph_tui.providers.request import RequestInputs

# The model copies its earlier replies: after one with no thinking, or an empty one, it skips it.
_STAND_IN_THOUGHT = "Okay, let me think about what the user is asking."
# Any system prompt displaces the template's own instruction to think.
_INSTRUCTION = "Think the problem through step by step inside <think> </think> before you answer."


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
            return Message(message.role, (text, *message.calls))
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
