"""Commands about the config: what is in force, presets, the system prompt and saving."""

from collections.abc import Iterator
from dataclasses import replace

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import redacted
from zeph_tui.chat import Selection, Session
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.models import switch
from zeph_tui.commands.registry import Command, Suggestion
from zeph_tui.config.schema import Preset
from zeph_tui.locales import label
from zeph_tui.project.instructions import system_text
from zeph_tui.selection.launch import CHAT, RESUMED, Sourced
from zeph_tui.startup.defaults import save_as_default
from zeph_tui.startup.effective_settings import effective_settings


def show_config(frontend: Frontend, _: str) -> None:
    frontend.show_table("In force", effective_settings(frontend.session))


def set_system(frontend: Frontend, text: str) -> None:
    session, word = frontend.session, text.strip().lower()
    if word == "default":
        session.setup.own_system = None
    elif word:
        session.setup.own_system = Sourced(
            "" if word == "off" else system_text(frontend.unfold(text).strip(), session.project),
            CHAT,
        )
    prompt, source = session.setup.system
    shown = redacted(prompt, *session.providers.secrets)
    said = f"The system prompt, from {source}:\n{shown}" if prompt else "There is no system prompt."
    frontend.show_notice(said if word or prompt else f"{said} Set one with /system TEXT.")


def use_preset(frontend: Frontend, argument: str) -> None:
    session = frontend.session
    if not argument:
        presets = session.launch.settings.presets
        if not presets:
            raise UserError(f"There are no presets. {session.launch.no_presets}")
        frontend.show_table("Presets", [(name, _summary(p), "") for name, p in presets.items()])
        return
    name, preset = session.launch.preset(argument)
    selection, note = _with_preset(session, preset)
    if preset.system:
        session.setup.own_system = Sourced(preset.system, f"the preset {name}")
        note += f" The system prompt is that of {name}."
    elif session.setup.own_system and session.setup.own_system.source not in (CHAT, RESUMED):
        session.setup.own_system = None
        note += " The last preset's system prompt no longer applies."
    switch(frontend, selection, note.strip())


def _with_preset(session: Session, preset: Preset) -> tuple[Selection, str]:
    now, providers = session.selection, session.providers
    provider, model = now.provider, preset.model or now.model
    if preset.provider:
        provider = providers.named(preset.provider)
        if not preset.model and provider.name != now.provider.name:
            model = provider.default_model
    elif preset.model:
        provider = providers.implied_by(model, provider) or providers.last_resort(model, provider)
    selection, note = now.on_model(provider, model)
    if not preset.choice:
        return selection, note
    try:
        return selection.pick(preset.choice), ""
    except UserError:
        if model and not session.connector.has_yet_to_ask(provider, model):
            raise
        return replace(selection, chat_choice=preset.choice, picked_on=model), ""


def _summary(preset: Preset) -> str:
    effort = label(preset.choice) if preset.choice else ""
    return ", ".join(filter(None, [preset.provider, preset.model, effort, preset.system[:80]]))


def _presets(session: Session) -> Iterator[Suggestion]:
    for name, preset in session.launch.settings.presets.items():
        yield Suggestion(name, name, _summary(preset))


COMMANDS = (
    Command(
        "preset",
        "Use a model, effort and system prompt named in the config",
        use_preset,
        argument="[NAME]",
        complete=_presets,
    ),
    Command("system", "Show or set the system prompt; off removes it", set_system, "[TEXT]"),
    Command(
        "save-default",
        "Write this model and effort to the config",
        lambda frontend, _: frontend.show_notice(save_as_default(frontend.session)),
    ),
    Command("config", "Show each value in force and its source", show_config),
)
