"""The user's config file, and the providers that it and the flags add up to."""

from zeph_tui.config.loading import load_settings
from zeph_tui.config.providers import Provider, providers_from
from zeph_tui.config.schema import Settings

__all__ = ["Provider", "Settings", "load_settings", "providers_from"]
