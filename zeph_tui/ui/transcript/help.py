"""The opening screen and /help, read from the registry and the keys in force."""

from collections.abc import Iterable, Sequence

from zeph_tui.commands import REGISTRY
from zeph_tui.commands.effort import ONE_OFFS
from zeph_tui.ui.keys.defaults import (
    CHAT_KEYS,
    COMPARISON_KEYS,
    EDITING_KEYS,
    HISTORY_KEYS,
    MESSAGE_KEYS,
    PICKER_KEYS,
    Key,
)
from zeph_tui.ui.keys.keymap import Keymap, Scope
from zeph_tui.ui.keys.names import key_label
from zeph_tui.ui.render.lines import Block, Line
from zeph_tui.ui.transcript.entries import Fixed, notice_entry, table_entry

_NARROW = 50


def command_rows(keymap: Keymap) -> list[tuple[str, str]]:
    rows = []
    for command in (command for command in REGISTRY if command not in ONE_OFFS):
        others = [f"/{alias}" for alias in command.aliases]
        others += (key_label(key) for key, name in keymap.commands.items() if name == command.name)
        also = f" (also {', '.join(others)})" if others else ""
        rows.append((command.usage, command.help + also))
    return [*rows, ("/LEVEL MESSAGE", "Send one message at a level: /high why is that?")]


def key_tables(keymap: Keymap) -> dict[str, tuple[Scope, Sequence[Key]]]:
    return {
        "In the chat": (keymap.chat, CHAT_KEYS),
        "In a draft, where these come first": (keymap.chat, EDITING_KEYS),
        "Among the messages": (keymap.messages, MESSAGE_KEYS),
        "In the picker": (keymap.picker, PICKER_KEYS),
        "In the history": (keymap.history, HISTORY_KEYS),
        "In a comparison": (keymap.comparison, COMPARISON_KEYS),
    }


def help_entries(keymap: Keymap) -> list[Fixed]:
    def rows(scope: Scope, keys: Iterable[Key]) -> list[tuple[str, str, str]]:
        """Further keys follow the text, so that the first column stays narrow."""
        names = ((key, scope.labels(key.action)) for key in keys)
        return [
            (", ".join(bound[:2]) or "no key", key.help, ", ".join(bound[2:]))
            for key, bound in names
        ]

    (title, first), *others = key_tables(keymap).items()
    return [
        table_entry(title, rows(*first)),
        table_entry("Commands", command_rows(keymap)),
        *(table_entry(title, rows(*table)) for title, table in others),
    ]


def welcome_entries(keymap: Keymap) -> list[Fixed]:
    rows = [
        (keymap.label("model"), "Choose model and effort"),
        (keymap.label("step-effort") or "/effort", "Think harder, or less"),
        (keymap.label("mode") or "/mode", "Mode: chat, plan or agent"),
        ("/", "Commands, such as /compare and /tools"),
    ]
    more = {
        "new-line": "new line",
        "history": "earlier chats",
        "help": "every key",
    }
    tips = [f"{key} {does}" for action, does in more.items() if (key := keymap.label(action))]
    tip = notice_entry(f"@ attaches a file · {' · '.join(tips)}").blocks

    def draw_tip(width: int) -> list[Line]:
        return [line for block in tip for line in block.lines(width)] if width > _NARROW else []

    return [
        table_entry("zeph-tui: what you pick is what is sent", rows),
        Fixed([Block(draw_tip)]),
    ]
