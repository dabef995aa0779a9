"""System prompts from files: `--system @FILE`, and a project's AGENTS.md or CLAUDE.md."""

# Path raises for a folder that may not be entered, and os.path does not.
# ruff: noqa: PTH113
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from zeph_tui.base import links
from zeph_tui.base.decoding import as_text, read_file
from zeph_tui.base.errors import UserError
from zeph_tui.base.text import encodable, size_in_words
from zeph_tui.config.files import data_folder, recall_json, remember_json
from zeph_tui.project.access import real
from zeph_tui.project.attachments import LIMITS
from zeph_tui.project.mentions import find, mentions_in, path_of, unquoted, without_lines
from zeph_tui.project.project import Project

AGENTS_MD = "AGENTS.md"
_NAMES = (AGENTS_MD, "CLAUDE.md", ".claude/CLAUDE.md")  # A folder's first is read.
_NEVER_READ = ("AGENTS.override.md", "CLAUDE.local.md")
_MAX_FILE_BYTES = 300_000  # Also of all that one file names with @.
_MAX_NOTES = 10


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


class Instructions(NamedTuple):
    text: str
    files: tuple[Path, ...]  # With those that an @ names.
    notes: tuple[str, ...]  # On what is left out.


class AgentsMd(NamedTuple):
    """What a project tells models: its root's file, and those down to some folder."""

    project: Project
    files: tuple[Path, ...]

    @classmethod
    def find(cls, project: Project) -> "AgentsMd | None":
        files = tuple(_files_down_to(project.folder, project))
        return cls(project, files) if files else None

    @classmethod
    def nested(cls, file: Path, project: Project) -> "list[AgentsMd]":
        """Return those that hold for a file, beyond the ones in the system prompt."""
        known = set(_files_down_to(project.folder, project))
        return [
            cls(project, (found,))
            for found in _files_down_to(file.parent, project)
            # What is ignored, such as a library in node_modules, does not speak for the project.
            if found not in known and not project.access.objection_to_reading(found)
        ]

    @property
    def names(self) -> str:
        return ", ".join(map(self._name, self.files))

    def read(self) -> str:
        """Return the text to add to the system prompt."""
        return self.load().text

    def load(self) -> Instructions:
        texts: dict[Path, str] = {}
        notes: list[str] = []
        for file in self.files:
            advice = "Shorten it, or use --no-agents-md."
            raw = self.project.access.read_own(file, _MAX_FILE_BYTES, advice)
            texts[file] = as_text(raw, file).strip()
            notes += self._follow(file, texts)
        notes += (note for file in self.files for note in self._passed_over(file, texts))
        parts = (
            f"Instructions from the project's {self._name(file)}:\n\n{text}"
            for file, text in texts.items()
            if text
        )
        return Instructions("\n\n".join(parts), tuple(texts), tuple(notes[:_MAX_NOTES]))

    def _follow(self, first: Path, texts: dict[Path, str]) -> Iterator[str]:
        """Add each file that an @ names, and those that it names. Yield why one is left out."""
        waiting, room = [first], _MAX_FILE_BYTES
        for file in waiting:
            beside = Project(file.parent, root=self.project.root)
            for name in dict.fromkeys(mentions_in(texts[file], beside)):
                path = find(without_lines(name, beside)[0], beside) or path_of(name, beside)
                is_meant = os.path.isfile(path) or name.lower().endswith(".md")
                if not is_meant or real(path) in texts:
                    continue
                try:
                    text = self._named_text(path, room)
                except UserError as error:
                    yield f"{self._name(file)} names @{name}, which is left out. {error}"
                    continue
                texts[real(path)], room = text, room - len(text)
                waiting.append(real(path))

    def _named_text(self, path: Path, room: int) -> str:
        if not os.path.isfile(path):
            raise UserError("There is no such file.")
        if objection := self.project.access.objection_to_reading(path, target := real(path)):
            raise UserError(f"It is {objection.reason}.")
        advice = f"The files that it names may have {size_in_words(_MAX_FILE_BYTES)} in all."
        return as_text(read_file(target, room, advice, links.opener), path.name).strip()

    def _passed_over(self, file: Path, texts: dict[Path, str]) -> Iterator[str]:
        """A link, a copy and a file that only points to this one have nothing more to say."""
        for other in (file.parent / name for name in (*_NAMES, *_NEVER_READ)):
            if not os.path.isfile(other) or other in texts:
                continue
            with suppress(UserError):
                if self._named_text(other, _MAX_FILE_BYTES) in (f"@{file.name}", *texts.values()):
                    continue
            yield f"{self._name(other)} is left out, since {self._name(file)} is read in its place."

    def _name(self, file: Path) -> str:
        return encodable(file.relative_to(self.project.root).as_posix())


def _files_down_to(last: Path, project: Project) -> Iterator[Path]:
    for folder in (*reversed(last.parents), last):
        files = filter(os.path.isfile, (folder / name for name in _NAMES))
        if folder.is_relative_to(project.root) and (file := next(files, None)):
            yield file


def consent_in(project: Project) -> bool | None:
    """Tell whether the user has agreed to send its instructions. None if that was never asked."""
    answer = recall_json(_answers_file()).get(str(project.root))
    return answer if isinstance(answer, bool) else None


def remember_consent(project: Project, *, agreed: bool) -> None:
    remember_json(_answers_file(), recall_json(_answers_file()) | {str(project.root): agreed})


def _answers_file() -> Path:
    return data_folder() / "agents-md.json"
