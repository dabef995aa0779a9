"""A wrapper around any wire that keeps secrets out of requests and puts them back in replies."""

import json
import re
from collections.abc import AsyncGenerator, Callable, Collection, Iterable, Iterator, Mapping
from contextlib import aclosing
from dataclasses import replace
from functools import cached_property
from itertools import chain, count
from typing import Protocol

from zeph_tui.base.errors import ProviderError
from zeph_tui.base.messages import Attachment, Message, Part, Text, Thinking, ToolCall, ToolResult
from zeph_tui.base.text import MIN_SECRET_LENGTH
from zeph_tui.providers.events import Event, Stop, WasAnswer, WasThinking
from zeph_tui.providers.filters.secret_shapes import secrets_in, with_placeholders
from zeph_tui.providers.request import Request, RequestInputs

_PLACEHOLDER = re.compile(r"\[SECRET_[0-9]+\]")
_OPENING = re.compile(r"\[SECRET_[0-9]{0,9}")
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_DISTINCTIVE = 12  # From this length, a word is no accident.
_WHOLE_WORD_BELOW = 12  # A shorter secret counts only where it is not a part of a word.
_PREFIX = 8
_MAX_REMEMBERED_TEXTS, _MIN_SHAPE_LENGTH = 20_000, 8

Span = tuple[int, int]
# Each step of a chat searches all of it again. The keys are hashes, so no text is kept alive.
_found: dict[tuple[int, int, int], tuple[Span, ...]] = {}


class Sender(Protocol):
    """A wire, masked or not."""

    def build_request(self, inputs: RequestInputs) -> Request: ...
    def stream(self, request: Request, key: str) -> AsyncGenerator[Event]: ...


class Masked:
    """It changes only text, so every thinking control passes through untouched."""

    def __init__(
        self,
        wire: Sender,
        keys: Collection[str],
        unsent: Iterable[str] = (),
        *,
        editors: Collection[str] = (),
    ) -> None:
        """`unsent` is text that has left the history, whose secrets a summary may repeat.

        Only the calls of `editors` get secrets back. Another tool could send them somewhere.
        """
        self._editors = editors
        self._wire = wire
        self._keys = [key for key in keys if len(key) >= MIN_SECRET_LENGTH]
        self._keys += [text[start:end] for text in unsent for start, end in _shaped_secrets(text)]

    def build_request(self, inputs: RequestInputs) -> Request:
        texts_by_message = [_texts_of(message) for message in inputs.messages]
        texts = [inputs.system, *chain.from_iterable(texts_by_message)]
        found = {*self._keys, *(text[a:b] for text in texts for a, b in _shaped_secrets(text))}
        if not found:
            return self._wire.build_request(inputs)
        # A secret is masked wherever it stands, not only where its context gave it away. But a
        # password such as "postgres" is also a word, so it is sought only in restored replies.
        in_replies = KnownSecrets(found)
        in_prompts = KnownSecrets({s for s in found if len(s) >= _DISTINCTIVE or not s.isalpha()})
        # One that the model has put in a call, and a result has echoed, still means its secret.
        others = (
            call for m in inputs.messages for call in m.calls if call.name not in self._editors
        )
        in_use = {word for call in others for word in _PLACEHOLDER.findall(call.arguments)}
        taken = {w for text in texts if "[" in text for w in _PLACEHOLDER.findall(text)} - in_use
        free = (name for n in count(1) if (name := f"[SECRET_{n}]") not in taken)
        # Numbered in order of appearance, so that a longer chat starts with the same bytes.
        placeholders: dict[str, str] = {}

        def placeholder_for(secret: str) -> str:
            placeholders[secret] = placeholders.get(secret) or next(free)
            return placeholders[secret]

        def masking(known: KnownSecrets) -> Callable[[str], str]:
            def mask(text: str) -> str:
                spans = [*_shaped_secrets(text), *known.places_in(text)]
                return with_placeholders(text, spans, placeholder_for)

            return mask

        system, messages = masking(in_prompts)(inputs.system), []
        for message, own in zip(inputs.messages, texts_by_message, strict=True):
            known = in_replies if message.role == "assistant" else in_prompts
            has_secret = any(_shaped_secrets(text) or known.places_in(text) for text in own)
            messages.append(_changed(message, masking(known)) if has_secret else message)
        request = self._wire.build_request(replace(inputs, system=system, messages=messages))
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
                    if isinstance(event, WasThinking):
                        restorers[Thinking].move_from(restorers[Text])
                    elif isinstance(event, Stop | WasAnswer | ToolCall):
                        for rest in held_back():
                            yield rest
                    if isinstance(event, ToolCall) and event.name in self._editors:
                        restored = _in_strings(event.arguments, restorers[Text].restored)
                        event = event._replace(arguments=restored)
                    yield event
        except ProviderError:
            for rest in held_back():
                yield rest
            raise


