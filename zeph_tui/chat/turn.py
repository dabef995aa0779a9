"""One prompt and its reply, as it grows."""

import time
from dataclasses import dataclass, field

from zeph_tui.catalog import same_model
from zeph_tui.chat.selection import Selection
from zeph_tui.providers.events import Event, ServedBy, Stop, StopReason, Text, Thinking, Usage
from zeph_tui.providers.request import Request, Sealed
from zeph_tui.text import encodable, one_line


@dataclass(eq=False)
class Turn:
    prompt: str
    selection: Selection
    level: str = ""  # Asked for this message alone.
    system: str = ""
    is_loading: bool = False  # It waits for the embedded model to load.
    instead: str | None = None  # The nearest choice to a refused one; "" if none is left.
    request: Request | None = None
    thinking_parts: list[str] = field(default_factory=list)
    text_parts: list[str] = field(default_factory=list)
    sealed: Sealed | None = None
    stand_in: str = ""  # The model that answered, if the server names another than was asked.
    usage: Usage = field(default_factory=Usage)
    stop: StopReason | None = None
    detail: str = ""  # Why it stopped, if the server or the network said.
    warnings: list[str] = field(default_factory=list)
    first_token_seconds: float | None = None
    first_word_seconds: float | None = None
    total_seconds: float | None = None
    _began: float = field(default_factory=time.monotonic)

    @property
    def text(self) -> str:
        return "".join(self.text_parts)

    @property
    def thinking(self) -> str:
        return "".join(self.thinking_parts).rstrip()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    @property
    def ended(self) -> bool:
        return self.total_seconds is not None

    @property
    def left_out(self) -> bool:
        """A prompt that failed stays out of the history, or every later request might fail too."""
        return self.stop in ("error", "refusal") and not self.text.strip()

    @property
    def problem(self) -> str:
        """A sentence on why this is not a whole answer, or "" if it is one."""
        because = f" ({self.detail})" if self.detail else ""
        match self.stop:
            case "error":
                return self.detail
            case "cancelled":
                return "Stopped."
            case "refusal":
                return f"The model refused{because}."
            case "length" if self.text_parts:
                return f"The reply was cut at the output limit{because}."
            case "length":
                return (
                    f"Thinking used up the output limit and left no answer{because}. "
                    "Lower the effort, or raise max_tokens in the config."
                )
        return ""

    def warn(self, text: str) -> None:
        if text and text not in self.warnings:
            self.warnings.append(text)

    def restart_clock(self) -> None:
        """Time the reply from now, so that loading an SDK does not count as the model's wait."""
        self._began = time.monotonic()

    def take(self, event: Event) -> None:
        match event:
            case Text(text):
                if self._append(self.text_parts, text) and self.first_word_seconds is None:
                    self.first_word_seconds = self.elapsed
            case Thinking(text):
                self._append(self.thinking_parts, text)
            case Usage():
                self.usage = event
            case ServedBy(model) if not same_model(model, self.selection.model):
                self.stand_in = one_line(model, 80) or self.stand_in
            case Stop("end") if not self.text.strip():
                self.stop, self.detail = "error", "The model ended its reply without an answer."
            case Stop(reason, detail, items):
                self.stop, self.detail = reason, one_line(detail, 400)
                if items and self.request:
                    self.sealed = Sealed(items, self.request.digest)

    def end(self, stop: StopReason, detail: str = "") -> None:
        """Close the turn. If the server already ended the reply, its reason stands."""
        if self.ended:
            return
        if self.stop is None:
            self.stop, self.detail = stop, detail
        self.total_seconds = self.elapsed
        # Each request holds the whole history, so keeping them all would grow quadratically.
        self.request = None

    def _append(self, parts: list[str], piece: str) -> bool:
        # Templates often open with a line break. Spaces stay: they may be indentation.
        piece = encodable(piece if parts else piece.lstrip("\r\n"))
        if not piece:
            return False
        parts.append(piece)
        if self.first_token_seconds is None:
            self.first_token_seconds = self.elapsed
        return True
