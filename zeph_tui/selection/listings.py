"""Asking servers about their models in the background, and how long a turn waits for that."""

import asyncio
import time
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace

from zeph_tui.base.concurrency import in_thread
from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.catalog.capabilities import Listing, ServerCapabilities
from zeph_tui.config.providers import KEY_COMMAND, Provider
from zeph_tui.discovery.cache import remember_listing
from zeph_tui.selection.registry import ProviderRegistry

# Under the promised 2 s.
WAIT_SECONDS = 1.8
# The catalog knows the model, but not which server is running it. A local one answers sooner.
_GLANCE_SECONDS = 0.4
_MAX_ASKED_ABOUT = 50


@dataclass(eq=False, repr=False)
class _Inquiry:
    task: asyncio.Task[None]
    answered: asyncio.Event
    deadline: float | None = None


class ListingRefresher:
    def __init__(self, providers: ProviderRegistry) -> None:
        self._providers = providers
        self._inquiries: dict[tuple[str, str], _Inquiry] = {}
        self.heard: set[str] = set()  # The providers that have answered in this run.
        self.trouble: dict[str, ProviderError | UserError] = {}

    def is_asking(self, name: str) -> bool:
        return any(n == name and not i.task.done() for (n, _), i in self._inquiries.items())

    def has_asked(self, name: str, model: str) -> bool:
        inquiry = self._inquiries.get((name, model))
        return bool(inquiry and inquiry.answered.is_set())

    def refresh(self, provider: Provider, model: str = "") -> None:
        """Start asking if the listing is old. No password manager is woken for that alone."""
        locked = provider.key_source == KEY_COMMAND and not provider.secret
        due = can_ask(provider) and not (locked or _is_fresh(provider))
        if due and not self.is_asking(provider.name):
            self._start(provider.name, model)

    async def about(self, provider: Provider, model: str, seconds: float | None = None) -> None:
        """Wait for the server's word on a model, or on any model, as long as that is worth it."""
        seconds = wait_seconds(provider, model) if seconds is None else seconds
        if not seconds:
            return
        # Neither of these waits is the server's.
        await load_client(provider)
        with suppress(UserError):
            await key_of(provider)
        inquiry = self._inquiries.get((provider.name, model))
        if inquiry is None or inquiry.task.cancelled():
            inquiry = self._start(provider.name, model)
        inquiry.deadline = inquiry.deadline or time.monotonic() + seconds
        with suppress(TimeoutError):
            async with asyncio.timeout(inquiry.deadline - time.monotonic()):
                await inquiry.answered.wait()

    async def whole_list(self, provider: Provider, model: str, seconds: float) -> None:
        """Ask now, and wait for the last page."""
        task = self._start(provider.name, model).task
        if not (await asyncio.wait([task], timeout=seconds))[0]:
            task.cancel()
            late = f"Its list of models did not arrive within {seconds:.0f} s. Check the address."
            self.trouble[provider.name] = ProviderError(late)

    def ask_again(self, name: str, model: str) -> None:
        self._inquiries.pop((name, model), None)

    def forget(self) -> None:
        for inquiry in self._inquiries.values():
            inquiry.task.cancel()
        self._inquiries.clear()

    async def aclose(self) -> None:
        tasks = [inquiry.task for inquiry in self._inquiries.values()]
        self.forget()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _start(self, name: str, model: str) -> _Inquiry:
        answered = asyncio.Event()
        inquiry = _Inquiry(asyncio.create_task(self._ask(name, model, answered)), answered)
        self._inquiries[name, model] = inquiry
        return inquiry

    async def _ask(self, name: str, model: str, answered: asyncio.Event) -> None:
        from zeph_tui.discovery.server import NotOffered
        from zeph_tui.discovery.survey import survey

        provider = self._providers[name]
        before, listing = provider.listing, Listing(provider.type)
        self.trouble.pop(name, None)
        try:
            key = await key_of(provider) if provider.has_key else ""
            try:
                async with aclosing(survey(provider, key, model)) as listings:
                    async for listing in listings:
                        self.heard |= {name} if listing.models else set()
                        self._publish(name, _merged(before, listing, whole=False))
                        if listing.about(model).thinks is not None or (
                            listing.models and not model
                        ):
                            answered.set()
            except NotOffered as error:
                self.trouble[name] = error  # That is an answer too, and is kept like one.
            unexplained = [model] if model and listing.about(model).thinks is None else []
            asked = dict.fromkeys(
                [*unexplained, *(before.asked_about if _is_fresh(provider) else ())]
            )
            listing = replace(
                _merged(before, listing, whole=not provider.is_embedded),
                asked_at=time.time(),
                asked_about=tuple(asked)[:_MAX_ASKED_ABOUT],
            )
            remember_listing(provider.identity, listing)
        except (ProviderError, UserError) as error:
            self.trouble[name] = error
            listing = self._providers[name].listing
            inquiry = self._inquiries.get((name, model))
            in_time = inquiry and time.monotonic() < (inquiry.deadline or float("inf"))
            if in_time and getattr(error, "status", None) in (None, 503):
                del self._inquiries[name, model]  # It is down or loading: the next turn asks again.
        except asyncio.CancelledError:
            if listing.models:  # A short run ends first. What it has heard spares the next a wait.
                remember_listing(provider.identity, _merged(before, listing, whole=False))
            raise
        finally:
            answered.set()
        # Watchers hear of the end as well, and by then this task no longer counts as asking.
        self._publish(name, listing)
        asyncio.get_running_loop().call_soon(lambda: self._providers.update(self._providers[name]))

    def _publish(self, name: str, listing: Listing) -> None:
        self._providers.update(replace(self._providers[name], listing=listing))


async def key_of(provider: Provider) -> str:
    """Return a provider's key. A password manager is waited for off the event loop."""
    if provider.key_source == KEY_COMMAND and not provider.secret:
        return await in_thread(provider.key)
    return provider.key()


def wait_seconds(provider: Provider, model: str) -> float:
    """Return how long a model's first turn should wait for its server's word."""
    if not can_ask(provider):
        return 0
    listing = provider.listing
    covered = listing.about(model) != ServerCapabilities() or model in {
        *listing.models,
        *listing.asked_about,
    }
    if _is_fresh(provider) and (covered if model else listing.models):
        return 0
    if not (model and provider.spec(model).known):
        return WAIT_SECONDS
    return _GLANCE_SECONDS if provider.host.self_hosted else 0


def can_ask(provider: Provider) -> bool:
    """The embedded model is asked when it is loaded, and a maker's API only with a key."""
    return not provider.is_embedded and (provider.has_key or bool(provider.entry.base_url))


def _is_fresh(provider: Provider) -> bool:
    return 0 <= time.time() - provider.listing.asked_at < provider.host.listing_seconds


def _merged(old: Listing, new: Listing, *, whole: bool) -> Listing:
    """Keep what was known where the new listing is silent, or has not yet got to."""
    if old.kind != new.kind or new.serves_any_id or (old.serves_any_id and new.models):
        return new
    said = {
        m: old.models.get(m, s) if s == ServerCapabilities() else s for m, s in new.models.items()
    }
    if whole:
        return replace(new, models=said)
    return replace(old, models=said | {m: s for m, s in old.models.items() if m not in said})


async def load_client(provider: Provider) -> None:
    """Import the HTTP stack without holding up the first frame, or the event loop."""

    def load() -> None:
        from zeph_tui.providers.transport.http import load_http

        load_http(provider.base_url())

    with suppress(UserError):  # A wrong address is the turn's error to report.
        await in_thread(load)
