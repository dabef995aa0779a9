"""Listens to a session for `-p`: the answer goes to stdout as it grows, and all else to stderr."""

import sys

from zeph_tui.base.messages import Text
from zeph_tui.base.text import one_line, redacted
from zeph_tui.chat import Session, Turn
from zeph_tui.chat.events import SessionEvent, TurnEnded, TurnProgressed
from zeph_tui.chat.step import Passage, Step
from zeph_tui.cli.output import OutputError, notice, write
from zeph_tui.tools import summary_of

_LONGEST_SOURCE = 2_000
_WAS_THINKING = (
    "The start of this output was the model's thinking, which it marked only at the end. "
    "That is remembered, so later replies leave it out."
)


class Printer:
    def __init__(self, session: Session, *, streams: bool) -> None:
        self._session = session
        self._streams = streams
        self._step: Step | None = None
        self._written: dict[Passage, int] = {}  # How many pieces, in this step.
        self._reported: set[str] = set()  # The calls of this step.
        self._last_text = ""
        self._retry = self._revision = 0
        self.warned: set[str] = set()
        self.failure: OutputError | None = None

    def __call__(self, event: SessionEvent) -> None:
        if isinstance(event, TurnProgressed | TurnEnded) and not self.failure:
            try:
                self._show(event.turn)
                if isinstance(event, TurnEnded) and self._streams and event.turn.sources:
                    self._list_sources(event.turn)
            except OutputError as error:
                self.failure = error
                self._session.stop()

    def end_line(self) -> None:
        if self._last_text and not self._last_text.endswith("\n"):
            write("\n")
        self._last_text = ""

    def _show(self, turn: Turn) -> None:
        if turn.retry and turn.retry.number != self._retry:
            notice(f"{turn.retry}.")
        self._retry = turn.retry.number if turn.retry else 0
        if not (step := turn.last_step):
            return
        if step is not self._step:
            self._step, self._written, self._reported = step, {}, set()
        if self._streams:
            self._write_text(turn, step)
        if step.progress or step.results:  # What concerns a call is heard before it has effect.
            self._warn(turn)
        if step.results:
            self._report_calls(step)

    def _warn(self, turn: Turn) -> None:
        for warning in turn.warnings:
            if warning not in self.warned:
                self.warned.add(warning)
                if sys.stderr.isatty():
                    self.end_line()
                notice(warning)

    def _write_text(self, turn: Turn, step: Step) -> None:
        if step.revision != self._revision and self._written:
            self.end_line()
            self._written.clear()
            turn.warn(_WAS_THINKING)
        self._revision = step.revision
        for item in step.items:
            if isinstance(item, Passage) and item.kind is Text:
                gap = "\n\n" if self._last_text and not self._written else ""
                if text := "".join(item.pieces[self._written.get(item, 0) :]):
                    self._written[item], self._last_text = len(item.pieces), text
                    write(gap + text)

    def _report_calls(self, step: Step) -> None:
        """A script hears only of a denial, which its author can mend. A person sees every call."""
        for call in step.calls:
            if call.id in step.results and call.id not in self._reported:
                self._reported.add(call.id)
                result = step.results[call.id]
                arguments = redacted(call.arguments, *self._session.providers.secrets)
                line = summary_of(call._replace(arguments=arguments))
                if sys.stderr.isatty():
                    self.end_line()
                if result.status == "denied":
                    notice(f"Denied: {line}. {result.text}")
                elif sys.stderr.isatty():
                    notice(f"{line}: {result.status}")

    def _list_sources(self, turn: Turn) -> None:
        self.end_line()
        for number, source in enumerate(turn.sources, 1):
            notice(one_line(f"[{number}] {source.url} {source.title}", _LONGEST_SOURCE))
