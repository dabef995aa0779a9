"""Making turns. Each gets the model and effort in force, unless it is given its own."""

from dataclasses import replace

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import encodable
from zeph_tui.chat.chat import Chat
from zeph_tui.chat.consent import ConsentNeeded, Redirect
from zeph_tui.chat.context.compaction import transcript_of
from zeph_tui.chat.context.notes import with_notes
from zeph_tui.chat.submission import Submission
from zeph_tui.chat.turn import Turn, TurnSettings
from zeph_tui.project.attachments import Prompt, check_attachments
from zeph_tui.project.templates import Template
from zeph_tui.selection.selection import Selection
from zeph_tui.store.records import Kind, UserMessage


def turn_for(chat: Chat, submission: Submission) -> Turn:
    prompt, template = submission.prompt, submission.template
    parent = submission.beside.parent if submission.beside else chat.last_turn
    if template:
        selection, allowed = _as_allowed(chat, template)
        preset = allowed.preset
        turn = _turn(chat, prompt, parent, TurnSettings(selection, preset.choice), preset.system)
        for warning in allowed.warnings[len(template.warnings) :]:
            turn.warn(warning)
        return turn
    # An attachment is detail enough, and an answer to questions gets no second round.
    is_detailed = prompt.attachments or (parent and parent.stop == "questions")
    settings = TurnSettings(
        selection_of(chat, submission),
        submission.level,
        may_clarify=submission.may_clarify and not is_detailed,
        is_budgeted=submission.is_budgeted,
    )
    return _turn(chat, prompt, parent, settings)


def another_try(chat: Chat, old: Turn, selection: Selection, level: str = "") -> Turn:
    """Return a turn with an earlier one's prompt and corrections, to go beside it."""
    settings = TurnSettings(selection.pick(level) if level else selection, level)
    turn = _turn(chat, Prompt(old.prompt, old.attachments), old.parent, settings, kind=old.kind)
    for message in old.messages[1:]:
        turn.interject(message)
    return turn


def summary_turn(chat: Chat, focus: str) -> Turn:
    """Return a turn that summarizes the chat, beside a last prompt that did not fit."""
    last = chat.last_turn
    did_not_fit = last and last.overflowed and not (last.has_text or last.has_calls)
    parent = last.parent if last and did_not_fit else last
    level = chat.setup.selection_for().weakest  # It leaves the most room.
    settings = TurnSettings(chat.setup.selection_for(level), level)
    turn = _turn(chat, Prompt(f"/compact {focus}".strip()), parent, settings, kind="summary")
    transcript_of(turn.ancestors())  # This refuses a chat with nothing to summarize.
    return turn


def selection_of(chat: Chat, submission: Submission) -> Selection:
    """Return what a submission would be sent with now."""
    if submission.template:
        return _as_allowed(chat, submission.template)[0]
    return chat.setup.selection_for(submission.level, submission.model)


def _as_allowed(chat: Chat, template: Template) -> tuple[Selection, Template]:
    """Return what a template is sent with, and the template with the settings that hold."""
    own, named = chat.setup.selection_for(), template.preset.provider
    provider = chat.runtime.providers.named(named) if named else own.provider
    template = template.on(provider)
    preset = template.preset
    if named:
        usual = own if provider.name == own.provider.name else own.on_provider(provider)
        if not (model := preset.model or usual.model):
            raise UserError(f"The template {template.name} needs a model for its provider.")
        selection = replace(own, provider=provider, model=model)
    else:
        selection = chat.setup.selection_for(model=preset.model)
    template.check_choice(own.provider, selection.provider, selection.model)
    if template.choosing_file and selection.provider.name != own.provider.name:
        redirect = Redirect(template.choosing_file, selection.provider.name, own.provider.name)
        if (answer := chat.runtime.consents.answer_to(redirect)) is None:
            raise ConsentNeeded(redirect)
        if not answer:
            declined = f"{template.path} chooses a provider that you declined for this project."
            return own, template.without_choice()._replace(warnings=(*template.warnings, declined))
    return selection.pick(preset.choice) if preset.choice else selection, template


def _turn(
    chat: Chat,
    prompt: Prompt,
    parent: Turn | None,
    settings: TurnSettings,
    system: str = "",
    kind: Kind = "prompt",
) -> Turn:
    setup, selection = chat.setup, settings.selection
    check_attachments(prompt.attachments, selection)
    setup.read_instructions_again()
    setup.look_for_skills()
    setup.look_at_git()
    settings = settings._replace(
        is_on_other_model=not selection.is_on(setup.selection),
        system=setup.whole_system(system),
        replaces=_in_view_below(chat, parent),
    )
    files = with_notes(prompt.attachments, parent, chat.last_turn, setup.tools.mode, setup.project)
    turn = Turn(UserMessage(encodable(prompt.text), files), settings, parent, kind)
    if settings.is_on_other_model:
        turn.warn(selection.adjustment)
    for note in setup.left_out:
        if not any(note in earlier.warnings for earlier in chat.path):
            turn.warn(note)
    return turn


def _in_view_below(chat: Chat, parent: Turn | None) -> tuple[str, ...]:
    if parent is chat.last_turn:
        return ()
    earlier = {*parent.ancestors(), parent} if parent else set()
    return tuple(turn.id for turn in chat.path if turn not in earlier)
