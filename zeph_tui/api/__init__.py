"""The Python API: `-p`, with keywords for its flags and objects for its JSON."""

from zeph_tui.api.chat import Chat, ask
from zeph_tui.api.results import Error, Event, ProviderError, Reply, UsageError

__all__ = ["Chat", "Error", "Event", "ProviderError", "Reply", "UsageError", "ask"]
