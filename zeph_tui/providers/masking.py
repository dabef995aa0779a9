"""A wrapper around any wire that keeps secrets out of requests and puts them back in replies."""

import re
from collections.abc import AsyncGenerator, Collection, Iterator, Mapping
from contextlib import aclosing
from dataclasses import replace
from itertools import count

from zeph_tui.errors import ProviderError
from zeph_tui.providers.events import Event, Stop, Text, Thinking
from zeph_tui.providers.request import SHORTEST_SECRET, Ask, Request
from zeph_tui.providers.secret_shapes import secrets_in
from zeph_tui.providers.wire import Wire

_PLACEHOLDER = re.compile(r"\[SECRET_[0-9]+\]")


class Masked:
    """It changes only text, so every thinking control passes through untouched."""

    def __init__(self, wire: Wire, keys: Collection[str]) -> None:
        self._wire = wire
        self._keys = [key for key in keys if len(key) >= SHORTEST_SECRET]

    def build_request(self, ask: Ask) -> Request:
        texts = [ask.system, *(text for m in ask.messages for text in (m.thinking, m.text))]
        found = {*self._keys, *(secret for text in texts for secret in secrets_in(text))}
        if not found:
            return self._wire.build_request(ask)
        # A secret is masked wherever it stands, not only where its context gave it away.
        anywhere = re.compile("|".join(map(re.escape, sorted(found, key=len, reverse=True))))
        taken = {word for text in texts for word in _PLACEHOLDER.findall(text)}
        free = (name for n in count(1) if (name := f"[SECRET_{n}]") not in taken)
        # Numbered in order of appearance, so that a longer chat starts with the same bytes.
        placeholders: dict[str, str] = {}

        def placeholder(match: re.Match[str]) -> str:
            if match[0] not in placeholders:
                placeholders[match[0]] = next(free)
            return placeholders[match[0]]

        def mask(text: str) -> str:
            return anywhere.sub(placeholder, text)

        system = mask(ask.system)
        messages = [replace(m, text=mask(m.text), thinking=mask(m.thinking)) for m in ask.messages]
        request = self._wire.build_request(replace(ask, system=system, messages=messages))
        return replace(request, masked={name: secret for secret, name in placeholders.items()})

    async def stream(self, request: Request, key: str) -> AsyncGenerator[Event]:
        restorers = {kind: _Restorer(kind, request.masked) for kind in (Thinking, Text)}

        def held_back() -> Iterator[Event]:
            return (event for restorer in restorers.values() for event in restorer.flush())

        try:
            async with aclosing(self._wire.stream(request, key)) as events:
                async for event in events:
                    if isinstance(event, Text | Thinking):
                        yield restorers[type(event)].feed(event.text)
                        continue
                    if isinstance(event, Stop):
                        for rest in held_back():
                            yield rest
                    yield event
        except ProviderError:
            for rest in held_back():
                yield rest
            raise


class _Restorer:
    """Holds back only an ending that could still become a placeholder."""

    def __init__(self, kind: type[Text | Thinking], secrets: Mapping[str, str]) -> None:
        self._kind = kind
        self._secrets = secrets
        self._openings = {name[:n] for name in secrets for n in range(1, len(name))}
        self._held = ""

    def feed(self, piece: str) -> Event:
        text, self._held = self._held + piece, ""
        if (start := text.rfind("[")) >= 0 and text[start:] in self._openings:
            text, self._held = text[:start], text[start:]
        return self._kind(_PLACEHOLDER.sub(lambda m: self._secrets.get(m[0], m[0]), text))

    def flush(self) -> Iterator[Event]:
        held, self._held = self._held, ""
        if held:
            yield self._kind(held)
