"""What the user does while a turn goes on: sending a message, and picking another effort."""

from collections import deque
from typing import TYPE_CHECKING, Literal

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import encodable
from zeph_tui.catalog.wire_traits import WIRE_TRAITS
from zeph_tui.chat.chat import Chat
from zeph_tui.chat.context.notes import mode_note
from zeph_tui.chat.context.window import estimate, file_estimate
from zeph_tui.chat.costs.pricing import dollars
from zeph_tui.chat.costs.prompt_cache import lost_cache
from zeph_tui.chat.events import QueueChanged
from zeph_tui.chat.submission import Submission
from zeph_tui.chat.turn import Turn
from zeph_tui.project.attachments import AttachmentError, Prompt
from zeph_tui.reasoning.modes import ANTHROPIC_MESSAGES
from zeph_tui.selection.selection import Selection
from zeph_tui.store.records import Reminder, UserMessage

if TYPE_CHECKING:
    from zeph_tui.tools.hooks.turn_hooks import TurnHooks

# What a pick waits for: the next request, a message from the user, or the next turn.
Wait = Literal["step", "message", "turn"]


class Steering:
    def __init__(self, chat: Chat, turn: Turn, queue: deque[Submission]) -> None:
        self._chat = chat
        self._turn = turn
        self._queue = queue
        # A prompt's own level holds against this pick, but not against a later one.
        self._overruled = self._pick if turn.settings.level else None
        self._caught_pick = self._pick
        self._told_mode = chat.setup.tools.mode
        is_alone = turn.kind == "prompt" and not turn.comparison
        self.is_possible = is_alone and (chat.setup.tools.has_functions or bool(chat.setup.until))

    @property
    def pending(self) -> Wait | None:
        """When the status bar's model and effort take over from the turn's, if they differ."""
        turn = self._turn
        if not turn.is_settled or turn.settings.is_on_other_model:
            return None
        if not turn.selection.is_on(self._chat.setup.selection):
            return "turn"
        if not (wanted := self._wanted()):
            return None
        if not self.is_possible:
            return "turn"
        return "message" if self._obstacle(wanted) else "step"

    @property
    def needs_new_turn(self) -> bool:
        """Whether the next message must go to another model, or at a level of its own."""
        if not self._has_message:
            return False
        message = self._queue[0]
        return bool(message.level or message.model) or self.pending == "turn"

    @property
    def has_news(self) -> bool:
        """Whether a request that was built at the last `catch_up` would now be another."""
        is_picked = self.pending == "step" and self._pick != self._caught_pick
        return is_picked or (self._has_message and not self.needs_new_turn)

    def check_size(self, prompt: Prompt) -> None:
        """No summary shortens an unanswered message, so it would fail every later request too."""
        tokens = estimate(prompt.text) + sum(map(file_estimate, prompt.attachments))
        if (window := self._chat.setup.selection.input_limit) and tokens > window // 2:
            raise AttachmentError(
                f"That is about {tokens:,} tokens, and a job under way has room for "
                f"{window // 2:,}. Send a part of it, or name the file without @."
            )

    async def show_messages_to(self, hooks: "TurnHooks") -> None:
        """Before `catch_up`. A message in mid-turn is a prompt too, so a hook can block it."""
        shown: list[Submission] = []
        while self._has_message and not self.needs_new_turn:
            unseen = (each for each in self._queue if each.steers and each not in shown)
            if not (message := next(unseen, None)):
                return
            try:
                if context := await hooks.on_prompt(message.prompt.text):
                    self._turn.interject(Reminder(context))
                shown.append(message)
            except UserError as error:
                self._turn.warn(str(error))
                if message in self._queue:  # The user may have taken it back meanwhile.
                    self._queue.remove(message)
                self._turn.publish(QueueChanged())

    def catch_up(self) -> None:
        """Before a step, add to the turn what the user has said and picked since the last."""
        turn, mode = self._turn, self._chat.setup.tools.mode
        self._caught_pick = self._pick
        if not self.is_possible:
            return
        if note := mode_note(self._told_mode, mode):
            turn.interject(Reminder(note))
        self._told_mode = mode
        while self._has_message and not self.needs_new_turn:
            prompt = self._queue.popleft().prompt
            turn.interject(UserMessage(encodable(prompt.text), prompt.attachments))
            turn.publish(QueueChanged())
        is_prompt_alone = not (turn.steps or turn.messages[1:])  # It goes as it was sent.
        if not is_prompt_alone:
            self.follow_effort()

    def follow_effort(self) -> None:
        turn = self._turn
        if self.pending == "turn" or not (wanted := self._wanted()):
            return
        if obstacle := self._obstacle(wanted):
            turn.warn(f"{wanted.effort_label} is pending until you send a message: {obstacle}.")
            return
        if lost := lost_cache(turn, wanted, self._chat.runtime.optional_fields):
            price = f": {dollars(lost.usd)}, once" if lost.usd else ""
            turn.warn(
                f"The change to {wanted.effort_label} lost a prompt cache of {lost.tokens:,} "
                f"tokens{price}."
            )
        self._overruled = None
        turn.select(wanted)

    @property
    def _has_message(self) -> bool:
        return self.is_possible and bool(self._queue) and self._queue[0].steers

    @property
    def _pick(self) -> tuple[str, str]:
        shown = self._chat.setup.selection
        return shown.requested, shown.effective

    def _wanted(self) -> Selection | None:
        """Return the status bar's selection, if it is a new pick that the turn does not have."""
        turn, shown = self._turn, self._chat.setup.selection
        is_news = self._pick != self._overruled and shown.effective != turn.selection.effective
        if not is_news or turn.settings.is_on_other_model:
            return None
        return self._chat.runtime.triager.resolved(shown, turn.prompt, None, turn.attachments)[0]

    def _obstacle(self, wanted: Selection) -> str:
        """Return why the wire cannot take an effort straight after tool results, or ""."""
        turn, spec = self._turn, wanted.spec
        if not (step := turn.last_step) or turn.has_unanswered_message:
            return ""
        is_claude = spec.maker == "anthropic" or spec.wire == ANTHROPIC_MESSAGES
        if is_claude and _thinks(wanted) != _thinks(step.selection):
            return "this model cannot switch thinking on or off between its tool calls"
        # An earlier effort item would outrank the field, and to remove it would void the thinking.
        is_held_by_item = step.has_effort_item and not WIRE_TRAITS[spec.wire].effort_items_in_loop
        if is_held_by_item and wanted.sent != step.selection.sent:
            return "after one change of effort, this model takes the next only with a message"
        return ""


def _thinks(selection: Selection) -> bool:
    return bool(selection.thinking and selection.thinking.active)
