"""Listens to a session for `-p`: the answer goes to stdout as it grows, and all else to stderr."""

import sys

from zeph_tui.base.messages import Source, ToolCall, ToolResult
from zeph_tui.base.text import one_line, redacted
from zeph_tui.chat import events
from zeph_tui.chat.session import Session
from zeph_tui.cli.output import OutputError, notice, write
from zeph_tui.config.tools import CHAT
from zeph_tui.store.records import Reminder, Summary

_MAX_LINE_LENGTH = 2_000
_WAS_THINKING = (
    "The start of this output was the model's thinking, which it marked only at the end. "
    "That is remembered, so later replies leave it out."
)


class Printer:
    def __init__(
        self, session: Session, *, streams: bool, also: events.Listener | None = None
    ) -> None:
        """`also` is a listener that writes to stdout in its place."""
        self._also = also
        self._session = session
        self._streams = streams
        # A job asks again for a reply that broke off, and a pipe cannot take the first one back.
        self._holds_text = session.tools.mode != CHAT and not sys.stdout.isatty()
        self._held: list[str] = []
        self._last_text = ""
        self._has_written = False  # In this step.
        self._calls_began = False  # In this step.
        self._sources: dict[str, Source] = {}
        self.unsaid: list[str] = []  # Notices wait for the end, so as not to break up the answer.
        self.bug = ""  # Set if a bug of ours has left the output incomplete.
        self.failure: OutputError | None = None

    def __call__(self, event: events.SessionEvent) -> None:
        try:
            if not self.failure:
                self._show(event)
                if self._also:
                    self._also(event)
        except OutputError as error:
            self.failure = error
            self._session.stop()

    def end_line(self) -> None:
        if self._last_text and not self._last_text.endswith("\n"):
            write("\n")
        self._last_text = ""

    def _show(self, event: events.SessionEvent) -> None:
        match event:
            case events.TextAdded(text=text) if self._holds_text:
                self._held.append(text)
            case events.TextAdded(text=text):
                self._write(text)
            case events.StepStarted():
                self._write_held()
                self._has_written = self._calls_began = False
            case events.StepRewritten(text=text) if self._holds_text:
                self._held = [text]
            case events.StepRewritten(text=text):
                self._start_again(text)
            case events.StepEnded(step=step):
                self._sources |= {source.url: source for source in step.sources}
                if step.stop == "end":  # Any other may yet be dropped.
                    self._write_held()
            case events.StepDropped():
                self._held.clear()
                self._tell_a_person("The reply did not finish, so it is asked for again.")
            case events.Interjected(entry=Summary()):
                self._tell_a_person("Compacted the chat, to make room.")
            case events.Interjected(entry=Reminder(text)):
                self._tell_a_person(f"Told the model: {text}")
            case events.CheckEnded(check=check) if check.attempt:
                self._interject(one_line(f"{check.title}: {check.verdict}.", _MAX_LINE_LENGTH))
            case events.CheckEnded(check=check) if check.note:
                self._interject(check.note)
            case events.RetryPlanned(reason=reason):
                self._interject(f"{reason}.")
            case events.NoticeGiven(text=text):
                self.unsaid.append(text)
            case events.CallProgressed() | events.CallEnded():
                self._calls_began = True
            case events.TurnEnded() if self._streams:
                self._write_held()
                self._list_sources()
            case events.ListenerFailed(problem):
                self.bug = problem
        while self._calls_began and self.unsaid:  # What concerns a call is heard before its effect.
            self._interject(self.unsaid.pop(0))
        if isinstance(event, events.CallEnded):
            self._report(event.call, event.result)

    def _write(self, text: str) -> None:
        if self._streams and text:
            gap = "\n\n" if self._last_text and not self._has_written else ""
            self._has_written, self._last_text = True, text
            write(gap + text)

    def _write_held(self) -> None:
        self._write("".join(self._held))
        self._held.clear()

    def _start_again(self, text: str) -> None:
        if self._has_written:
            self.end_line()
            self._has_written = False
            if _WAS_THINKING not in self.unsaid:
                self.unsaid.append(_WAS_THINKING)
        self._write(text)

    def _report(self, call: ToolCall, result: ToolResult) -> None:
        """A script hears only of a denial, which its author can mend. A person sees every call."""
        arguments = redacted(call.arguments, *self._session.providers.secrets)
        line = self._session.tools.summary_of(call._replace(arguments=arguments))
        if result.status == "denied":
            self._interject(f"Denied: {line}. {result.text}")
        else:
            why = one_line(result.text, 200) if result.status == "error" else ""
            ending = [result.status, result.gist or why]
            self._tell_a_person(f"{line}: {', '.join(filter(None, ending))}")

    def _tell_a_person(self, text: str) -> None:
        if sys.stderr.isatty():
            self._interject(one_line(text, _MAX_LINE_LENGTH))

    def _interject(self, text: str) -> None:
        if sys.stderr.isatty():
            self.end_line()
        notice(text)

    def _list_sources(self) -> None:
        for number, source in enumerate(self._sources.values(), 1):
            self.end_line()
            notice(one_line(f"[{number}] {source.url} {source.title}", _MAX_LINE_LENGTH))
