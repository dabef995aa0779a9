"""A message that waits for the reply before it."""

from typing import NamedTuple

from zeph_tui.base.messages import Attachment
from zeph_tui.chat.turn import Turn
from zeph_tui.project.attachments import Prompt
from zeph_tui.project.templates import Template
from zeph_tui.reasoning.levels import spoken


class Queued(NamedTuple):
    """Without a level or a model of its own, it gets those in force when its turn comes."""

    prompt: Prompt
    typed: str  # With its pastes folded.
    level: str = ""
    beside: Turn | None = None  # The turn whose prompt this is an edit of.
    model: str = ""
    template: Template | None = None  # It has filled the prompt, and may choose the rest.
    ready: tuple[Attachment, ...] = ()  # The files that `typed` would not bring again.

    @property
    def as_typed(self) -> str:
        if self.template:
            return f"/{self.template.name} {self.typed}".rstrip()
        return f"/{spoken(self.level)} {self.typed}" if self.level.isalpha() else self.typed
