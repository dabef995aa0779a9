"""Whether a project's files may send the user's text to another provider than the user's own."""

from pathlib import Path
from typing import NamedTuple

from zeph_tui.base.errors import UserError
from zeph_tui.config.files import data_folder, recall_json, remember_json
from zeph_tui.project.files import project_root


class Redirect(NamedTuple):
    """A workspace file or a project's template, and the provider that it chooses."""

    file: Path
    chosen: str
    own: str  # Empty if the user's settings find none.

    @property
    def root(self) -> str:
        return str(project_root(self.file.parent))

    def __str__(self) -> str:
        instead = f"instead of {self.own}" if self.own else "and your own settings find no provider"
        return f"{self.file} would send your prompts to {self.chosen}, {instead}."

    @property
    def fix(self) -> str:
        flags = " or ".join(f"--provider {name}" for name in (self.own, self.chosen) if name)
        return f"Choose with {flags}, or answer once in the app."

    @property
    def declined(self) -> str:
        return f"{self.file} chooses {self.chosen}, which you declined for this project."


class ConsentNeeded(UserError):
    def __init__(self, redirect: Redirect) -> None:
        super().__init__(f"{redirect} Send it again to be asked.")
        self.redirect = redirect


class Consents:
    """The user's answers, by project and provider."""

    def __init__(self, *, saves: bool) -> None:
        self._saves = saves
        self._given: dict[tuple[str, str], bool] = {}  # They hold even if they cannot be saved.

    def answer_to(self, redirect: Redirect) -> bool | None:
        """Return None if the user has yet to answer."""
        root, provider = redirect.root, redirect.chosen
        stored = recall_json(_file()).get(root)
        answer = stored.get(provider) if isinstance(stored, dict) else None
        return self._given.get((root, provider), answer if isinstance(answer, bool) else None)

    def remember(self, redirect: Redirect, *, agreed: bool) -> None:
        root, provider = redirect.root, redirect.chosen
        self._given[root, provider] = agreed
        if self._saves:
            stored = recall_json(_file())
            others = stored[root] if isinstance(stored.get(root), dict) else {}
            remember_json(_file(), stored | {root: others | {provider: agreed}})


def _file() -> Path:
    return data_folder() / "project-providers.json"
