"""Reading back a chat that this app exported."""

import json
import re
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from zeph_tui.base.decoding import as_text, look_alike_in
from zeph_tui.base.errors import UserError
from zeph_tui.base.fields import folded
from zeph_tui.store.export.document import FORMAT, VERSION, Chat, Turn
from zeph_tui.store.importer.json_stream import MAX_VALUES, has_too_many_values
from zeph_tui.store.records import StoredChat, TurnRecord

MAX_CHAT_BYTES = 200_000_000
ADVICE = (
    "import reads what zeph-tui export --format json writes, "
    "and the data exports of ChatGPT and Claude."
)

_folded = lru_cache(1000)(folded)


def parse_json(raw: bytes, name: str) -> Any:
    if not raw.strip():
        raise UserError(f"{name} is empty. {ADVICE}")
    try:
        text = as_text(raw, name)
    except UserError as error:
        raise UserError(f"{error} {ADVICE}") from None
    if has_too_many_values(text):
        raise UserError(f"{name} has more than {MAX_VALUES:,} values in one chat. {ADVICE}")
    try:
        return json.loads(text, parse_constant=lambda _: None)
    except (ValueError, RecursionError) as error:
        at = error.doc[error.pos : error.pos + 1] if isinstance(error, json.JSONDecodeError) else ""
        raise UserError(f"{name} is not valid JSON: {error}.{look_alike_in(at)} {ADVICE}") from None


def chat_from(data: Any, name: str) -> StoredChat:
    _check_format(data, name)
    try:
        document = Chat.model_validate(_respelled(data, ()))
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        place, advice = ".".join(map(str, problem["loc"])), problem["msg"].rstrip(".")
        raise UserError(f"{name}: {place}: {advice.removeprefix('Value error, ')}.") from None
    except ValueError as error:
        raise UserError(f"{name}: {error}") from None
    except RecursionError:
        raise UserError(f"{name} is nested too deeply to be a chat. {ADVICE}") from None

    turns: dict[str, TurnRecord] = {}
    for number, turn in enumerate(document.turns):
        try:
            _check_place(turn, turns)
            turns[turn.id] = turn.record()
        except ValueError as error:
            raise UserError(f"{name}: turns.{number}: {str(error).rstrip('.')}.") from None
    return StoredChat(document.record(), list(turns.values()))


def _check_format(data: Any, name: str) -> None:
    table = {_folded(key): value for key, value in data.items()} if isinstance(data, dict) else {}
    form, version = (
        folded(str(value)[:40]) if isinstance(value := table.get(key), str | int | float) else ""
        for key in ("format", "version")
    )
    if form != FORMAT:
        raise UserError(f'{name} does not have "format": "{FORMAT}". {ADVICE}')
    if not re.fullmatch(r"[1-9][0-9]{0,8}(\.0+)?", version):
        raise UserError(f'{name} does not have a "version" such as 1 or {VERSION}. {ADVICE}')
    if float(version) > VERSION:
        raise UserError(f"{name} is in version {version} of the format. Upgrade zeph-tui.")


def _respelled(value: Any, place: tuple[object, ...]) -> Any:
    """A key that is not known is passed over, so one in another case would be lost in silence."""
    if isinstance(value, list):
        for number, item in enumerate(value):
            value[number] = _respelled(item, (*place, number))
    elif isinstance(value, dict):
        table = {}
        for given, item in value.items():
            if (key := _folded(given)) in table:
                raise _wrong((*place, given), f"{key} is set twice, in two spellings. Keep one.")
            table[key] = _respelled(item, (*place, key))
        return table
    elif isinstance(value, str) and not value.isascii() and re.search("[\ud800-\udfff]", value):
        raise _wrong(place, "it holds half of a character, as an escape such as \\ud800.")
    return value


def _wrong(place: tuple[object, ...], advice: str) -> ValueError:
    return ValueError(f"{'.'.join(map(str, place))}: {advice}")


def _check_place(turn: Turn, earlier: dict[str, TurnRecord]) -> None:
    if not turn.id or turn.id in earlier:
        raise ValueError("its id is empty, or is used twice")
    if turn.parent is not None and turn.parent not in earlier:
        raise ValueError("its parent is not an earlier turn")
    if not turn.prompt.strip():
        raise ValueError("its prompt is empty")
