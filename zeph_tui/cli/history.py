"""The subcommands that work on saved chats: history, stats, export, diff, undo and redo."""

import io
import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import partial

from zeph_tui.base.concurrency import run_loop
from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Json
from zeph_tui.base.text import one_line, redacted
from zeph_tui.chat.setup import own_folder, project_of
from zeph_tui.cli.arguments import Arguments
from zeph_tui.cli.output import Exit, notice, write
from zeph_tui.config.files import chats_file
from zeph_tui.config.providers import providers_from
from zeph_tui.config.schema import Settings
from zeph_tui.project.files import project_root
from zeph_tui.selection.launch import Launch
from zeph_tui.stats.summary import Stats, Tally, stats_of
from zeph_tui.store import history, loading
from zeph_tui.store.export import exported
from zeph_tui.store.history import Query
from zeph_tui.store.records import Listed, StoredChat
from zeph_tui.store.store import Store

_EVERY_CHAT = 2**31
_MIN_TITLE_WIDTH = 12


def run_on_history(launch: Launch, arguments: Arguments) -> int:
    operand = arguments.operand or ""
    match arguments.subcommand:
        case "history":
            folder = str(project_root()) if arguments.here else None
            return run_history(operand, as_json=arguments.json, folder=folder)
        case "stats":
            return _run_stats(as_json=arguments.json)
        case "export":
            return _run_export(launch.settings, arguments)
        case _:
            return _run_changes(arguments.subcommand, operand, launch)


def run_history(text: str, *, as_json: bool, folder: str | None) -> int:
    """List the chats that match, newest first, those of `-p` among them."""
    query = Query.parse(text)
    scope = query.scope(str(project_root()))
    if folder:
        scope = scope._replace(folder=folder)
    find = partial(history.find, words=query.words, with_headless=True, limit=_EVERY_CHAT)
    with closing(Store(chats_file(), read_only=True)) as store:
        chats = store.ask(partial(find, scope=scope))
    if as_json:
        write(json.dumps([_chat_json(chat) for chat in chats], indent=2) + "\n")
    elif chats:
        write("".join(f"{line}\n" for line in _chat_lines(chats)))
    else:
        where = f" in {folder}" if folder else ""
        no_match = f"No chat{where} matches. To send these words as a prompt, quote them all."
        notice(no_match if text.strip() else f"There are no chats{where} yet.")
    return Exit.OK


def _chat_json(chat: Listed) -> Json:
    return {
        "id": chat.id,
        "title": chat.title,
        "folder": chat.folder,
        "updated": chat.updated,
        "model": chat.model,
    }


def _chat_lines(chats: list[Listed]) -> list[str]:
    """On a terminal, a long title is cut so that each chat keeps to one line."""
    from rich.cells import cell_len, set_cell_size

    from zeph_tui.ui.overlays.columns import in_columns

    starts = in_columns(list(map(_chat_cells, chats)))
    titles = [one_line(chat.title, 200) for chat in chats]
    room = shutil.get_terminal_size().columns - cell_len(starts[0]) - 2
    if sys.stdout.isatty() and room >= _MIN_TITLE_WIDTH:
        titles = [set_cell_size(title, room).rstrip() for title in titles]
    return [f"{start}  {title}" for start, title in zip(starts, titles, strict=True)]


def _chat_cells(chat: Listed) -> tuple[str, ...]:
    model, folder = one_line(chat.model, 24), one_line(chat.folder_name, 16)
    return chat.id, _local_time(chat.updated), model, folder


def _local_time(stamp: str) -> str:
    try:
        return f"{datetime.fromisoformat(stamp).astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError, OSError):  # An import may hold a year that no zone has.
        return one_line(stamp[:10], 10)


