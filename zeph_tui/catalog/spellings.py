"""How the hosts of Chat Completions spell off, a tier and a budget. Dots nest the fields."""

from collections.abc import Mapping
from dataclasses import field, replace

from zeph_tui.base.frozen import frozen_unique


@frozen_unique
class Spelling:
    off: Mapping[str, object]
    tier: tuple[str, ...] = ("reasoning_effort",)
    active: Mapping[str, object] = field(default_factory=dict)  # Sent with all but off.
    on: Mapping[str, object] = field(default_factory=dict)  # Sent for on, with no tier.
    budget: str = ""
    with_budget: Mapping[str, object] = field(default_factory=dict)


PLAIN = Spelling(off={"reasoning_effort": "none"})
GROQ = replace(PLAIN, on={"reasoning_effort": "default"})
DEEPSEEK = Spelling(off={"thinking.type": "disabled"}, active={"thinking.type": "enabled"})
MOONSHOT = Spelling(off={"thinking.type": "disabled"}, on={"thinking.type": "enabled"})
TOGETHER = Spelling(off={"reasoning.enabled": False}, on={"reasoning.enabled": True})
BASETEN_TEMPLATE = Spelling(
    off={"chat_template_args.enable_thinking": False},
    active={"chat_template_args.enable_thinking": True},
)
ALIBABA = Spelling(off={"enable_thinking": False}, active={"enable_thinking": True})
OPENROUTER = Spelling(
    off={"reasoning.effort": "none"},
    tier=("reasoning.effort",),
    on={"reasoning.enabled": True},
    budget="reasoning.max_tokens",
)
TEMPLATE = Spelling(
    off={"chat_template_kwargs.enable_thinking": False},
    # Older llama.cpp hands the template only what is inside chat_template_kwargs.
    tier=("reasoning_effort", "chat_template_kwargs.reasoning_effort"),
    active={"chat_template_kwargs.enable_thinking": True},
)
VLLM = replace(TEMPLATE, budget="thinking_token_budget")
LLAMA_CPP = replace(
    TEMPLATE,
    budget="thinking_budget_tokens",
    # After a bare cut, a model goes on reasoning in its answer. llama.cpp 9222 ignores this text.
    with_budget={"reasoning_budget_message": "\nTime to answer.\n"},
)

# By the word that `off_spelling` takes.
SPELLINGS = {
    "none": PLAIN,
    "disabled": DEEPSEEK,
    "template": TEMPLATE,
    "reasoning": OPENROUTER,
    "enabled": TOGETHER,
    "template_args": BASETEN_TEMPLATE,
    "enable_thinking": ALIBABA,
}
