"""The shapes of `config.toml` and of a workspace's `.zeph-tui.toml`."""

from dataclasses import field, replace
from pathlib import Path
from typing import Annotated, Any

from zeph_tui.base.fields import Check, Count, Dollars, one_of
from zeph_tui.base.frozen import frozen_keywords
from zeph_tui.catalog.hosts import HOSTS
from zeph_tui.catalog.rows import ModelEntry
from zeph_tui.config import values
from zeph_tui.config.tools import CHAT, MODES, HookEntry, McpEntry, SandboxEntry, WordList
from zeph_tui.config.validation import Names


def _number_up_to(maximum: int) -> Check:
    def check(value: object) -> float:
        if (
            isinstance(value, bool)
            or not isinstance(value, int | float)
            or not 0 <= value <= maximum
        ):
            raise ValueError(f"{value!r} is not a number from 0 to {maximum}, unquoted.")
        return value

    return Check(check)


def _retries(value: object) -> int:
    if type(value) is not int or not 0 <= value <= 10:
        raise ValueError(f"{value!r} is not a whole number from 0 to 10, unquoted.")
    return value


CATALOG_URL = "https://models.dev/api.json"
KEY_FIELDS = ("api_key_env", "api_key_command", "api_key")
Share = Annotated[float, _number_up_to(1)]


@frozen_keywords
class Effort:
    """A level or a budget, wherever one can be given."""

    reasoning_effort: Annotated[str, Check(values.read_choice)] = ""
    thinking_budget: Annotated[str, Check(values.read_budget)] = ""

    def __post_init__(self) -> None:
        if self.reasoning_effort and self.thinking_budget:
            raise ValueError("reasoning_effort and thinking_budget exclude each other. Keep one.")

    @property
    def choice(self) -> str:
        return self.reasoning_effort or self.thinking_budget


@frozen_keywords
class ModelAndEffort(Effort):
    """All that a workspace may say of a provider."""

    model: Annotated[str, Check(values.read_model_id)] = ""


@frozen_keywords
class ProviderEntry(ModelAndEffort):
    """`[providers.NAME]`"""

    type: Annotated[str, one_of(HOSTS)] = ""
    base_url: Annotated[str, Check(values.read_base_url)] = ""
    api_key_env: Annotated[str, Check(values.read_variable_name)] = ""
    api_key: Annotated[str, Check(values.read_key)] = field(default="", repr=False)
    api_key_command: Annotated[str | tuple[str, ...], Check(values.read_command)] = ""
    max_tokens: Count | None = None
    context: Count | None = None
    temperature: Annotated[float, _number_up_to(2)] | None = None
    silence_seconds: Count | None = None
    retries: Annotated[int, Check(_retries)] | None = None
    mask_secrets: bool | None = None
    auth_header: Annotated[str, Check(values.read_header_name)] | None = None
    headers: Annotated[dict[str, str], Check(values.read_headers)] = field(
        default_factory=dict, repr=False
    )
    extra_body: Annotated[dict[str, Any], Check(values.read_extra_body)] = field(
        default_factory=dict, repr=False
    )
    omit: Annotated[tuple[str, ...], Check(values.read_omit)] = ()
    effort_items: bool | None = None
    models: dict[str, ModelEntry] = field(default_factory=dict)


@frozen_keywords
class Preset(ModelAndEffort):
    """`[presets.NAME]`"""

    provider: str = ""
    system: str = ""


@frozen_keywords
class Triage:
    """`[triage]`"""

    clarify: bool = True
    vagueness_threshold: Share = 0.5
    hard_threshold: Share = 0.7
    easy_threshold: Share = 0.2


@frozen_keywords
class Spending:
    """`[spending]`"""

    turn_usd: Dollars | None = None
    day_usd: Dollars | None = None


@frozen_keywords
class ConfigFile(Effort):
    """The top of the config."""

    default_provider: str = ""
    system: str = ""
    mask_secrets: bool = False
    theme: str = ""
    language: str = ""
    notify: Annotated[str, one_of(("bell", "desktop", "off"))] = "bell"
    catalog_url: Annotated[str, Check(values.read_url)] = CATALOG_URL
    mode: Annotated[str, one_of(MODES)] = CHAT
    max_steps: Count | None = None
    sandbox: SandboxEntry = field(default_factory=SandboxEntry)
    tools: WordList = ()
    allow: WordList = ()
    tool_timeout_seconds: Count = 120
    hooks: tuple[HookEntry, ...] = ()
    mcp: dict[str, McpEntry] = field(default_factory=dict)
    # Checked when the app starts, where a wrong one costs only itself.
    keys: Annotated[dict[str, object], Check(values.read_table)] = field(default_factory=dict)
    spending: Spending = field(default_factory=Spending)
    providers: Annotated[dict[str, ProviderEntry], Names(HOSTS)] = field(default_factory=dict)
    presets: dict[str, Preset] = field(default_factory=dict)
    triage: Triage = field(default_factory=Triage)


@frozen_keywords
class WorkspaceFile(ModelAndEffort):
    """All that a cloned repository may set. It has no field for an address, key or command."""

    default_provider: str = ""
    system: str = ""
    providers: dict[str, ModelAndEffort] = field(default_factory=dict)
    triage: Triage = field(default_factory=Triage)


@frozen_keywords
class Origin:
    """The file that was read, and the dotted keys that it set."""

    file: Path | None = None
    given: frozenset[str] = frozenset()


@frozen_keywords
class Settings(ConfigFile, Origin):
    """The config, as it was read."""


@frozen_keywords
class Workspace(WorkspaceFile, Origin):
    """What was kept of a workspace's file."""

    warnings: tuple[str, ...] = ()
    chooses_provider: bool = True

    @property
    def names_a_model(self) -> bool:
        return bool(
            self.model or self.default_provider or any(p.model for p in self.providers.values())
        )

    def without_choice(self) -> "Workspace":
        """Return this with no say in the provider. Its models for named providers still hold."""
        return replace(self, default_provider="", model="", chooses_provider=False)

    def model_for(self, provider: str) -> str:
        return self.providers[provider].model if provider in self.providers else ""

    def choice_for(self, provider: str) -> str:
        return self.providers.get(provider, self).choice or self.choice
