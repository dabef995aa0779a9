"""The shape of `config.toml`."""

from dataclasses import dataclass, field
from typing import Annotated

from zeph_tui.catalog import HOSTS, ModelEntry
from zeph_tui.checks import Check, Count, Schema, one_of
from zeph_tui.config import values


def _share(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise ValueError(f"{value!r} is not a number from 0 to 1.")
    return value


Choice = Annotated[str, Check(values.read_choice)]
Share = Annotated[float, Check(_share)]


@dataclass(frozen=True, kw_only=True)
class ProviderEntry(Schema):
    type: Annotated[str, one_of(HOSTS)] = ""
    model: Annotated[str, Check(values.read_model_id)] = ""
    base_url: Annotated[str, Check(values.read_base_url)] = ""
    api_key_env: Annotated[str, Check(values.read_variable_name)] = ""
    max_tokens: Count | None = None
    context: Count | None = None
    reasoning_effort: Choice = ""
    thinking_budget: Annotated[str, Check(values.read_budget)] = ""
    mask_secrets: bool = False
    models: dict[str, ModelEntry] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.reasoning_effort and self.thinking_budget:
            raise ValueError("reasoning_effort and thinking_budget exclude each other. Keep one.")


@dataclass(frozen=True, kw_only=True)
class Triage(Schema):
    clarify: bool = True
    vagueness_threshold: Share = 0.5
    hard_threshold: Share = 0.7
    easy_threshold: Share = 0.2


@dataclass(frozen=True, kw_only=True)
class Settings(Schema):
    default_provider: str = ""
    reasoning_effort: Choice = ""
    theme: str = ""
    providers: dict[str, ProviderEntry] = field(default_factory=dict)
    triage: Triage = field(default_factory=Triage)
