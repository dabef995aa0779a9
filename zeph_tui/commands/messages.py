"""Commands about the messages of this chat."""

from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.commands.effort import as_level, level_suggestions
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.models import model_suggestions
from zeph_tui.commands.registry import Command, has_turns
from zeph_tui.config.values import LEVEL_WORDS, read_model_id


def retry(frontend: Frontend, argument: str) -> None:
    words = argument.split()
    levels = [level for word in words if (level := as_level(word))]
    models = [read_model_id(word) for word in words if not as_level(word)]
    if levels[1:] or models[1:]:
        raise UserError("/retry takes a level, a model or both, as in /retry high gpt-6-sol.")
    for model in models:
        # Any id may be a model, but one that is nearly a level is a typo.
        listed = any(provider.serves(model) for provider in frontend.session.providers)
        if not listed and model.isalpha() and (hint := did_you_mean(model, LEVEL_WORDS)):
            raise UserError(f"{model!r} is neither a level nor a listed model.{hint}")
    frontend.session.send_again(None, "".join(levels), "".join(models))


def copy(frontend: Frontend, argument: str) -> None:
    turns = frontend.session.turns
    if not (answer := next((turn.text for turn in reversed(turns) if turn.text), "")):
        raise UserError("There is no answer to copy yet.")
    if argument and not (argument.isascii() and argument.isdigit() and len(argument) < 5):
        raise UserError("/copy takes the number of a code block, as in /copy 2.")
    frontend.copy(answer, int(argument) if argument else None)


COMMANDS = (
    Command(
        "retry",
        "Answer the last prompt again, as a new branch",
        retry,
        argument="[LEVEL] [MODEL]",
        key="ctrl+r",
        complete=lambda session: [*level_suggestions(session), *model_suggestions(session)],
        applies=has_turns,
    ),
    Command(
        "edit",
        "Change the last prompt, as a new branch",
        lambda frontend, _: frontend.edit_prompt(),
        applies=has_turns,
    ),
    Command("copy", "Copy the last answer, or its code block N", copy, "[N]", applies=has_turns),
    Command(
        "find",
        "Search this chat",
        lambda frontend, text: frontend.find(text),
        argument="[TEXT]",
        key="ctrl+f",
        applies=has_turns,
    ),
    Command(
        "compact",
        "Free the context: summarize the chat, at the lowest effort",
        lambda frontend, focus: frontend.session.compact(frontend.unfold(focus)),
        argument="[FOCUS]",
        applies=has_turns,
    ),
    Command(
        "editor",
        "Write the prompt in $EDITOR",
        lambda frontend, _: frontend.open_editor(),
        key="ctrl+g",
    ),
)
