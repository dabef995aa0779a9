"""Asking, once for each project and provider, whether the project may choose that provider."""

from collections.abc import Callable

from zeph_tui.base.errors import UserError
from zeph_tui.base.questions import Confirmation
from zeph_tui.chat.consent import Redirect
from zeph_tui.chat.submission import Submission
from zeph_tui.commands import Frontend
from zeph_tui.commands.models import switch
from zeph_tui.startup.start import Startup, settle_provider
from zeph_tui.ui.composer.draft import Draft


class ProviderConsent:
    def __init__(self, frontend: Frontend, draft: Draft) -> None:
        self._frontend = frontend
        self._session = frontend.session
        self._draft = draft
        self._question: Confirmation | None = None
        self._then: Callable[[], None] | None = None  # What waits for the answer.

    @property
    def is_pending(self) -> bool:
        return self._then is not None

    def ask_about_workspace(self, startup: Startup, then: Callable[[], None]) -> None:
        """Move to the workspace's provider if the user agrees, and then go on either way."""

        def go_on() -> None:
            startup.open_starts = []
            then()

        async def ask() -> None:
            session, frontend = self._session, self._frontend
            before, known = session.selection, len(session.launch.opening.warnings)
            try:
                while redirect := await settle_provider(startup):
                    await self._ask(redirect)
            except UserError as error:
                frontend.show_error(str(error))
            for warning in session.launch.opening.warnings[known:]:
                frontend.warn(warning)
            if session.selection.is_on(before):
                frontend.get_ready()
            else:
                switch(frontend, session.selection, session.selection.adjustment)
            self._go_on(go_on)

        if startup.open_starts:
            self._then = go_on
            self._frontend.run_task(ask())
        else:
            then()

    def before_sending(self) -> None:
        """A prompt is no answer, so nothing is remembered and the provider stays."""
        if question := self._question:
            self._question = None
            self._session.user.answer(question, False)
        if self._then:
            self._go_on(self._then)

    def hold(self, submission: Submission, redirect: Redirect) -> None:
        """Send this after asking about the provider that its template chooses."""

        def send() -> None:
            message, answer = submission, self._session.runtime.consents.answer_to(redirect)
            if submission.template and answer is None:
                message = submission._replace(template=submission.template.without_choice())
            try:
                self._draft.submit(message)
            except UserError as error:
                self._draft.give_back(submission)
                self._frontend.show_error(str(error))

        async def ask() -> None:
            if self._then is send:
                await self._ask(redirect)
            self._go_on(send)

        self.before_sending()
        self._then = send
        self._frontend.run_task(ask())

    async def _ask(self, redirect: Redirect) -> None:
        saves = not self._session.launch.flags.no_save
        kept = f" Your answer is kept for {redirect.root}." if saves else ""
        question = self._question = Confirmation(f"{redirect} Use {redirect.chosen}?{kept}")
        agreed = await self._session.user.ask(question)
        if self._question is question:
            self._question = None
            self._session.runtime.consents.remember(redirect, agreed=agreed)

    def _go_on(self, then: Callable[[], None]) -> None:
        if self._then is then:
            self._then = None
            then()
