"""Background work before a prompt can go: finding a model, downloading it, asking about it."""

from functools import partial

from textual.widget import Widget
from textual.worker import Worker

from zeph_tui import embedded
from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.base.questions import Confirmation
from zeph_tui.catalog.hosts import LOCAL
from zeph_tui.commands import Frontend
from zeph_tui.embedded.weights import Download, NeedsDownload
from zeph_tui.startup.first_model import check_effort_flag, find_model, why_no_model
from zeph_tui.ui.composer.widget import Composer
from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.overlays.overlay import Overlay
from zeph_tui.ui.panels.panel import Panel, progress_text
from zeph_tui.ui.terminal.app import BaseApp


class ProgressPanel(Panel):
    """How far a download has got."""


class Preflight:
    def __init__(
        self, view: Widget, frontend: Frontend, composer: Composer, keymap: Keymap
    ) -> None:
        self._view = view
        self._frontend = frontend
        self._session = frontend.session
        self._composer = composer
        self._keymap = keymap
        self._progress = ProgressPanel(view)
        self._worker: Worker[None] | None = None
        self._is_for = self._offered_refresh_for = ("", "")
        self._has_checked_flag = False
        self.activity = ""

    def start(self, *, announce: bool = False) -> None:
        """Get the selected model ready, unless that is already under way."""
        selection = self._session.selection
        target = (selection.provider.name, selection.model)
        if not (self._worker and not self._worker.is_finished and target == self._is_for):
            self._stop()
            self._is_for = target
            self._worker = self._view.run_worker(partial(self._run, announce), name="preflight")

    def pause(self) -> bool:
        """Stop a download. Return whether there was one."""
        if is_downloading := self._progress.display:
            self._stop()
            self._say_declined("Paused")
        return is_downloading

    def _stop(self) -> None:
        if self._worker:
            self._worker.cancel()
        self._worker, self.activity = None, ""
        self._progress.display = False

    async def _run(self, announce: bool) -> None:
        last, download = self._session.last_turn, None
        while True:
            try:
                if download:
                    await self._download(download)
                await self._get_ready(announce=announce and not download)
            except NeedsDownload as need:
                download, self._progress.display = need.download, False
                self._show("")
                if await self._session.user.ask(Confirmation(download.question, enter_agrees=True)):
                    continue
                self._say_declined("Not downloaded")
            except (UserError, ProviderError) as error:
                self._progress.display = False
                if self._session.last_turn is last:  # Otherwise the new turn reports it.
                    self._frontend.show_error(str(error))
            self._show("")
            return

    async def _get_ready(self, *, announce: bool) -> None:
        session = self._session
        if not session.selection.model and not await self._find_model():
            return
        provider, model = session.selection.provider, session.selection.model
        self._is_for = (provider.name, model)
        if session.can_send:
            session.model_is_ready()
            if provider.is_embedded and any(other.busy for other in self._frontend.chats.sessions):
                return  # Loading could end a reply from the model before. The next turn loads it.
        if session.connector.must_load(provider, model):
            self._show(session.words("status.loading"))
        asked = (
            session.connector.has_yet_to_ask(provider, model) and not session.selection.spec.known
        )
        await session.connector.ready(provider, model)
        if session.launch.flags.choice and not self._has_checked_flag:
            self._has_checked_flag = True
            self._check_flag()
        if announce and asked:
            self._frontend.show_notice(
                f"Effort on {model} is {session.selection.effort_label}. {session.selection.offer}"
            )
        is_new = self._offered_refresh_for != self._is_for
        if is_new and session.providers[provider.name].may_be_listed_later(model):
            self._offered_refresh_for, key = self._is_for, self._keymap.label("refresh")
            self._frontend.show_notice(f"{key} fetches the latest list, which may know {model}.")

    def _check_flag(self) -> None:
        """A flag that turns out wrong ends the run as any other does, unless work would be lost."""
        session, app = self._session, self._view.app
        is_alone = self._frontend.chats.sessions == [session]
        is_untouched = is_alone and not (
            self._composer.text or session.queue or session.chat.last_request
        )
        if is_untouched and session.selection.model == session.launch.opening.model.value:
            try:
                check_effort_flag(session)
            except UserError as error:
                assert isinstance(app, BaseApp)
                app.crash = error
                app.exit()

    async def _find_model(self) -> bool:
        frontend, session = self._frontend, self._session
        self._show(session.words("status.looking"))
        news = await find_model(session)
        self._show("")
        selection, local = session.selection, session.providers[LOCAL]
        if selection.model:
            if news := f"{news} {selection.adjustment}".strip():
                frontend.show_notice(news)
            return True
        frontend.warn(str(why_no_model(session)))
        has_nothing = session.launch.opening.seeks_server
        if has_nothing and not selection.provider.host.self_hosted and local.is_embedded:
            if embedded.is_installed():
                session.select(selection.on_provider(local))
                return True
            frontend.show_notice(embedded.NOT_INSTALLED)
        if not (self._composer.text or any(o.display for o in self._view.query(Overlay))):
            frontend.open_picker()
        return False

    async def _download(self, download: Download) -> None:
        from zeph_tui.embedded.download import fetch

        def show(done: int, total: int) -> None:
            self._progress.set_shown(True)
            self._progress.update(progress_text(f"Downloading {download.model}", done, total))

        self._progress.set_hints(f"{self._keymap.label('stop')} pauses")
        show(0, download.size)
        await fetch(download, show)
        self._progress.display = False

    def _say_declined(self, state: str) -> None:
        send, model = map(self._keymap.label, ("send", "model"))
        self._frontend.show_notice(f"{state}. {send} asks again, and {model} lists other models.")

    def _show(self, activity: str) -> None:
        self.activity = activity
        self._frontend.update_status()
