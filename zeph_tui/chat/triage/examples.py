"""The user's own examples: kept in the chat database, and held in memory for scoring."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, cast

from zeph_tui.base.errors import UserError
from zeph_tui.store import Store
from zeph_tui.store.redaction import without_keys

if TYPE_CHECKING:
    from sqlite3 import Connection

    from zeph_tui.store.examples import ExampleRow
    from zeph_tui.triage.examples import ExampleIndex, Outcome, Source


class LearnedExamples:
    def __init__(self, store: Store, secrets: Callable[[], Collection[str]]) -> None:
        self._store = store
        self._secrets = secrets
        self._version = (0, 0.0)
        self.index: ExampleIndex | None = None  # Until `refresh` finds some.

    def refresh(self) -> None:
        """Catch up with the database, which another window may have changed. This waits."""
        with suppress(UserError):  # Saving reports a history that cannot be used.
            self._store.ask(self._reload)

    def learn(self, outcomes: Sequence["Outcome"], source: "Source") -> None:
        """Learn from outside any chat, and wait until that is saved."""
        from zeph_tui.store import examples

        rows = list(self._rows(outcomes[-examples.MAX_EXAMPLES :], source))
        self._store.ask(partial(examples.save, rows=rows), writes=True)

    def learn_from_chat(self, chat: str, outcome: "Outcome", source: "Source", key: str) -> None:
        from zeph_tui.store import examples

        def save(database: "Connection") -> None:
            (row,) = self._rows([outcome], source)
            examples.save(database, [row._replace(key=f"{source} {chat} {key}")], chat)
            self._reload(database)

        self._store.write(save)

    def forget(self, chat: str, source: "Source", key: str) -> None:
        from zeph_tui.store import examples

        def forget(database: "Connection") -> None:
            examples.forget(database, f"{source} {chat} {key}")
            self._reload(database)

        self._store.write(forget)

    def reset(self) -> int:
        """Forget them all, and return how many were in use."""
        from zeph_tui.store import examples

        count, _ = self._store.ask(examples.version)
        if count or (self._store.file.exists() and not self._store.read_only):
            self._store.ask(examples.forget_all, writes=True)
        self.refresh()
        return count

    def _rows(self, outcomes: Iterable["Outcome"], source: "Source") -> Iterable["ExampleRow"]:
        """Learning the same outcomes twice adds nothing, but a prompt may come twice in them."""
        from collections import Counter
        from hashlib import sha256

        from zeph_tui.store.examples import ExampleRow
        from zeph_tui.triage.complexity import example_from
        from zeph_tui.triage.examples import MARK_BYTES

        seen, secrets = Counter[str](), self._secrets()
        for outcome in outcomes:
            digest = sha256(ascii((outcome.prompt, outcome.history)).encode()).hexdigest()[:32]
            seen[digest] += 1
            clean = outcome._replace(
                prompt=without_keys(outcome.prompt, secrets),
                history=tuple(
                    s._replace(text=without_keys(s.text, secrets)) for s in outcome.history
                ),
            )
            excerpt, gain, _, marks, size, score = example_from(clean, source)
            key = f"{source} {digest} {seen[digest]}"
            yield ExampleRow(key, source, gain, score, size, excerpt, marks.to_bytes(MARK_BYTES))

    def _reload(self, database: "Connection") -> None:
        from zeph_tui.store import examples

        if (version := examples.version(database)) == self._version:
            return
        from zeph_tui.triage.examples import Example, ExampleIndex

        self._version = version
        self.index = ExampleIndex(
            Example(excerpt, gain, cast("Source", source), int.from_bytes(marks), size, score)
            for _, source, gain, score, size, excerpt, marks in examples.load(database)
        )
