"""A chat. The full-screen app and headless mode both drive this."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import aclosing, suppress

from zeph_tui.chat.directory import Directory
from zeph_tui.chat.selection import Selection
from zeph_tui.chat.turn import Turn
from zeph_tui.config import last_used
from zeph_tui.errors import UserError
from zeph_tui.providers.events import ProviderError
from zeph_tui.providers.openai_responses import SUMMARY_PARAM
from zeph_tui.providers.request import Ask, Message, Request
from zeph_tui.text import encodable


class Session:
    def __init__(self, directory: Directory, selection: Selection, system: str = "") -> None:
        self.directory = directory
        self.selection = selection
        self.system = encodable(system)
        self.turns: list[Turn] = []
        self.last_request: Request | None = None
        self._without_summaries: set[str] = set()

    def selection_for(self, level: str = "") -> Selection:
        """Return what the next message would be sent with."""
        if not self.selection.model:
            advice = "No model is chosen. Name one with --model, with /model or in the config."
            keyless = not any(provider.has_key for provider in self.directory)
            raise UserError(f"{advice} {self.directory.no_key}" if keyless else advice)
        return self.selection.pick(level) if level else self.selection

    def preview(self, prompt: str) -> Request:
        """Return the request that a prompt would send now."""
        return self._request(self.selection_for(), self.turns, encodable(prompt))

    def begin(self, prompt: str, level: str = "") -> Turn:
        """Add a turn, which fixes its model and effort. `run` then gets its reply."""
        turn = Turn(encodable(prompt), self.selection_for(level), level)
        turn.request = self._request(turn.selection, self.turns, turn.prompt)
        self.turns.append(turn)
        return turn

    @property
    def can_retry(self) -> bool:
        return bool(self.turns and self.turns[-1].problem)

    def begin_again(self) -> Turn:
        """Replace a last turn that got no whole answer with a new try at its prompt."""
        if not self.can_retry:
            raise UserError("Nothing to send again: that is for a reply that failed or stopped.")
        last = self.turns.pop()
        try:
            return self.begin(last.prompt, last.level)
        except UserError:
            self.turns.append(last)
            raise

    def clear(self) -> None:
        """Start a new chat with the same selection."""
        self.turns = []

    async def load_client(self) -> None:
        """Import the current wire's HTTP client without holding up the event loop."""
        await _load(self.selection)

    async def run(self, turn: Turn, changed: Callable[[], None]) -> None:
        """Stream a turn's reply into it. A failure ends the turn, and is not raised."""
        try:
            key = turn.selection.provider.key()
            await _load(turn.selection)
            turn.restart_clock()
            try:
                await self._stream(turn, key, changed)
            except ProviderError as error:
                if error.status != 400 or error.param != SUMMARY_PARAM:
                    raise
                self._drop_summaries(turn)
                await self._stream(turn, key, changed)
        except (ProviderError, UserError) as error:
            turn.end("error", str(error))
        except asyncio.CancelledError:
            turn.end("cancelled")
            raise
        else:
            turn.end("end")
            if not turn.selection.provider.for_this_run:
                last_used.remember(turn.selection.provider.name, turn.selection.model)

    async def _stream(self, turn: Turn, key: str, changed: Callable[[], None]) -> None:
        assert turn.request is not None
        self.last_request = turn.request
        async with aclosing(turn.selection.provider.wire.stream(turn.request, key)) as events:
            async for event in events:
                turn.take(event)
                changed()

    def _drop_summaries(self, turn: Turn) -> None:
        """OpenAI gives summaries to verified organizations only. The effort is unaffected."""
        self._without_summaries.add(turn.selection.provider.name)
        earlier = (other for other in self.turns if other is not turn)
        turn.request = self._request(turn.selection, earlier, turn.prompt)
        turn.warnings.append(
            "The server refused to summarize its thinking, so none is shown. "
            "The effort is the same."
        )

    def _request(self, selection: Selection, earlier: Iterable[Turn], prompt: str) -> Request:
        provider = selection.provider
        ask = Ask(
            base_url=provider.base_url(),
            api_key_env=provider.api_key_env,
            spec=selection.spec,
            thinking=selection.thinking,
            messages=_messages(earlier, prompt),
            system=self.system,
            max_tokens=provider.entry.max_tokens,
            account_headers=provider.account_headers(),
            summaries=provider.name not in self._without_summaries,
        )
        return provider.wire.build_request(ask)


async def _load(selection: Selection) -> None:
    # Bad certificate settings fail here too. Connecting meets them again, and explains.
    with suppress(OSError):
        await asyncio.to_thread(selection.provider.wire.load)


def _messages(earlier: Iterable[Turn], prompt: str) -> list[Message]:
    """Return a history that every server takes: roles alternate, and no message is empty."""
    messages: list[Message] = []
    unanswered: list[str] = []
    for turn in earlier:
        if (answer := turn.text).strip():
            messages.append(Message("user", "\n\n".join([*unanswered, turn.prompt])))
            messages.append(Message("assistant", answer, turn.sealed))
            unanswered.clear()
        elif not turn.left_out:
            unanswered.append(turn.prompt)
    return [*messages, Message("user", "\n\n".join([*unanswered, prompt]))]
