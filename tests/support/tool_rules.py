"""What the real APIs refuse around tools, search, schemas and effort items, on every wire."""

import json
import re

from tests.support.rules import history_in, need, only, signature

NAME = r"[A-Za-z0-9_-]{1,64}"
PLACEHOLDER_SIGNATURE = "skip_thought_signature_validator"
TAKES_EFFORT_ITEMS = r"gpt-6|claude-(opus-5|(sonnet|haiku)-5-[5-9]|(fable|mythos)-5-[1-9])"


def check(host, path, headers, body):
    if "contents" in body:
        check_gemini(path, body)
    elif "input" in body:
        check_responses(body)
    elif path.endswith("/api/chat"):
        check_ollama(body)
    elif path.endswith("/chat/completions"):
        check_completions(host, body)
    else:
        check_messages(headers, body)


def check_declaration(name, schema):
    need(re.fullmatch(NAME, name), f"tools: the name {name!r} does not match {NAME}")
    need(schema.get("type") == "object", "a tool's schema must be of type object")
    need(not schema.keys() & {"oneOf", "anyOf", "allOf"}, "no oneOf, anyOf or allOf at the top")


def check_answered(calls, results):
    need(results == calls, f"tool calls {calls} must be followed by their results, not {results}")


def check_ids(ids, pattern):
    need(len(set(ids)) == len(ids), "tool call ids must be unique")
    for call_id in ids:
        need(re.fullmatch(pattern, call_id), f"the tool call id {call_id!r} must match {pattern}")


def objects_in(schema):
    if isinstance(schema, dict):
        yield from [schema] if schema.get("type") == "object" else []
        schema = list(schema.values())
    for inner in schema if isinstance(schema, list) else ():
        yield from objects_in(inner)


def check_strict(form):
    for node in objects_in(form["schema"]) if form["strict"] else ():
        need(node.get("additionalProperties") is False, "additionalProperties must be false")
        need(set(node.get("required", ())) == set(node["properties"]), "every key is required")


def is_object(arguments):
    try:
        return isinstance(json.loads(arguments), dict)
    except ValueError:
        return False


def blocks_of(message, kind):
    content = message["content"]
    return [block for block in content if block["type"] == kind] if type(content) is list else []


def check_messages(headers, body):
    tools, messages = body.get("tools", []), body["messages"]
    for tool in tools:
        if "type" not in tool:
            only(tool, "name description input_schema")
            check_declaration(tool["name"], tool["input_schema"])
    every_id, waiting = [], []
    for message in messages:
        if message["role"] == "system":
            beta = "mid-conversation-output-config" in headers.get("anthropic-beta", "")
            is_new = re.search(TAKES_EFFORT_ITEMS, body.get("model", "claude-opus-5"))
            need(beta and is_new, "role 'system' is not supported on this model")
            need(body["thinking"]["type"] == "adaptive", "no new effort while thinking is off")
            continue
        results = blocks_of(message, "tool_result")
        check_answered(waiting, [block["tool_use_id"] for block in results])
        need(not results or message["content"][: len(results)] == results, "results come first")
        need(all(block["content"] for block in results), "a result cannot be empty")
        texts = [block["text"] for block in blocks_of(message, "text")]
        need(all(texts), "messages: text content blocks must be non-empty")
        is_reply = message["role"] == "assistant" and len(texts) < len(message["content"])
        need(is_reply or all(map(str.strip, texts)), "text content blocks must not be blank")
        calls = blocks_of(message, "tool_use")
        need(all(isinstance(call["input"], dict) for call in calls), "input must be an object")
        need(all(re.fullmatch(NAME, call["name"]) for call in calls), "tool_use.name is invalid")
        waiting = [call["id"] for call in calls]
        every_id += waiting
        for call in blocks_of(message, "server_tool_use"):
            found = [b["tool_use_id"] for b in blocks_of(message, "web_search_tool_result")]
            need(call["id"] in found or message is messages[-1], "a search lacks its result")
    check_answered(waiting, [])
    check_ids(every_id, NAME)
    need(tools or not every_id, "Requests which include `tool_use` blocks must define `tools`.")
    if form := body.get("output_config", {}).get("format"):
        only(form, "type schema")
        need(not any("type" in tool for tool in tools), "citations cannot be used with a format")
        need(not re.search(r'"(min|max)(imum|Length)":', json.dumps(form)), "no bounds")
        for node in objects_in(form["schema"]):
            need(node.get("additionalProperties") is False, "additionalProperties must be false")


def check_responses(body):
    for tool in body.get("tools", []):
        if tool["type"] == "function":
            check_declaration(tool["name"], tool["parameters"])
            check_strict({"schema": tool["parameters"], "strict": tool.get("strict", True)})
    items = body["input"]
    kinds = [item.get("type") for item in items]
    calls = [item for item in items if item.get("type") == "function_call"]
    ids = [call["call_id"] for call in calls]
    check_ids(ids, r".{1,64}")
    need(all(re.fullmatch(NAME, call["name"]) for call in calls), "Invalid 'input.name'")
    check_answered(ids, [i["call_id"] for i in items if i.get("type") == "function_call_output"])
    for n, kind in enumerate(kinds):
        if kind == "configuration_update":
            is_new = re.search(TAKES_EFFORT_ITEMS, body["model"])
            need(is_new, "Invalid value: 'configuration_update'", f"input[{n}].type")
            need(kinds[n - 1] != kind, "Two configuration updates may not be adjacent")
    if "text" in body:
        check_strict(body["text"]["format"])


