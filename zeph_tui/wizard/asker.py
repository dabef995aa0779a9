"""What the wizard needs from a screen."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple, Protocol, TypeVar

T = TypeVar("T")


class Back(Exception):
    """The user wants the step before."""


class Option(NamedTuple):
    value: str
    label: str
    note: str = ""


class Asker(Protocol):
    """Each question may raise Back. `read` returns the answer to keep, or raises ValueError."""

    def recap(self, lines: Sequence[tuple[str, str]]) -> None: ...

    async def choose(
        self,
        title: str,
        options: Sequence[Option],
        *,
        default: str = "",
        read: Callable[[str], str] | None = None,
    ) -> str:
        """With `read`, text that is no option may be typed."""

    async def type_in(
        self, title: str, read: Callable[[str], str], *, default: str = "", hidden: bool = False
    ) -> str: ...

    async def wait(self, title: str, work: Awaitable[T]) -> T: ...

    def progress(self, done: int, total: int) -> None: ...
