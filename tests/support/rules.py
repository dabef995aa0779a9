"""What the real APIs accept, written from the providers' facts and not from our catalog."""

import hashlib
import json
import re
from dataclasses import dataclass


class Refused(Exception):
    def __init__(self, message, param=None, status=400):
        super().__init__(message)
        self.param, self.status = param, status


@dataclass(frozen=True)
class Claude:
    types: str
    efforts: str = "low medium high xhigh max"
    limit: int = 128_000
    off_only_up_to_high: bool = False


def table(rows):
    return {model: rule for models, rule in rows.items() for model in models.split()}


CLAUDE = table(
    {
        "claude-haiku-4-5 claude-sonnet-4-5": Claude("enabled disabled", "", 64_000),
        "claude-opus-4-5": Claude("enabled disabled", "low medium high", 64_000),
        "claude-opus-4-6 claude-sonnet-4-6": Claude(
            "adaptive enabled disabled", "low medium high max"
        ),
        "claude-opus-4-7 claude-opus-4-8 claude-sonnet-5": Claude("adaptive disabled"),
        "claude-opus-5 claude-haiku-5-5": Claude("adaptive disabled", off_only_up_to_high=True),
        "claude-sonnet-5-5": Claude("adaptive between_tools", off_only_up_to_high=True),
        "claude-opus-5-5 claude-opus-5-6 claude-sonnet-5-6": Claude("adaptive"),
        "claude-fable-5 claude-fable-5-1 claude-fable-5-2": Claude("adaptive"),
        "claude-mythos-5 claude-mythos-5-1 claude-mythos-5-2": Claude("adaptive"),
    }
)
OPENAI = table(
    {
        "o1 o3 o3-mini o4-mini": "low medium high",
        "gpt-5 gpt-5-mini gpt-5-nano": "minimal low medium high",
        "gpt-5.1": "none low medium high",
        "gpt-5.2 gpt-5.3-codex gpt-5.4 gpt-5.4-mini gpt-5.4-nano": "none low medium high xhigh",
        "gpt-5.5": "none low medium high xhigh",
        "gpt-5.2-pro gpt-5.4-pro gpt-5.5-pro": "medium high xhigh",
        "gpt-5.6-sol gpt-5.6-terra gpt-5.6-luna": "none low medium high xhigh max",
        "gpt-6-sol gpt-6-luna gpt-6.1-terra": "none low medium high xhigh max",
        "gpt-6-astra gpt-6.1-sol gpt-6.2-sol": "low medium high xhigh max",
        "gpt-6.2-astra gpt-6.3-astra": "low medium high xhigh max",
        "gpt-4.1 gpt-4.1-mini gpt-4.1-nano gpt-4o gpt-4o-mini": "",
    }
)
OFF_BY_DEFAULT = ("gpt-5.1", "gpt-5.2", "gpt-5.3-codex", "gpt-5.4", "gpt-5.4-mini", "gpt-5.4-nano")
# The reasoning_effort values that each model runs as named on a compatible server.
COMPATIBLE = table(
    {
        "gpt-oss-20b gpt-oss-120b": "low medium high",
        "qwen3.8-27b": "low medium xhigh",
        "qwen3-8b qwen3-32b qwen3.5-27b qwen3.6-27b": "",
        "qwen3-235b-a22b-thinking-2507 qwen3-235b-a22b-instruct-2507": "",
        "deepseek-flash deepseek-v4-flash deepseek-v4-pro": "low high max",
        "deepseek-chat deepseek-reasoner": "",
        "smollm3-3b": "",
        "grok-4.3": "none low medium high",
        "grok-4.5": "low medium high",
        "grok-4.6 grok-4.7": "low medium high xhigh",
        "gemini-2.5-pro": "low medium high",
        "gemini-2.5-flash gemini-2.5-flash-lite": "none low medium high",
        "gemini-3-flash-preview gemini-3.5-flash gemini-3.6-flash": "minimal low medium high",
        "gemini-3.1-flash-lite gemini-3.5-flash-lite": "minimal low medium high",
        "gemini-3.1-pro-preview gemini-3.7-flash gemini-3.8-flash": "low medium high",
        "gemini-4-carbon gemini-4-argon": "low medium high",
        "gemini-4-hydrogen gemini-4-neon": "low medium high xhigh",
        "gemini-helium": "minimal low medium high xhigh",
    }
)

