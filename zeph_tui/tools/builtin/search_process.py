"""The matching behind `search_files`, run as a script with the standard library alone.

A regular expression can take for ever and holds the interpreter meanwhile. A process can be killed.
"""

import io
import json
import re
import runpy
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_MAX_LINE_CHARACTERS = 2_000  # The caller cuts it further, once any key in it is blanked.
_CHUNK_CHARACTERS = 20_000_000
_opener = runpy.run_path(str(Path(__file__).parents[2] / "base/links.py"))["opener"]


class _Binary(Exception):
    pass


def search(
    pattern: str, files: dict[str, str], offset: int, limit: int, seconds: float
) -> dict[str, Any]:
    """Return `limit` matches from `offset` on, the count of all, and the files that are skipped."""
    find, deadline = re.compile(pattern).search, time.monotonic() + seconds
    found, total = list[tuple[str, int, int, int, str]](), 0
    skipped: dict[str, list[str]] = {}
    for done, (name, path) in enumerate(files.items()):
        if done and time.monotonic() > deadline:
            return {"found": found, "total": total, "skipped": skipped, "left": len(files) - done}
        try:
            for first, lines in _chunks_of(path):
                for number, line in enumerate(lines, first):
                    if match := find(line):
                        if offset <= total < offset + limit:
                            start = line[:_MAX_LINE_CHARACTERS]
                            found.append((name, number, match.start() + 1, len(line), start))
                        total += 1
        except (_Binary, OSError) as error:
            reason = "unreadable" if isinstance(error, OSError) else "binary"
            skipped.setdefault(reason, []).append(name)
    return {"found": found, "total": total, "skipped": skipped, "left": 0}


def _chunks_of(path: str) -> Iterator[tuple[int, list[str]]]:
    """Yield runs of lines, each with the number of its first, so that a file may have any size."""
    with open(path, "rb", opener=_opener) as raw:
        stream = io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)[:4]), "replace")
        first, has_key = 1, False
        while text := stream.read(_CHUNK_CHARACTERS) + stream.readline(_CHUNK_CHARACTERS):
            if "\0" in text:
                raise _Binary
            # Apart from the rest, a line of a key could not be told.
            if has_key := has_key or "PRIVATE KEY-----" in text:
                text = re.sub(r"[A-Za-z0-9+/=]{48,}", "[redacted]", text)
            yield first, text.removesuffix("\n").split("\n")
            first += text.count("\n")


if __name__ == "__main__":
    request = json.load(sys.stdin)
    signal.alarm(int(request["seconds"]) + 10)  # In case whoever waits for it is killed first.
    json.dump(search(**request), sys.stdout)
