"""Habits of a model on a host that a request has to allow for."""

import re
from collections.abc import Iterator

from zeph_tui.catalog.hosts import Host
from zeph_tui.catalog.ids import bare_name
from zeph_tui.catalog.wire_traits import WIRE_TRAITS

# It stops thinking unless earlier replies are sent back with their thinking inline.
INLINE_THINKING = "inline_thinking"
# /think or /no_think in the system prompt overrules the request's switch.
SLASH_SWITCH = "slash_switch"
# With tools, each earlier reply must come back with its thinking.
THINKING_ON_CALLS = "thinking_on_calls"
# A call's id must be nine letters or digits.
SHORT_CALL_IDS = "short_call_ids"
# On Chat Completions it takes tools only with thinking off.
NO_TOOLS_WHILE_THINKING = "no_tools_while_thinking"
# It takes no search or schema beside functions.
FUNCTIONS_ALONE = "functions_alone"

# These translate each request for the model's maker, and keep thinking in a form of their own.
_ROUTERS = ("openrouter", "vercel")
# These refuse a field in a message that they do not know.
_STRICT_MESSAGES = ("mistral", "groq", "cerebras")


def quirks_of(model: str, host: Host) -> Iterator[str]:
    name = bare_name(model)
    if re.match(r"gemini-[12]\b", name):
        yield FUNCTIONS_ALONE
    if not WIRE_TRAITS[host.wire].spelled_by_host:
        return
    if host.name == "mistral" or re.match(r"(mi[sx]|magis|devs|codes|minis|pix)tral", name):
        yield SHORT_CALL_IDS
    if host.name in _ROUTERS:
        return
    if re.match(r"deepseek|kimi|glm", name) and host.name not in _STRICT_MESSAGES:
        yield THINKING_ON_CALLS
    if re.match(r"gpt-(5[.-][46]\b|[6-9])", name):
        yield NO_TOOLS_WHILE_THINKING
