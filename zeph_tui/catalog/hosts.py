"""The kinds of server that are built in, and what is known of each."""

import re
from collections.abc import Mapping
from dataclasses import field, replace

from zeph_tui.base.frozen import frozen_unique
from zeph_tui.catalog import spellings
from zeph_tui.reasoning.modes import (
    ANTHROPIC_MESSAGES,
    GOOGLE_GENERATIVE_AI,
    OLLAMA,
    OPENAI_COMPLETIONS,
    OPENAI_RESPONSES,
)

COMPATIBLE = "compatible"
LOCAL = "local"
# Where the key comes from on a cloud that was given none.
SIGN_IN = "the cloud's sign-in"
GOOGLE_API_KEYS = ("AIza", "AQ.")  # How they start.
# Where a first run with no key looks for a server, best first.
USUAL_SERVERS = ("ollama", "llamacpp", "lmstudio")
# Nobody else runs these makers' models, so their levels are the same behind any gateway.
CLOSED_MAKERS = ("anthropic", "openai", "gemini", "xai")
MAKERS = (*CLOSED_MAKERS, "deepseek", "mistral", "moonshotai", "zai", "minimax")

EXAMPLE_ADDRESSES = {
    "azure": "https://NAME.openai.azure.com",
    "foundry": "https://NAME.services.ai.azure.com",
    "bedrock": "https://bedrock-runtime.us-east-1.amazonaws.com",
    "vertex": "https://aiplatform.googleapis.com/v1/projects/NAME/locations/global",
}

_CLAUDE_SEARCH = {"type": "web_search_20250305", "name": "web_search"}
_OPENAI_SEARCH = {"type": "web_search"}
_GOOGLE_SEARCH: dict[str, object] = {"googleSearch": {}}

# Bedrock has the newer version only from Claude 4.7. Our requests are the same under both.
_FIRST_CLAUDE_VERSION = (("anthropic-version", "2023-06-01"),)

_TEN_MINUTES, _DAY = 600, 24 * 3600


@frozen_unique
class Host:
    """A kind of server: its wire, its usual address, key and model, and its habits."""

    name: str
    title: str
    wire: str = OPENAI_COMPLETIONS
    base_url: str = ""
    base_url_env: str = ""
    api_key_envs: tuple[str, ...] = ()  # The first that is set wins; the last is the usual one.
    auth_header: str | None = None  # Where that is not the wire's own.
    headers: tuple[tuple[str, str], ...] = ()  # In place of the wire's own.
    account_headers: tuple[tuple[str, str], ...] = ()  # Each with the variable that fills it.
    key_has_other_uses: bool = False  # So that it is set is no reason to choose this host.
    default_model: str = ""
    models: tuple[str, ...] = ()  # Catalog models of other makers, by their ids here.
    resells: tuple[str, ...] = ()  # The makers whose tables describe what its own lacks.

    spelling: spellings.Spelling | None = None  # None leaves it to each model's row.
    limit_field: str = "max_tokens"
    needs_output_limit: bool = False  # Sent none, it stops far short of the model's.
    refuses: tuple[str, ...] = ()  # Fields of the wire that it does not take.
    # Fields that make an overflow an error, where the server would drop messages and say nothing.
    no_truncation: Mapping[str, object] = field(default_factory=dict)
    # Fields that turn its cache on for every model. None: only Claude needs a mark.
    caching: Mapping[str, object] | None = None
    reasoning_outside_output: bool = False  # How its usage counts.
    carries_pdfs: bool = False
    reads_pdfs: bool = False  # For any model: it turns them into text itself.
    search_tool: Mapping[str, object] | None = None  # Its own web search, as an entry of `tools`.
    takes_schema: bool = True

    self_hosted: bool = False  # It needs no key, and an id says little about what it runs.
    can_be_self_hosted: bool = False  # At another address it may need no key.
    is_remote: bool = False  # A compatible server on the internet, with switches of its own.
    start_hint: str = ""
    lists_models: bool = True
    lists_without_key: bool = False
    listing_seconds: int = _DAY  # How long its list of models is believed.

    cloud: str | None = None  # Whose sign-in can stand in for a key.
    path: str = ""  # On a cloud, from the account's address to this wire.
    routes: tuple[tuple[str, "Host"], ...] = ()  # Its other wires, by a pattern of ids.

    def route(self, model: str) -> "Host":
        """Return this host as it serves one model."""
        return next((host for ids, host in self.routes if re.search(ids, model.lower())), self)