def check_completions(host, body):
    model, tools = body["model"].lower(), body.get("tools", [])
    need(tools or "tools" not in body, "tools: the list is too short")
    need(len(tools) <= 128 or host != "groq", "'tools' : maximum number of items is 128")
    for tool in tools:
        if tool["type"] == "function":
            check_declaration(tool["function"]["name"], tool["function"]["parameters"])
        else:
            need(host == "openrouter", f"{tool['type']} is not a kind of tool")
    if tools and re.match(r"gpt-(5\.[46]|6)", model):
        need(body.get("reasoning_effort") == "none", "Function tools with reasoning_effort")
    if form := body.get("response_format"):
        need(host not in ("deepseek", "zai"), "This response_format type is unavailable now")
        check_strict(form["json_schema"])
    thinks = body.get("thinking", {}).get("type") != "disabled"
    every_id, waiting, answered = [], [], []
    for message in [*body["messages"], {"role": "end"}]:
        if message["role"] == "tool":
            need(isinstance(message["content"], str), "a tool's content is text")
            answered.append(message["tool_call_id"])
            continue
        check_answered(waiting, answered)
        if host == "mistral":
            need(not answered or message["role"] != "user", "Unexpected role 'user' after 'tool'")
            only(message, "role content tool_calls")
        calls = message.get("tool_calls", [])
        waiting, answered = [call["id"] for call in calls], []
        every_id += waiting
        for call in calls:
            need(is_object(call["function"]["arguments"]), "Failed to parse tool call arguments")
            need(re.fullmatch(NAME, call["function"]["name"]), "Invalid function name")
        if calls and thinks and (host in ("deepseek", "moonshotai") or "deepseek" in model[:8]):
            need("reasoning_content" in message, "The reasoning_content must be passed back")
    check_ids(every_id, r"[A-Za-z0-9]{9}" if host == "mistral" else r".{1,40}")


def check_gemini_schema(node):
    if isinstance(node, dict):
        is_alone = "$ref" not in node or all(name.startswith("$") for name in node)
        need(is_alone, "Schema.ref was set alongside unsupported fields")
        need(all(type(v) in (str, int, float) for v in node.get("enum", ())), "Invalid enum value")
        node = list(node.values())
    for inner in node if isinstance(node, list) else ():
        check_gemini_schema(inner)


def check_gemini(path, body):
    tools, contents = body.get("tools", []), history_in(body)
    declarations = [one for tool in tools for one in tool.get("functionDeclarations", [])]
    for declaration in declarations:
        only(declaration, "name description parametersJsonSchema")
        check_declaration(declaration["name"], declaration["parametersJsonSchema"])
        check_gemini_schema(declaration["parametersJsonSchema"])
    need(len(declarations) <= 512, "At most 512 function declarations can be specified.")
    is_old = "gemini-2" in path
    if declarations and {"googleSearch": {}} in tools:
        need(not is_old, "Tool use with function calling is unsupported")
        need("toolConfig" in body or "/publishers/" in path, "Enable server side tool invocations")
    config = body.get("generationConfig", {})
    if "responseJsonSchema" in config:
        check_gemini_schema(config["responseJsonSchema"])
        need(config["responseMimeType"] == "application/json", "a schema needs the JSON type")
        need(not (is_old and tools), "Function calling with a response mime type is unsupported")
    prompts = (
        n for n, c in enumerate(contents) if c["role"] == "user" and "text" in c["parts"][-1]
    )
    turn_start, waiting = max(prompts), []
    for n, content in enumerate(contents):
        results = [p["functionResponse"] for p in content["parts"] if "functionResponse" in p]
        check_answered(waiting, [(result.get("id"), result["name"]) for result in results])
        need(not (is_old and any("parts" in r for r in results)), "No media in a response")
        parts = [part for part in content["parts"] if "functionCall" in part]
        waiting = [(p["functionCall"].get("id"), p["functionCall"]["name"]) for p in parts]
        if parts and n > turn_start and not is_old:
            valid = (PLACEHOLDER_SIGNATURE, signature({"model": ""}, contents[:n]))
            need(parts[0].get("thoughtSignature") in valid, "A call lacks its thought_signature")
    check_answered(waiting, [])


def check_ollama(body):
    waiting, answered = [], []
    for message in [*body["messages"], {"role": "end"}]:
        if message["role"] == "tool":
            answered.append(message["tool_name"])
            continue
        check_answered(waiting, answered)
        functions = [call["function"] for call in message.get("tool_calls", [])]
        need(all(isinstance(f["arguments"], dict) for f in functions), "cannot unmarshal string")
        waiting, answered = [function["name"] for function in functions], []
