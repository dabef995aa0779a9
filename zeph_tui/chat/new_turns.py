"""Making turns. Each gets the model and effort in force, unless it is given its own."""

from dataclasses import replace

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import encodable
from zeph_tui.chat.consent import ConsentNeeded, Redirect
from zeph_tui.chat.context.compaction import transcript_of
from zeph_tui.chat.context.notes import with_notes
from zeph_tui.chat.queue import Queued
from zeph_tui.chat.state import ChatState
from zeph_tui.chat.turn import Turn
from zeph_tui.config.schema import Preset
from zeph_tui.project.attachments import Prompt, check_taken
from zeph_tui.project.templates import Template
from zeph_tui.selection.selection import Selection


def prompt_turn(
    state: ChatState, prompt: Prompt, parent: Turn | None, level: str = "", model: str = ""
) -> Turn:
    turn = _turn(state, prompt, parent, state.selection_for(level, model), level)
    # An attachment is detail enough, and an answer to questions gets no second round.
    turn.may_ask = not prompt.attachments and not (parent and parent.stop == "questions")
    return turn


def queued_turn(state: ChatState, queued: Queued) -> Turn:
    parent = queued.beside.parent if queued.beside else state.last_turn
    if queued.template is None:
        return prompt_turn(state, queued.prompt, parent, queued.level, queued.model)
    selection, preset = _as_allowed(state, queued.template)
    turn = _turn(state, queued.prompt, parent, selection, preset.choice)
    if preset != queued.template.preset:
        turn.warn(f"{queued.template.path} chooses a provider that you declined for this project.")
    if preset.system:
        turn.system = state.with_instructions(preset.system)
    return turn


def selection_of(state: ChatState, queued: Queued) -> Selection:
    if queued.template is None:
        return state.selection_for(queued.level, queued.model)
    return _as_allowed(state, queued.template)[0]


def _as_allowed(state: ChatState, template: Template) -> tuple[Selection, Preset]:
    """Return what a template is sent with, and those of its settings that hold."""
    preset, own = template.preset, state.selection_for()
    if preset.provider:
        provider = state.providers.named(preset.provider)
        usual = own if provider.name == own.provider.name else own.on_provider(provider)
        if not (model := preset.model or usual.model):
            raise UserError(f"The template {template.name} needs a model for its provider.")
        selection = replace(own, provider=provider, model=model)
    else:
        selection = state.selection_for(model=preset.model)
    template.check_choice(own.provider, selection.provider, selection.model)
    if template.choosing_file and selection.provider.name != own.provider.name:
        redirect = Redirect(template.choosing_file, selection.provider.name, own.provider.name)
        if (answer := state.runtime.consents.answer_to(redirect)) is None:
            raise ConsentNeeded(redirect)
        if not answer:
            return own, template.without_choice().preset
    return selection.pick(preset.choice) if preset.choice else selection, preset


def another_try(state: ChatState, old: Turn, selection: Selection, level: str = "") -> Turn:
    """Return a turn with an earlier one's prompt, to go beside it."""
    selection = selection.pick(level) if level else selection
    turn = _turn(state, Prompt(old.prompt, old.attachments), old.parent, selection, level)
    turn.kind = old.kind
    return turn


def summary_turn(state: ChatState, focus: str) -> Turn:
    """Return a turn that summarizes the chat, beside a last prompt that did not fit."""
    last = state.last_turn
    did_not_fit = last and last.overflowed and not (last.has_text or last.has_calls)
    parent = last.parent if last and did_not_fit else last
    level = state.selection_for().weakest  # It leaves the most room.
    prompt = Prompt(f"/compact {focus}".strip())
    turn = _turn(state, prompt, parent, state.selection_for(level), level)
    turn.kind = "summary"
    transcript_of(turn.ancestors())  # This refuses a chat with nothing to summarize.
    return turn


def _turn(
    state: ChatState, prompt: Prompt, parent: Turn | None, selection: Selection, level: str
) -> Turn:
    check_taken(prompt.attachments, selection)
    state.read_instructions_again()
    files = with_notes(prompt.attachments, parent, state.last_turn, state.tools.mode, state.project)
    turn = Turn(encodable(prompt.text), selection, level, state.whole_system, parent, files)
    if not selection.is_on(state.selection):
        turn.is_on_other_model = True
        turn.warn(selection.adjustment)
    return turn