def _texts_of(message: Message) -> list[str]:
    texts = [message.text, message.thinking]

    def note(text: str) -> str:
        texts.append(text)
        return text

    for part in message.parts:
        if isinstance(part, ToolCall):
            texts.append(part.arguments)  # A field's name may give a secret away.
            if "\\" in part.arguments:  # An escape may hide one.
                _in_strings(part.arguments, note)
        elif isinstance(part, ToolResult):
            texts += [part.text, *(file.text for file in part.media if file.kind == "text")]
    return list(filter(None, texts))


def _changed(message: Message, change: Callable[[str], str]) -> Message:
    """Apply a change to all the text of a message. Its pieces are joined, as the wires do."""

    def file(file: Attachment) -> Attachment:
        return replace(file, data=change(file.text).encode()) if file.kind == "text" else file

    text, thinking = change(message.text), change(message.thinking)
    parts: list[Part] = [*message.media, Thinking(thinking), Text(text)]
    for part in message.parts:
        if isinstance(part, ToolCall):
            parts.append(part._replace(arguments=_in_strings(part.arguments, change)))
        elif isinstance(part, ToolResult):
            parts.append(part._replace(text=change(part.text), media=tuple(map(file, part.media))))
    return message._replace(parts=tuple(parts))


def _in_strings(arguments: str, change: Callable[[str], str]) -> str:
    """Apply a change to each string in some JSON, which may be broken."""
    pieces, done = [], 0
    while (start := arguments.find('"', done)) >= 0 and (
        match := _JSON_STRING.match(arguments, start)
    ):
        try:
            text = json.loads(match[0], strict=False)
            changed = change(text)
            string = match[0] if changed == text else json.dumps(changed, ensure_ascii=False)
        except ValueError:
            string = change(match[0])
        pieces += [change(arguments[done:start]), string]
        done = match.end()
    return "".join(pieces) + change(arguments[done:])


class _Restorer:
    """Holds back only an ending that could still become a placeholder."""

    def __init__(self, kind: type[Text | Thinking], secrets: Mapping[str, str]) -> None:
        self._kind = kind
        self._secrets = secrets
        self._held = ""

    def restored(self, text: str) -> str:
        return _PLACEHOLDER.sub(lambda match: self._secrets.get(match[0], match[0]), text)

    def feed(self, piece: str) -> Event:
        text, self._held = self._held + piece, ""
        if self._secrets and (start := text.rfind("[")) >= 0:
            ending = text[start:]
            if "[SECRET_".startswith(ending) or _OPENING.fullmatch(ending):
                text, self._held = text[:start], ending
        return self._kind(self.restored(text))

    def move_from(self, other: "_Restorer") -> None:
        self._held, other._held = self._held + other._held, ""

    def flush(self) -> Iterator[Event]:
        held, self._held = self._held, ""
        if held:
            yield self._kind(held)


def _shaped_secrets(text: str) -> tuple[Span, ...]:
    """Return the places of all that looks like a secret."""
    return _remembered(text, 0, secrets_in) if len(text) >= _MIN_SHAPE_LENGTH else ()


class KnownSecrets:
    """Finds any of many strings in one pass. An alternation would try each at every place."""

    def __init__(self, secrets: Collection[str]) -> None:
        self._secrets = frozenset(secrets)
        self._width = min([_PREFIX, *map(len, secrets)])

    def places_in(self, text: str) -> tuple[Span, ...]:
        if not self._secrets or len(text) < self._width:
            return ()
        return _remembered(text, hash(self._secrets), self._search)

    @cached_property
    def _lengths(self) -> dict[str, list[int]]:
        """By the start of a secret, the lengths of those that start so, longest first."""
        lengths: dict[str, set[int]] = {}
        for secret in self._secrets:
            lengths.setdefault(secret[: self._width], set()).add(len(secret))
        return {start: sorted(each, reverse=True) for start, each in lengths.items()}

    @cached_property
    def _may_start(self) -> re.Pattern[str]:
        columns = ("".join(sorted(set(column))) for column in zip(*self._lengths, strict=True))
        first, *rest = (f"[{re.escape(column)}]" for column in columns)
        return re.compile(f"{first}(?={''.join(rest)})")

    def _search(self, text: str) -> Iterator[Span]:
        done = 0
        for start in (match.start() for match in self._may_start.finditer(text)):
            lengths = self._lengths.get(text[start : start + self._width], ())
            for end in (start + length for length in lengths if start >= done):
                is_there = end <= len(text) and text[start:end] in self._secrets
                if is_there and (
                    end - start >= _WHOLE_WORD_BELOW or _stands_alone(text, start, end)
                ):
                    yield start, end
                    done = end


def _stands_alone(text: str, start: int, end: int) -> bool:
    return not re.search("[A-Za-z]", text[max(start - 1, 0) : start] + text[end : end + 1])


def _remembered(
    text: str, sought: int, search: Callable[[str], Iterable[Span]]
) -> tuple[Span, ...]:
    key = (hash(text), len(text), sought)
    if (spans := _found.get(key)) is None:
        if len(_found) >= _MAX_REMEMBERED_TEXTS:
            _found.clear()
        spans = _found[key] = tuple(search(text))
    return spans
