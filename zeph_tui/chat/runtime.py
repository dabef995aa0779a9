"""What every chat of a process shares."""

from dataclasses import replace

from zeph_tui.chat.consent import Consents
from zeph_tui.chat.costs.spending import SpendingGuard
from zeph_tui.chat.optional_fields import OptionalFields
from zeph_tui.chat.triage.triager import Triager
from zeph_tui.discovery.cache import forget_open_tags
from zeph_tui.locales import ENGLISH, label
from zeph_tui.selection.connector import Connector
from zeph_tui.selection.launch import Launch
from zeph_tui.selection.registry import ProviderRegistry
from zeph_tui.store.store import Store
from zeph_tui.tools.registry import ToolRegistry


class Runtime:
    """It knows nothing of the sessions that it is handed to."""

    def __init__(self, launch: Launch, providers: ProviderRegistry, store: Store) -> None:
        flags = launch.flags
        self.launch = launch
        self.providers = providers
        self.store = store
        self.connector = Connector(providers)
        self.consents = Consents(saves=not flags.no_save)
        self.optional_fields = OptionalFields()
        self.triager = Triager(launch, store, lambda: providers.secrets, self.optional_fields)
        self.spending = SpendingGuard(launch.settings.spending, store)
        self.tools = ToolRegistry(
            launch.settings,
            folder=launch.folder,
            mode=flags.mode,
            tools=flags.tools,
            allow=flags.allow,
            mcp_config=flags.mcp_config,
            secrets=lambda: providers.secrets,
        )
        self.words = ENGLISH  # The app sets the user's language.

    def forget_observations(self) -> list[str]:
        """Drop every refusal, and have every server asked again. Return what is back on offer."""
        back = []
        self.providers.refusals.forget()
        self.providers.not_honoured.forget()
        self.optional_fields.forget()
        forget_open_tags()
        self.connector.listings.forget()
        for provider in self.providers:
            for model, choices in provider.refused.items():
                back.append(f"{', '.join(map(label, dict.fromkeys(choices)))} on {model}")
            stale = replace(provider.listing, asked_at=0, asked_about=())
            self.providers.update(replace(provider, refused={}, listing=stale))
        return list(dict.fromkeys(back))

    def close(self) -> None:
        """Stop the embedded model, and finish saving."""
        self.connector.close()
        self.store.close()
