"""A loopback server for the three wires that refuses what the real ones refuse."""

import json
import sys
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import rules, streams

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
    # Once the chunk with this text is sent: wait for `resume`, or close the connection.
    pause_after: str = ""
    drop_after: str = ""
    resume: threading.Event = field(default_factory=threading.Event)
    # In place of a generated stream.
    chunks: list | None = None
    status: int = 200
    headers: dict = field(default_factory=dict)


def failure(status, message, **fields):
    body = {"type": "error", "error": {"type": "api_error", "message": message, **fields}}
    return Reply(status=status, chunks=[json.dumps(body).encode()])


@dataclass
class Received:
    path: str
    headers: dict
    body: dict


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received = []
        self.script = deque()
        self._scripted = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def will(self, reply=None, **fields):
        """Script the next reply."""
        reply = reply or Reply(**fields)
        self.script.append(reply)
        self._scripted.append(reply)
        return reply

    @property
    def body(self):
        return self.received[-1].body

    def close(self):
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

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.received.append(Received(self.path, headers, body))
        try:
            stream = self.check(headers, body)
            reply = self.server.script.popleft() if self.server.script else Reply()
        except rules.Refused as refusal:
            reply = failure(refusal.status, str(refusal), param=refusal.param)
        self.send(reply, stream(body, reply) if reply.chunks is None else reply.chunks)

    def check(self, headers, body):
        if self.path not in ROUTES:
            raise rules.Refused("Not found", status=404)
        given = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        if given != KEY and (given or self.path != "/v1/chat/completions"):
            raise rules.Refused(f"Incorrect API key provided: {given}", status=401)
        if self.path == "/v1/messages":
            rules.need("anthropic-version" in headers, "anthropic-version is required")
        check, stream = ROUTES[self.path]
        check(body)
        return stream

    def send(self, reply, chunks):
        self.close_connection = True
        self.send_response(reply.status)
        kind = "text/event-stream" if reply.status == 200 else "application/json"
        for name, value in ({"Content-Type": kind} | reply.headers).items():
            self.send_header(name, value)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for data in filter(None, chunks):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
            if reply.drop_after and reply.drop_after.encode() in data:
                return
            if reply.pause_after and reply.pause_after.encode() in data:
                reply.resume.wait(60)
        self.wfile.write(b"0\r\n\r\n")