# tool_rules.py checks these.
TOOL_FIELDS = {"tools", "toolConfig", "text", "format", "response_format"}
TOOL_FIELDS |= {"responseMimeType", "responseJsonSchema"}


def need(condition, message, param=None, status=400):
    if not condition:
        raise Refused(message, param, status)


def only(mapping, names):
    is_body = mapping.keys() & {"messages", "input", "contents", "responseJsonSchema"}
    extra = set(mapping) - set(names.split()) - (TOOL_FIELDS if is_body else set())
    need(not extra, f"{min(extra, default='')}: Extra inputs are not permitted")


def undated(model):
    return re.sub(r"-(\d{8}|\d{4}-\d\d-\d\d)$", "", model)


def history_in(body):
    return body.get("messages") or body.get("input") or body["contents"]


def tools_in(body):
    """Return the names of the functions that a body offers, on any wire."""
    tools = [
        one for tool in body.get("tools", []) for one in tool.get("functionDeclarations", [tool])
    ]
    return [tool.get("function", tool)["name"] for tool in tools if "description" in str(tool)]


def results_in(body):
    """Return the id and the text of each tool result in a body, on any wire."""
    results = []
    for message in history_in(body):
        content = message.get("content") or message.get("parts")
        for item in [message, *(content if isinstance(content, list) else [])]:
            if response := item.get("functionResponse"):
                results.append((response.get("id"), *response["response"].values()))
            elif ids := [item[n] for n in ("tool_use_id", "tool_call_id") if n in item]:
                results += (
                    [(*ids, item["content"])] if "web_search" not in item.get("type", "") else []
                )
            elif item.get("type") == "function_call_output":
                results.append((item["call_id"], item["output"]))
    return [
        (call_id, text if isinstance(text, str) else text[0]["text"]) for call_id, text in results
    ]


def effort_by_item(body):
    """Return the effort of the last effort item in a body's history, if it has one."""
    settings = [
        item.get("output_config") or item["reasoning"]
        for item in history_in(body)
        if "output_config" in item or item.get("type") == "configuration_update"
    ]
    return settings[-1]["effort"] if settings else None


def without_cache_mark(message):
    content = message.get("content")
    if not (isinstance(content, list) and content and "cache_control" in content[-1]):
        return message
    last = {name: value for name, value in content[-1].items() if name != "cache_control"}
    is_plain = len(content) == 1 and "text" in last
    return message | {"content": last["text"] if is_plain else [*content[:-1], last]}


def signature(body, earlier):
    """Like the real ones, it covers the model, the system prompt, the tools and the history."""
    earlier = [without_cache_mark(message) for message in earlier]
    covered = [body["model"], body.get("system") or body.get("instructions"), earlier]
    covered += body.get("tools", [])
    return hashlib.sha256(json.dumps(covered, sort_keys=True).encode()).hexdigest()


def check_turns(messages):
    def side(message):
        kind = message.get("type", "")
        return message.get("role") or ("tool" if kind.endswith("_output") else "assistant")

    def is_setting(message):
        return message.get("role") == "system" or message.get("type") == "configuration_update"

    turns = [message for message in messages if not is_setting(message)]
    sides = "".join(side(message)[0] for message in turns)
    # On Responses a reply is several items. On Messages a paused search is sent back unfinished.
    reply = "a+" if any("type" in message for message in turns) else "a"
    is_paused = "server_tool_use" in json.dumps(turns[-1:])
    order = rf"u({reply}(u|t+u?))*{'a?' if is_paused else ''}"
    need(re.fullmatch(order, sides), "roles must alternate")
    for message in turns:
        if "role" in message and "tool_calls" not in message:
            content = message["content"]
            need(content.strip() if type(content) is str else content, "content must be non-empty")


