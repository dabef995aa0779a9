"""The wizard's steps: provider, address, key, model, effort, a test call, and saving."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.base.text import one_line, redacted
from zeph_tui.catalog.hosts import COMPATIBLE, EXAMPLE_ADDRESSES, HOSTS, MAKERS
from zeph_tui.catalog.table import known_models
from zeph_tui.chat.runtime import Runtime
from zeph_tui.chat.session import Session
from zeph_tui.chat.submission import Submission
from zeph_tui.config import values
from zeph_tui.config.files import chats_file, config_file
from zeph_tui.config.providers import Provider, providers_from
from zeph_tui.config.schema import KEY_FIELDS
from zeph_tui.config.tools import AGENT, CHAT, MODES, PLAN
from zeph_tui.config.writing import effort_changes, save_default, save_setting
from zeph_tui.embedded.download import fetch
from zeph_tui.embedded.weights import Download, NeedsDownload
from zeph_tui.locales import description, label, offered
from zeph_tui.project.attachments import Prompt
from zeph_tui.selection.launch import Launch
from zeph_tui.selection.listings import can_ask
from zeph_tui.selection.registry import ProviderRegistry
from zeph_tui.selection.selection import Selection
from zeph_tui.startup.settings import entry_for
from zeph_tui.store.store import Store
from zeph_tui.tools.modes import PURPOSES
from zeph_tui.wizard.questions import Asker, Back, Option, ask_for_key, ask_for_provider

_TEST_PROMPT = "Reply with the word OK."
_LISTING_SECONDS = 6
_CONNECTION_FIELDS = ("base_url", *KEY_FIELDS, "auth_header", "headers")

# A step returns False if it had nothing to ask, so that going back passes over it.
Step = Callable[[Asker], Awaitable[bool]]


class Wizard:
    def __init__(self, launch: Launch) -> None:
        self._launch = Launch(launch.settings)
        self._flags = launch.flags
        self._file = launch.settings.file or config_file()
        self._original = self._provider = next(iter(providers_from(launch.settings).values()))
        self._session = self._new_session()
        self._outcome = ""
        self._same_as: dict[str, str] = {}  # By the name of a deployment.
        self._steps: list[Step] = [self._pick_provider, self._address, self._key, self._model]
        self._steps += [self._model_behind, self._effort, self._test_and_save]

    async def run(self, asker: Asker) -> str:
        """Return what was written, or "" if the user backed out."""
        asked: list[int] = []
        steps, at = self._steps, 0
        try:
            while at < len(steps):
                asker.recap(self._recap(steps[:at]))
                try:
                    if await steps[at](asker):
                        asked.append(at)
                    at += 1
                except Back:
                    if not asked:
                        return ""
                    at = asked.pop()
        finally:
            self._session.connector.close()
        return self._outcome

    def _recap(self, done: list[Step]) -> list[tuple[str, str]]:
        provider, selection = self._provider, self._session.selection
        has_address = self._address in done and not provider.is_embedded
        lines = {
            "Provider": self._pick_provider in done and provider.name,
            "Address": has_address and _shown_address(provider),
            "Key": self._key in done and provider.key_source,
            "Model": self._model in done and selection.model,
            "Effort": self._effort in done and selection.effort_label,
        }
        return [(name, value) for name, value in lines.items() if value]

    async def _pick_provider(self, asker: Asker) -> bool:
        settings = self._launch.settings
        default = self._flags.provider or (COMPATIBLE if self._flags.base_url else "")
        chosen = await ask_for_provider(asker, settings, default or settings.default_provider)
        self._original = self._provider = chosen
        return True

    async def _address(self, asker: Asker) -> bool:
        provider = self._provider = self._original
        host = HOSTS[provider.type]
        if provider.is_embedded or not (host.self_hosted or host.cloud or self._flags.base_url):
            return False
        usual, title = provider.entry.base_url, "At which address?"
        with suppress(UserError):
            usual = usual or provider.base_url()
        if host.cloud:
            title += f" For example, {EXAMPLE_ADDRESSES[host.cloud]}"
        elif _is_from_list(provider) and usual:
            title = "Your key and your chats will go to this address. Is it right?"
        given = await asker.type_in(
            title, values.read_base_url, default=self._flags.base_url or usual
        )
        if given != usual:
            self._provider = replace(provider, entry=replace(provider.entry, base_url=given))
        return True

    async def _key(self, asker: Asker) -> bool:
        if self._provider.is_embedded:
            return False
        entry = replace(self._original.entry, base_url=self._provider.entry.base_url)
        provider = replace(self._provider, entry=entry)
        headers = dict(self._flags.headers)
        self._provider = await ask_for_key(asker, provider.with_headers(headers))
        return True

    async def _model(self, asker: Asker) -> bool:
        self._session.connector.close()
        session = self._session = self._new_session()
        name, listings = self._provider.name, session.connector.listings
        if can_ask(self._provider):
            with suppress(Back):
                listing = listings.whole_list(self._provider, "", _LISTING_SECONDS)
                await asker.wait("Asking for its models…", listing)
        provider, title = session.providers[name], "Which model? Type to filter, or any id."
        if trouble := listings.trouble.get(name):
            title = f"{trouble}\n{title}"
        options = [Option(m, m, offered(provider.spec(m))) for m in provider.models()]
        default = self._flags.model or provider.default_model
        model = await asker.choose(title, options, default=default, read=values.read_model_id)
        session.select(Selection(provider, model))
        # A failure here comes again in the test call, which can explain it.
        with suppress(UserError, ProviderError, Back):
            if not session.connector.must_download(provider, model):
                await asker.wait("Asking what it offers…", session.connector.ready(provider, model))
        return True

    async def _model_behind(self, asker: Asker) -> bool:
        """A deployment's or an alias's name says nothing about its levels."""
        selection = self._session.selection
        provider, model = self._session.providers[self._provider.name], selection.model
        may_be_alias = provider.host.cloud or (provider.entry.base_url and provider.key_source)
        if not may_be_alias or (provider.spec(model).known and model not in self._same_as):
            return False
        options = [Option("", "I don't know", "its levels stay a guess")]
        options += [Option(m, m) for maker in MAKERS for m in known_models(maker)]
        behind = await asker.choose(f"Which model is behind {model}? Type to filter.", options)
        self._same_as = {model: behind} if behind else {}
        entry = replace(provider.model_entry(model), same_as=behind or None)
        models = provider.entry.models | {model: entry}
        provider = replace(provider, entry=replace(provider.entry, models=models))
        self._session.providers.update(provider)
        self._session.select(Selection(provider, model))
        return True

    async def _effort(self, asker: Asker) -> bool:
        selection = self._session.select(self._session.selection.without_pick())
        if not selection.spec.choices:
            return False
        stops = [*([] if selection.spec.known else [""]), *selection.spec.picks]
        options = [Option(choice, label(choice), description(choice)) for choice in stops]
        title = "Which effort by default?" + ("" if selection.spec.verified else " (unverified)")
        choice = await asker.choose(title, options, default=selection.effective)
        entry = replace(selection.provider.entry, reasoning_effort="", thinking_budget="")
        self._session.providers.update(replace(selection.provider, entry=entry))
        if choice:
            self._session.select(self._session.selection.pick(choice))
        return True

    async def _test_and_save(self, asker: Asker) -> bool:
        test = Option("test", "Test it", "sends one short prompt")
        save = Option("save", "Save", str(self._file))
        in_mode = [Option(mode, f"Save, in {mode} mode", PURPOSES[mode]) for mode in (PLAN, AGENT)]
        title, default = "Try it before saving?", test
        while not self._outcome:
            chosen = await asker.choose(title, [test, save, *in_mode], default=default.value)
            if chosen != test.value:
                try:
                    self._outcome = self._save(chosen if chosen in MODES else "")
                except UserError as error:
                    title, default = str(error), save
                continue
            try:
                title, default = f"It works. It answered: {await self._test(asker)}", save
            except (UserError, ProviderError) as error:
                title, default = f"The test failed. {error}\nEsc goes back.", test
            except Back:
                title = "The test was stopped."
            asker.recap(self._recap(self._steps))
        return True

    async def _test(self, asker: Asker) -> str:
        session = self._session
        selection = session.selection
        try:
            await asker.wait(
                "Connecting…", session.connector.ready(selection.provider, selection.model)
            )
        except NeedsDownload as need:
            await _download(asker, need.download)
        self._session = Session.new(session.runtime, session.selection)  # With no history.
        test = Submission(Prompt(_TEST_PROMPT))
        turn = await asker.wait("Waiting for its answer…", self._session.ask(test))
        if turn.stop == "error":
            raise ProviderError(turn.problem)
        return one_line(turn.text, 120) or turn.problem

    def _save(self, mode: str) -> str:
        provider, selection = self._provider, self._session.selection
        name = provider.name
        changes: dict[str, object] = {}
        if _is_from_list(provider):
            changes = {key: getattr(provider.entry, key) or None for key in _CONNECTION_FIELDS}
        elif provider.type == COMPATIBLE and not provider.configured:
            name, address = entry_for(provider, self._launch.settings)
            changes.update(address)
        for key in _CONNECTION_FIELDS:
            if (value := getattr(provider.entry, key)) != getattr(self._original.entry, key):
                changes[key] = value or None
        if behind := self._same_as.get(selection.model):
            changes["models"] = {selection.model: {"same_as": behind}}
        changes["model"] = provider.lasting_id(selection.model)
        save_default(self._file, name, {**changes, **effort_changes(selection.effective)})
        if mode:
            save_setting(self._file, "mode", mode)
        said = (
            f"Saved {selection.model} on {name}, effort: {selection.effort_label}, to {self._file}."
        )
        missing = "" if provider.has_key else f" Set {provider.key_source} first."
        tools = "In a project, /plan lets the model look around, and /agent lets it do a job."
        return f"{said}\nRun zeph-tui to chat.{missing}\n{tools}"

    def _new_session(self) -> Session:
        # For this run alone, so that a test call does not become the model used last.
        providers = ProviderRegistry([replace(self._provider, for_this_run=True)])
        selection = Selection(providers[self._provider.name], "")
        store = Store(chats_file(), read_only=True)
        without_tools = replace(
            self._launch, flags=replace(self._launch.flags, mode=CHAT, tools=())
        )
        return Session.new(Runtime(without_tools, providers, store), selection)


async def _download(asker: Asker, download: Download) -> None:
    options = [Option("yes", "Download"), Option("", "Not now")]
    if not await asker.choose(download.question, options):
        raise Back
    try:
        await asker.wait(f"Downloading {download.model}", fetch(download, asker.progress))
    except NeedsDownload as larger:
        await _download(asker, larger.download)


def _shown_address(provider: Provider) -> str:
    try:
        return str(redacted(provider.base_url(), *provider.secrets))
    except UserError as error:
        return str(error)


def _is_from_list(provider: Provider) -> bool:
    return not provider.configured and provider.name not in HOSTS
