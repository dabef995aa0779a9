"""What a turn shows of its server: a level refused or not honoured, and a model that works."""

from dataclasses import replace

from zeph_tui.base.errors import ProviderError
from zeph_tui.chat.chat import Chat
from zeph_tui.chat.costs.receipt import step_receipt
from zeph_tui.chat.step import Step
from zeph_tui.chat.turn import Ending, Turn
from zeph_tui.discovery.cache import KEPT_DAYS, remember_last_used
from zeph_tui.locales import label
from zeph_tui.providers.errors.causes import is_about_thinking, is_overflow
from zeph_tui.reasoning.levels import OFF, TIERS, budget_of, canonical, spoken
from zeph_tui.selection.selection import Selection

_EMPTY_THINK = 4  # The tokens of two tags with blank lines, which some servers count.
# A budget is a target, and an estimate of its use is rough.
_OVERRUN, _OVERRUN_BY_ESTIMATE, _SLACK = 1.5, 2.0, 32


def learn_from_error(chat: Chat, turn: Turn, error: ProviderError) -> Ending:
    """Return how the turn ends, with advice."""
    advice, instead, selection = "", None, turn.selection
    if (overflowed := is_overflow(error)) and not is_overflow(ProviderError("", said=str(error))):
        advice = "That is past its context window."  # A resumed chat has only this text to go by.
    elif turn.was_sent and selection.wire_fields and is_about_thinking(error, selection.model):
        advice, instead = _withdraw_level(chat, selection)
    return Ending("error", f"{error} {advice}".rstrip(), overflowed, instead)


def learn_from_turn(chat: Chat, turn: Turn, ending: Ending) -> None:
    for step in turn.steps if turn.was_sent else ():
        if breach := _breach(turn, step):
            turn.warn(breach)
            used = step.selection
            chat.runtime.providers.not_honoured.learn(
                used.provider.identity, used.model, used.sent, saves=not chat.is_private
            )
            break
    if turn.has_output and ending.stop not in ("error", "cancelled", "questions"):
        _remember_model(chat, turn.selection)
    if turn.kind == "prompt" and turn.triage.complexity_score is None:
        chat.runtime.triager.score(turn)  # For the log, now that nothing waits for it.


def _withdraw_level(chat: Chat, asked: Selection) -> tuple[str, str]:
    """Line up the nearest level, sending nothing. Return what to say, and that level."""
    providers = chat.runtime.providers
    provider, model, choice = providers[asked.provider.name], asked.model, asked.sent
    providers.refusals.learn(provider.identity, model, choice)
    refused = {**provider.refused, model: (*provider.refused.get(model, ()), choice)}
    wiser = replace(asked, provider=replace(provider, refused=refused))
    nearest = _nearest(asked, wiser)

    now = chat.setup.selection
    if now.is_on(asked):
        was, now = now.effective, replace(now, provider=wiser.provider)
        # Left alone, the chat would fall to the default, which may be far from what was wanted.
        moves = nearest and now.effective not in (was, nearest)
        chat.setup.select(now.pick(nearest) if moves else now)
    providers.update(wiser.provider)

    if choice not in wiser.spec.refused:
        return (
            f"Your config declares {label(choice)} for this model, so it stays on offer.",
            nearest,
        )
    until = f"for {KEPT_DAYS} days, or until /model forget"
    return f"So {label(choice)} is not offered here {until}.", nearest


def _nearest(asked: Selection, wiser: Selection) -> str:
    """Return the choice closest to the refused one, the weaker of two, or "" if none is left."""
    left = [choice for choice in wiser.spec.choices if choice not in (OFF, asked.sent)]
    tiers = [choice for choice in left if choice in TIERS]
    if not tiers or asked.sent == OFF:
        return next(iter(left), "")
    if (tokens := budget_of(asked.sent)) and (budget := asked.spec.budget):
        return min(tiers, key=lambda tier: abs(budget.tokens_for(tier) - tokens))
    rank = list(TIERS).index
    return min(tiers, key=lambda tier: abs(rank(tier) - rank(asked.sent)))


def _breach(turn: Turn, step: Step) -> str:
    level, budget = step.selection.sent, step.selection.budget
    served = canonical(step.served_effort)
    if (level == OFF or level in TIERS) and served not in ("", level):
        return f"Not honoured: {spoken(level)} was sent, and the server reports {spoken(served)}."
    if level == OFF and (step.thinking.strip() or (step.usage.reasoning or 0) > _EMPTY_THINK):
        return "Not honoured: off was sent, and the model thought anyway."
    if not budget:
        return ""
    receipt = step_receipt(turn, step)
    is_rough = "reasoning_tokens" in receipt.estimated
    used = receipt.reasoning_tokens or 0
    if used <= budget * (_OVERRUN_BY_ESTIMATE if is_rough else _OVERRUN) + _SLACK:
        return ""
    about = "about " if is_rough else ""
    return f"Not honoured: the budget was {budget:,} tokens, and the model used {about}{used:,}."


def _remember_model(chat: Chat, used: Selection) -> None:
    flags = chat.runtime.launch.flags
    by_file = chat.runtime.launch.workspace.names_a_model or (flags.headless and flags.template)
    is_passing = used.provider.for_this_run or by_file
    if used.is_on(chat.setup.selection) and not (is_passing or chat.is_private):
        remember_last_used(used.provider.name, used.provider.lasting_id(used.model))
