"""What comes before a turn's first request: a ready model, questions, limits and tools."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from zeph_tui.base.errors import UserError
from zeph_tui.base.questions import Clarification, User
from zeph_tui.chat.context.messages import unseen_files
from zeph_tui.chat.context.notes import last_seen
from zeph_tui.chat.costs.spending import get_consent
from zeph_tui.chat.events import TurnProgressed
from zeph_tui.chat.question_queue import QuestionQueue
from zeph_tui.chat.request import single_message
from zeph_tui.chat.state import ChatState
from zeph_tui.chat.step import Step
from zeph_tui.chat.streaming import stream_step
from zeph_tui.chat.turn import Turn
from zeph_tui.project.attachments import check_taken
from zeph_tui.selection.listings import key_of, load_client
from zeph_tui.selection.selection import Selection
from zeph_tui.tools import TurnTools

_WAITING = "Waiting for your answer"
_ASK_AGAIN_ABOVE = 1.25


async def prepare(state: ChatState, turn: Turn) -> Selection | None:
    """Return what to send the turn with, or None if its clarifying questions go unanswered."""
    await state.triager.catch_up(turn.asked)
    selection = await _ready_within_limits(state, turn, turn.asked)
    if _should_ask(state, turn, selection) and await _find_questions(state, turn, selection):
        if not await _ask_questions(state, turn):
            return None
        selection = await _ready_within_limits(state, turn, _shown_now(state, turn))
    return selection


async def within_limits(state: ChatState, turn: Turn, selection: Selection) -> bool:
    """Ask before a turn's next step passes a spending limit. Return whether the user was asked."""
    spending = state.runtime.spending
    is_agreed_already = turn.comparison and not turn.steps  # As a whole, with its other lanes.
    if not spending.is_on or is_agreed_already:
        return False
    await spending.estimate(turn, selection)
    state.save(turn)  # Before the sum is read, so that two chats at once see each other.
    concern, expected = await spending.concern([turn]), turn.expected_usd or 0
    if not concern or expected <= turn.agreed_usd * _ASK_AGAIN_ABOVE:
        return False
    with _doing(state, turn, _WAITING):
        await get_consent(concern, user_for(state, turn), is_under_way=bool(turn.steps))
    turn.agreed_usd = expected
    return True


async def open_tools(state: ChatState, turn: Turn) -> TurnTools | None:
    """Return the tools of a turn, which stay the same through its steps."""
    toolbox, selection = state.tools, turn.selection
    if not toolbox.is_on:
        return None
    if selection.spec.tools is False:
        if toolbox.has_functions:
            turn.warn(f"{selection.title} cannot call tools, so none are offered to it.")
        return toolbox.search_alone(turn.id)
    project = state.project
    undone = project.checkpoints.undone_turns() if turn.parent and project.has_checkpoints else []
    seen = partial(last_seen, turn, project, undone)
    with _doing(state, turn, "Starting the tools"):
        tools = await toolbox.open(turn.id, seen, read_only=turn.comparison is not None)
    for notice in tools.notices:
        turn.warn(notice)
    return tools


def user_for(state: ChatState, turn: Turn) -> User:
    """The lanes of a comparison fill the screen, so a question there would never be seen."""
    return QuestionQueue(changed=lambda: None) if turn.comparison else state.user


async def _ready_within_limits(state: ChatState, turn: Turn, asked: Selection) -> Selection:
    """Settle a selection within the limits, and afresh if another is picked during a question."""
    while True:
        selection = resolve_auto(state, turn, await _ready(state, turn, asked))
        shown = state.selection
        if not await within_limits(state, turn, selection) or state.selection == shown:
            return selection
        asked = _shown_now(state, turn)


def resolve_auto(state: ChatState, turn: Turn, selection: Selection) -> Selection:
    selection, note = state.triager.resolved(selection, turn.prompt, turn.parent, turn.attachments)
    if note or turn.triage.note:
        turn.triage = replace(turn.triage, note=note)
    return selection


def _shown_now(state: ChatState, turn: Turn) -> Selection:
    return turn.asked if turn.is_on_other_model else state.selection_for(turn.level)


async def _ready(state: ChatState, turn: Turn, asked: Selection) -> Selection:
    """Bring a selection up to date with what its server says of the model."""
    await key_of(asked.provider)
    must_load = state.connector.must_load(asked.provider, asked.model)
    with _doing(state, turn, "Loading the model" if must_load else ""):
        provider = await state.connector.ready(asked.provider, asked.model)
    known = replace(asked, provider=provider)
    selection = known.pick(turn.level) if turn.level else known
    change = selection.change_from(asked)
    if change and asked.is_named and asked.held != selection.choice:
        turn.instead = selection.choice
        raise UserError(change)
    turn.warn(change)
    check_taken(turn.attachments, selection)
    if turn.kind == "prompt" and (unseen := ", ".join(unseen_files(turn, selection.spec))):
        turn.warn(f"This model cannot be sent {unseen}, so it is told only the name.")
    await load_client(provider)
    return selection


def _should_ask(state: ChatState, turn: Turn, selection: Selection) -> bool:
    """A model with tools can look up what a short prompt leaves out. --clarify asks even so."""
    can_look = state.tools.has_functions and selection.spec.tools is not False
    if can_look and not state.launch.flags.clarify:
        return False
    return state.triager.should_ask(turn)


async def _find_questions(state: ChatState, turn: Turn, selection: Selection) -> bool:
    from zeph_tui.chat.triage.clarifying import questions_for
    from zeph_tui.chat.triage.fallback import looks_complex

    cheapest = selection.pick(selection.weakest) if selection.weakest else selection

    async def ask_model(instruction: str) -> str:
        step = Step(cheapest, "clarify")
        turn.asides.append(step)
        await stream_step(state, turn, step, single_message(instruction))
        return step.text

    at_level = f", at {cheapest.effort_label}" if selection.weakest else ""
    with _doing(state, turn, f"Checking what to ask{at_level}"):
        questions = await questions_for(turn, ask_model)
    if questions:
        is_hard = (turn.triage.complexity_score or 0) > state.triager.thresholds.hard
        note = looks_complex(turn.prompt) if is_hard else ""
        turn.triage = replace(turn.triage, questions=questions, note=note, outcome="left")
    return bool(questions)


async def _ask_questions(state: ChatState, turn: Turn) -> bool:
    state.save(turn)
    with _doing(state, turn, _WAITING):
        answers = await state.user.ask(Clarification(turn.triage.questions, turn.triage.note))
    if answers is None:
        return False
    turn.attachments += answers.attachments
    state.triager.take_answers(turn, answers, learns=not state.chat.is_private)
    await state.commit(turn)
    return True


@contextmanager
def _doing(state: ChatState, turn: Turn, activity: str) -> Iterator[None]:
    turn.activity = activity
    if activity:
        state.publish(TurnProgressed(turn))
    try:
        yield
    finally:
        turn.activity = ""