def _by_chat(host: Host, path: str) -> Host:
    return replace(
        host,
        wire=OPENAI_COMPLETIONS,
        path=path,
        spelling=spellings.PLAIN,
        carries_pdfs=False,
        search_tool=None,
        headers=(),
    )


# The clouds. Each account has an address of its own, and each maker's models keep their wire.
_AZURE = Host(
    "azure",
    "Azure OpenAI",
    OPENAI_RESPONSES,
    base_url_env="AZURE_OPENAI_ENDPOINT",
    api_key_envs=("AZURE_OPENAI_API_KEY",),
    auth_header="api-key",
    resells=("openai",),
    limit_field="max_completion_tokens",
    carries_pdfs=True,
    search_tool=_OPENAI_SEARCH,
    cloud="azure",
    path="/openai/v1",
)
# An address that names one deployment serves Chat Completions alone.
AZURE_DEPLOYMENT = replace(_by_chat(_AZURE, ""), lists_models=False)
_FOUNDRY = Host(
    "foundry",
    "Claude on Microsoft Foundry",
    ANTHROPIC_MESSAGES,
    base_url_env="ANTHROPIC_FOUNDRY_BASE_URL",
    api_key_envs=("ANTHROPIC_FOUNDRY_API_KEY",),
    auth_header="x-api-key",
    default_model="claude-opus-5-5",
    resells=("anthropic",),
    carries_pdfs=True,
    search_tool=_CLAUDE_SEARCH,
    lists_models=False,
    cloud="foundry",
    path="/anthropic/v1",
)
_BEDROCK = Host(
    "bedrock",
    "Amazon Bedrock",
    ANTHROPIC_MESSAGES,
    base_url_env="AWS_BEDROCK_BASE_URL",
    api_key_envs=("AWS_BEARER_TOKEN_BEDROCK",),
    headers=_FIRST_CLAUDE_VERSION,
    default_model="global.anthropic.claude-opus-5-5",
    resells=("anthropic", "openai"),
    limit_field="max_completion_tokens",
    carries_pdfs=True,
    lists_models=False,
    cloud="bedrock",
    path="/anthropic/v1",
)
_GPT_ON_BEDROCK = replace(_BEDROCK, wire=OPENAI_RESPONSES, path="/openai/v1", headers=())
_VERTEX = Host(
    "vertex",
    "Google Vertex AI",
    GOOGLE_GENERATIVE_AI,
    base_url_env="GOOGLE_VERTEX_BASE_URL",
    api_key_envs=("GOOGLE_CLOUD_API_KEY",),
    key_has_other_uses=True,
    default_model="gemini-4-neon",
    resells=("gemini", "anthropic"),
    carries_pdfs=True,
    search_tool=_GOOGLE_SEARCH,
    lists_models=False,
    cloud="vertex",
    path="/publishers/google",
)
_OTHERS_ON_VERTEX = replace(_VERTEX, api_key_envs=())  # An API key opens only Google's own models.
_CLAUDE_ON_VERTEX = replace(
    _OTHERS_ON_VERTEX,
    wire=ANTHROPIC_MESSAGES,
    headers=_FIRST_CLAUDE_VERSION,  # It goes with the version in the body.
    path="/publishers/anthropic",
    search_tool=_CLAUDE_SEARCH,
)
_CLOUDS = (
    replace(
        _AZURE,
        routes=((r"^(deepseek|grok|kimi|llama|mistral|phi)-", _by_chat(_AZURE, "/openai/v1")),),
    ),
    _FOUNDRY,
    replace(
        _BEDROCK,
        routes=(
            (r"gpt-(?!oss)", _GPT_ON_BEDROCK),
            (r"^(?!arn:|.*claude)", _by_chat(_BEDROCK, "/openai/v1")),
        ),
    ),
    replace(
        _VERTEX,
        routes=(
            (r"claude", _CLAUDE_ON_VERTEX),
            (r"^(?!google/|models/).*/", _by_chat(_OTHERS_ON_VERTEX, "/endpoints/openapi")),
        ),
    ),
)


