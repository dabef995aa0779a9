"""A reply's figures, as the app and --json give them. None means unknown."""

from collections.abc import Iterable
from itertools import takewhile
from typing import TypeVar

from zeph_tui.base.frozen import frozen
from zeph_tui.base.messages import Thinking, Usage
from zeph_tui.catalog.wire_traits import WIRE_TRAITS
from zeph_tui.chat.context.window import estimate
from zeph_tui.chat.costs.pricing import cost_of, is_cut, step_cost, total_of, usage_so_far
from zeph_tui.chat.step import Step
from zeph_tui.chat.turn import Turn
from zeph_tui.reasoning.levels import spoken
from zeph_tui.store.records import UNPRICED, Check, Cost

Number = TypeVar("Number", int, float)

_MIN_TIMED_SECONDS = 0.001


@frozen
class Receipt:
    thinking_seconds: float | None
    first_word_seconds: float | None
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    answer_tokens: int | None
    writing_seconds: float | None  # The time that the output took, without any wait for tools.
    cost_usd: float | None
    estimated: tuple[str, ...]  # The names of the figures that are estimates.

    @property
    def tokens_per_second(self) -> float | None:
        if self.output_tokens and self.writing_seconds:
            return self.output_tokens / self.writing_seconds
        return None


def receipt_of(turn: Turn) -> Receipt:
    """Sum a turn's steps. Its cost also has any requests that were made on its behalf."""
    steps = [step_receipt(turn, step) for step in turn.steps if step.stop != "questions"]
    cost = turn.cost or cost_of(turn)
    estimated = dict.fromkeys(
        name for step in steps for name in step.estimated if name != "cost_usd"
    )
    return Receipt(
        _sum(step.thinking_seconds for step in steps),
        turn.first_word_seconds,
        _sum(step.input_tokens for step in steps),
        _sum(step.cached_tokens for step in steps),
        _sum(step.output_tokens for step in steps),
        _sum(step.reasoning_tokens for step in steps),
        _sum(step.answer_tokens for step in steps),
        _sum(step.writing_seconds for step in steps),
        cost.usd,
        (*estimated, "cost_usd") if cost.is_estimate and cost.usd is not None else (*estimated,),
    )


def attempts_of(turn: Turn) -> list[Check]:
    """Return each attempt's check. One that was stopped before that has no command or outcome."""
    judged = [check for check in turn.checks if check.attempt]
    was_stopped = turn.checks and turn.ended and _since_last_check(turn)
    return [*judged, open_attempt(turn)] if was_stopped else judged


def open_attempt(turn: Turn) -> Check:
    """Return the figures of the attempt that has yet to be checked."""
    steps = _since_last_check(turn)
    total = total_of(step_cost(turn, step) for step in steps if step.stop != "error" or step.items)
    replies = [step for step in steps if step.purpose == "reply"] or steps
    return Check(
        command="",
        passed=False,
        outcome="",
        attempt=len(turn.checks),
        effort=spoken(replies[-1].effort.as_sent),
        cost=UNPRICED if total.unpriced else Cost(total.usd, total.is_estimate),
    )


def _since_last_check(turn: Turn) -> list[Step]:
    later = takewhile(lambda entry: not isinstance(entry, Check), reversed(turn.entries))
    return [e for e in later if isinstance(e, Step) and e.stop != "questions"][::-1]


def step_receipt(turn: Turn, step: Step) -> Receipt:
    is_rough = is_cut(turn, step)
    usage = usage_so_far(turn, step) if is_rough else step.usage
    reasoning = _reasoning(step, usage)
    answer = None if usage.output is None or reasoning is None else max(usage.output - reasoning, 0)
    cost = step_cost(turn, step)

    shows_thinking = step.has(Thinking)
    did_think = shows_thinking or bool(reasoning)
    host = step.selection.provider.host
    is_late = WIRE_TRAITS[host.wire].late_summaries and not host.self_hosted
    began_unseen = did_think and (is_late or not shows_thinking)
    start = 0.0 if began_unseen else step.first_token_seconds
    end = step.total_seconds if turn.ended else step.total_seconds or step.elapsed
    thinking = writing = None
    if start is not None and end is not None:
        thinking = (step.first_word_seconds or end) - start if did_think else None
        writing = end - start if usage.output and end - start >= _MIN_TIMED_SECONDS else None

    is_split_rough = is_rough or (usage.reasoning is None and bool(reasoning))
    figures = {
        "thinking_seconds": (thinking, began_unseen),
        "input_tokens": (usage.input, step.usage.input is None),
        "output_tokens": (usage.output, is_rough),
        "reasoning_tokens": (reasoning, is_split_rough),
        "answer_tokens": (answer, is_split_rough),
        "tokens_per_second": (usage.output, is_rough),  # Even if it was too quick to time.
        "cost_usd": (cost.usd, cost.is_estimate),
    }
    guesses = (
        name for name, (value, is_guess) in figures.items() if is_guess and value is not None
    )
    return Receipt(
        thinking,
        step.first_word_seconds,
        usage.input,
        usage.cached,
        usage.output,
        reasoning,
        answer,
        writing,
        cost.usd,
        tuple(guesses),
    )


def _reasoning(step: Step, usage: Usage) -> int | None:
    """Take the server's count, else share its output out by the text."""
    if usage.reasoning is not None or usage.output is None:
        return usage.reasoning
    if not step.has(Thinking):
        # Unless it cannot, or was told not to, it may have thought unseen.
        is_plain = step.effort.sent == "off" or not step.selection.spec.options.supported
        return 0 if is_plain else None
    thought, answer = estimate(step.thinking) or 1, estimate(step.written)
    by_share = round(usage.output * thought / (thought + answer))
    # A hosted model may show only a summary, so there the answer is the part to go by.
    is_whole = step.selection.provider.host.self_hosted
    return by_share if is_whole else max(by_share, usage.output - answer)


def _sum(figures: Iterable[Number | None]) -> Number | None:
    known = [figure for figure in figures if figure is not None]
    return sum(known) if known else None
