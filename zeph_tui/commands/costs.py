"""Commands about what thinking costs: comparing efforts, cutting one short, and the stats."""

from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.chat.comparison import MAX_LANES, MIN_LANES, Lane, usual_lanes
from zeph_tui.chat.session import Session
from zeph_tui.commands.effort import as_level, level_suggestions
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.registry import Command, has_turns
from zeph_tui.config.values import LEVEL_WORDS, read_model_id

_FORMS = "as in /compare low high, /compare 2k 16k or /compare high gpt-6.2-sol:high"


def compare(frontend: Frontend, argument: str) -> None:
    session = frontend.session
    if not session.turns or session.turns[-1].kind != "prompt":
        raise UserError("/compare sends the last prompt again, so send one first.")
    words = argument.replace(",", " ").split()
    if words and not MIN_LANES <= len(words) <= MAX_LANES:
        raise UserError(f"/compare takes {MIN_LANES} to {MAX_LANES} efforts, {_FORMS}.")
    session.compare(
        [_lane(word, session) for word in words] or usual_lanes(session.setup.selection_for())
    )


def _lane(word: str, session: Session) -> Lane:
    """An id may hold colons too, so a listed one is tried before any is split off."""
    if level := as_level(word):
        return Lane(level)
    if any(provider.lists(word) for provider in session.providers):
        return Lane(model=word)
    model, _, last = word.rpartition(":")
    if model.lower().endswith(":budget"):
        model, last = model[: -len(":budget")], f"budget:{last}"
    if model and (level := as_level(last)):
        return Lane(level, read_model_id(model))
    if any(provider.serves(word) for provider in session.providers):
        return Lane(model=word)
    raise UserError(
        f"{word[:60]!r} is not a level, a budget, a listed model or model:level."
        f"{did_you_mean(last, LEVEL_WORDS)} Write them {_FORMS}."
    )


COMMANDS = (
    Command(
        "compare",
        "Answer the last prompt at 2 to 4 efforts, side by side",
        compare,
        argument="[EFFORT…]",
        complete=level_suggestions,
        applies=has_turns,
    ),
    Command(
        "answer-now",
        "Stop the thinking, and answer at the lowest effort",
        lambda frontend, _: frontend.session.answer_now(),
        key="ctrl+s",
        applies=lambda session: has_turns(session) and not session.turns[-1].ended,
    ),
    Command("stats", "Show waits, tokens and costs", lambda frontend, _: frontend.open_stats()),
)
