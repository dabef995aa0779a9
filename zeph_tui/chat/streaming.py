"""Sending one step, and reading its reply."""

import time
from collections.abc import Callable
from contextlib import aclosing
from functools import partial

from zeph_tui.base.errors import ProviderError
from zeph_tui.base.text import counted
from zeph_tui.chat.chat import Chat
from zeph_tui.chat.context.window import check_window
from zeph_tui.chat.costs.pricing import step_cost
from zeph_tui.chat.events import RetryPlanned, Waiting
from zeph_tui.chat.optional_fields import notice_of_dropping, to_leave_out
from zeph_tui.chat.request import Content, inputs_for, open_tag_of, retries_at, wire_for
from zeph_tui.chat.step import Step
from zeph_tui.chat.turn import Turn
from zeph_tui.providers.errors.causes import is_about_thinking
from zeph_tui.providers.events import (
    Event,
    Notice,
    Retrying,
    Stop,
    StopReason,
    WasAnswer,
    WasThinking,
)
from zeph_tui.providers.filters.masking import Sender
from zeph_tui.providers.repair import overruled
from zeph_tui.providers.request import Request, RequestInputs
from zeph_tui.providers.spare_parts import fit_images
from zeph_tui.providers.transport.retries import countdown, retried
from zeph_tui.selection.listings import key_of

Watch = Callable[[Event], None]  # It sees each event of a reply, and raises to end that.


async def stream_step(
    chat: Chat, turn: Turn, step: Step, content: Content, watch: Watch = lambda _: None
) -> None:
    """Add a step to a turn and fill it. It goes again without a refused field it can spare."""
    wire, optional = wire_for(chat, turn, step), chat.runtime.optional_fields
    refused: list[str] = []
    was_added, step.history_tokens = False, content.tokens
    while True:
        inputs = inputs_for(chat, step.selection, content, refused)
        await fit_images(inputs)
        request = wire.build_request(inputs)
        if not was_added:  # Only now: a request that cannot be built is no step.
            step.began = time.monotonic()
            turn.add_step(step)
            was_added = True
        if step.purpose != "clarify":
            for notice in notices_for(chat, turn, inputs, request):
                turn.warn(notice)
        chat.last_request, step.has_effort_item = request, bool(request.effort_by_item)
        try:
            await _read(turn, step, wire, request, watch)
            break
        except ProviderError as error:
            if not step.items and (spare := _to_leave_out(turn, step, request, error)):
                refused += spare
            elif step.items or not optional.drop_temperature(error, step.selection):
                if step.purpose != "reply":
                    close_step(turn, step, "error")  # A reply's step ends with its turn.
                raise
    # Only now is it sure that they were the cause: an error may quote a whole request.
    for field in refused:
        turn.warn(notice_of_dropping(field, refused))
    optional.remember(step.selection, refused, saves=not chat.is_private)
    if step.purpose != "clarify":
        check_window(turn, step)
    close_step(turn, step, "end")


def _to_leave_out(turn: Turn, step: Step, request: Request, error: ProviderError) -> list[str]:
    # A prompt is never answered without its own files. It fails, and stays out.
    is_own = not turn.steps[1:] and any(file.kind != "text" for file in turn.attachments)
    # Words about thinking are taken to mean the effort, unless this model has already run at it.
    steps = (earlier for each in [*turn.ancestors(), turn] for earlier in each.steps)
    has_run = any(
        earlier.signed and earlier.selection.is_on(step.selection) and earlier.effort == step.effort
        for earlier in steps
    )
    may_guess = has_run or not is_about_thinking(error, step.selection.model)
    return to_leave_out(error, request, keeps_new_files=is_own, may_guess=may_guess)


async def drop_and_pause(turn: Turn, step: Step, error: ProviderError, number: int) -> None:
    """Wait before a reply that broke off is asked for again, or raise if it is not to be."""
    if not (step.items and error.retry_cause):  # Without output it has had its retries.
        raise error
    async for tick in countdown(error, number, retries_at(step.selection)):
        if step.purpose != "dropped":
            drop_step(turn, step)
        _apply(turn, step, tick)


def drop_step(turn: Turn, step: Step) -> None:
    turn.drop(step)
    close_step(turn, step, "error")


def close_step(turn: Turn, step: Step, stop: StopReason) -> None:
    """Stop its clock and fix its cost. A second call does nothing."""
    if step.cost is None:
        step.stop_clock(stop)
        step.close(step_cost(turn, step))


def notices_for(chat: Chat, turn: Turn, inputs: RequestInputs, request: Request) -> list[str]:
    """Return what the user should know about how a request differs from what they wrote or set."""
    notices = [
        chat.runtime.optional_fields.pop_notice(turn.selection),
        overruled(inputs),
        *request.notices,
    ]
    # The whole history is masked each time, so the count is news only when it changes.
    before = chat.last_request if turn.parent or len(turn.steps) > 1 else None
    if request.masked and not (before and before.masked == request.masked):
        count = counted(len(request.masked), "secret")
        notices.append(f"Masked {count}: the server gets placeholders.")
    return list(filter(None, notices))


async def _read(turn: Turn, step: Step, wire: Sender, request: Request, watch: Watch) -> None:
    key = await key_of(step.selection.provider)
    # If a request for clarifying questions fails, ready-made ones are used.
    retries = 0 if step.purpose == "clarify" else request.retries
    stream = retried(partial(wire.stream, request, key), retries)
    async with aclosing(stream) as events:
        async for event in events:
            _apply(turn, step, event)
            watch(event)
            match event:
                case Notice(text):
                    turn.warn(text)
                case WasThinking() | WasAnswer():
                    open_tag_of(step.selection).note(seen=isinstance(event, WasThinking))
                case Stop(signed=items) if step.stop != "error":
                    step.signed = request.signed(items)


def _apply(turn: Turn, step: Step, event: Event) -> None:
    if isinstance(event, Retrying) and not step.retry:
        turn.publish(RetryPlanned(turn.id, str(event)))
    step.apply(event)
    if isinstance(event, Retrying):
        turn.publish(Waiting(turn.id, turn.activity))
