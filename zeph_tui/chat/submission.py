"""What a front end hands to a session, and making that from what the user typed."""

from collections.abc import Sequence
from typing import NamedTuple

from zeph_tui.base.messages import Attachment
from zeph_tui.base.questions import User
from zeph_tui.chat.turn import Turn
from zeph_tui.project.attachments import Prompt, attach
from zeph_tui.project.project import Project
from zeph_tui.project.templates import Template
from zeph_tui.reasoning.levels import spoken
from zeph_tui.tools.mcp.resources import Mention, split_mentions, with_resources
from zeph_tui.tools.mcp.server import Server
from zeph_tui.tools.session import SessionTools


class Submission(NamedTuple):
    """Without a level or a model of its own, it gets those in force when its turn comes."""

    prompt: Prompt
    typed: str = ""  # With its pastes folded.
    level: str = ""
    model: str = ""
    template: Template | None = None  # It has filled the prompt, and may choose the rest.
    beside: Turn | None = None  # The turn whose prompt this is an edit of.
    ready: tuple[Attachment, ...] = ()  # The files that `typed` would not bring again.
    resources: Sequence[Mention] = ()  # Those of MCP servers that have yet to be read.
    quoting: tuple[Template, str] | None = None  # With its words, if it has commands to run.
    steers: bool = True  # Whether a job that is under way hears it at its next step.
    may_clarify: bool = True
    is_budgeted: bool = False  # Its caller holds it to the spending limits, and counts it.

    @property
    def as_typed(self) -> str:
        if self.template:
            return f"/{self.template.name} {self.typed}".rstrip()
        return f"/{spoken(self.level)} {self.typed}" if self.level.isalpha() else self.typed

    @property
    def is_complete(self) -> bool:
        return not (self.resources or self.quoting)

    async def with_outputs(self, tools: SessionTools, user: User) -> "Submission":
        """Run its template's commands, each with permission. A refusal is a UserError."""
        if not self.quoting:
            return self
        template, words = self.quoting
        outputs = {
            line: await tools.output_of(line, f"/{template.name}", user)
            for line in template.commands(words)
        }
        prompt = Prompt(template.filled(words, outputs), self.prompt.attachments)
        return self._replace(prompt=prompt, quoting=None)

    async def with_resources(self, user: User) -> "Submission":
        prompt = await with_resources(self.prompt, self.resources, user)
        return self._replace(prompt=prompt, resources=())


def compose(
    typed: str,
    text: str,
    project: Project,
    servers: Sequence[Server],
    *,
    template: Template | None = None,
    named: Sequence[str] = (),
    ready: Sequence[Attachment] = (),
    beside: Turn | None = None,
    encoding: str | None = None,
) -> tuple[Submission, tuple[str, ...]]:
    """Return a submission with the files that it names, and what the user should hear of them.

    `text` is `typed` with whatever was pasted or piped. That is data, so an @ in it names no file.
    """
    notices: tuple[str, ...] = ()
    authors: dict[str, str] = {}
    quoting = (template, text) if template and template.commands(text) else None
    if template:
        added = template.mentions(typed, project)
        if template.project:
            authors = dict.fromkeys(added, f"The project's template {template.name}")
        text, named = template.filled(text), [*added, *named]
        notices = template.warnings
    words, resources = split_mentions(typed, servers)
    earlier = Prompt(beside.prompt, beside.attachments) if beside else None
    attached = attach(
        words, project, earlier, named=named, authors=authors, ready=ready, encoding=encoding
    )
    # No provider takes a message with no text, and `-f PATH` alone is `@PATH` alone.
    prompt = Prompt(text or " ".join(f"@{name}" for name in named), attached.files)
    submission = Submission(
        prompt, typed, template=template, beside=beside, ready=tuple(ready), resources=resources
    )
    return submission._replace(quoting=quoting), (*notices, *attached.notices)
