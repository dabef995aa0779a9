"""The user's config and a workspace's, and the providers that they add up to."""

from zeph_tui.config.loading import load_settings, load_workspace
from zeph_tui.config.providers import Provider, providers_from
from zeph_tui.config.schema import Settings, Workspace

__all__ = ["Provider", "Settings", "Workspace", "load_settings", "load_workspace", "providers_from"]
