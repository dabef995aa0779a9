"""The opening screen and /help, read from the registry and the key table."""

from collections.abc import Iterable

from zeph_tui.commands import REGISTRY
from zeph_tui.commands.effort import ONE_OFFS
from zeph_tui.ui.entries import Fixed, table_entry
from zeph_tui.ui.keys import KEYS, MESSAGE_KEYS, Key, key_label
from zeph_tui.ui.render.inks import Inks


def command_key(name: str) -> str:
    return next(key_label(command.key) for command in REGISTRY if command.name == name)


def command_rows() -> list[tuple[str, str]]:
    rows = []
    for command in REGISTRY:
        if command not in ONE_OFFS:
            others = [f"/{alias}" for alias in command.aliases]
            others += [key_label(command.key)] if command.key else []
            also = f" (also {', '.join(others)})" if others else ""
            rows.append((command.usage, command.help + also))
    return [*rows, ("/LEVEL MESSAGE", "Send one message at a level: /high why is that?")]


def key_rows(keys: Iterable[Key]) -> list[tuple[str, str]]:
    return [(", ".join(map(key_label, key.names[:2])), key.help) for key in keys]


def help_entries(inks: Inks) -> list[Fixed]:
    return [
        table_entry("Commands", command_rows(), inks),
        table_entry("Keys", key_rows(KEYS), inks),
        table_entry("Among the messages", key_rows(MESSAGE_KEYS), inks),
    ]


def welcome_entry(inks: Inks) -> Fixed:
    rows = [
        (command_key("model"), "Choose the model and the effort"),
        ("Shift+Tab", "Step through the effort levels"),
        ("/", "Commands; /request shows exactly what is sent"),
        ("@", "Attach a file"),
        (command_key("history"), "Earlier chats"),
        ("Ctrl+J", "Start a new line"),
    ]
    return table_entry("zeph-tui: what you pick is what is sent", rows, inks)
