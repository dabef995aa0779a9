"""Driving a session with no screen."""

from zeph_tui.commands import REGISTRY

# A provider of the `configure` fixture, and a model on it, for each wire.
ON_EACH_WIRE = [("anthropic", "claude-opus-4-6"), ("openai", "gpt-5.5"), ("box", "gpt-oss-20b")]


async def ask(session, prompt="hi", level=""):
    turn = session.begin(prompt, level)
    await session.run(turn, lambda: None)
    return turn


class Recorder:
    """A frontend that writes down what commands tell it."""

    def __init__(self, session):
        self.session = session
        self.sent = []
        self._said = []

    def tell(self, text):
        self._said.append(text)

    show = tell

    def send(self, prompt, level=""):
        self.sent.append((prompt, level))

    def run(self, line):
        self._said.clear()
        REGISTRY.submit(self, line)
        return "\n".join(self._said)


def effort_in(body):
    """Read the thinking out of a received body: a word, a budget, or None for no field."""
    thinking = body.get("thinking", {})
    switch = body.get("chat_template_kwargs", {}).get("enable_thinking")
    tier = (
        body.get("output_config", {}).get("effort")
        or body.get("reasoning", {}).get("effort")
        or body.get("reasoning_effort")
    )
    if thinking.get("type") in ("disabled", "between_tools") or switch is False:
        assert tier is None
        return "off"
    if "output_config" in body:
        assert thinking["type"] == "adaptive", "an effort alone does not start thinking"
    if tier == "none":
        return "off"
    return thinking.get("budget_tokens") or tier or ("on" if switch else None)