def check_messages(body):
    only(body, "model messages system stream max_tokens thinking output_config cache_control")
    rule = CLAUDE.get(undated(body["model"]), Claude("adaptive enabled disabled"))
    need(1 <= body.get("max_tokens", 0) <= rule.limit, f"max_tokens: at most {rule.limit}")
    check_turns(body["messages"])
    for n, message in enumerate(body["messages"]):
        for block in message["content"] if isinstance(message["content"], list) else ():
            if block["type"] == "thinking":
                valid = block["signature"] == signature(body, body["messages"][:n])
                need(valid, f"messages.{n}: Invalid `signature` in `thinking` block.")

    effort = body.get("output_config", {}).get("effort")
    need(effort in (None, *rule.efforts.split()), f"no support for effort level '{effort}'")
    if not (thinking := body.get("thinking")):
        return
    kind = thinking["type"]
    need(kind in rule.types.split(), f'"thinking.type.{kind}" is not supported for this model.')
    if kind == "enabled":
        only(thinking, "type budget_tokens display")
        need(thinking["budget_tokens"] >= 1024, "budget_tokens: at least 1024")
        need(body["max_tokens"] > thinking["budget_tokens"], "`max_tokens` must be greater")
        need(effort is None, "a budget and an effort in one request")
    elif kind == "adaptive":
        only(thinking, "type display")
    else:
        only(thinking, "type")
        need(not (rule.off_only_up_to_high and effort in ("xhigh", "max")), "thinking is disabled")


def check_sampling(body, effort):
    model = undated(body["model"])
    thinks = effort != "none" if effort else OPENAI.get(model) and model not in OFF_BY_DEFAULT
    need(not (thinks and "temperature" in body), "Unsupported parameter", "temperature")


def check_responses(body):
    only(
        body,
        "model input instructions stream store max_output_tokens reasoning include temperature"
        " service_tier",
    )
    check_sampling(body, body.get("reasoning", {}).get("effort"))
    items = body["input"]
    check_turns(items)
    for n, item in enumerate(items):
        need("type" in item or item["role"] == "user", "Cannot determine type of 'item'")
        if item.get("type") == "reasoning":
            need(item.get("encrypted_content") == signature(body, items[:n]), "cannot decrypt")
            need("id" in items[n + 1], "no required following item")
        elif "id" in item and item["type"] in ("message", "function_call", "web_search_call"):
            need("id" in items[n - 1], "no required 'reasoning' item")
    accepted = OPENAI.get(undated(body["model"]), "none low medium high").split()
    if "reasoning" in body:
        need(accepted, "Unsupported parameter: 'reasoning'", "reasoning")
        only(body["reasoning"], "effort summary")
        effort = body["reasoning"].get("effort")
        need(effort in (None, *accepted), f"Unsupported value: '{effort}'", "reasoning.effort")


def check_completions(body):
    check_turns(body["messages"])
    model = undated(body["model"])
    common = "model messages stream stream_options reasoning_effort temperature"
    if model in OPENAI:
        check_sampling(body, body.get("reasoning_effort"))
        only(body, f"{common} max_completion_tokens")
        need(not model.endswith("-pro"), "This model is only supported in v1/responses", "model")
        accepted = OPENAI[model].removesuffix(" max")
    elif model in CLAUDE:
        only(body, f"{common} max_tokens")
        rule = CLAUDE[model]
        tiers = rule.efforts or "low medium high"
        accepted = tiers if rule.types == "adaptive" else f"none {tiers}"
    else:
        switch = "thinking" if model.startswith("deepseek") else "chat_template_kwargs"
        only(body, f"{common} max_tokens seed {switch}")
        accepted = COMPATIBLE.get(model, "none low medium high")
    effort = body.get("reasoning_effort")
    need(effort in (None, *accepted.split()), f"Unsupported value: '{effort}'", "reasoning_effort")
    switch = body.get("chat_template_kwargs", {}).get("enable_thinking", True)
    need(isinstance(switch, bool), "enable_thinking must be a boolean")
