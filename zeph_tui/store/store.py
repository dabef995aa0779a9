"""The one thread that touches the database, so that saving never holds up the screen."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from zeph_tui.base.errors import UserError

if TYPE_CHECKING:
    from sqlite3 import Connection

    from zeph_tui.store.database import Database

T = TypeVar("T")


class Store:
    """Work is done in the order given. Nothing is opened, or even imported, until there is some."""

    def __init__(self, file: Path, *, read_only: bool = False) -> None:
        self.file = file
        self.read_only = read_only
        self.is_failing = False
        self.warnings: list[str] = []
        self.on_warning: Callable[[], object] = lambda: None  # Called on the store's thread.
        self._is_closed = False
        self._untold_failure = ""
        self._pending_writes: dict[
            Hashable, tuple[Callable[[Connection], object], Callable[[], None]]
        ] = {}
        self._thread = ThreadPoolExecutor(1, "store")
        self._database: Database | None = None

    def ask(self, work: Callable[["Connection"], T], *, writes: bool = False) -> T:
        """Wait for an answer. A failure is the user's to hear of."""
        if writes and self.read_only:
            raise UserError("With --no-save, the history cannot be changed.")
        return self._thread.submit(self._answer, work, writes).result()

    def transact(self, work: Callable[["Connection"], T]) -> Future[T]:
        """Read and write as one step, after all earlier writes. --no-save does not prevent it."""

        def attempt() -> T:
            if self._pending_writes:
                self._flush()
            return self._answer(work, True)

        return self._thread.submit(attempt)

    def erase(self, work: Callable[["Connection"], object]) -> None:
        """Delete in the background. If `work` returns that it has, no trace stays in the file."""
        erased: list[object] = []

        def scrub() -> None:
            if erased[-1]:
                self._opened().scrub()

        self.write(lambda database: erased.append(work(database)), owner=work, after=scrub)

    def read_ahead(self, work: Callable[["Connection"], object]) -> None:
        """Read in the background. A failure shows only if the same is later asked for."""
        self._thread.submit(self._answer, work, False)

    def write(
        self,
        work: Callable[["Connection"], object],
        *,
        owner: Hashable = None,
        before: Callable[[], None] = lambda: None,
        after: Callable[[], None] = lambda: None,
    ) -> Future[bool]:
        """Write in the background. `before` always runs, and `after` once it is committed.

        An owner's last write, if it fails, is tried again with each later write and at the end.
        """

        def attempt() -> bool:
            before()
            self._pending_writes.pop(owner, None)
            self._pending_writes[owner] = (work, after)
            self._flush()
            self._pending_writes.pop(None, None)
            return owner not in self._pending_writes

        return self._thread.submit(attempt)

    def pop_warnings(self) -> list[str]:
        """A failure to save is told as it stands now: mended, still being tried, or for good."""
        warnings = [self.warnings.pop(0) for _ in range(len(self.warnings))]
        failure, self._untold_failure = self._untold_failure, ""
        if failure and self.is_failing:
            outlook = "" if self._is_closed else " Saving is tried again until you quit."
            warnings.append(f"Not saved: {failure}.{outlook}")
        return warnings

    def close(self) -> None:
        """Finish what is waiting, and close the file."""
        if not self._is_closed:
            self._is_closed = True
            self._thread.submit(self._finish)
            self._thread.shutdown()

    def _answer(self, work: Callable[["Connection"], T], writes: bool) -> T:
        from zeph_tui.store.database import Unavailable

        try:
            return self._opened().run(work, writes=writes)
        except Unavailable as error:
            raise UserError(f"The history cannot be used: {error}.") from None

    def _flush(self) -> None:
        from zeph_tui.store.database import Unavailable

        for owner, (work, after) in reversed(list(self._pending_writes.items())):
            try:
                self._opened().run(work, writes=True)
            except Exception as error:  # Even a bug of ours must not end the chat, or pass unseen.
                cause = error if isinstance(error, Unavailable) else type(error).__name__
                if not self.is_failing:
                    self.is_failing, self._untold_failure = True, str(cause)
                    self.on_warning()
                return
            del self._pending_writes[owner]
            after()
        self.is_failing = False

    def _finish(self) -> None:
        if self._pending_writes:
            self._flush()
        if self._database:
            self._database.close()

    def _opened(self) -> "Database":
        from zeph_tui.store.database import Database

        self._database = self._database or Database(self.file, self.warn, read_only=self.read_only)
        return self._database

    def warn(self, text: str) -> None:
        self.warnings.append(text)
        self.on_warning()
