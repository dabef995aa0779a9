"""The app's keys. The handler and /help both read this table; commands declare their own."""

from typing import NamedTuple


class Key(NamedTuple):
    names: tuple[str, ...]
    action: str  # A method of Controls. One that returns False leaves the key to the editor.
    help: str


KEYS = (
    Key(("enter",), "submit", "Send, or run a command. During a reply, queue the message"),
    Key(("ctrl+j", "shift+enter"), "new_line", "Start a new line"),
    Key(("tab",), "complete", "Complete a command or an @file; else go to the messages"),
    Key(("alt+up", "ctrl+up"), "to_messages", "Go to the messages"),
    Key(("shift+tab",), "step_effort", "Step to the next stronger level"),
    Key(("escape",), "dismiss", "Close what is open, else stop the reply"),
    Key(("up",), "up", "Earlier prompt; or take a queued message back"),
    Key(("down",), "down", "Later prompt"),
    Key(("ctrl+o",), "toggle_thinking", "Unfold or fold the thinking"),
    Key(("pageup",), "page_up", "Scroll up"),
    Key(("pagedown",), "page_down", "Scroll down"),
    Key(("ctrl+home",), "to_top", "Go to the first message"),
    Key(("end",), "to_tail", "Follow the newest text again"),
    Key(("ctrl+c",), "interrupt", "Copy a selection, else stop, else clear the draft. Twice quits"),
    Key(("ctrl+d",), "quit_if_empty", "Quit, if the composer is empty"),
)

# Once among the messages. Each action is a method of Navigator.
MESSAGE_KEYS = (
    Key(("up", "k"), "older", "The message before"),
    Key(("down", "j"), "newer", "The message after"),
    Key(("home", "g"), "first", "The first message"),
    Key(("end", "G"), "last", "The last message"),
    Key(("left", "h"), "earlier_branch", "The branch before"),
    Key(("right", "l"), "later_branch", "The branch after"),
    Key(("c", "y"), "copy", "Copy the message; a digit copies that code block"),
    Key(("e",), "edit", "Change the prompt, as a new branch"),
    Key(("r",), "retry", "Answer again, as a new branch"),
    Key(("plus", "f3"), "mark_good", "Mark the reply as good"),
    Key(("minus", "f4"), "mark_bad", "Mark the reply as bad"),
    Key(("t", "ctrl+o"), "toggle_thinking", "Unfold or fold its thinking"),
    Key(("slash", "ctrl+f"), "search", "Search this chat"),
    Key(("n",), "older_match", "The match before"),
    Key(("N",), "newer_match", "The match after"),
    Key(("escape", "tab", "enter", "ctrl+c"), "close", "Back to the composer"),
)

_SHORT_NAMES = {
    "slash": "/",
    "plus": "+",
    "minus": "-",
    "escape": "Esc",
    "pageup": "PgUp",
    "pagedown": "PgDn",
}


def key_label(name: str) -> str:
    return _SHORT_NAMES.get(name, name.title() if name[1:] else name)


def key_for(action: str) -> str:
    return next(key_label(key.names[0]) for key in KEYS if key.action == action)
