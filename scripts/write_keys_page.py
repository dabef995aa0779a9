"""Writes docs/keys.md from the registry and the key tables. A test checks that it is current."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from zeph_tui.ui.keys.keymap import Keymap
from zeph_tui.ui.transcript.help import command_rows, key_tables

PAGE = Path(__file__).resolve().parent.parent / "docs/keys.md"
_OPENING = """\
<!-- Written by scripts/write_keys_page.py. -->
# Commands and keys

F1 shows this in the app. The first key of each row also works in older terminals, in tmux and over
SSH. You can [choose other keys](#changing-keys)."""
_REBINDING = """\
## Changing keys

Give an action new keys in the config. They replace all of its old ones.

```toml
[keys]
model = "alt+m"                 # any command that needs no argument, but /undo and /redo
stats = ["f10", "alt+s"]
send = "ctrl+x"                 # any name in the tables above
new-line = "enter"
suspend = []                    # no key at all
picker.next = ["down", "tab"]
history.delete = "delete"
comparison.keep = "y"
"/history" = "alt+h"            # the command, when `history.` is also used

[keys.messages]
retry = "R"
```

A key that you bind is taken from the action that had it by default. An entry is reported and
ignored if it is wrong, if an earlier one has its key, or if it leaves `send`, `stop`, `choose`,
`open` or `close` without a key."""


def page() -> str:
    return "\n\n".join(_parts(Keymap())) + "\n"


def _parts(keymap: Keymap) -> Iterator[str]:
    yield _OPENING
    commands = ((f"`{usage}`", does) for usage, does in command_rows(keymap))
    yield _table("Commands", ("Command", "Does"), commands)
    for title, (scope, keys) in key_tables(keymap).items():
        # The names of these panels' actions repeat, so each is given with its panel.
        panels = (name for name, panel in keymap.panels.items() if panel is scope)
        prefix = "".join(f"{name}." for name in panels if scope is not keymap.messages)
        rows = ((", ".join(scope.labels(k.action)), k.help, f"`{prefix}{k.action}`") for k in keys)
        yield _table(title, ("Key", "Does", "Name"), rows)
    yield _REBINDING


def _table(title: str, heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in [heads, *rows]]
    lines.insert(1, " | ".join("---" for _ in heads))
    return f"## {title}\n\n" + "\n".join(f"| {line} |" for line in lines)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
