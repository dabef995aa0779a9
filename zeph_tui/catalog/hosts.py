"""The built-in providers."""

from dataclasses import dataclass

from zeph_tui.reasoning.modes import ANTHROPIC_MESSAGES, OPENAI_COMPLETIONS, OPENAI_RESPONSES

COMPATIBLE = "compatible"


@dataclass(frozen=True)
class Host:
    """A kind of server: its wire, and its usual address, key variable and model."""

    wire: str
    base_url: str = ""
    base_url_env: str = ""
    api_key_env: str = ""
    default_model: str = ""
    account_headers: tuple[tuple[str, str], ...] = ()  # Each with the variable that fills it.


# In the order in which a key in the environment chooses one.
HOSTS = {
    "anthropic": Host(
        ANTHROPIC_MESSAGES,
        base_url="https://api.anthropic.com/v1",
        base_url_env="ANTHROPIC_BASE_URL",
        api_key_env="ANTHROPIC_API_KEY",
        default_model="claude-opus-5-6",
    ),
    "openai": Host(
        OPENAI_RESPONSES,
        base_url="https://api.openai.com/v1",
        base_url_env="OPENAI_BASE_URL",
        api_key_env="OPENAI_API_KEY",
        default_model="gpt-6.2-sol",
        account_headers=(
            ("openai-organization", "OPENAI_ORG_ID"),
            ("openai-project", "OPENAI_PROJECT_ID"),
        ),
    ),
    "deepseek": Host(
        OPENAI_COMPLETIONS,
        base_url="https://api.deepseek.com",
        api_key_env="DEEPSEEK_API_KEY",
        default_model="deepseek-flash",
    ),
    COMPATIBLE: Host(OPENAI_COMPLETIONS),
}
