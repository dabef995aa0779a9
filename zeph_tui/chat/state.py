"""What one chat holds: its turns, its model and effort, its user and its listeners."""

import asyncio
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Json
from zeph_tui.base.text import encodable
from zeph_tui.chat.events import Listener, ProviderChanged, QuestionsChanged, SessionEvent
from zeph_tui.chat.question_queue import QuestionQueue
from zeph_tui.chat.restoring import own_folder, project_of, setup_of
from zeph_tui.chat.runtime import Runtime
from zeph_tui.chat.tree import Chat
from zeph_tui.chat.turn import Turn
from zeph_tui.config import Provider
from zeph_tui.config.tools import CHAT
from zeph_tui.locales import Words
from zeph_tui.project.files import working_folder
from zeph_tui.project.instructions import AgentsMd
from zeph_tui.providers.request import Request
from zeph_tui.selection.launch import Launch, Sourced
from zeph_tui.selection.selection import Selection
from zeph_tui.store.records import Mark
from zeph_tui.tools.modes import system_prompt


class ChatState:
    """The part of a session that a running turn works with."""

    def __init__(
        self, runtime: Runtime, chat: Chat, selection: Selection, system: Sourced | None = None
    ) -> None:
        self.runtime = runtime
        self.providers = runtime.providers
        self.connector = runtime.connector
        self.store = runtime.store
        self.triager = runtime.triager
        self.chat = chat
        self._selection = selection
        self.own_system = system  # Set by the chat or a preset.
        self.instructions: Sourced | None = None  # The project's. They are not stored.
        self.schema: Json | None = None  # A JSON schema that answers must fit.
        self.agents_md = runtime.launch.flags.agents_md  # None leaves it to the mode.
        self.project = project_of(chat.record, runtime.launch, is_private=chat.is_private)
        self.tools = runtime.tools.toolbox(self.project, chat.record.id)
        if not own_folder(chat.record):
            self.tools.lost_folder = chat.record.folder
        self.user = QuestionQueue(lambda: self.publish(QuestionsChanged()))
        self.listeners: list[Listener] = []
        self.last_request: Request | None = None

    @property
    def selection(self) -> Selection:
        """What the status bar shows, and the next message gets."""
        return self._selection

    def select(self, selection: Selection) -> Selection:
        self._selection = selection
        return selection

    @property
    def launch(self) -> Launch:
        return self.runtime.launch

    @property
    def words(self) -> Words:
        return self.runtime.words

    @property
    def turns(self) -> list[Turn]:
        """The branch in view."""
        return self.chat.path

    @property
    def last_turn(self) -> Turn | None:
        return self.turns[-1] if self.turns else None

    @property
    def last_prompt(self) -> Turn | None:
        return next((turn for turn in reversed(self.turns) if turn.kind == "prompt"), None)

    @property
    def system(self) -> Sourced:
        return self.own_system or self.launch.system

    @property
    def whole_system(self) -> str:
        """The system prompt as it is sent, with the project's instructions."""
        return self.with_instructions(self.system.value)

    def read_instructions_again(self) -> None:
        """The file may have been made or edited since the last prompt."""
        is_wanted = self.tools.mode != CHAT if self.agents_md is None else self.agents_md
        found = AgentsMd.find(self.project) if is_wanted else None
        self.instructions = found and Sourced(found.read(), found.names)

    def with_instructions(self, system: str) -> str:
        for_a_job = self.tools.mode != CHAT and self._prompt_for_a_job
        parts = (for_a_job, system, self.instructions and self.instructions.value)
        return encodable("\n\n".join(part for part in parts if part))

    @cached_property
    def _prompt_for_a_job(self) -> str:
        return system_prompt(self.project)

    @property
    def whereabouts(self) -> str:
        """A sentence if the chat does not work where the user has started the app."""
        if lost := self.tools.lost_folder:
            return (
                f"This chat's project, {lost}, is gone, so it cannot read, edit or run anything. "
                "To work here, start a new chat."
            )
        is_here = self.project.folder == working_folder()
        return "" if is_here else f"This chat works in its own folder, {self.project.folder}."

    @property
    def can_send(self) -> bool:
        """False while the user has yet to choose a model, or to agree to its download."""
        provider, model = self.selection.provider, self.selection.model
        return bool(model) and not self.connector.must_download(provider, model)

    def publish(self, event: SessionEvent) -> None:
        for listener in self.listeners:
            listener(event)

    def not_honoured(self, selection: Selection) -> tuple[str, ...]:
        with suppress(UserError):  # A wrong address in the environment matters only if it is used.
            by_model = self.providers.not_honoured.at(selection.provider.identity)
            return by_model.get(selection.model, ())
        return ()

    def selection_for(self, level: str = "", model: str = "") -> Selection:
        """Return what the next message would be sent with, given any level or model of its own."""
        selection = self.selection
        if not selection.model:
            raise UserError(
                "No model is chosen. Name one with --model, with /model or in the config."
            )
        if model:
            place = self.providers.for_model(model, selection.provider)
            selection = replace(selection, provider=place, model=model)
        return selection.pick(level) if level else selection

    def add(self, turn: Turn) -> Turn:
        """Put a new turn in the chat, and move to its branch."""
        if (asked := turn.parent) and asked.stop == "questions":
            asked.triage = replace(asked.triage, answers=(turn.prompt,), outcome="typed")
            self.save(asked)
        if turn.parent is not self.last_turn and not turn.comparison:
            earlier = set(turn.ancestors())
            turn.replaces = tuple(old.id for old in self.turns if old not in earlier)
        if self.tools.has_functions:  # An imported chat has no project until it needs one.
            self.chat.settle_in(self.project)
        self.chat.add(turn, self.providers.secrets)
        self.save(turn)
        return turn

    def mark(self, turn: Turn, mark: Mark) -> None:
        """Mark a reply as good or bad. The same mark again takes it away."""
        turn.triage = replace(turn.triage, mark="" if turn.triage.mark == mark else mark)
        self.save(turn)
        self.triager.take_mark(self.chat, turn)

    def save(self, turn: Turn | None = None) -> Future[bool] | None:
        """Start saving the chat's settings and its branch in view, and a turn if one is given."""
        setup, toolbox = setup_of(self.selection, encodable(self.system.value)), self.tools
        is_usual = toolbox.switches == self.runtime.tools.usual_switches
        tools = None if is_usual else tuple(toolbox.switches.words)
        self.chat.set_up(replace(setup, mode=toolbox.mode, tools=tools))
        if self.turns or self.selection.chat_choice:
            return self.chat.save(self.providers.secrets, turn)
        return None

    async def commit(self, turn: Turn) -> None:
        """Save a turn, and wait until it is on disk or has failed to get there."""
        if writing := self.save(turn):
            await asyncio.shield(asyncio.wrap_future(writing))

    def refresh(self, provider: Provider) -> None:
        """Ask a server for its models in the background, if what is known of them is old."""
        in_use = self.selection.model if provider.name == self.selection.provider.name else ""
        self.connector.listings.refresh(provider, in_use)

    def take_provider(self, provider: Provider) -> None:
        """Take in what a server has said of its models."""
        before, last = self.selection, self.last_turn
        if provider.name == before.provider.name:
            self.select(replace(before, provider=provider))
        is_getting_ready = last and not (last.ended or last.is_fixed)  # Then it says so itself.
        note = "" if is_getting_ready or not before.model else self.selection.change_from(before)
        self.publish(ProviderChanged(note))