def _run_stats(*, as_json: bool) -> int:
    with closing(Store(chats_file(), read_only=True)) as store:
        stats = stats_of(store)
    if as_json:
        write(json.dumps(_stats_json(stats), indent=2) + "\n")
        return Exit.OK

    from zeph_tui.ui.overlays.charts import stats_rows

    width = shutil.get_terminal_size((100, 0)).columns
    rows = stats_rows(stats, width)
    write("".join(f"{row.plain.rstrip()}\n" for row in rows))
    return Exit.OK


def _stats_json(stats: Stats) -> Json:
    return {
        "total": _tally_json(stats.total),
        "by_effort": [
            {"provider": provider, "model": model, "effort": level or None, **_tally_json(tally)}
            for (provider, model, level), tally in stats.by_effort.items()
        ],
        "by_day": [{"day": day, **_tally_json(tally)} for day, tally in stats.by_day.items()],
        "auto": stats.auto,
        "questions": stats.questions,
        "chat_score": {"mean": stats.chat_score, "chats": stats.scored_chats},
    }


def _tally_json(tally: Tally) -> Json:
    return {
        "turns": tally.turns,
        "median_first_word_seconds": tally.median_first_word_seconds,
        "median_reasoning_tokens": tally.median_reasoning_tokens,
        "reasoning_tokens": tally.reasoning_tokens,
        "median_cost_usd": tally.median_cost_usd,
        "cost_usd": tally.cost_usd,
        "unpriced_turns": tally.unpriced_turns,
        "estimated": tally.estimated,
        "good": tally.good,
        "bad": tally.bad,
        "comparisons": tally.comparisons,
        "comparisons_won": tally.comparisons_won,
    }


def _run_export(settings: Settings, arguments: Arguments) -> int:
    with opened_store(read_only=arguments.no_save) as store:
        if arguments.operand:
            chat = store.ask(partial(loading.by_id, typed=arguments.operand))
        else:
            latest = store.ask(partial(loading.latest, with_headless=True))
            if not (latest and latest.turns):
                raise UserError("There is no chat to export yet.")
            chat = latest
        write(exported(chat, arguments.format or "md", configured_keys(settings)))
    return Exit.OK


def _run_changes(subcommand: str, chat_id: str, launch: Launch) -> int:
    """Run diff, undo or redo."""
    chat = _named_or_latest(chat_id)
    if chat.record.folder and not own_folder(chat.record, launch):
        raise UserError(f"This chat's project, {chat.record.folder}, is no longer there.")
    checkpoints = project_of(chat.record, launch, is_private=False).checkpoints
    if subcommand == "diff":
        diff = run_loop(checkpoints.diff())
        if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            sys.stdout.reconfigure(errors="surrogateescape")  # A patch needs the files' own bytes.
        write(redacted(diff.text, *configured_keys(launch.settings)))
        for note in diff.notes:
            notice(note)
        return Exit.OK
    head = next((turn.id for turn in reversed(chat.branch())), "")
    outcome = run_loop(checkpoints.undo(head) if subcommand == "undo" else checkpoints.redo(head))
    write("".join(f"{line}\n" for line in (outcome.summary, *outcome.kept, *outcome.caveats)))
    return Exit.INCOMPLETE if outcome.kept else Exit.OK


def _named_or_latest(chat_id: str) -> StoredChat:
    with closing(Store(chats_file(), read_only=True)) as store:
        if chat_id:
            return store.ask(partial(loading.by_id, typed=chat_id))
        root = project_root()
        if latest := store.ask(partial(loading.latest, with_headless=True, folder=str(root))):
            return latest
    raise UserError(f"There is no chat in {root} yet. zeph-tui history lists the ids of others.")


@contextmanager
def opened_store(*, read_only: bool) -> Iterator[Store]:
    """Open the history for a subcommand that may change it, and print its warnings at the end."""
    store = Store(chats_file(), read_only=read_only)
    try:
        yield store
    finally:
        store.close()
        for warning in store.pop_warnings():
            notice(warning)


def configured_keys(settings: Settings) -> set[str]:
    return {key for provider in providers_from(settings).values() for key in provider.secrets}
