"""Agent Skills: which ones a job is offered, and what its model is told of them."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import one_line
from zeph_tui.config.schema import Settings
from zeph_tui.project.project import Project
from zeph_tui.project.templates import Template, first_by_name, skill_files

LOAD_SKILL = "load_skill"
# In characters. Descriptions share the room, so that hundreds of skills do not fill a window.
_ROOM, _MIN_DESCRIPTION, _MAX_DESCRIPTION = 40_000, 80, 1_024
_LEAD = (
    "These skills hold instructions for particular tasks. When a task fits one, call "
    f"{LOAD_SKILL} with its name before you begin."
)


class Skills(NamedTuple):
    offered: Mapping[str, Template] = {}
    folders: tuple[Path, ...] = ()  # Of the user's own.
    faults: tuple[str, ...] = ()

    @classmethod
    def find(cls, settings: Settings, project: Project, *, trusts_project: bool) -> "Skills":
        files = [f for f in skill_files(settings, project) if trusts_project or not f.project]
        offered, faults = {}, []
        for name, file in first_by_name(files).items():
            try:
                skill = file.read(settings)
            except UserError as error:
                faults.append(f"The skill {name} is left out. {error}")
                continue
            if skill.is_for_models:
                offered[name] = skill
        folders = (file.path.parent for file in files if not file.project)
        return cls(offered, tuple(folders), tuple(faults))

    @property
    def listing(self) -> str:
        """Their part of the system prompt."""
        if not self.offered:
            return ""
        share = min(max(_ROOM // len(self.offered), _MIN_DESCRIPTION), _MAX_DESCRIPTION)
        lines = (f"- {name}: {one_line(s.description, share)}" for name, s in self.offered.items())
        return "\n".join([_LEAD, *lines])
