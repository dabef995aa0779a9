"""What a chat does, and what a stored one did, as session updates."""

from collections.abc import Callable
from uuid import uuid4

from acp import schema

from zeph_tui.acp import calls
from zeph_tui.base.messages import Source, Text, Thinking, ToolCall, ToolResult
from zeph_tui.base.text import one_line, printable, redacted
from zeph_tui.chat import events
from zeph_tui.chat.context.notes import without_notes
from zeph_tui.chat.context.window import fill_of
from zeph_tui.chat.session import Session
from zeph_tui.chat.step import Step
from zeph_tui.providers.events import Notice
from zeph_tui.store.records import Check, Summary, UserMessage

Chunk = schema.UserMessageChunk | schema.AgentMessageChunk | schema.AgentThoughtChunk
Update = (
    Chunk
    | schema.ToolCallStart
    | schema.ToolCallProgress
    | schema.AgentPlanUpdate
    | schema.AvailableCommandsUpdate
    | schema.ConfigOptionUpdate
    | schema.CurrentModeUpdate
    | schema.SessionInfoUpdate
    | schema.SessionUpdateNotice
    | schema.UsageUpdate
)

_MAX_NOTICE_LENGTH = 2_000
# The protocol cannot take words back.
_DROPPED = "That reply broke off, and no longer counts. It is asked for again."
_WAS_THINKING = "That was the model's thinking, which it marked only at the end."
_COMPACTED = "Compacted the chat, to make room."


class Updates:
    def __init__(
        self, session: Session, send: Callable[[Update], None], *, has_notices: bool
    ) -> None:
        self._session = session
        self._send = send
        self._has_notices = has_notices
        self._message: tuple[type[Chunk], str] | None = None  # The one that is growing.
        self._ids: set[str] = set()
        self.open_calls: dict[str, schema.ToolCallStart] = {}  # By the model's own id.

    def show(self, event: events.SessionEvent) -> None:
        match event:
            case events.TextAdded(text=text):
                self._add(schema.AgentMessageChunk, text)
            case events.ThinkingAdded(text=text):
                self._add(schema.AgentThoughtChunk, text)
            case events.StepStarted():
                self._message = None
            case events.StepRewritten(text=text) if text:
                self._add(schema.AgentMessageChunk, text)
            case events.StepRewritten():
                self._remark(_WAS_THINKING)
            case events.StepDropped():
                for id in list(self.open_calls):
                    self._end_call(ToolResult(id, "Not run: the reply broke off.", "error"))
                self._remark(_DROPPED)
            case events.StepEnded(step=step):
                self._cite(*step.sources)
            case events.CallMade(call=call):
                self._start_call(call)
            case events.CallProgressed(call=call, text=text):
                id, content = self.open_calls[call.id].tool_call_id, text and calls.as_code(text)
                self._send(
                    schema.ToolCallProgress(
                        tool_call_id=id, status="in_progress", content=content or None
                    )
                )
            case events.CallEnded(call=call, result=result):
                self._take_result(call, result)
            case events.CheckEnded(check=check):
                self._send(calls.checked(str(uuid4()), check))
                self.notify(check.note)
            case events.Interjected(entry=Summary()):
                self.notify(_COMPACTED)
            case (
                events.NoticeGiven(text=text)
                | events.RetryPlanned(reason=text)
                | events.ProviderChanged(note=text)
                | events.BackgroundChanged(note=text)
                | events.NotSent(reason=text)
                | events.ListenerFailed(problem=text)
            ):
                self.notify(text)
            case events.TurnEnded():
                self._sum_up()

    def replay(self) -> None:
        for turn in self._session.turns:
            for entry in turn.entries:
                self._message = None
                match entry:
                    case UserMessage():
                        self._add(schema.UserMessageChunk, without_notes(entry).text)
                    case Step():
                        self._replay_step(entry)
                    case Check():
                        self._send(calls.checked(str(uuid4()), entry))
                    case Notice(text) if not self._has_notices:  # Those are only for live news.
                        self._remark(text)
            if turn.problem:
                self._remark(turn.problem)
        self._sum_up()

    def notify(self, text: str) -> None:
        if text and self._has_notices:
            self._send(schema.SessionUpdateNotice(severity="warning", title=self._line(text)))
        elif text:
            self._remark(text)

    def _remark(self, text: str) -> None:
        """Put our own words into the chat, apart from the model's."""
        self._message = None
        self._add(schema.AgentMessageChunk, f"\n\n> {self._line(text)}\n\n")
        self._message = None

    def _line(self, text: str) -> str:
        return one_line(redacted(text, *self._session.providers.secrets), _MAX_NOTICE_LENGTH)

    def _add(self, kind: type[Chunk], text: str) -> None:
        if not (self._message and self._message[0] is kind):
            self._message = kind, str(uuid4())
        content = schema.TextContentBlock(text=printable(text))
        self._send(kind(content=content, message_id=self._message[1]))

    def _cite(self, *sources: Source) -> None:
        for url, title in sources:
            link = schema.ResourceContentBlock(uri=url, name=one_line(title or url, 200))
            self._send(schema.AgentMessageChunk(content=link))

    def _replay_step(self, step: Step) -> None:
        for part in step.parts:
            match part:
                case Text(text):
                    self._add(schema.AgentMessageChunk, text)
                case Thinking(text):
                    self._add(schema.AgentThoughtChunk, text)
                case ToolCall():
                    self._start_call(part)
                    self._take_result(part, step.results[part.id])
        self._cite(*step.sources)

    def _start_call(self, call: ToolCall) -> None:
        """Some servers number each reply's calls afresh, and an id here must be the only one."""
        id = f"{call.id}-{uuid4()}" if call.id in self._ids else call.id
        self._ids.add(id)
        self._message = None
        self.open_calls[call.id] = calls.started(id, call, self._session)
        self._send(self.open_calls[call.id])

    def _take_result(self, call: ToolCall, result: ToolResult) -> None:
        self._end_call(result)
        if plan := calls.plan_after(call, result):
            self._send(plan)

    def _end_call(self, result: ToolResult) -> None:
        id = self.open_calls.pop(result.call_id).tool_call_id
        self._send(calls.ended(id, result, self._session.project.folder))

    def _sum_up(self) -> None:
        session, chat = self._session, self._session.chat
        self._message = None
        self._send(schema.SessionInfoUpdate(title=chat.record.title))
        fill = fill_of(session.turns, session.selection, session.setup.whole_system())
        if fill.window:
            usd = chat.total.usd
            cost = None if usd is None else schema.Cost(amount=usd, currency="USD")
            self._send(schema.UsageUpdate(used=fill.tokens, size=fill.window, cost=cost))
