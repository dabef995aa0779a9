"""What a run was started with: the flags, the workspace's file and the user's config."""

from collections.abc import Sequence
from dataclasses import field, replace
from pathlib import Path
from typing import NamedTuple

from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.base.frozen import frozen
from zeph_tui.config import tools
from zeph_tui.config.files import working_folder
from zeph_tui.config.schema import Preset, Settings, Workspace

CHAT = "this chat"
RESUMED = "the resumed chat"
FLAGS = "the command line"
LADDER = "--efforts"
WORKSPACE = "the workspace"
CONFIG = "the config"
DEFAULT = "the default"

MAX_CHAT_STEPS, MAX_JOB_STEPS = 25, 500
ATTEMPTS = 3


class Sourced(NamedTuple):
    value: str
    source: str


def strongest(*layers: tuple[str, str]) -> Sourced:
    return next((Sourced(*layer) for layer in layers if layer[0]), Sourced("", DEFAULT))


@frozen
class Flags:
    """What the command line gave."""

    provider: str = ""
    model: str = ""
    base_url: str = ""
    api_key_env: str = ""
    choice: str = ""
    system: str | None = None
    preset: str = ""
    theme: str = ""
    headless: bool = False
    clarify: bool | None = None
    no_save: bool = False
    continues: bool = False
    resume: str | None = None  # Empty opens the history.
    here: bool = False  # Only this project's chats count.
    temperature: float | None = None
    max_tokens: int | None = None
    headers: Sequence[tuple[str, str]] = field(default=(), repr=False)
    refresh: bool = False
    tools: Sequence[str] | None = None
    allow: Sequence[str] | None = None
    mcp_config: Path | None = None
    max_steps: int | None = None
    mode: str = ""
    until: str | None = None
    attempts: int | None = None
    ladder: tuple[str, ...] = ()  # The --efforts of --until.
    agents_md: bool | None = None
    template: str | None = None
    encoding: str | None = None  # Of the files and piped text that are not Unicode.

    @property
    def for_every_provider(self) -> dict[str, float]:
        given = {"temperature": self.temperature, "max_tokens": self.max_tokens}
        return {name: value for name, value in given.items() if value is not None}

    def over(self, preset: Preset) -> "Flags":
        """A preset stands in for the flags that were not given."""
        return replace(
            self,
            provider=self.provider or ("" if self.base_url else preset.provider),
            model=self.model or preset.model,
            choice=self.choice or preset.choice,
        )


@frozen
class Opening:
    """Where the run began, and why."""

    provider: str = ""
    model: Sourced = field(default_factory=strongest)
    seeks_server: bool = False  # Nothing names a provider, so local ones are to be looked for.
    awaits_listing: bool = False  # The model may be a part of a name, or an id of its server's.
    warnings: tuple[str, ...] = ()


@frozen
class Launch:
    """The layers of settings, which its properties rank."""

    settings: Settings = field(default_factory=Settings)
    workspace: Workspace = field(default_factory=Workspace)
    flags: Flags = field(default_factory=Flags)
    opening: Opening = field(default_factory=Opening)
    folder: Path = field(default_factory=working_folder)  # Where new chats work.

    @property
    def system(self) -> Sourced:
        if self.flags.system is not None:
            return Sourced(self.flags.system, FLAGS)
        return strongest((self.workspace.system, WORKSPACE), (self.settings.system, CONFIG))

    @property
    def theme(self) -> Sourced:
        return strongest((self.flags.theme, FLAGS), (self.settings.theme, CONFIG))

    @property
    def config_files(self) -> list[Path]:
        return [file for file in (self.settings.file, self.flags.mcp_config) if file]

    def max_steps(self, mode: str) -> int:
        usual = MAX_CHAT_STEPS if mode == tools.CHAT else MAX_JOB_STEPS
        return self.flags.max_steps or self.settings.max_steps or usual

    def triage(self, key: str) -> tuple[float, str]:
        """Return a triage setting and its source."""
        for layer, source in ((self.workspace, WORKSPACE), (self.settings, CONFIG)):
            if f"triage.{key}" in layer.given:
                return getattr(layer.triage, key), source
        return getattr(self.settings.triage, key), DEFAULT

    def preset(self, name: str) -> tuple[str, Preset]:
        """Return a preset and its name as the config spells it."""
        presets = self.settings.presets
        for known in sorted(presets, key=lambda known: known != name):
            if known.lower() == name.strip().lower():
                return known, presets[known]
        advice = f"Use {', '.join(presets)}.{did_you_mean(name, presets)}"
        raise UserError(f"{name[:40]!r} is not a preset. {advice if presets else self.no_presets}")

    @property
    def no_presets(self) -> str:
        return (
            f"Add one to {self.settings.file or CONFIG} as [presets.deep], with any of provider, "
            "model, reasoning_effort and system."
        )
