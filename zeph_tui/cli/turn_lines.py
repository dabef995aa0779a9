"""A turn as it happens: the lines of `-p --jsonl`, which are also the Python API's events."""

from collections.abc import Callable

from zeph_tui.base.messages import Json
from zeph_tui.base.text import redacted
from zeph_tui.chat import events
from zeph_tui.chat.session import Session
from zeph_tui.chat.step import Step
from zeph_tui.cli.turn_json import call_json, chat_id, check_json, step_json
from zeph_tui.config.tools import CHAT

_WAS_THINKING = (
    "The text so far was the model's thinking, which it marked only at the end. That is "
    "remembered, so later replies leave it out."
)


class Lines:
    """Listens to one turn. A line cannot be taken back, so one that is in doubt is held."""

    def __init__(self, session: Session, emit: Callable[[Json], object]) -> None:
        self._session = session
        self._emit = emit
        self._has_started = False
        self._early: list[str] = []  # Notices from before the start.
        self._held: list[Json] = []
        self._step: Step | None = None  # Until its own line has gone.
        self._last_in: dict[str, Step | None] = {}  # Where text, and thinking, last came.

    def __call__(self, event: events.SessionEvent) -> None:
        match event:
            case events.ThinkingAdded(text=text):
                self._send({"type": "thinking", "text": text})
            case events.TextAdded(text=text):
                self._add({"type": "text", "text": text})
            case events.CallMade(call=call):
                self._add(self._without_keys({"type": "call", **call_json(call)}))
            case events.TurnStarted():
                self._start()
            case events.StepStarted(turn):
                self._finish_step()
                self._step = self._session.chat[turn].last_step
            case events.StepRewritten(thinking=thinking, text=text):
                self._rewrite(thinking, text)
            case events.StepDropped():
                self._held, self._step = [], None
                self.notice("The reply did not finish, so it is asked for again.")
            case events.StepEnded(step=step) if step.stop == "end":  # Any other may be dropped.
                self._release()
                if not step.calls:
                    self._finish_step()
            case events.CallProgressed():
                self._release()
            case events.CallEnded(call=call, result=result):
                self._release()
                self._send(self._without_keys({"type": "result", **call_json(call, result)}))
                if self._step and not self._step.open_calls:
                    self._finish_step()
            case events.CheckEnded(check=check):
                self._finish_step()
                self._emit({"type": "check", **check_json(check)})
            case events.NoticeGiven(text=text) | events.RetryPlanned(reason=text):
                self.notice(text)
            case events.BackgroundChanged(note) if note:
                self.notice(note)
            case events.TurnEnded():
                self._finish_step()

    def notice(self, text: str) -> None:
        if self._has_started:
            self._emit({"type": "notice", "text": text})
        else:
            self._early.append(text)

    def end(self, summary: Json) -> None:
        self._start()
        self._emit({"type": "end", "turn": summary})

    def _start(self) -> None:
        if self._has_started:
            return
        session, self._has_started = self._session, True
        self._emit(
            {
                "type": "start",
                "chat": chat_id(session.chat),
                "provider": session.selection.provider.name,
                "model": session.selection.model,
            }
        )
        for text in self._early:
            self.notice(text)

    def _add(self, line: Json) -> None:
        self._held.append(line)
        if not self._is_in_doubt():
            self._release()

    def _is_in_doubt(self) -> bool:
        """A job asks again for a reply that broke off. And thinking can pass for the answer."""
        step, request = self._step, self._session.chat.last_request
        if self._session.tools.mode != CHAT:
            return True
        if not (step and request and request.think_tags == "possible"):
            return False
        thinking, host = step.selection.thinking, step.selection.provider.host
        is_due = thinking and thinking.active and self._last_in.get("thinking") is not step
        return bool(is_due and host.self_hosted)

    def _rewrite(self, thinking: str, text: str) -> None:
        self._held = [line for line in self._held if line["type"] != "text"]
        if text:
            self._add({"type": "text", "text": text})
            return
        if self._last_in.get("text") is self._step:
            self.notice(_WAS_THINKING)
        self._send({"type": "thinking", "text": thinking})

    def _release(self) -> None:
        held, self._held = self._held, []
        for line in held:
            self._send(line)

    def _send(self, line: Json) -> None:
        """A blank line parts the steps' words, as it does in the turn's own fields."""
        if (kind := line["type"]) in ("text", "thinking"):
            if self._last_in.get(kind, self._step) is not self._step:
                line["text"] = f"\n\n{line['text']}"
            self._last_in[kind] = self._step
        self._emit(line)

    def _finish_step(self) -> None:
        self._release()
        step, self._step = self._step, None
        if step and step.stop != "questions":
            turn, keys = self._session.chat[step.turn], self._session.providers.secrets
            self._emit({"type": "step", **step_json(turn, step, keys)})

    def _without_keys(self, line: Json) -> Json:
        safe: Json = redacted(line, *self._session.providers.secrets)
        return safe
