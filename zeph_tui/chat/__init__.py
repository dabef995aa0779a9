"""A chat, with no interface: what is selected, and turns from prompt to reply."""

from zeph_tui.chat.selection import Selection
from zeph_tui.chat.session import Session
from zeph_tui.chat.turn import Turn

__all__ = ["Selection", "Session", "Turn"]
