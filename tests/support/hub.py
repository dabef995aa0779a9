"""A model hub on loopback, with the endpoints that huggingface_hub uses."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DEFAULT = "ggml-org/SmolLM3-3B-GGUF"


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}  # Each maps its files' names to their bytes.
        self.fetched = []  # The file and first byte of each download.
        self.cut_at = []  # For each download in turn, the byte at which it breaks off.
        self.hold_at, self.go_on = None, threading.Event()
        self.honours_range = True
        self.corrupts = False
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.go_on.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        pass  # A client that stops a download closes the connection.


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        tree = re.match(r"/api/models/([^/]+/[^/]+)/tree/main", self.path)
        file = re.fullmatch(r"/([^/]+/[^/]+)/(resolve|cdn)/main/(.+)", self.path)
        files = self.server.repositories.get((tree or file or "  ")[1])
        if files is None:  # The hub does not say whether a repository is missing or private.
            self.reply(401, {"X-Error-Code": "RepoNotFound"}, b'{"error": "Invalid password."}')
        elif tree:
            items = [
                {"type": "file", "oid": "0", "path": n, "size": len(b)} for n, b in files.items()
            ]
            self.reply(200, {}, json.dumps(items).encode())
        elif file[2] == "resolve":
            content = files[file[3]]
            headers = {
                "Location": f"http://localhost:{self.server.server_port}/{file[1]}/cdn/main/{file[3]}",
                "X-Linked-Etag": f'"{hashlib.sha256(content).hexdigest()}"',
                "X-Linked-Size": len(content),
                "X-Repo-Commit": "0" * 40,
            }
            self.reply(302, headers, b"")
        else:
            self.send_file(file[3], files[file[3]])

    do_HEAD = do_GET

    def send_file(self, name, content):
        hub, asked = self.server, re.fullmatch(r"bytes=(\d+)-", self.headers.get("Range", ""))
        start = int(asked[1]) if asked and hub.honours_range else 0
        hub.fetched.append((name, start))
        content = content[:-1] + b"?" if hub.corrupts else content
        end = hub.cut_at.pop(0) if hub.cut_at else len(content)
        self.reply(206 if start else 200, {"Content-Length": len(content) - start}, b"")
        if hub.hold_at:
            self.wfile.write(content[start : hub.hold_at])
            start, hub.hold_at = hub.hold_at, None
            hub.go_on.wait(60)
        self.wfile.write(content[start:end])

    def reply(self, status, headers, body):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)
