"""What comes before a turn's first request: a ready model, the spending limits, and questions."""

from contextlib import nullcontext
from dataclasses import replace

from zeph_tui.base.errors import UserError
from zeph_tui.base.questions import Clarification, User
from zeph_tui.chat.chat import Chat
from zeph_tui.chat.context.messages import unseen_files
from zeph_tui.chat.request import single_message
from zeph_tui.chat.step import Step
from zeph_tui.chat.streaming import stream_step
from zeph_tui.chat.turn import WAITING_FOR_USER, Turn
from zeph_tui.config.tools import CHAT
from zeph_tui.project.attachments import check_attachments
from zeph_tui.selection.listings import key_of, load_client
from zeph_tui.selection.selection import Selection


class EffortChanged(UserError):
    """The server turns out not to offer a level that was asked for by name."""

    def __init__(self, message: str, now: str) -> None:
        super().__init__(message)
        self.now = now


async def prepare(chat: Chat, turn: Turn, user: User) -> Selection | None:
    """Return what to send the turn with, or None if its clarifying questions go unanswered."""
    await chat.runtime.triager.catch_up(turn.selection)
    selection = await _settle(chat, turn, user, turn.selection)
    if _should_ask(chat, turn, selection) and await _find_questions(chat, turn, selection):
        if not await _ask_questions(chat, turn, user):
            return None
        selection = await _settle(chat, turn, user, _shown_now(chat, turn))
    return selection


async def _settle(chat: Chat, turn: Turn, user: User, asked: Selection) -> Selection:
    """Settle a selection within the limits, and afresh if another is picked during a question."""
    runtime = chat.runtime
    while True:
        selection = runtime.triager.resolve_auto(turn, await ready(chat, turn, asked))
        shown = chat.setup.selection
        was_asked = await runtime.spending.check(turn, selection, user)
        if not was_asked or chat.setup.selection == shown:
            return selection
        asked = _shown_now(chat, turn)


def _shown_now(chat: Chat, turn: Turn) -> Selection:
    own = turn.settings
    return own.selection if own.is_on_other_model else chat.setup.selection_for(own.level)


async def ready(chat: Chat, turn: Turn, asked: Selection) -> Selection:
    """Bring a selection up to date with what its server says of the model."""
    connector, level = chat.runtime.connector, turn.settings.level
    await key_of(asked.provider)
    must_load = connector.must_load(asked.provider, asked.model)
    with turn.waiting("Loading the model") if must_load else nullcontext():
        provider = await connector.ready(asked.provider, asked.model)
    known = replace(asked, provider=provider)
    selection = known.pick(level) if level else known
    change = selection.change_from(asked)
    if change and asked.is_named and asked.requested != selection.effective:
        raise EffortChanged(change, selection.effective)
    turn.warn(change)
    check_attachments(turn.attachments, selection)
    if turn.kind == "prompt" and (unseen := ", ".join(unseen_files(turn, selection.spec))):
        turn.warn(f"This model cannot be sent {unseen}, so it is told only the name.")
    await load_client(provider)
    return selection


def _should_ask(chat: Chat, turn: Turn, selection: Selection) -> bool:
    """A model with tools can look up what a short prompt leaves out, and in a job it can ask."""
    can_look = chat.setup.tools.has_functions and selection.spec.tools is not False
    if can_look and (chat.setup.tools.mode != CHAT or not chat.runtime.launch.flags.clarify):
        return False
    return chat.runtime.triager.should_ask(turn)


async def _find_questions(chat: Chat, turn: Turn, selection: Selection) -> bool:
    from zeph_tui.chat.triage.clarification import looks_complex, questions_for

    cheapest = selection.pick(selection.weakest) if selection.weakest else selection

    async def ask_model(instruction: str) -> str:
        step = Step(cheapest, "clarify")
        await stream_step(chat, turn, step, single_message(instruction))
        return step.text

    at_level = f", at {cheapest.effort_label}" if selection.weakest else ""
    with turn.waiting(f"Checking what to ask{at_level}"):
        questions = await questions_for(turn, ask_model)
    if questions:
        chat.runtime.triager.note_questions(turn, questions, if_hard=looks_complex(turn.prompt))
    return bool(questions)


async def _ask_questions(chat: Chat, turn: Turn, user: User) -> bool:
    chat.save(turn)
    with turn.waiting(WAITING_FOR_USER):
        answers = await user.ask(Clarification(turn.triage.questions, turn.triage.note))
    if answers is None:
        return False
    chat.runtime.triager.add_answers(turn, answers, learns=not chat.is_private)
    await chat.commit(turn)
    return True
