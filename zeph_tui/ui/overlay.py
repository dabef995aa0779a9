"""A panel that takes the composer's place, and its keys, while it is open."""

from textual import events
from textual.widget import Widget


class Overlay(Widget):
    ALLOW_SELECT = False

    def take_key(self, event: events.Key) -> None:
        raise NotImplementedError

    def take_text(self, text: str) -> None:
        raise NotImplementedError

    def set_open(self, is_open: bool) -> None:
        self.display = is_open
        self.screen.query_one("Composer").set_class(is_open, "covered")


def retyped(text: str, event: events.Key) -> str:
    """Return a one-line field after a key."""
    if event.key == "backspace":
        return text[:-1]
    if event.key in ("ctrl+u", "ctrl+w"):
        return "" if event.key == "ctrl+u" else text[: text.rstrip().rfind(" ") + 1]
    return text + event.character if event.is_printable and event.character else text


def one_field(pasted: str) -> str:
    return "".join(filter(str.isprintable, pasted[:1000].replace("\n", " ")))
