"""A server's resources, named in a prompt as @SERVER:URI."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from zeph_tui.base.messages import PLAIN_TEXT, Attachment
from zeph_tui.base.questions import User
from zeph_tui.base.text import encodable
from zeph_tui.project.attachments import Prompt, hold_to_limit
from zeph_tui.tools.mcp.offer import prefix_of
from zeph_tui.tools.mcp.server import Server

# A URI has a scheme, which tells it from a range of lines. One in backticks is text.
_MENTION = re.compile(r"(?<![^\s(\[])@([\w-]+):([A-Za-z][\w+.-]*:\S+)")
_PUNCTUATION = ".,;:!?)]\"'"


class Mention(NamedTuple):
    server: Server
    uri: str

    @property
    def name(self) -> str:
        return f"{_word_for(self.server)}:{self.uri.replace(' ', '%20')}"


def offered_by(servers: Sequence[Server]) -> Iterator[tuple[str, str]]:
    """Yield what to type after an @ for each resource, with its title."""
    for server in servers:
        for resource in server.offer.resources:
            yield Mention(server, resource.uri).name, resource.name


def split_mentions(typed: str, servers: Sequence[Server]) -> tuple[str, list[Mention]]:
    """Return a text without its resources, which would pass for files, and those resources."""
    by_word = {_word_for(server): server for server in servers}
    mentions: dict[Mention, None] = {}

    def take(match: re.Match[str]) -> str:
        if not (server := by_word.get(match[1])):
            return match[0]
        listed = {each.uri.replace(" ", "%20"): each.uri for each in server.offer.resources}
        uri = match[2] if match[2] in listed else match[2].rstrip(_PUNCTUATION)
        mentions[Mention(server, listed.get(uri, uri))] = None
        return ""

    return _MENTION.sub(take, typed), list(mentions)


async def with_resources(prompt: Prompt, mentions: Sequence[Mention], user: User) -> Prompt:
    if not mentions:
        return prompt
    files = list(prompt.attachments)
    for mention in mentions:
        connection = await mention.server.connection(user)
        text, media, *_ = await connection.resource(mention.uri, user)
        files += [Attachment(mention.name, PLAIN_TEXT, encodable(text).encode()), *media]
    hold_to_limit(files)
    return Prompt(prompt.text, tuple(files))


def _word_for(server: Server) -> str:
    return prefix_of(server.name).removesuffix("__")
