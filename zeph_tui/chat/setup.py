"""What a chat's next prompt is sent with: its model, effort, system prompt, project and tools."""

import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Json
from zeph_tui.base.text import counted, encodable
from zeph_tui.chat.runtime import Runtime
from zeph_tui.config.providers import Provider
from zeph_tui.config.tools import CHAT
from zeph_tui.project.instructions import AgentsMd
from zeph_tui.project.project import Project
from zeph_tui.project.skills import Skills
from zeph_tui.reasoning.levels import spoken
from zeph_tui.selection.launch import ATTEMPTS, Launch, Sourced
from zeph_tui.selection.selection import Selection
from zeph_tui.store.records import ChatRecord, Setup
from zeph_tui.tools.modes import system_prompt


class Until(NamedTuple):
    """The check that each prompt goes on until."""

    command: str
    attempts: int = ATTEMPTS

    def describe(self, ladder: tuple[str, ...]) -> str:
        levels = [*ladder, *ladder[-1:] * (ATTEMPTS - len(ladder))][: self.attempts]
        shown = " → ".join(map(spoken, levels))
        return f"Up to {counted(self.attempts, 'attempt')}{shown and ': '}{shown}."


class ChatSetup:
    def __init__(
        self,
        runtime: Runtime,
        record: ChatRecord,
        selection: Selection,
        system: Sourced | None,
        *,
        is_private: bool,
        project: Project | None = None,
    ) -> None:
        self._runtime = runtime
        flags = runtime.launch.flags
        self.until = Until(flags.until, flags.attempts or ATTEMPTS) if flags.until else None
        # A ladder that /until set belongs to its own chat.
        efforts = flags.ladder if selection.efforts else ()
        self._selection = replace(selection, efforts=efforts, attempt=0)
        self.own_system = system  # Set by the chat or a preset.
        self.instructions: Sourced | None = None  # The project's. They are not stored.
        self._left_out: tuple[str, ...] = ()  # Of those.
        self.agents_md = flags.agents_md  # None leaves it to the mode.
        self.schema: Json | None = None  # A JSON schema that answers must fit.
        self.project = project or project_of(record, runtime.launch, is_private=is_private)
        self._git_state = record.setup.git_state
        self.tools = runtime.tools.for_chat(self.project, record.id)
        if not own_folder(record, runtime.launch):
            self.tools.lost_folder = record.folder

    @property
    def selection(self) -> Selection:
        """What the status bar shows, and the next prompt gets."""
        return self._selection

    def select(self, selection: Selection) -> Selection:
        self._selection = selection
        return selection

    def selection_for(self, level: str = "", model: str = "") -> Selection:
        """Return what the next prompt would be sent with, given any level or model of its own."""
        selection = self.selection
        if not selection.model:
            raise UserError(
                "No model is chosen. Name one with --model, with /model or in the config."
            )
        if model:
            place = self._runtime.providers.for_model(model, selection.provider)
            selection = replace(selection, provider=place, model=model)
        return selection.pick(level) if level else selection

    @property
    def system(self) -> Sourced:
        return self.own_system or self._runtime.launch.system

    def whole_system(self, instead: str = "") -> str:
        """Return the system prompt as it is sent, with the mode's and the project's own parts."""
        parts = (
            system_prompt(self.project, self._git_state or "") if self.tools.mode != CHAT else "",
            instead or self.system.value,
            self.instructions.value if self.instructions else "",
            self.tools.skills.listing,
        )
        return encodable("\n\n".join(filter(None, parts)))

    def read_instructions_again(self) -> None:
        """The file may have been made or edited since the last prompt."""
        is_wanted = self.tools.mode != CHAT if self.agents_md is None else self.agents_md
        found = AgentsMd.find(self.project) if is_wanted else None
        text, _, self._left_out = found.load() if found else ("", (), ())
        self.instructions = found and Sourced(text, found.names)
        self.tools.adds_instructions = is_wanted and not self.tools.lost_folder

    def look_for_skills(self) -> None:
        """Only a job has them. A no to the project's instructions is a no to its skills too."""
        launch, skills = self._runtime.launch, Skills()
        if not (
            self.tools.mode == CHAT or self.tools.lost_folder or launch.flags.agents_md is False
        ):
            is_trusted = self.agents_md is not False
            skills = Skills.find(launch.settings, self.project, trusts_project=is_trusted)
        self.tools.skills, self.project.skill_folders = skills, skills.folders

    @property
    def left_out(self) -> tuple[str, ...]:
        """A sentence for each of the instructions and skills that the model does not get."""
        return (*self._left_out, *self.tools.skills.faults)

    def look_at_git(self) -> None:
        """Only once in a chat: another system prompt would void its cache and signed thinking."""
        if self.tools.mode != CHAT and self._git_state is None:
            self._git_state = "" if self.tools.lost_folder else self.project.git_state()

    @property
    def whereabouts(self) -> str:
        """A sentence if the chat does not work where the user has started the app."""
        if lost := self.tools.lost_folder:
            return (
                f"This chat's project, {lost}, is gone, so it cannot read, edit or run anything. "
                "To work here, start a new chat."
            )
        is_here = self.project.folder == self._runtime.launch.folder
        return "" if is_here else f"This chat works in its own folder, {self.project.folder}."

    def record(self) -> Setup:
        selection, switches = self.selection, self.tools.switches
        provider = selection.provider
        by_flag = provider.for_this_run
        return Setup(
            provider=provider.name,
            model=provider.lasting_id(selection.model),
            choice=selection.chat_choice or selection.flag_choice,
            in_force=(replace(selection, efforts=()) if selection.efforts else selection).effective,
            system=encodable(self.system.value),
            mode=self.tools.mode,
            tools=None if switches == self._runtime.tools.usual_switches else (*switches.words,),
            git_state=self._git_state,
            type=provider.type if by_flag else "",
            base_url=_storable(provider) if by_flag else "",
            api_key_env=provider.entry.api_key_env if provider.key_by_flag else "",
        )


def own_folder(record: ChatRecord, launch: Launch) -> Path | None:
    """Return where a chat works, unless it has no project or that is gone."""
    if not record.folder:
        return None
    root, here = Path(record.folder), launch.folder
    if record.subfolder is not None:
        here = root / record.subfolder
    folders = (folder for folder in (here, root) if folder.is_relative_to(root))
    return next(filter(os.path.isdir, folders), None)


def project_of(record: ChatRecord, launch: Launch, *, is_private: bool) -> Project:
    folder = own_folder(record, launch)
    return Project(
        folder or launch.folder,
        root=Path(record.folder) if folder and record.folder else None,
        config_files=launch.config_files,
        sandbox=launch.settings.sandbox,
        chat=None if is_private else record.id,
    )


def _storable(provider: Provider) -> str:
    """Return a flag's address, without a query that holds a secret."""
    address = provider.entry.base_url
    plain, _, query = address.partition("?")
    return plain if query and any(secret in query for secret in provider.secrets) else address
