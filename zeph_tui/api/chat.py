"""`Chat` and `ask`."""

import asyncio
import os
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, contextmanager, suppress
from contextvars import copy_context
from functools import partial
from pathlib import Path
from typing import Self

from zeph_tui.api.options import arguments_for
from zeph_tui.api.results import Error, Event, ProviderError, Reply, UsageError, event_of
from zeph_tui.base import errors
from zeph_tui.base.concurrency import in_background, in_thread, run_loop
from zeph_tui.base.messages import Json
from zeph_tui.base.text import encodable
from zeph_tui.chat.session import Session
from zeph_tui.cli.output import Exit
from zeph_tui.cli.prompt import submission_of
from zeph_tui.cli.script import ScriptTurn, hold_to_schema, opening_warnings
from zeph_tui.cli.turn_lines import Lines
from zeph_tui.config.files import working_folder
from zeph_tui.config.loading import load_settings
from zeph_tui.startup.start import launch_in, need_provider, start

Folder = str | os.PathLike[str] | None
Tools = str | Iterable[str | Callable[..., object]] | None

_ERRORS: dict[Exit, type[Error]] = {Exit.FAILED: ProviderError, Exit.USAGE: UsageError}


def ask(prompt: str, *, directory: Folder = None, tools: Tools = None, **options: object) -> Reply:
    """Send one prompt in a new chat, and wait for the reply. The options are those of `Chat`."""
    chat = Chat(directory=directory, tools=tools, **options)
    begun: Future[asyncio.Task[Reply]] = Future()

    async def converse() -> Reply:
        async with chat:
            return await chat.ask(prompt)

    async def run() -> Reply | None:
        begun.set_result(task := asyncio.create_task(converse()))
        with suppress(asyncio.CancelledError):
            return await task
        return None

    # The caller's thread may have a loop already, and in the main one asyncio would take SIGINT.
    ended = in_background(partial(copy_context().run, run_loop, run()))
    try:
        reply = ended.result()
    except BaseException:
        if not ended.done():  # As on Ctrl+C. What has arrived is saved, and commands are ended.
            task = begun.result()
            with suppress(RuntimeError):  # Its loop has just closed.
                task.get_loop().call_soon_threadsafe(task.cancel)
            wait([ended])
        raise
    assert reply is not None
    return reply


class Chat:
    """A chat of any number of prompts. Open it with `async with`.

    The options are the flags of `zeph-tui -p`, as in `reasoning_effort="high"`. It works as that
    would in `directory`. `tools` takes the words of `--tools`, and functions with a docstring.
    """

    def __init__(self, *, directory: Folder = None, tools: Tools = None, **options: object) -> None:
        if not isinstance(directory, str | os.PathLike | None):
            raise UsageError(f"directory takes a path, not {type(directory).__name__}.")
        is_one = isinstance(tools, str) or not isinstance(tools, Iterable)
        given: list[object] = [tools] if is_one else [*(tools or ())]
        words = None if tools is None else [each for each in given if not callable(each)]
        schema = options.get("schema")
        if isinstance(schema, dict):
            del options["schema"]
        with _public_errors():
            self._folder = working_folder() / Path(os.path.expanduser(directory or ""))  # noqa: PTH111
            self._arguments = arguments_for({**options, "tools": words}, self._folder)
        self._functions = list(filter(callable, given))
        self._schema_source = schema if isinstance(schema, dict) else self._arguments.schema
        self._session: Session | None = None
        self._turns: set[asyncio.Task[Reply]] = set()

    async def __aenter__(self) -> Self:
        if self._session:
            raise UsageError("This chat is open already.")
        async with AsyncExitStack() as stack:
            with _public_errors():
                errors.need_unix()
                settings = load_settings(self._arguments.config)
                startup = start(launch_in(self._folder, settings, self._arguments.flags))
                stack.push_async_callback(_close, session := startup.session)
                await need_provider(startup)
                self._add_functions(session)
                self._schema = hold_to_schema(session, self._schema_source)
                # These go with the first prompt.
                self._warnings, self._template = opening_warnings(session), startup.template
                self._files = self._arguments.files
            stack.pop_all()
        self._session, self._one_at_a_time = session, asyncio.Lock()
        return self

    async def __aexit__(self, *_: object) -> None:
        """Stop any turn, command and MCP server, and finish saving."""
        session, self._session = self._session, None
        if session:
            for turn in self._turns:
                turn.cancel()
            await asyncio.gather(*self._turns, return_exceptions=True)
            await _close(session)

    async def ask(self, prompt: str) -> Reply:
        """Send a prompt, and return the reply. To cancel this stops the turn."""
        return await self._begin(prompt, lambda _: None)

    async def stream(self, prompt: str) -> AsyncGenerator[Event, None]:
        """Send a prompt, and yield the events of `--jsonl`. To close this stops the turn."""
        lines: asyncio.Queue[Json | None] = asyncio.Queue()
        turn = self._begin(prompt, lines.put_nowait)
        turn.add_done_callback(lambda _: lines.put_nowait(None))
        try:
            while line := await lines.get():
                yield event_of(line)
            if not turn.cancelled():  # Else the chat was closed.
                turn.result()
        finally:
            turn.cancel()
            await asyncio.gather(turn, return_exceptions=True)

    def _add_functions(self, session: Session) -> None:
        for function in self._functions:
            from zeph_tui.api.functions import tool_from  # It loads pydantic.

            session.tools.add(tool_from(function))

    def _begin(self, prompt: str, emit: Callable[[Json], object]) -> asyncio.Task[Reply]:
        if not self._session:
            raise UsageError("This chat is not open. Use it inside `async with Chat() as chat:`.")
        if not isinstance(prompt, str):
            raise UsageError(f"A prompt is text, not {type(prompt).__name__}.")
        turn = asyncio.create_task(self._take(self._session, encodable(prompt), emit))
        self._turns.add(turn)
        turn.add_done_callback(self._turns.discard)
        return turn

    async def _take(self, session: Session, prompt: str, emit: Callable[[Json], object]) -> Reply:
        async with self._one_at_a_time:
            lines = Lines(session, emit)
            session.events.subscribe(lines)
            try:
                with _public_errors():
                    script = self._script_for(session, prompt, lines)
                    await script.take(may_ask=False)
            finally:
                session.events.unsubscribe(lines)
            if script.turn is session.last_turn:
                await session.chat.commit(script.turn)
            lines.end(summary := script.summary())
        reply = Reply.of(summary)
        if error := _ERRORS.get(script.status):
            raise error(reply.error or script.problem, reply)
        return reply

    def _script_for(self, session: Session, prompt: str, lines: Lines) -> ScriptTurn:
        submission, notices = submission_of(session, prompt, self._files, self._template)
        if not submission.prompt.text:
            raise UsageError("The prompt is empty. Give it some text.")
        extract = self._arguments.extract
        script = ScriptTurn(session, submission, lines.notice, schema=self._schema, extract=extract)
        for warning in (*notices, *self._warnings):
            script.warn(warning)
        self._warnings, self._files, self._template = [], [], None
        return script


async def _close(session: Session) -> None:
    """The loop is the caller's, and may run on, so nothing of ours is left in it."""
    runtime = session.runtime
    try:
        await asyncio.gather(session.aclose(), runtime.connector.listings.aclose())
        await runtime.tools.aclose()
    finally:
        await in_thread(runtime.close)


@contextmanager
def _public_errors() -> Iterator[None]:
    try:
        yield
    except errors.UserError as error:
        raise UsageError(str(error)) from None
    except errors.ProviderError as error:
        raise ProviderError(str(error)) from None
