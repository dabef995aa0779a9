"""Closing a turn: why it ended, what it cost, and what was learned from it."""

from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.base.messages import Text
from zeph_tui.chat.costs.pricing import cost_of, step_cost
from zeph_tui.chat.costs.receipt import receipt_of
from zeph_tui.chat.effort_check import breach_in
from zeph_tui.chat.events import TurnEnded
from zeph_tui.chat.refusals import learn_from_refusal
from zeph_tui.chat.state import ChatState
from zeph_tui.chat.step import Passage, Step
from zeph_tui.chat.triage.questions import as_text
from zeph_tui.chat.turn import Turn
from zeph_tui.discovery.cache import remember_last_used
from zeph_tui.providers.errors.causes import is_about_thinking, is_overflow
from zeph_tui.store.records import UNPRICED


def fail_turn(state: ChatState, turn: Turn, error: Exception) -> None:
    if isinstance(error, ProviderError):
        turn.end("error", f"{error} {_advice(state, turn, error)}".rstrip())
    elif isinstance(error, UserError):
        turn.end("error", str(error))
    else:
        from zeph_tui.base.crash import report_crash

        turn.end("error", report_crash(error))


def end_turn(state: ChatState, turn: Turn, why_stopped: str = "") -> None:
    """End a turn if it still runs, draw up its receipt, and save it. A second call does nothing."""
    if turn.is_closed:
        return
    if turn.triage.outcome == "left" and not turn.ended:
        _reply_with_questions(turn)
    turn.end("cancelled", why_stopped)
    _count_cost(state, turn)
    _check_effort(state, turn)
    if turn.has_output and turn.stop not in ("error", "cancelled"):
        _remember_model(state, turn)
    if turn.kind == "prompt" and turn.triage.complexity_score is None:
        state.triager.score(turn)  # For the log, now that nothing waits for it.
    state.save(turn)
    state.publish(TurnEnded(turn))


def _advice(state: ChatState, turn: Turn, error: ProviderError) -> str:
    turn.overflowed = is_overflow(error)
    if turn.overflowed and not is_overflow(ProviderError("", said=str(error))):
        return "That is past its context window."  # A resumed chat has only this text to go by.
    selection = turn.selection
    if turn.was_sent and selection.wire_fields and is_about_thinking(error, selection.model):
        return learn_from_refusal(state, turn)
    return ""


def _reply_with_questions(turn: Turn) -> None:
    """Unanswered questions are the reply, and the next prompt can answer them."""
    questions = Passage(Text, [as_text(turn.triage.questions, turn.triage.note)])
    turn.steps.append(Step(turn.selection, items=[questions], stop="questions", cost=UNPRICED))


def _count_cost(state: ChatState, turn: Turn) -> None:
    for step in [*turn.asides, *turn.steps]:
        step.cost = step_cost(turn, step)
    turn.cost = cost_of(turn)
    turn.asides.clear()
    state.chat.count_cost(turn)
    if "reasoning_tokens" in (receipt := receipt_of(turn)).estimated:
        turn.reasoning_estimate = receipt.reasoning_tokens
    if state.chat.is_private or state.store.is_failing:
        state.runtime.spending.count_unsaved(turn.cost)


def _check_effort(state: ChatState, turn: Turn) -> None:
    if turn.was_sent and (breach := breach_in(turn)):
        turn.warn(breach)
        used = turn.selection
        state.providers.not_honoured.learn(
            used.provider.identity, used.model, used.level, saves=not state.chat.is_private
        )


def _remember_model(state: ChatState, turn: Turn) -> None:
    used = turn.selection
    flags = state.launch.flags
    by_file = state.launch.workspace.names_a_model or (flags.headless and flags.template)
    is_passing = used.provider.for_this_run or by_file
    if used.is_on(state.selection) and not (is_passing or state.chat.is_private):
        remember_last_used(used.provider.name, used.provider.lasting_id(used.model))
