"""A loopback server for every wire that refuses what the real ones refuse.

Under /NAME it imitates that built-in host. Elsewhere it is a gateway with no list of models.
"""

import json
import re
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import hosts, listings, media_rules, rules, streams, tool_rules

KEY = "sk-test-0123456789-secret"
ROUTES = {
    "/v1/messages": (rules.check_messages, streams.messages),
    "/v1/responses": (rules.check_responses, streams.responses),
    "/v1/chat/completions": (rules.check_completions, streams.completions),
}


@dataclass
class Reply:
    text: str = "The answer."
    thinking: str = "Let me think."
    stop: str = "end"
    # Each is a name and arguments, as an object or as raw text. A third item is the call's id.
    calls: list = field(default_factory=list)
    sources: list = field(default_factory=list)  # Of a web search: each an address and a title.
    # Once the chunk with this text is sent: wait for `resume`, or close the connection.
    pause_after: str = ""
    drop_after: str = ""
    resume: threading.Event = field(default_factory=threading.Event)
    pace: float = 0  # Seconds between chunks.
    sent: list = field(default_factory=list)  # When each chunk left, and the chunk.
    # In place of a generated stream.
    chunks: list | None = None
    status: int = 200  # 0: close the connection with no response.
    headers: dict = field(default_factory=dict)


def passing_failure(status, message="Try again.", headers=None, **fields):
    body = {"type": "error", "error": {"type": "api_error", "message": message, **fields}}
    return Reply(status=status, chunks=[json.dumps(body).encode()], headers=headers or {})


def failure(status, message, **fields):
    """An error that ends the turn whatever its status, by the header that real APIs use."""
    return passing_failure(status, message, {"x-should-retry": "false"}, **fields)


@dataclass
class Received:
    path: str
    headers: dict
    body: dict
    content: bytes = b""
    ran: object = None  # The effort that an imitated host would really have run.


class Server(ThreadingHTTPServer):
    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received = []
        self.refusals = []  # What was wrong with the requests that broke a rule.
        self.lookups = []  # Every request that is not a chat.
        self.models = {name: dict(models) for name, models in listings.MODELS.items()}
        self.window = None  # In characters of a request, past which it is refused.
        self.summary = None  # In a job: the reply to each request that offers no tools.
        self.on_request = lambda: None
        self.admits = None  # In place of the check of the key: takes a Received, may raise Refused.
        self.page_size = 1000
        self.lists = threading.Event()  # Cleared, lookups hang.
        self.lists.set()
        self.script = deque()
        self._scripted = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def will(self, reply=None, **fields):
        """Script the next reply."""
        reply = reply or Reply(**fields)
        self.script.append(reply)
        self._scripted.append(reply)
        return reply

    def next_reply(self, body):
        if self.summary and "tools" not in body:
            return self.summary
        return self.script.popleft() if self.script else Reply()

    @property
    def body(self):
        return self.received[-1].body

    def forget(self):
        for reply in self._scripted:
            reply.resume.set()
        for record in (self.received, self.lookups, self.script, self._scripted):
            record.clear()

    def close(self):
        self.lists.set()
        for reply in self._scripted:
            reply.resume.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    host, content = "", b""

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.answer(None)

    def do_POST(self):
        self.content = self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(json.loads(self.content))

    def answer(self, body):
        headers = {name.lower(): value for name, value in self.headers.items()}
        received = self.request_seen = Received(self.path, headers, body, self.content)
        _, self.host, path = f"{self.path}/".split("/", 2)
        path = f"/{path[:-1]}" if self.host in hosts.CHATS else self.path
        is_chat = body is not None and not path.endswith(("/show", "/apply-template"))
        (self.server.received if is_chat else self.server.lookups).append(received)
        try:
            if not is_chat:
                self.server.lists.wait(60)
                return self.look_up(path, received)
            self.server.on_request()
            stream = self.check(path, received)
            tool_rules.check(self.host, path.partition("?")[0], headers, body)
            media_rules.check(self.host, path, body)
            received.ran = received.ran and (rules.effort_by_item(body) or received.ran)
            size = len(json.dumps(body, ensure_ascii=False).encode(errors="replace"))
            fits = size <= (self.server.window or sys.maxsize)
            rules.need(fits, "the request exceeds the available context size")
            reply = self.server.next_reply(body)
        except rules.Refused as refusal:
            self.server.refusals += [str(refusal)] * is_chat
            reply = failure(refusal.status, str(refusal), param=refusal.param)
        return self.send(reply, stream(body, reply) if reply.chunks is None else reply.chunks)

    def look_up(self, path, received):
        if self.host not in hosts.CHATS:
            raise rules.Refused("Not found", status=404)
        self.check_key(received.headers, needed=self.host in hosts.KEYED - {"openrouter"})
        answer = listings.answer(self.server, self.host, path, received.body)
        self.send(
            Reply(headers={"Content-Type": "application/json"}), [json.dumps(answer).encode()]
        )

    def check(self, path, received):
        headers, body = received.headers, received.body
        if path.endswith("/v1/messages"):
            rules.need("anthropic-version" in headers, "anthropic-version is required")
            is_old = self.host == "bedrock" and re.search(r"claude-\w+-4-[0-6]", body["model"])
            rules.need(not is_old or headers["anthropic-version"] < "2026", "Invalid API version")
        if self.host in hosts.CHATS:
            self.check_key(headers, needed=self.host in hosts.KEYED)
            received.ran, stream = hosts.serve(self.host, self.server.models[self.host], path, body)
            return stream
        path = path.partition("?")[0]
        if path not in ROUTES:
            raise rules.Refused("Not found", status=404)
        self.check_key(headers, needed=path != "/v1/chat/completions")
        check, stream = ROUTES[path]
        check(body)
        return stream

    def check_key(self, headers, needed):
        if self.server.admits:
            self.server.admits(self.request_seen)
            return
        bearer = headers.get("x-api-key") or headers.get("authorization", "").removeprefix(
            "Bearer "
        )
        given = headers.get("x-goog-api-key", "") if self.host == "gemini" else bearer
        if self.host in ("azure", "vertex"):
            given = headers.get("api-key") or headers.get("x-goog-api-key") or bearer
            is_google = self.host == "azure" or "/publishers/google/" in self.path
            rules.need(is_google or bearer == given, "API keys are not supported", status=401)
        if given != KEY and (given or needed):
            raise rules.Refused(f"Incorrect API key provided: {given}", status=401)

    def version_string(self):
        return "llama.cpp" if self.host == "llamacpp" else "test"

    def send(self, reply, chunks):
        self.close_connection = True
        if not reply.status:
            return
        self.send_response_only(reply.status)
        self.send_header("Server", self.version_string())
        kind = "text/event-stream" if reply.status == 200 else "application/json"
        for name, value in ({"Content-Type": kind} | reply.headers).items():
            self.send_header(name, value)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for data in filter(None, chunks):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
            reply.sent.append((time.monotonic(), data))
            time.sleep(reply.pace)
            if reply.drop_after and reply.drop_after.encode() in data:
                return
            if reply.pause_after and reply.pause_after.encode() in data:
                reply.resume.wait(60)
        self.wfile.write(b"0\r\n\r\n")
