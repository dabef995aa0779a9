"""Commands about the app's settings and the request that they lead to, with /help and /quit."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import redacted
from zeph_tui.chat.session import Session
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.models import switch
from zeph_tui.commands.registry import Command
from zeph_tui.config.files import config_file
from zeph_tui.config.schema import Preset
from zeph_tui.config.themes import default_theme_name, find_theme, load_theme, theme_names
from zeph_tui.locales import label
from zeph_tui.project.attachments import Prompt
from zeph_tui.project.instructions import system_text
from zeph_tui.providers.request import Request
from zeph_tui.reasoning.levels import AUTO
from zeph_tui.selection.launch import CHAT, RESUMED, Sourced
from zeph_tui.selection.selection import Selection
from zeph_tui.startup.settings import effective_settings, save_as_default

NEXT_PROMPT = "<your next message>"
# The start of a PNG, JPEG, GIF, WebP or PDF file.
_BASE64 = re.compile(r"(?:iVBOR|/9j/|R0lGO|UklGR|JVBER)[A-Za-z0-9+/]{200,}=*")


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


def _presets(session: Session) -> Iterator[tuple[str, str]]:
    for name, preset in session.launch.settings.presets.items():
        yield name, _summary(preset)


def set_theme(frontend: Frontend, name: str) -> None:
    from zeph_tui.config.writing import save_setting

    if not name:
        frontend.offer("/theme ")
        return
    session, theme = frontend.session, load_theme(name)
    frontend.show_theme(theme, keep=True)
    launch = session.launch
    file = launch.settings.file or config_file()
    settings = replace(launch.settings, theme=theme.name)
    session.runtime.launch = replace(
        launch, settings=settings, flags=replace(launch.flags, theme="")
    )
    try:
        save_setting(file, "theme", theme.name)
    except UserError as error:
        raise UserError(f"The theme is {theme.name} until you quit. {error}") from None
    frontend.show_notice(f"The theme is now {theme.name}, and is saved in {file}.")


def _themes(session: Session) -> Iterator[tuple[str, str]]:
    now = session.launch.theme.value.strip().lower() or default_theme_name()
    for name in sorted(theme_names(), key=lambda name: name != now):
        yield name, "(now)" if name == now else ""


def _preview_theme(frontend: Frontend, name: str) -> None:
    theme, warning = find_theme(name) if name else (None, "")
    frontend.show_theme(None if warning else theme, keep=False)


def show_request(frontend: Frontend, _: str) -> None:
    from zeph_tui.chat.preview import next_request, preview_with_tools

    async def with_tools() -> None:
        _show_requests(
            frontend, (await preview_with_tools(frontend.session.chat, Prompt(NEXT_PROMPT))).request
        )

    if frontend.session.tools.is_on:
        frontend.run_task(with_tools())
    else:
        _show_requests(frontend, next_request(frontend.session.chat, NEXT_PROMPT))


def _show_requests(frontend: Frontend, coming: Request) -> None:
    session = frontend.session
    last = session.chat.last_request
    sections = [
        _request_section(session, "Last request", last) if last else "Nothing has been sent yet.",
        # Last, so that it is the part left in view.
        _request_section(session, "Next request", coming),
    ]
    if session.selection.effective == AUTO:
        sections.append("On auto, the effort will follow from the message that you write.")
    frontend.show("\n\n".join(sections))


def _request_section(session: Session, title: str, request: Request) -> str:
    shown = request.shown(*session.providers.secrets)
    head = [f"{shown['method']} {shown['url']}"]
    head += [f"{name}: {value}" for name, value in shown["headers"].items()]
    fields = ",\n".join(f"  {_compact(name)}: {_field(v)}" for name, v in shown["body"].items())
    # No line of JSON can start with a backtick, so none can close the fence.
    if request.effort_by_item:
        title += f", at {request.effort_by_item}: the last effort item in it overrules the field"
    return f"**{title}**\n```json\n" + "\n".join(head) + f"\n{{\n{fields}\n}}\n```"


def _field(value: object) -> str:
    """Give each message a line, and everything else as little room as it needs."""
    if isinstance(value, list) and len(value) > 1:
        return "[\n" + ",\n".join(f"    {_compact(item)}" for item in value) + "\n  ]"
    return _compact(value)


def _compact(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _BASE64.sub(lambda data: f"<{len(data[0]):,} characters of base64>", text)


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
    Command(
        "theme", "Choose the colours", set_theme, "[NAME]", complete=_themes, preview=_preview_theme
    ),
    Command("request", "Show the next request and the last one", show_request),
    Command("help", "List commands and keys", lambda frontend, _: frontend.show_help(), key="f1"),
    Command("quit", "Leave", lambda frontend, _: frontend.leave(), aliases=("exit",), key="ctrl+q"),
)
