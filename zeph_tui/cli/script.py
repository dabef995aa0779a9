"""A turn that nobody watches, for `-p` and the Python API. Nothing here prints."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from zeph_tui.base.errors import ProviderError
from zeph_tui.base.messages import Json
from zeph_tui.chat.session import Session
from zeph_tui.chat.submission import Submission
from zeph_tui.chat.turn import Ending, Turn, TurnSettings
from zeph_tui.cli.extract import Wanted, first_code_block, fitting_json
from zeph_tui.cli.output import Exit
from zeph_tui.cli.readiness import settle
from zeph_tui.cli.turn_json import chat_id, summary_of_turn
from zeph_tui.config.tools import AGENT, CHAT
from zeph_tui.project.instructions import AGENTS_MD
from zeph_tui.store.records import UserMessage
from zeph_tui.tools.modes import not_a_project

if TYPE_CHECKING:
    from zeph_tui.tools.schema import AnswerSchema

_STATUS = {
    "end": Exit.OK,
    "length": Exit.INCOMPLETE,
    "refusal": Exit.INCOMPLETE,
    "questions": Exit.QUESTIONS,
    "cancelled": Exit.INTERRUPTED,
}


def hold_to_schema(session: Session, source: Path | Json | None) -> "AnswerSchema | None":
    if source is None:
        return None
    from zeph_tui.tools.schema import AnswerSchema

    schema = AnswerSchema(source)
    session.setup.schema = schema.json
    return schema


def opening_warnings(session: Session) -> list[str]:
    """Give the chat its instructions, and return what the user should hear before it goes on."""
    warnings = [*session.launch.opening.warnings, *session.store.pop_warnings()]
    session.setup.read_instructions_again()
    if session.setup.agents_md and not session.setup.instructions:
        warnings.append(f"This project has no {AGENTS_MD}.")
    if session.setup.whereabouts and (session.tools.mode != CHAT or session.tools.switches.groups):
        warnings.append(session.setup.whereabouts)
    if session.tools.mode == AGENT and not session.project.access.is_ordinary:
        warnings.append(not_a_project(session.project))
    if session.last_turn and session.last_turn.left_out:
        warnings.append("The last prompt of this chat failed, so it is left out of the history.")
    return warnings


class ScriptTurn:
    """Call `take`, and read the properties once that is over, however it ended."""

    def __init__(
        self,
        session: Session,
        submission: Submission,
        tell: Callable[[str], object],
        *,
        schema: "AnswerSchema | None",
        extract: bool,
    ) -> None:
        """`tell` gets each notice from before the turn begins."""
        self.warnings: list[str] = []
        self._session, self._submission, self._tell = session, submission, tell
        self._schema, self._extract = schema, extract
        self._earlier = len(session.turns)
        self._failure = ""

    def warn(self, text: str) -> None:
        self.warnings.append(text)
        self._tell(text)

    async def settle(self, *, sending: bool, may_ask: bool) -> None:
        await settle(self._session, sending=sending, tell=self._tell, may_ask=may_ask)
        if adjustment := self._session.selection.adjustment:
            self.warn(adjustment)

    async def take(self, *, may_ask: bool) -> None:
        """With `may_ask`, a person at the terminal can agree to a model's download."""
        try:
            await self.settle(sending=True, may_ask=may_ask)
            await self._session.ask(self._submission)
        except ProviderError as error:
            self._failure = str(error)

    @cached_property
    def turn(self) -> Turn:
        session, failure = self._session, self._failure
        if session.turns[self._earlier :]:
            return session.turns[-1]
        # A failure or a signal came before it had started.
        turn = Turn(UserMessage(self._submission.prompt.text), TurnSettings(session.selection))
        turn.end(Ending("error" if failure else "cancelled", failure, seconds=0))
        return turn

    @property
    def chat(self) -> str | None:
        """The id that the chat is saved under."""
        return chat_id(self._session.chat) if self._session.chat.is_saved else None

    @property
    def status(self) -> Exit:
        if self.wanted.fault:
            return Exit.FAILED
        if self.turn.has_failed_its_check or (self.turn.ending and self.turn.ending.gave_up):
            return Exit.CHECK_FAILED
        unfinished = Exit.FAILED if self.turn.was_sent or self._failure else Exit.USAGE
        return _STATUS.get(self.turn.stop or "", unfinished)

    @property
    def problem(self) -> str:
        instead = self.turn.instead
        nearest = f" The nearest is --reasoning-effort {instead}." if instead else ""
        return self.turn.problem + nearest

    @cached_property
    def wanted(self) -> Wanted:
        if self._schema:
            return fitting_json(self.turn, self._schema)
        return first_code_block(self.turn) if self._extract else Wanted()

    @cached_property
    def advice(self) -> list[str]:
        return list(self._advice())

    def summary(self) -> Json:
        """Return the object of `--json`."""
        warnings = [*self.warnings, *self.turn.warnings, *self.advice]
        keys = self._session.providers.secrets
        return self.wanted.laid_over(
            summary_of_turn(self.turn, self.chat, warnings, self.problem, keys)
        )

    def _advice(self) -> Iterator[str]:
        """Say in a script's terms what the app would show or offer."""
        turn, chat = self.turn, self.chat
        yield from self._session.store.pop_warnings()
        if turn.overflowed and turn.parent and chat:
            yield f"The chat no longer fits. Open it with --resume {chat}, and use /compact."
        # A local server often answers under its file's name, so only others are held to their id.
        selection = turn.selection
        if turn.served_by and selection.spec.known and not selection.provider.listing.serves_any_id:
            yield f"Asked for {selection.model}, but {turn.served_by} answered."
