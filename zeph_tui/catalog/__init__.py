"""What each model can do. Nothing outside this package reads meaning into a model's id."""

from zeph_tui.catalog.capabilities import Listing, ServerCapabilities
from zeph_tui.catalog.hosts import HOSTS, Host
from zeph_tui.catalog.ids import is_gateway_spelling, same_model
from zeph_tui.catalog.rows import ModelEntry, current_models, home_of
from zeph_tui.catalog.spec import ModelSpec, check_entry, spec_for, without_refused

__all__ = [
    "HOSTS",
    "Host",
    "Listing",
    "ModelEntry",
    "ModelSpec",
    "ServerCapabilities",
    "check_entry",
    "current_models",
    "home_of",
    "is_gateway_spelling",
    "same_model",
    "spec_for",
    "without_refused",
]
