"""A terminal chat client for reasoning models.

The names in `__all__` are public, as are those of `zeph_tui.reasoning`. They load on first use.
"""

__version__ = "0.2.0"
__all__ = ["Chat", "Error", "Event", "ProviderError", "Reply", "UsageError", "ask"]

TYPE_CHECKING = False  # To import typing would take longer than all the rest.
if TYPE_CHECKING:
    from zeph_tui.api import Chat, Error, Event, ProviderError, Reply, UsageError, ask
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from zeph_tui import api

        return getattr(api, name)

    def __dir__():
        return sorted({*globals(), *__all__})
