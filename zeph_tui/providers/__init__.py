"""The wires. Each is one module with a pure `build_request` and a `Reader`."""

from zeph_tui.providers.anthropic_messages import AnthropicMessages
from zeph_tui.providers.chat_completions import ChatCompletions
from zeph_tui.providers.gemini_content import GeminiContent
from zeph_tui.providers.ollama_chat import OllamaChat
from zeph_tui.providers.openai_responses import OpenAIResponses
from zeph_tui.providers.wire import Wire

_WIRES = (AnthropicMessages(), OpenAIResponses(), ChatCompletions(), GeminiContent(), OllamaChat())
WIRES: dict[str, Wire] = {wire.name: wire for wire in _WIRES}
