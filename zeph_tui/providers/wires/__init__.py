"""The protocols. Each is one module with a pure `build_request` and a `Reader`."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from zeph_tui.reasoning import modes

if TYPE_CHECKING:
    from zeph_tui.providers.wires.wire import Wire

WIRES = {
    modes.ANTHROPIC_MESSAGES: "anthropic_messages.AnthropicMessages",
    modes.OPENAI_RESPONSES: "openai_responses.OpenAIResponses",
    modes.OPENAI_COMPLETIONS: "chat_completions.ChatCompletions",
    modes.GOOGLE_GENERATIVE_AI: "gemini_content.GeminiContent",
    modes.OLLAMA: "ollama_chat.OllamaChat",
}


@cache
def load_wire(name: str) -> "Wire":
    """Import a wire when it is first used: the first frame needs none, and most runs one."""
    module, kind = WIRES[name].split(".")
    wire: Wire = getattr(import_module(f"{__name__}.{module}"), kind)()
    return wire
