"""A chat. The full-screen app and headless mode both drive this."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import replace
from itertools import takewhile

from zeph_tui.chat.connector import Connector, load_client
from zeph_tui.chat.directory import Directory
from zeph_tui.chat.launch import Launch, Sourced
from zeph_tui.chat.learning import learn_from_refusal
from zeph_tui.chat.requests import ask_for, wire_for
from zeph_tui.chat.scout import key_of
from zeph_tui.chat.selection import Selection
from zeph_tui.chat.turn import Turn
from zeph_tui.config import Provider, last_used
from zeph_tui.errors import ProviderError, UserError
from zeph_tui.providers.blame import blames_thinking
from zeph_tui.providers.openai_responses import SUMMARY_PARAM
from zeph_tui.providers.request import Request
from zeph_tui.providers.template_quirks import overruled
from zeph_tui.text import counted, encodable


class Session:
    def __init__(self, directory: Directory, selection: Selection, launch: Launch) -> None:
        self.directory = directory
        self.selection = selection
        self.launch = launch
        self.connector = Connector(directory)
        self.own_system: Sourced | None = None  # Set by the chat or a preset.
        self.turns: list[Turn] = []
        self.last_request: Request | None = None
        # Called when a server's word has come in, with a sentence if that changed the effort.
        self.on_news: Callable[[str], None] = lambda _: None
        self._without_summaries: set[str] = set()
        directory.changed = self._provider_changed

    @property
    def system(self) -> Sourced:
        return self.own_system or self.launch.system

    @property
    def can_send(self) -> bool:
        """False while the user has yet to choose a model, or to agree to its download."""
        provider, model = self.selection.provider, self.selection.model
        return bool(model) and not self.connector.must_download(provider, model)

    def selection_for(self, level: str = "") -> Selection:
        """Return what the next message would be sent with."""
        if not self.selection.model:
            raise UserError(
                "No model is chosen. Name one with --model, with /model or in the config."
            )
        return self.selection.pick(level) if level else self.selection

    def preview(self, prompt: str) -> Request:
        """Return the request that a prompt would send now."""
        return self._request(self._turn(prompt, ""))

    def begin(self, prompt: str, level: str = "") -> Turn:
        """Add a turn, which fixes its model and effort. `run` then gets its reply."""
        self.turns.append(self._turn(prompt, level))
        return self.turns[-1]

    @property
    def can_retry(self) -> bool:
        return bool(self.turns and self.turns[-1].problem)

    def begin_again(self) -> Turn:
        """Replace a last turn that got no whole answer with a new try at its prompt."""
        if not self.can_retry:
            raise UserError("Nothing to send again: that is for a reply that failed or stopped.")
        last, level = self.turns[-1], self.turns[-1].level
        if last.instead is not None and self.selection.is_on(last.selection):
            unmoved = level or self.selection.choice == last.selection.choice
            level = last.instead if unmoved else ""
        self.turns[-1] = self._turn(last.prompt, level)
        return self.turns[-1]

    def clear(self) -> None:
        """Start a new chat with the same selection."""
        self.turns = []

    async def run(self, turn: Turn, changed: Callable[[], None]) -> None:
        """Stream a turn's reply into it. A failure ends the turn, and is not raised."""
        try:
            key = await self._prepare(turn)
            try:
                await self._stream(turn, key, changed)
            except ProviderError as error:
                if error.status != 400 or error.param != SUMMARY_PARAM:
                    raise
                self._drop_summaries(turn)
                await self._stream(turn, key, changed)
        except ProviderError as error:
            refused = turn.selection.wire_fields and blames_thinking(error, turn.selection.model)
            turn.end(
                "error", f"{error} {learn_from_refusal(self, turn)}" if refused else str(error)
            )
        except UserError as error:
            turn.end("error", str(error))
        except asyncio.CancelledError:
            turn.end("cancelled")
            raise
        else:
            turn.end("end")
            provider = turn.selection.provider
            if not (provider.for_this_run or self.launch.workspace.names_a_model):
                last_used.remember(provider.name, provider.lasting_id(turn.selection.model))

    def _turn(self, prompt: str, level: str) -> Turn:
        system = encodable(self.system.value)
        return Turn(encodable(prompt), self.selection_for(level), level, system)

    async def _prepare(self, turn: Turn) -> str:
        """Bring the turn up to date with its server, and return the key."""
        asked = turn.selection
        await key_of(asked.provider)
        turn.is_loading = self.connector.must_load(asked.provider, asked.model)
        provider = await self.connector.ready(asked.provider, asked.model)
        turn.is_loading = False
        known = replace(asked, provider=provider)
        turn.selection = known.pick(turn.level) if turn.level else known
        if (
            asked.is_named
            and asked.held != turn.selection.choice
            and turn.selection.change_from(asked)
        ):
            turn.instead = turn.selection.choice
            raise UserError(turn.selection.change_from(asked))
        turn.warn(turn.selection.change_from(asked))
        await load_client(provider)
        turn.restart_clock()
        return provider.key()

    async def _stream(self, turn: Turn, key: str, changed: Callable[[], None]) -> None:
        before = self.last_request
        request = self.last_request = turn.request = self._request(turn)
        # The whole history is masked on each turn, so the count is news only when it changes.
        if request.masked and not (self.turns[1:] and before and before.masked == request.masked):
            turn.warn(masking_notice(request))
        async with aclosing(wire_for(turn.selection, ()).stream(request, key)) as events:
            async for event in events:
                turn.take(event)
                changed()

    def _request(self, turn: Turn) -> Request:
        earlier = takewhile(lambda other: other is not turn, self.turns)
        summaries = turn.selection.provider.name not in self._without_summaries
        ask = ask_for(turn, earlier, summaries=summaries)
        turn.warn(overruled(ask))
        return wire_for(turn.selection, self.directory.secrets).build_request(ask)

    def _drop_summaries(self, turn: Turn) -> None:
        """OpenAI gives summaries to verified organizations only. The effort is unaffected."""
        self._without_summaries.add(turn.selection.provider.name)
        turn.warn(
            "The server refused to summarize its thinking, so none is shown. "
            "The effort is the same."
        )

    def _provider_changed(self, provider: Provider) -> None:
        before = self.selection
        if provider.name == before.provider.name:
            self.selection = replace(before, provider=provider)
        # A turn that is waiting for this says so itself.
        waiting = self.turns and not self.turns[-1].ended and self.turns[-1].request is None
        self.on_news("" if waiting or not before.model else self.selection.change_from(before))


def masking_notice(request: Request) -> str:
    return f"Masked {counted(len(request.masked), 'secret')}: the server gets placeholders."
