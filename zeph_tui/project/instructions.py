"""System prompts from files: `--system @FILE`, and a project's AGENTS.md."""

import os
from pathlib import Path
from typing import NamedTuple

from zeph_tui.base.decoding import as_text, read_file
from zeph_tui.base.errors import UserError
from zeph_tui.base.text import encodable
from zeph_tui.config.files import data_folder, recall_json, remember_json
from zeph_tui.project.attachments import LIMITS
from zeph_tui.project.mentions import find, path_of, unquoted
from zeph_tui.project.project import Project

AGENTS_MD = "AGENTS.md"
_MAX_FILE_BYTES = 300_000


def system_text(given: str, project: Project) -> str:
    """Return the text of the file if `given` is `@FILE` and no more, or else `given` itself."""
    word = given.strip()
    if not word.startswith("@"):
        return given
    name = unquoted(word[1:])
    if name == word[1:] and len(name.split()) != 1 and not find(name, project):
        return given
    raw = read_file(find(name, project) or path_of(name, project), LIMITS["text"], "Shorten it.")
    if not (text := as_text(raw, name).strip()):
        raise UserError(f"{name} is empty, so it makes no system prompt.")
    return text


class AgentsMd(NamedTuple):
    """What a project tells models: its root's AGENTS.md, and those down to the current folder."""

    project: Project
    files: tuple[Path, ...]

    @classmethod
    def find(cls, project: Project) -> "AgentsMd | None":
        root, here = project.root, project.folder
        folders = [each for each in (*reversed(here.parents), here) if each.is_relative_to(root)]
        files = tuple(filter(os.path.isfile, (folder / AGENTS_MD for folder in folders)))
        return cls(project, files) if files else None

    @property
    def names(self) -> str:
        return ", ".join(map(self._name, self.files))

    def read(self) -> str:
        """Return the text to add to the system prompt."""
        parts = []
        for file in self.files:
            advice = "Shorten it, or use --no-agents-md."
            raw = self.project.access.read_own(file, _MAX_FILE_BYTES, advice)
            if text := as_text(raw, file).strip():
                parts.append(f"Instructions from the project's {self._name(file)}:\n\n{text}")
        return "\n\n".join(parts)

    def _name(self, file: Path) -> str:
        return encodable(file.relative_to(self.project.root).as_posix())


def consent_in(project: Project) -> bool | None:
    """Tell whether the user has agreed to send its instructions. None if that was never asked."""
    answer = recall_json(_answers_file()).get(str(project.root))
    return answer if isinstance(answer, bool) else None


def remember_consent(project: Project, *, agreed: bool) -> None:
    remember_json(_answers_file(), recall_json(_answers_file()) | {str(project.root): agreed})


def _answers_file() -> Path:
    return data_folder() / "agents-md.json"
