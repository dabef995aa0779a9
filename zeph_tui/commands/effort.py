"""Commands that set how hard the model thinks."""

from collections.abc import Iterator
from functools import partial

from zeph_tui.base.errors import UserError
from zeph_tui.chat.session import Session
from zeph_tui.chat.submission import Submission
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.registry import Command
from zeph_tui.config.values import LEVEL_WORDS, read_budget, read_word
from zeph_tui.project.attachments import Prompt
from zeph_tui.reasoning.levels import (
    ADAPTIVE,
    AUTO,
    OFF,
    budget_choice,
    budget_of,
    canonical,
    spoken,
)
from zeph_tui.selection.selection import Selection

DEFAULT = "default"
_USUAL_BUDGETS = (2, 4, 8, 16, 32, 64)  # In thousands.


def set_effort(frontend: Frontend, argument: str) -> None:
    session = frontend.session
    before = session.setup.selection_for()
    translated = {session.words.label(choice): choice for choice in before.spec.picks}
    word = translated.get(argument.strip().lower()) or read_word(argument)
    if not word:
        frontend.show_notice(_report(before))
        return
    after = session.select(before.without_pick() if word == DEFAULT else before.pick(word))

    message = f"Effort is now {after.effort_label}"
    message += f", from {after.source}." if word == DEFAULT else "."
    frontend.show_notice(f"{message} {after.replacement(before)}".rstrip())


def set_budget(frontend: Frontend, argument: str) -> None:
    selection = frontend.session.setup.selection_for()
    if not argument and not selection.spec.options.budget:
        frontend.show_notice(f"{selection.title} takes no token budget. {_report(selection)}")
    elif canonical(argument) in ("", DEFAULT):
        set_effort(frontend, argument)
    else:
        set_effort(frontend, read_budget(argument))


def _report(selection: Selection) -> str:
    if not selection.spec.choices:
        return f"{selection.title} has no effort control. {selection.offer}"
    setting = f"Effort on {selection.title} is {selection.effort_label}, from {selection.source}."
    return " ".join(
        filter(None, [setting, selection.adjustment, selection.offer, selection.spec.provenance])
    )


def as_level(word: str) -> str:
    level = read_word(word)
    if level in (OFF, ADAPTIVE, *LEVEL_WORDS) or budget_of(level):
        return level
    return read_budget(word) if word.lower().rstrip("km").replace(".", "").isdigit() else ""


def level_suggestions(session: Session) -> Iterator[tuple[str, str]]:
    for choice in session.selection.spec.picks:
        yield spoken(choice), _describe(choice, session)


def _describe(choice: str, session: Session) -> str:
    """Describe a level. Its word stays as it is typed, so any translation of that comes first."""
    name, text = session.words.label(choice), session.words.description(choice)
    return text if name == spoken(choice) or budget_of(choice) else f"{name} · {text}"


def _suggestion(selection: Selection, text: str, note: str, choice: str) -> tuple[str, str]:
    return text, f"{note} (now)" if choice == selection.effective else note


def _default_suggestion(selection: Selection) -> Iterator[tuple[str, str]]:
    if selection.chat_choice:
        yield DEFAULT, f"Back to {selection.without_pick().effort_label}"


def _levels(session: Session) -> Iterator[tuple[str, str]]:
    selection = session.selection
    for choice in selection.spec.picks:
        tokens = None if choice == AUTO else selection.pick(choice).budget
        note = _describe(choice, session)
        note = f"{session.words.label(budget_choice(tokens))}. {note}" if tokens else note
        yield _suggestion(selection, spoken(choice), note, choice)
    yield from _default_suggestion(selection)


def _budgets(session: Session) -> Iterator[tuple[str, str]]:
    selection = session.selection
    options = selection.spec.options
    for thousands in _USUAL_BUDGETS:
        if options.budget and thousands * 1000 in options.budget:
            choice = read_budget(f"{thousands}k")
            yield _suggestion(selection, f"{thousands}k", _describe(choice, session), choice)
    if options.can_disable:
        yield _suggestion(selection, spoken(OFF), _describe(OFF, session), OFF)
    yield from _default_suggestion(selection)


def _message_at(level: str, _: Session, text: str) -> Submission:
    return Submission(Prompt(text), text, level)


def _send_at(level: str, frontend: Frontend, message: str) -> None:
    frontend.session.setup.selection_for(level)
    if not message:
        raise UserError(f"/{level} needs a message after it. For the whole chat: /effort {level}")
    frontend.send(message, level)


def _offers(level: str, session: Session) -> bool:
    return canonical(level) in session.selection.spec.picks


COMMANDS = (
    Command(
        "reasoning-effort",
        "Show or set how hard the model thinks",
        set_effort,
        argument="[LEVEL]",
        aliases=("effort", "reasoning"),
        complete=_levels,
    ),
    Command(
        "think-tokens",
        "Show or set a thinking budget, such as 8k",
        set_budget,
        argument="[N]",
        complete=_budgets,
    ),
)

ONE_OFFS = tuple(
    Command(
        level,
        f"Send one message at {level}",
        partial(_send_at, level),
        argument="MESSAGE",
        applies=partial(_offers, level),
        message=partial(_message_at, level),
    )
    for level in LEVEL_WORDS
)
