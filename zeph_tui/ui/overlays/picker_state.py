"""What the picker lists and would choose. No drawing."""

from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus

from zeph_tui.base.errors import UserError
from zeph_tui.chat.session import Session
from zeph_tui.commands.matching import Search
from zeph_tui.config.providers import Provider
from zeph_tui.reasoning import normalize_selection
from zeph_tui.reasoning.levels import AUTO
from zeph_tui.selection.selection import Selection
from zeph_tui.store.history import recent_models


class PickerState:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._wanted: str | None = None  # Set once the user moves the effort.
        self.query = ""
        self.rows: list[tuple[Provider, str]] = []
        self.index = 0
        self._recent: list[tuple[str, str]] = []
        if session.store.file.exists():
            with suppress(UserError):  # The list is as good without them.
                self._recent = session.store.ask(recent_models)
        self.reload()

    def reload(self) -> None:
        """List what servers have said since, and keep the highlight where it is."""
        highlighted = [(provider.name, model) for provider, model in self.rows[self.index :][:1]]
        self.current = self.session.selection
        providers = self.session.providers
        recent = [(providers.by_name.get(name), model) for name, model in self._recent]
        # An address from a flag may be another server's than last time.
        first = [(p, m) for p, m in recent if p and m and (p.lists(m) or not p.for_this_run)]
        rest = providers.models(self.current.provider, self.current.model)
        by_name = {(provider.name, model): (provider, model) for provider, model in [*first, *rest]}
        keyless = {provider.name for provider in providers if not provider.has_key}
        self._search = Search(
            by_name.values(), lambda row: [row[1], row[0].name], lambda row: row[0].name in keyless
        )
        self._names = by_name.keys()
        self.filter(self.query)
        self._highlight(highlighted)

    def filter(self, query: str) -> None:
        """Keep the models that match. The text itself comes last, as an id to use anyway."""
        self.query, self.index = query, 0
        self.rows = self._search.best_first(query)
        here, typed = self.current.provider, query.strip()
        # Enter alone must not send the chat away from the server that the user named.
        awaits_id = not self.current.model and (here.configured or here.host.self_hosted)
        own = [row for row in self.rows if row[0].name == here.name]
        if awaits_id:
            self.rows = own + [row for row in self.rows if typed and row[0].name != here.name]
        is_id = typed and (" " not in typed or here.is_embedded)
        if is_id and (here.name, typed) not in self._names:
            self.rows.insert(len(own if awaits_id else self.rows), (here, typed))
        if not typed:
            self._highlight([(here.name, self.current.model)])

    def _highlight(self, wanted: list[tuple[str, str]]) -> None:
        places = (n for n, (p, model) in enumerate(self.rows) if (p.name, model) in wanted)
        self.index = next(places, self.index)

    @property
    def still_asking(self) -> list[str]:
        return list(
            filter(self.session.connector.listings.is_asking, self.session.providers.by_name)
        )

    def note(self, provider: Provider, model: str, *, names_key: bool) -> str:
        connector, row = self.session.connector, (provider.name, model)
        trouble = connector.listings.trouble.get(provider.name)
        in_use = (self.current.provider.name, self.current.model)
        notes = {
            "in_use": row == in_use,
            "recent": row in self._recent and row != in_use,
            "as_typed": row not in self._names,
            "needs" if names_key else "keyless": not provider.has_key,
            "not_answering": trouble and getattr(trouble, "status", 0) is None,
            "key_refused": self._is_refused(provider),
            "to_download": row in self._names and connector.must_download(provider, model),
        }
        words, key = self.session.words, provider.key_source
        said = [words(f"picker.{note}", key=key) for note, applies in notes.items() if applies]
        return " · ".join([provider.name, *said])

    def _is_refused(self, provider: Provider) -> bool:
        trouble = self.session.connector.listings.trouble.get(provider.name)
        return getattr(trouble, "status", 0) == HTTPStatus.UNAUTHORIZED

    @property
    def needs_key(self) -> bool:
        """Whether the highlighted provider has no key, or has refused the one that was pasted."""
        providers = [provider for provider, _ in self.rows[self.index :][:1]]
        return any(not p.has_key or (p.pasted_key and self._is_refused(p)) for p in providers)

    @property
    def accepts_key(self) -> bool:
        return self.needs_key or bool(self.rows and self.rows[self.index][0].pasted_key)

    def give_key(self, key: str) -> None:
        """Use a key for the highlighted provider, until the app ends."""
        provider = self.rows[self.index][0]
        unasked = replace(provider.listing, asked_at=0)  # Asking again tries the key.
        provider = replace(provider, pasted_key=key, listing=unasked)
        self.session.providers.update(provider)
        self.session.connector.listings.trouble.pop(provider.name, None)
        self.reload()
        self.session.refresh(provider)

    def move(self, rows: int) -> None:
        self.index = max(0, min(self.index + rows, len(self.rows) - 1))

    def shift_effort(self, direction: int) -> None:
        if self.rows and (stops := self.stops):
            at = stops.index(self.outcome[0].effective) + direction
            self._wanted = stops[max(0, min(at, len(stops) - 1))]

    @property
    def stops(self) -> list[str]:
        """The efforts that left and right move through on the highlighted model."""
        untouched = self._untouched[0]
        server_default = [""] if untouched.ladder and not untouched.without_pick().effective else []
        auto = [AUTO] if AUTO in (*untouched.spec.picks, untouched.effective) else []
        return server_default + untouched.ladder + auto

    @property
    def outcome(self) -> tuple[Selection, str]:
        """What Enter puts in force, which is also what is drawn, and any note on it."""
        selection, note = self._untouched
        if self._wanted == "" and "" in self.stops:
            return selection.without_pick(), ""
        if choice := normalize_selection(self._wanted, selection.spec.options):
            picked = selection.pick(choice)
            return picked, picked.replacement(self.current)
        return selection, note

    @property
    def _untouched(self) -> tuple[Selection, str]:
        return self.current.on_model(*self.rows[self.index])
