"""Settling the model and the effort before anything is sent or shown."""

import sys
from collections.abc import Callable

from zeph_tui.base.text import printable, size_in_words
from zeph_tui.chat.session import Session
from zeph_tui.cli.output import can_ask, drop_typed_ahead, notice
from zeph_tui.embedded.weights import NeedsDownload
from zeph_tui.startup.first_model import check_effort_flag, find_model, why_no_model


async def settle(
    session: Session, *, sending: bool, tell: Callable[[str], object] = notice, may_ask: bool = True
) -> None:
    """Find a model, hear what its server says of it, and hold the effort flag to that."""
    news = await find_model(session)
    selection, connector = session.selection, session.connector
    provider, model = selection.provider, selection.model
    if news and session.launch.flags.model not in ("", model):
        tell(news)
    if not model:
        raise why_no_model(session)
    # Only to learn what it offers, a model is loaded if need be, and never downloaded.
    idle = not sending and provider.is_embedded
    if not (idle and (selection.spec.known or connector.must_download(provider, model))):
        try:
            await connector.ready(provider, model)
        except NeedsDownload as need:
            if not may_ask:
                raise
            await _download(need)
            await connector.ready(provider, model)
    check_effort_flag(session)


async def _download(need: NeedsDownload) -> None:
    from zeph_tui.embedded.download import fetch

    if not (can_ask() and _agrees(need)):
        raise need
    try:
        await fetch(need.download, _show_progress)
    except NeedsDownload as larger:
        await _download(larger)
    finally:
        print(file=sys.stderr)


def _agrees(need: NeedsDownload) -> bool:
    import signal

    drop_typed_ahead()
    notice(f"{need.download.question} [y/N]")
    # asyncio's own handler would put Ctrl+C off until the line has been read.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return printable(sys.stdin.readline()).strip().lower() in ("y", "yes")
    finally:
        signal.signal(signal.SIGINT, handler)


def _show_progress(done: int, total: int) -> None:
    bar = ("#" * (30 * done // total)).ljust(30, ".")
    print(f"\r[{bar}] {size_in_words(done)} of {size_in_words(total)}  ", end="", file=sys.stderr)
    sys.stderr.flush()
