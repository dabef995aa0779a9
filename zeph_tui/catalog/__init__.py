"""What each model can do. Nothing outside this package reads meaning into a model's id."""

from zeph_tui.catalog.hosts import HOSTS, Host
from zeph_tui.catalog.ids import is_gateway_spelling, same_model
from zeph_tui.catalog.refusals import without_refused
from zeph_tui.catalog.rows import ModelEntry, current_models, home_of
from zeph_tui.catalog.spec import ModelSpec, check_entry, spec_for
from zeph_tui.catalog.stated import Listing, Stated

__all__ = [
    "HOSTS",
    "Host",
    "Listing",
    "ModelEntry",
    "ModelSpec",
    "Stated",
    "check_entry",
    "current_models",
    "home_of",
    "is_gateway_spelling",
    "same_model",
    "spec_for",
    "without_refused",
]
