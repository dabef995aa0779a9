"""Scripting a long job."""

import json

from tests.support.rules import history_in, without_cache_mark

WINDOW = 16_000


def in_a_window(model, tokens=WINDOW):
    """Return the line of a provider's entry that gives a model this window."""
    return f'models."{model}".context = {tokens}'


def reads(server, folder, count, size=3000, first=0):
    """Script steps that each read a new file. Return their replies."""
    replies = []
    for n in range(first, first + count):
        filler = "Some filler, to take room.\n" * (size // 27)
        (folder / f"f{n}.txt").write_text(f"Fact {n}.\n{filler}")
        replies.append(server.will(text="", calls=[("read_file", {"path": f"f{n}.txt"})]))
    return replies


def steps_at(server):
    """Return the requests that were no request for a summary."""
    return [seen for seen in server.received if "tools" in seen.body]


def history_of(seen):
    return [without_cache_mark(message) for message in history_in(seen.body)]


def has(seen, text):
    return json.dumps(text)[1:-1] in json.dumps(seen.body)
