"""The matching behind `search_files`, run as a script with the standard library alone.

A regular expression can take for ever and holds the interpreter meanwhile. A process can be killed.
"""

import json
import re
import signal
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

_MAX_LINE_CHARACTERS = 2_000  # The caller cuts it further, once any key in it is blanked.


def matches(pattern: str, files: list[str], max_bytes: int) -> Iterator[tuple[str, int, str]]:
    search = re.compile(pattern, re.MULTILINE).search
    for name in files:
        try:
            path = Path(name)
            raw = path.read_bytes() if path.is_file() and path.stat().st_size <= max_bytes else b""
        except OSError:
            continue
        text = raw.decode(json.detect_encoding(raw), "replace")
        if "\0" in text:
            continue
        if "PRIVATE KEY-----" in text:  # Apart from the rest, a line of it could not be told.
            text = re.sub(r"[A-Za-z0-9+/=]{48,}", "[redacted]", text)
        for number, line in enumerate(
            text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1
        ):
            if search(line):
                yield name, number, line[:_MAX_LINE_CHARACTERS]


if __name__ == "__main__":
    request = json.load(sys.stdin)
    signal.alarm(request["seconds"])  # In case whoever waits for it is killed first.
    found = matches(request["pattern"], request["files"], request["max_bytes"])
    json.dump(list(islice(found, request["limit"])), sys.stdout)
