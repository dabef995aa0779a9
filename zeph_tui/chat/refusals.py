"""What follows when a server refuses a level, and undoing it."""

from dataclasses import replace

from zeph_tui.chat.state import ChatState
from zeph_tui.chat.turn import Turn
from zeph_tui.discovery.cache import KEPT_DAYS, forget_open_tags
from zeph_tui.locales import label
from zeph_tui.reasoning.levels import OFF, TIERS, budget_of
from zeph_tui.selection.selection import Selection


def learn_from_refusal(state: ChatState, turn: Turn) -> str:
    """Withdraw the turn's level and line up the nearest, sending nothing. Return what to say."""
    asked = turn.selection
    provider, model, choice = state.providers[asked.provider.name], asked.model, asked.level
    state.providers.refusals.learn(provider.identity, model, choice)
    refused = {**provider.refused, model: (*provider.refused.get(model, ()), choice)}
    wiser = replace(asked, provider=replace(provider, refused=refused))
    turn.instead = _nearest(asked, wiser)

    now = state.selection
    if now.is_on(asked):
        was, now = now.choice, replace(now, provider=wiser.provider)
        # Left alone, the chat would fall to the default, which may be far from what was wanted.
        moves = turn.instead and now.choice not in (was, turn.instead)
        state.select(now.pick(turn.instead) if moves else now)
    state.providers.update(wiser.provider)

    if choice not in wiser.spec.refused:
        return f"Your config declares {label(choice)} for this model, so it stays on offer."
    return f"So {label(choice)} is not offered here for {KEPT_DAYS} days, or until /model forget."


def _nearest(asked: Selection, wiser: Selection) -> str:
    """Return the choice closest to the refused one, the weaker of two, or "" if none is left."""
    left = [choice for choice in wiser.spec.choices if choice not in (OFF, asked.level)]
    tiers = [choice for choice in left if choice in TIERS]
    if not tiers or asked.level == OFF:
        return next(iter(left), "")
    if (tokens := budget_of(asked.level)) and (budget := asked.spec.budget):
        return min(tiers, key=lambda tier: abs(budget.tokens_for(tier) - tokens))
    rank = list(TIERS).index
    return min(tiers, key=lambda tier: abs(rank(tier) - rank(asked.level)))


def forget(state: ChatState) -> list[str]:
    """Drop every refusal, and have every server asked again. Return what is back on offer."""
    back = []
    state.providers.refusals.forget()
    state.providers.not_honoured.forget()
    state.runtime.optional_fields.forget()
    forget_open_tags()
    state.connector.listings.forget()
    for provider in state.providers:
        for model, choices in provider.refused.items():
            back.append(f"{', '.join(map(label, dict.fromkeys(choices)))} on {model}")
        stale = replace(provider.listing, asked_at=0, asked_about=())
        state.providers.update(replace(provider, refused={}, listing=stale))
    return list(dict.fromkeys(back))
