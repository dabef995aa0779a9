"""The wires. Each is one module with a pure `build_request`, a `Reader` and a way to connect."""

from zeph_tui.providers.anthropic_messages import AnthropicMessages
from zeph_tui.providers.chat_completions import ChatCompletions
from zeph_tui.providers.openai_responses import OpenAIResponses
from zeph_tui.providers.wire import Wire

WIRES: dict[str, Wire] = {
    wire.name: wire for wire in (AnthropicMessages(), OpenAIResponses(), ChatCompletions())
}
