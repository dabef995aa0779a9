"""The shipped themes."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from zeph_tui.errors import UserError, did_you_mean
from zeph_tui.reasoning.levels import spoken

DEFAULT_THEME = "dark"


@dataclass(frozen=True, eq=False)
class Theme:
    name: str
    dark: bool
    colors: dict[str, str]
    code: dict[str, str]
    effort: dict[str, str]

    def effort_color(self, choice: str) -> str:
        """Return a level's colour. A budget takes the accent, and no choice is muted."""
        return self.effort.get(spoken(choice), self.colors["accent" if choice else "muted"])


def theme_files() -> dict[str, Path]:
    package = Path(__file__).parent.parent
    # The wheel has the folder inside the package; a checkout has it alongside.
    folder = package / "themes" if (package / "themes").is_dir() else package.parent / "themes"
    return {file.stem: file for file in sorted(folder.glob("*.toml"))}


def load_theme(name: str = "") -> Theme:
    name = name.strip().lower() or DEFAULT_THEME
    files = theme_files()
    if name not in files:
        raise UserError(
            f"{name!r} is not a theme. Use {' or '.join(files)}.{did_you_mean(name, files)}"
        )
    return Theme(name, **tomllib.loads(files[name].read_text("utf-8")))
