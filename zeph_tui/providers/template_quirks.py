"""Keeping the effort true on chat templates that work against it, as SmolLM3's does."""

from dataclasses import replace

from zeph_tui.catalog.rows import INLINE_THINKING, SLASH_SWITCH
from zeph_tui.providers.request import Ask, Message

# The model copies its earlier replies: after one with no thinking, or an empty one, it skips it.
_STAND_IN_THOUGHT = "Okay, let me think about what the user is asking."
# Any system prompt displaces the template's own instruction to think.
_INSTRUCTION = "Think the problem through step by step inside <think> </think> before you answer."


def primed_to_think(ask: Ask, *, inline: bool) -> Ask:
    """Give every earlier reply a thought, inside its text if the template reads no other field."""
    if INLINE_THINKING not in ask.spec.quirks or not (ask.thinking and ask.thinking.active):
        return ask

    def with_thought(message: Message) -> Message:
        if message.role == "user":
            return message
        thought = message.thinking or _STAND_IN_THOUGHT
        if inline:
            return Message(message.role, f"<think>\n{thought}\n</think>\n{message.text}")
        return message._replace(thinking=thought)

    system = ask.system and f"{ask.system}\n\n{_INSTRUCTION}"
    return replace(ask, system=system, messages=[with_thought(m) for m in ask.messages])


def overruled(ask: Ask) -> str:
    """Return a warning if the system prompt holds a switch that beats the effort, else ""."""
    if SLASH_SWITCH not in ask.spec.quirks or ask.thinking is None:
        return ""
    switch = next((word for word in ("/no_think", "/think") if word in ask.system), "")
    if switch != ("/think" if ask.thinking.disabled else "/no_think"):
        return ""
    return (
        f"The system prompt holds {switch}, which this model obeys instead of the effort. "
        "Take it out to control thinking here."
    )