# In the order in which a key in the environment chooses one.
_HOSTS = (
    Host(
        "anthropic",
        "Anthropic",
        ANTHROPIC_MESSAGES,
        base_url="https://api.anthropic.com/v1",
        base_url_env="ANTHROPIC_BASE_URL",
        api_key_envs=("ANTHROPIC_API_KEY",),
        default_model="claude-opus-5-6",
        search_tool=_CLAUDE_SEARCH,
        carries_pdfs=True,
    ),
    Host(
        "openai",
        "OpenAI",
        OPENAI_RESPONSES,
        base_url="https://api.openai.com/v1",
        base_url_env="OPENAI_BASE_URL",
        api_key_envs=("OPENAI_API_KEY",),
        default_model="gpt-6.2-sol",
        search_tool=_OPENAI_SEARCH,
        carries_pdfs=True,
        account_headers=(
            ("openai-organization", "OPENAI_ORG_ID"),
            ("openai-project", "OPENAI_PROJECT_ID"),
        ),
    ),
    Host(
        "gemini",
        "Google Gemini",
        GOOGLE_GENERATIVE_AI,
        # /v1 lacks the -latest aliases.
        base_url="https://generativelanguage.googleapis.com/v1beta",
        base_url_env="GOOGLE_GEMINI_BASE_URL",
        api_key_envs=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        default_model="gemini-helium",
        search_tool=_GOOGLE_SEARCH,
        carries_pdfs=True,
    ),
    Host(
        "openrouter",
        "OpenRouter",
        base_url="https://openrouter.ai/api/v1",
        api_key_envs=("OPENROUTER_API_KEY",),
        default_model="anthropic/claude-opus-5.6",
        models=("anthropic/claude-opus-5.6", "openai/gpt-6.2-sol"),
        spelling=spellings.OPENROUTER,
        carries_pdfs=True,
        reads_pdfs=True,
        search_tool={"type": "openrouter:web_search"},
        no_truncation={"plugins": [{"id": "context-compression", "enabled": False}]},
        lists_without_key=True,
    ),
    Host(
        "deepseek",
        "DeepSeek",
        base_url="https://api.deepseek.com",
        api_key_envs=("DEEPSEEK_API_KEY",),
        default_model="deepseek-flash",
        spelling=spellings.DEEPSEEK,
        takes_schema=False,
    ),
    Host(
        "groq",
        "Groq",
        base_url="https://api.groq.com/openai/v1",
        api_key_envs=("GROQ_API_KEY",),
        default_model="openai/gpt-oss-120b",
        models=("openai/gpt-oss-120b", "openai/gpt-oss-20b", "qwen/qwen3.8-27b"),
        spelling=spellings.GROQ,
        limit_field="max_completion_tokens",
        needs_output_limit=True,
    ),
    Host(
        "xai",
        "xAI",
        base_url="https://api.x.ai/v1",
        api_key_envs=("XAI_API_KEY",),
        default_model="grok-4.7",
        spelling=spellings.PLAIN,
        reasoning_outside_output=True,
    ),
    Host(
        "mistral",
        "Mistral",
        base_url="https://api.mistral.ai/v1",
        api_key_envs=("MISTRAL_API_KEY",),
        default_model="mistral-large-latest",
        spelling=spellings.PLAIN,
        needs_output_limit=True,
        refuses=("stream_options",),
    ),
    Host(
        "together",
        "Together AI",
        base_url="https://api.together.ai/v1",
        api_key_envs=("TOGETHER_API_KEY",),
        default_model="deepseek-ai/DeepSeek-V4.1-Flash",
        spelling=spellings.TOGETHER,
        needs_output_limit=True,
    ),
    Host(
        "fireworks",
        "Fireworks AI",
        base_url="https://api.fireworks.ai/inference/v1",
        api_key_envs=("FIREWORKS_API_KEY",),
        default_model="accounts/fireworks/models/deepseek-v4p1-flash",
        spelling=spellings.PLAIN,
        needs_output_limit=True,
    ),
    Host(
        "cerebras",
        "Cerebras",
        base_url="https://api.cerebras.ai/v1",
        api_key_envs=("CEREBRAS_API_KEY",),
        default_model="gpt-oss-120b",
        spelling=spellings.PLAIN,
        limit_field="max_completion_tokens",
    ),
    Host(
        "baseten",
        "Baseten",
        base_url="https://inference.baseten.co/v1",
        api_key_envs=("BASETEN_API_KEY",),
        default_model="zai-org/GLM-5.4",
        spelling=spellings.PLAIN,
        needs_output_limit=True,
    ),
    Host(
        "nvidia",
        "NVIDIA",
        base_url="https://integrate.api.nvidia.com/v1",
        api_key_envs=("NVIDIA_API_KEY",),
        default_model="nvidia/nemotron-3-ultra-550b-a55b",
        spelling=spellings.TEMPLATE,
        needs_output_limit=True,
        can_be_self_hosted=True,
    ),
    Host(
        "huggingface",
        "Hugging Face",
        base_url="https://router.huggingface.co/v1",
        api_key_envs=("HF_TOKEN",),
        default_model="openai/gpt-oss-120b",
        key_has_other_uses=True,
        spelling=spellings.PLAIN,
        can_be_self_hosted=True,
    ),
    Host(
        "moonshotai",
        "Moonshot AI",
        base_url="https://api.moonshot.ai/v1",
        api_key_envs=("MOONSHOT_API_KEY",),
        default_model="kimi-k3.1-pro",
        spelling=spellings.MOONSHOT,
        needs_output_limit=True,
    ),
    Host(
        "zai",
        "Z.ai",
        base_url="https://api.z.ai/api/paas/v4",
        api_key_envs=("ZHIPU_API_KEY", "ZAI_API_KEY"),
        default_model="glm-5.4",
        spelling=spellings.DEEPSEEK,
        needs_output_limit=True,
        takes_schema=False,
    ),
    Host(
        "minimax",
        "MiniMax",
        ANTHROPIC_MESSAGES,
        base_url="https://api.minimax.io/anthropic/v1",
        api_key_envs=("MINIMAX_API_KEY",),
        default_model="MiniMax-M4",
        takes_schema=False,
    ),
    Host(
        "vercel",
        "Vercel AI Gateway",
        base_url="https://ai-gateway.vercel.sh/v1",
        api_key_envs=("AI_GATEWAY_API_KEY",),
        default_model="anthropic/claude-opus-5.5",
        spelling=spellings.OPENROUTER,
        caching={"providerOptions": {"gateway": {"caching": "auto"}}},
        carries_pdfs=True,
    ),
    *_CLOUDS,
    Host(
        "ollama",
        "Ollama",
        OLLAMA,
        base_url="http://127.0.0.1:11434",
        base_url_env="OLLAMA_HOST",
        api_key_envs=("OLLAMA_API_KEY",),
        self_hosted=True,
        no_truncation={"truncate": False, "shift": False},
        start_hint="ollama serve",
        listing_seconds=_TEN_MINUTES,
    ),
    Host(
        "llamacpp",
        "llama.cpp",
        base_url="http://127.0.0.1:8080/v1",
        base_url_env="LLAMACPP_BASE_URL",
        api_key_envs=("LLAMA_API_KEY",),
        spelling=spellings.LLAMA_CPP,
        self_hosted=True,
        start_hint="llama-server -m MODEL.gguf",
        listing_seconds=0,  # It may be back with another model under the same name.
    ),
    Host(
        "lmstudio",
        "LM Studio",
        OPENAI_RESPONSES,  # Its Chat Completions ignores the effort.
        base_url="http://localhost:1234/v1",
        base_url_env="LMSTUDIO_BASE_URL",
        api_key_envs=("LM_API_TOKEN",),
        self_hosted=True,
        no_truncation={"truncation": "disabled"},
        start_hint="lms server start",
        listing_seconds=_TEN_MINUTES,
    ),
    Host(
        "vllm",
        "vLLM",
        base_url="http://localhost:8000/v1",
        base_url_env="VLLM_BASE_URL",
        api_key_envs=("VLLM_API_KEY",),
        spelling=spellings.VLLM,
        self_hosted=True,
        start_hint="vllm serve MODEL",
        listing_seconds=_TEN_MINUTES,
    ),
    Host(
        LOCAL,
        "The embedded model",
        base_url="http://127.0.0.1/v1",  # The port is chosen when the model is loaded.
        default_model="ggml-org/SmolLM3-3B-GGUF",
        spelling=spellings.LLAMA_CPP,
        self_hosted=True,
    ),
    Host(
        COMPATIBLE,
        "An OpenAI-compatible server",
        resells=CLOSED_MAKERS,
        carries_pdfs=True,
        self_hosted=True,
        listing_seconds=_TEN_MINUTES,
    ),
)
HOSTS = {host.name: host for host in _HOSTS}
