"""What triage has learned from this user: examples, and thresholds. Neither leaves the machine."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, cast

from zeph_tui.base.errors import UserError
from zeph_tui.config.files import data_folder, recall_json, remember_json
from zeph_tui.store.redaction import without_keys
from zeph_tui.store.store import Store

if TYPE_CHECKING:
    from sqlite3 import Connection

    from zeph_tui.store.examples import ExampleRow
    from zeph_tui.triage.examples import ExampleIndex, Outcome, Source


# For each threshold: the least and the most that it may be moved by.
_BOUNDS = {"vagueness": (0.0, 0.4), "hard": (-0.25, 0.0)}
_SKIPPED, _ANSWERED, _TOO_LOW, _TOO_HIGH = 0.05, -0.02, -0.03, 0.02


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

        self._store.write(save, owner=(source, chat, key))

    def forget(self, chat: str, source: "Source", key: str) -> None:
        from zeph_tui.store import examples

        def forget(database: "Connection") -> None:
            examples.forget(database, f"{source} {chat} {key}")
            self._reload(database)

        self._store.write(forget, owner=(source, chat, key))

    def reset(self) -> int:
        """Forget them all, and return how many were in use."""
        from zeph_tui.store import examples
        from zeph_tui.store.first_tries import forget_first_tries

        count, _ = self._store.ask(examples.version)
        if count or (self._store.file.exists() and not self._store.read_only):
            self._store.ask(examples.forget_all, writes=True)
            self._store.ask(forget_first_tries, writes=True)
            self._store.erase(lambda _: count)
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


class LearnedThresholds:
    def __init__(self) -> None:
        self._file = data_folder() / "triage.json"
        self._shifts: dict[str, float] | None = None

    def shift(self, name: str) -> float:
        self._shifts = self._read() if self._shifts is None else self._shifts
        return self._shifts[name]

    def note_questions(self, *, skipped: bool) -> None:
        self._move("vagueness", _SKIPPED if skipped else _ANSWERED)

    def note_retry(self, *, higher: bool) -> None:
        self._move("hard", _TOO_LOW if higher else _TOO_HIGH)

    def reset(self) -> None:
        self._shifts = dict.fromkeys(_BOUNDS, 0.0)
        if self._file.exists():
            remember_json(self._file, self._shifts)

    def _move(self, name: str, step: float) -> None:
        shifts = self._shifts = self._read()  # Another window may have moved them.
        if (moved := _within(name, shifts[name] + step)) != shifts[name]:
            shifts[name] = moved
            remember_json(self._file, shifts)

    def _read(self) -> dict[str, float]:
        stored = recall_json(self._file)
        return {name: _within(name, stored.get(name)) for name in _BOUNDS}


def _within(name: str, shift: object) -> float:
    low, high = _BOUNDS[name]
    return round(max(low, min(shift, high)), 2) if isinstance(shift, float) else 0.0
