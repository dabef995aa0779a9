"""Commands that change the model or the provider."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from zeph_tui.base.errors import UserError
from zeph_tui.chat.session import Session
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.matching import best_first
from zeph_tui.commands.registry import Command
from zeph_tui.config.providers import Provider
from zeph_tui.config.values import read_model_id
from zeph_tui.locales import label
from zeph_tui.reasoning.levels import budget_of, spoken
from zeph_tui.selection.selection import Selection

_FORGET = "forget"


def switch(frontend: Frontend, selection: Selection, note: str = "") -> None:
    """Put a selection in force, and say what there is to know about it."""
    frontend.session.select(selection)
    provider = selection.provider
    sentences = [f"Now using {selection.title}, effort: {selection.effort_label}.", note]
    if not selection.model:
        sentences[0] = f"Now using {provider.name}."
    elif not selection.spec.known:
        asking = frontend.session.connector.has_yet_to_ask(provider, selection.model)
        sentences.append("Asking what it offers." if asking else selection.offer)
    if not provider.has_key:
        sentences.append(f"It needs a key in {provider.key_source}. /model lets you paste one.")
    frontend.show_notice(" ".join(filter(None, sentences)))
    frontend.get_ready()


def _forget(frontend: Frontend) -> None:
    back = frontend.session.runtime.forget_observations()
    said = f"Offered again: {'; '.join(back)}." if back else "No refusal had been learned."
    frontend.show_notice(f"{said} Servers will be asked afresh what they offer.")
    frontend.get_ready()


def refresh(frontend: Frontend, _: str) -> None:
    frontend.flash("Fetching the list of models…", 3)
    frontend.run_task(_refresh(frontend))


async def _refresh(frontend: Frontend) -> None:
    from zeph_tui.discovery.refresh import refresh_catalog

    session = frontend.session
    refreshed = await refresh_catalog(session.launch.settings.catalog_url)
    was_unknown = session.selection.model and not session.selection.spec.known
    for provider in session.providers:
        session.providers.update(replace(provider))  # A copy has none of the old tables cached.
    now = session.selection
    frontend.show_notice(f"{refreshed} {now.model}: {now.offer}" if was_unknown else refreshed)


def set_model(frontend: Frontend, argument: str) -> None:
    if not argument:
        frontend.open_picker()
        return
    if argument.strip().lower() == _FORGET:
        _forget(frontend)
        return
    model = read_model_id(argument)
    session = frontend.session
    if match := session.providers.match(model, session.selection.provider):
        selection, note = session.selection.on_model(match.provider, match.model)
        switch(frontend, selection, f"That is the newest match for {model}. {note}".strip())
        return
    provider = session.providers.for_model(model, session.selection.provider)
    selection, note = session.selection.on_model(provider, model)
    alike = best_first(model, provider.models(), lambda name: [name])
    if not selection.spec.known and alike and alike[0] != model:
        note += f" Did you mean {alike[0]}?"
    switch(frontend, selection, note.strip())


def set_provider(frontend: Frontend, argument: str) -> None:
    session = frontend.session
    before = session.selection
    if not argument:
        names = ", ".join(session.providers.by_name)
        frontend.show_notice(f"The provider is {before.provider.name}. Providers: {names}.")
        return
    after = before.on_provider(session.providers.named(argument))
    note = after.adjustment if after.model else ""
    if requested := before.chat_choice:
        note += f" Your effort, {label(requested)}, did not carry over."
        note += f" {_how_to_set(after, requested)}"
    switch(frontend, after, note.strip())


def _how_to_set(selection: Selection, choice: str) -> str:
    try:
        selection.pick(choice)
    except UserError:
        return f"Set one again with /reasoning-effort. {selection.offer}"
    tokens = budget_of(choice)
    command = f"/think-tokens {tokens}" if tokens else f"/reasoning-effort {spoken(choice)}"
    return f"Set it again with {command}."


def model_suggestions(session: Session) -> Iterator[tuple[str, str]]:
    current = session.selection
    listed = session.providers.models(current.provider, current.model)
    # By id alone, a model leads to one provider. The picker can tell two that share it apart.
    for model in dict.fromkeys(model for _, model in listed):
        if model == current.model:
            yield model, f"{_about(current.provider, current.provider.name)} (now)"
            continue
        with suppress(UserError):
            provider = session.providers.for_model(model, current.provider)
            if provider.serves(model):
                yield model, _about(provider, provider.name)


def _models(session: Session) -> Iterator[tuple[str, str]]:
    yield from model_suggestions(session)
    yield _FORGET, "Offer again the levels that servers have refused"


def _about(provider: Provider, text: str) -> str:
    return text if provider.has_key else f"{text}, needs {provider.key_source}"


def _providers(session: Session) -> Iterator[tuple[str, str]]:
    for provider in session.providers:
        note = _about(provider, provider.default_model or provider.host.title)
        now = provider.name == session.selection.provider.name
        yield provider.name, f"{note} (now)" if now else note


COMMANDS = (
    Command(
        "model",
        "Switch model; alone, open the picker",
        set_model,
        argument="[ID|forget]",
        key="ctrl+t",
        complete=_models,
    ),
    Command(
        "provider",
        "Switch to a provider and its defaults",
        set_provider,
        argument="[NAME]",
        complete=_providers,
    ),
    Command(
        "refresh",
        "Fetch the latest list of models and their levels",
        refresh,
        key="f12",
        works_anywhere=True,
    ),
)
