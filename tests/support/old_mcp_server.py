"""An MCP server of the era before 2026, on stdio. Its arguments name the ways it misbehaves."""

import json
import os
import sys
import time

QUIRKS = sys.argv[1:]
NAME = os.environ.get("NAME", "old")
TOOLS = ["list_messages", "raw", "pid", "crash", "hang", "flood", "ask", "progress", "grow"]
TOOLS += json.loads(os.environ.get("MORE_TOOLS", "[]"))
SCHEMAS = json.loads(os.environ.get("SCHEMAS", "{}"))


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(value):
    return {"content": [{"type": "text", "text": value}]}


def call(name, arguments, token):
    if name == "crash":
        if arguments.get("slowly"):
            os.close(1)
            time.sleep(0.2)
        sys.exit("out of cheese")
    if name == "hang":
        return None
    if name == "raw":
        return arguments
    if name == "ask":
        send(id="question", method="elicitation/create", params=arguments)
        answer = json.loads(sys.stdin.readline())
        return text(json.dumps(answer["result"])) if "result" in answer else None
    while name == "flood" and arguments.get("on_one_line"):
        sys.stdout.write("é" * 100_000)
    if name == "flood":
        print("noise\n" * 1_000_000, file=sys.stderr)
        return text("x" * 5_000_000)
    if name == "progress":
        for step in range(1, arguments["steps"] + 1):
            time.sleep(arguments["pause"])
            progress = {"progressToken": token, "progress": step, "total": arguments["steps"]}
            send(method="notifications/progress", params=progress | {"message": "sorting"})
    if name == "grow":
        TOOLS.append("grown")
        send(method="notifications/tools/list_changed")
    return text(str(os.getpid()) if name == "pid" else f"{name} of {NAME}")


def result_of(method, params):
    if method == "initialize":
        capabilities = {"tools": {"listChanged": True}, "prompts": {}, "resources": {}}
        about = {"name": NAME, "version": "1"}
        told = {"instructions": os.environ["INSTRUCTIONS"]} if "INSTRUCTIONS" in os.environ else {}
        era = {"protocolVersion": "2025-06-18"}
        return {**era, "capabilities": capabilities, "serverInfo": about, **told}
    if method == "tools/list":  # In two pages, and in another order on each start.
        names = sorted(TOOLS, key=hash)
        is_first = params.get("cursor") is None
        page = names[:3] if is_first else names[3:]
        about = {"annotations": {"readOnlyHint": True}}
        tools = [{"name": n, "inputSchema": SCHEMAS.get(n, {"type": "object"})} for n in page]
        more = {"nextCursor": "" if "empty-cursor" in QUIRKS else "2"} if is_first else {}
        if "always-a-cursor" in QUIRKS:
            more = {"nextCursor": ""}
        if "endless-pages" in QUIRKS:
            more = {"nextCursor": params.get("cursor", "") + "+"}
        if "loses-page-two" in QUIRKS and not is_first:
            raise LookupError(method)
        return {"tools": [tool | about for tool in tools], **more}
    if method == "tools/call":
        token = params.get("_meta", {}).get("progressToken")
        return call(params["name"], params.get("arguments"), token)
    if method == "prompts/list":
        arguments = [{"name": "topic", "required": True}, {"name": "tone"}]
        return {
            "prompts": [{"name": "brief", "description": "Write a brief", "arguments": arguments}]
        }
    if method == "prompts/get":
        words = "Brief me: " + json.dumps(params["arguments"])
        return {"messages": [{"role": "user", "content": {"type": "text", "text": words}}]}
    if method == "resources/list" and "no-resources" not in QUIRKS:
        return {"resources": [{"uri": "memo://today", "name": "Today's memo"}]}
    if method == "resources/read" and params["uri"] == "memo://today":
        return {"contents": [{"uri": params["uri"], "text": "Buy milk."}]}
    raise LookupError(method)


def main():
    print(f"\x1b[2J{NAME} {os.getpid()} starts with {os.environ.get('TOKEN')}", file=sys.stderr)
    if "banner" in QUIRKS:
        print("Listening on stdio", flush=True)
    while "floods" in QUIRKS:
        print("noise")
    while "silent" in QUIRKS or os.path.exists(os.environ.get("GATE", "")):  # noqa: PTH110
        time.sleep(0.02)
    for line in sys.stdin:
        message = json.loads(line)
        method = message.get("method")
        if method == "notifications/cancelled":
            print("cancelled", file=sys.stderr)
        if method == "server/discover" and "exits-on-probe" in QUIRKS:
            sys.exit(1)
        is_ignored = method == "server/discover" and "ignores-probe" in QUIRKS
        if method and "id" in message and not is_ignored:
            try:
                if (result := result_of(method, message.get("params") or {})) is not None:
                    send(id=message["id"], result=result)
            except LookupError:
                send(id=message["id"], error={"code": -32601, "message": "Not found"})
    while "lingers" in QUIRKS:
        time.sleep(1)


if __name__ == "__main__":
    main()
