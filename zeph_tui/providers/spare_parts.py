"""The parts of a history that a request can do without, so that no refusal ends a chat.

The reply to such a request records what it went without. Later requests to the same model leave
the same out of all that came before that reply.
"""

import asyncio
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from zeph_tui.base.messages import Attachment, Message, Part, Text, ToolResult
from zeph_tui.providers.images import bounds_of, fitted
from zeph_tui.providers.request import RequestInputs

# Stored chats hold these words. A file is new until a reply has followed it.
SIGNED, CALLS = "signed", "calls"
NEW_IMAGES, OLD_IMAGES, NEW_PDFS, OLD_PDFS = "new image", "old image", "new pdf", "old pdf"
NEW_FILES = (NEW_IMAGES, NEW_PDFS)

SPARE_PARTS = {
    SIGNED: "its earlier replies as it sent them, so they go back without their thinking",
    CALLS: "the earlier tool calls, so they go back as text",
    NEW_IMAGES: "the latest images, so the model gets a note in their place",
    OLD_IMAGES: "the earlier images, so the model gets a note in their place",
    NEW_PDFS: "the latest PDFs, so the model gets a note in their place",
    OLD_PDFS: "the earlier PDFs, so the model gets a note in their place",
}


class Trimmed(NamedTuple):
    messages: list[Message]
    as_text: int  # The calls and results of this many, from the first, must go as text.
    files: frozenset[str]  # The spare parts that its files are.
    notices: list[str]


def trimmed(inputs: RequestInputs) -> Trimmed:
    """Return a chat without what its host has refused, and with images that fit that host."""
    messages, as_text = list(inputs.messages), 0
    for end, parts in _refusals(inputs):
        messages[:end] = _without(messages[:end], parts)
        as_text = end if CALLS in parts else as_text

    files = [found for found in _files(messages) if inputs.spec.takes(found[2].kind)]
    bounds = bounds_of(inputs.spec, len(files))
    redrawn = {
        file: fit
        for _, _, file in files
        if file.kind == "image" and (fit := fitted(file, bounds)) is not file
    }
    for n in {n for n, _, file in files if file in redrawn}:
        messages[n] = _changed(messages[n], redrawn)
    notices = [
        f"{file.name} is sent as a smaller or converted copy, to fit what {inputs.spec.id} takes."
        for _, part, file in files
        if part == NEW_IMAGES and file in redrawn
    ]
    return Trimmed(messages, as_text, frozenset(part for _, part, _ in files), notices)


async def fit_images(inputs: RequestInputs) -> None:
    """Do the slow part of `trimmed` off the event loop. It finds the images fitted later."""
    if any(_files(inputs.messages)):
        await asyncio.to_thread(trimmed, inputs)


def _refusals(inputs: RequestInputs) -> Iterator[tuple[int, Collection[str]]]:
    """Yield how many messages each refused request had, and what it then went without."""
    for n, message in enumerate(inputs.messages):
        if (signed := message.signed) and signed.without and signed.refuser == inputs.recipient:
            yield n, signed.without
    if inputs.without:
        yield len(inputs.messages), inputs.without


def _without(messages: list[Message], parts: Collection[str]) -> list[Message]:
    if SIGNED in parts:  # With no digest, it is treated as any signature that no longer holds.
        messages = [
            each._replace(signed=each.signed._replace(digest="")) if each.signed else each
            for each in messages
        ]
    for n, part, file in list(_files(messages)):
        if part in parts:
            note = Text(f"[{file.name} is left out, since the server refused it.]")
            messages[n] = _changed(messages[n], {file: note})
    return messages


def _files(messages: Sequence[Message]) -> Iterator[tuple[int, str, Attachment]]:
    """Yield each image and PDF, with the index of its message and the spare part that it is."""
    age = "new"
    for n in reversed(range(len(messages))):
        if messages[n].role == "assistant":
            age = "old"
            continue
        for part in messages[n].parts:
            for file in part.media if isinstance(part, ToolResult) else (part,):
                if isinstance(file, Attachment) and file.kind != "text":
                    yield n, f"{age} {file.kind}", file


def _changed(message: Message, instead: Mapping[Attachment, Attachment | Text]) -> Message:
    """Put another file, or a note, in the place of some files."""
    parts: list[Part] = []
    for part in message.parts:
        if isinstance(part, ToolResult):
            changed = [instead.get(file, file) for file in part.media]
            notes = (each.text for each in changed if isinstance(each, Text))
            media = tuple(each for each in changed if isinstance(each, Attachment))
            part = part._replace(text="\n\n".join([part.text, *notes]), media=media)
        elif isinstance(part, Attachment) and isinstance(part := instead.get(part, part), Text):
            part = Text(f"{part.text}\n\n")
        parts.append(part)
    return message._replace(parts=tuple(parts))
