"""Asking, once for each project, whether its AGENTS.md may go with the prompts."""

from collections.abc import Callable

from zeph_tui.base.errors import UserError
from zeph_tui.base.questions import Confirmation
from zeph_tui.commands import Frontend
from zeph_tui.commands.project import set_agents_md
from zeph_tui.config.tools import CHAT
from zeph_tui.project.attachments import AttachmentError
from zeph_tui.project.instructions import AgentsMd, consent_in


class AgentsMdConsent:
    def __init__(self, frontend: Frontend) -> None:
        self._frontend = frontend
        self._session = frontend.session
        self._question: Confirmation | None = None
        self._then: Callable[[], None] | None = None

    def load(self) -> None:
        """Give a chat that has just opened what the flag or an earlier answer allows."""
        session = self._session
        if session.setup.agents_md is None:
            session.setup.agents_md = consent_in(session.project)
        try:
            session.setup.read_instructions_again()
        except UserError as error:
            self._frontend.warn(str(error))

    def ask(self, then: Callable[[], None] | None = None) -> None:
        """Put the question if it is still open. `then` sends a prompt that waits for the answer."""
        session = self._session
        is_open = session.setup.agents_md is None and session.tools.mode == CHAT
        if is_open and (found := AgentsMd.find(session.project)):
            self._then = then
            self._frontend.run_task(self._ask(found))
        elif then:
            then()

    def before_sending(self) -> None:
        """A prompt is no answer to the question. If the file is broken, the draft stays."""
        if question := self._question:
            self._session.user.answer(question, False)
            self._settle("")
        try:
            self._session.setup.read_instructions_again()
        except UserError as error:
            raise AttachmentError(str(error)) from None

    async def _ask(self, found: AgentsMd) -> None:
        waiting = " Your prompt goes once you answer." if self._then else ""
        question = self._question = Confirmation(
            f"This project has instructions for models in {found.names}. Send them with each "
            f"prompt? Your answer is kept for {found.project.root}.{waiting}"
        )
        agreed = await self._session.user.ask(question)
        if self._question:
            self._settle("on" if agreed else "off")

    def _settle(self, answer: str) -> None:
        self._question = None
        try:
            set_agents_md(self._frontend, answer)
        except UserError as error:
            self._frontend.warn(str(error))
        if self._then:
            self._then()
