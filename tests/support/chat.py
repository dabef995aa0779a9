"""Driving a session with no screen."""

from zeph_tui.chat.session import Session
from zeph_tui.chat.submission import Submission
from zeph_tui.cli.readiness import settle
from zeph_tui.commands import REGISTRY
from zeph_tui.commands.registry import is_command_line, message_in
from zeph_tui.project.attachments import Prompt
from zeph_tui.reasoning.levels import spoken
from zeph_tui.ui.overlays.picker_state import PickerState

# A provider of the `configure` fixture, and a model on it, for each wire.
ON_EACH_WIRE = [
    ("anthropic", "claude-opus-4-6"),
    ("openai", "gpt-5.5"),
    ("box", "gpt-oss-20b"),
    ("gemini", "gemini-helium"),
    ("ollama", "gpt-oss:20b"),
]


def submission(prompt, level=""):
    return Submission(Prompt(prompt) if isinstance(prompt, str) else prompt, level=level)


def heard(session):
    """Return a list that the events from now on are added to."""
    events = []
    session.events.subscribe(events.append)
    return events


def begin(session, prompt="hi", level=""):
    return session.start(submission(prompt, level))


async def ask(session, prompt="hi", level=""):
    return await session.ask(submission(prompt, level))


async def ended(session):
    """Return the last turn, once nothing runs."""
    await session.until_idle()
    return session.last_turn


async def watched(session, look):
    """Call `look` at each event, until nothing runs."""
    session.events.subscribe(listener := lambda _: look())
    await session.until_idle()
    session.events.unsubscribe(listener)


def new_chat(session):
    return Session.new(session.runtime, session.selection, session.setup.own_system)


async def settled(session, sending=True):
    """Do what the command does before it sends."""
    await settle(session, sending=sending)
    return session


def offered(session):
    return " ".join(map(spoken, session.selection.spec.choices))


def walk_picker(session):
    """Yield what Enter would take at each stop, from left to right."""
    picker = PickerState(session)
    for _ in picker.stops:
        picker.shift_effort(-1)
    for _ in picker.stops or [None]:
        if picker.outcome[0].effective != "auto":  # It is none of its own: see test_auto.py.
            yield picker.outcome[0]
        picker.shift_effort(1)


class Recorder:
    """A frontend that writes down what commands tell it."""

    def __init__(self, session):
        self.session = session
        self.sent = []
        self._said = []

    def show_notice(self, text):
        self._said.append(text)

    show = show_notice

    def show_table(self, title, rows):
        self._said += [title, *(" | ".join(row) for row in rows)]

    def unfold(self, typed):
        return typed

    def mark(self, turn, mark):
        self.session.mark(turn, mark)

    def get_ready(self):
        pass

    def send(self, prompt, level=""):
        self.sent.append((prompt, level))

    def run(self, line):
        self._said.clear()
        if is_command_line(line):
            REGISTRY.submit(self, line)
        else:
            self.send(message_in(line))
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


async def again(chat, line="/retry"):
    chat.run(line)
    await chat.session.until_idle()
    return chat.session.turns[-1]


def texts_in(body):
    """Return the text of each message of a received body, on any wire."""
    texts = []
    for message in body.get("messages") or body.get("input") or body["contents"]:
        content = message.get("content") or message.get("parts")
        if message.get("role") not in (None, "system"):
            is_plain = isinstance(content, str)
            texts.append(content if is_plain else "".join(p.get("text", "") for p in content))
    return texts
