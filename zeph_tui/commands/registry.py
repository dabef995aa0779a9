"""What a command is, which typed lines are commands, and how a line completes and runs one."""

import re
from collections.abc import Callable, Iterable, Iterator

from zeph_tui.base.errors import UserError
from zeph_tui.base.frozen import frozen
from zeph_tui.chat.session import Session
from zeph_tui.chat.submission import Submission
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.matching import best_first

_LONG_NAME = 8
# A first word with a second slash or a dot is a path, and so the start of a message.
_SLASH_LINE = re.compile(r"/(?!\s)(?P<name>[\w?-]*)(?P<space>\s+|\Z)(?P<argument>.*)", re.DOTALL)
# One more slash before what looks like a command makes it a message. A `// comment` keeps both.
_ESCAPED = re.compile(r"//+(?:[\w?-]+(?:\s.*)?)?|!!.*", re.DOTALL)
# `![` begins an image in Markdown, and `[ -f x ]` or a folded paste may follow a `!`.
_SHELL_LINE = re.compile(r"!(?!!|\[[^\]]*\][(\[])")


@frozen
class Suggestion:
    """A row of the palette. `text` is what choosing it puts in the composer."""

    text: str
    label: str
    note: str = ""
    command: str = ""  # The one that it names, for showing its key.


@frozen
class Command:
    name: str
    help: str
    run: Callable[[Frontend, str], None]
    argument: str = ""  # In brackets if optional, with … if it repeats; empty if it takes none.
    aliases: tuple[str, ...] = ()
    key: str = ""  # By default; several are separated by spaces. It runs with no argument.
    works_anywhere: bool = False  # Its key works while the picker or a comparison is open too.
    complete: Callable[[Session], Iterable[tuple[str, str]]] | None = None  # Words with notes.
    complete_rest: Callable[[Session, str], list[str]] | None = None  # After the first word.
    applies: Callable[[Session], bool] | None = None  # The palette hides it otherwise.
    preview: Callable[[Frontend, str], None] | None = None  # Of a highlighted argument; "" ends it.
    message: Callable[[Session, str], Submission] | None = None  # What it sends for an argument.

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *self.aliases)

    @property
    def runs_alone(self) -> bool:
        """Whether it needs no argument, and so can be given a key."""
        return self.argument[:1] in ("", "[")

    @property
    def usage(self) -> str:
        return f"/{self.name} {self.argument}".rstrip()


def has_turns(session: Session) -> bool:
    return bool(session.turns)


class Registry:
    def __init__(
        self, commands: Iterable[Command], templates: Callable[[Session], Iterable[Command]]
    ) -> None:
        """`templates` lists the commands that a chat's prompt files and MCP servers add."""
        self._templates = templates
        self._commands = tuple(commands)
        self._by_name = {name: command for command in self._commands for name in command.names}

    def __iter__(self) -> Iterator[Command]:
        return iter(self._commands)

    def __getitem__(self, name: str) -> Command:
        return self._by_name[name]

    def named_by(self, session: Session, line: str) -> Command | None:
        """A template never stands in for a built-in command."""
        if not (parts := _SLASH_LINE.fullmatch(line.strip())):
            return None
        name = parts["name"].lower()
        if command := self._by_name.get(name):
            return command
        return next((c for c in self._templates(session) if c.name == name), None)

    def message_of(self, session: Session, line: str) -> Submission | None:
        """Return what a command would send, without its files. None if it sends no message."""
        command, parts = self.named_by(session, line), _SLASH_LINE.fullmatch(line.strip())
        if not (command and command.message and parts):
            return None
        return command.message(session, parts["argument"])

    def submit(self, frontend: Frontend, line: str) -> None:
        """Run a command line."""
        if not (parts := _SLASH_LINE.fullmatch(line.strip())):
            frontend.run_shell(line.removeprefix("!"))
            return
        (name, _, argument), command = parts.groups(), self.named_by(frontend.session, line)
        if command is None:
            known = [*self._by_name, *(c.name for c in self._templates(frontend.session))]
            raise UserError(
                f"/{name[:40]} is not a command.{_spelling_hint(name, known)} "
                "/help lists them, and a message that starts with // is sent with one slash."
            )
        if argument and not command.argument:
            raise UserError(f"/{command.name} takes no argument.")
        command.run(frontend, argument)

    def suggest(self, session: Session, line: str) -> list[Suggestion]:
        """Return the completions of a line, best first."""
        if "\n" in line or not (parts := _SLASH_LINE.fullmatch(line)):
            return []
        name, space, typed = parts.groups()
        if not space:
            return self._suggest_commands(session, name)
        command = self._by_name.get(name.lower())
        if command is None or command.complete is None:
            return []
        first, space, rest = typed.partition(" ")
        if space and command.complete_rest:
            ends = command.complete_rest(session, rest)
            return [Suggestion(f"/{name} {first} {end}", end) for end in ends]
        done = typed[: typed.rfind(" ") + 1] if "…" in command.argument else ""
        options = (option for option in command.complete(session) if option[0] not in done.split())
        found = best_first(typed.removeprefix(done), options, lambda option: option[:1])
        return [Suggestion(f"/{name} {done}{word}", word.rstrip(), note) for word, note in found]

    def preview(self, frontend: Frontend, line: str) -> None:
        """Preview a highlighted line, and end the preview of any other command."""
        parts = _SLASH_LINE.fullmatch(line)
        name, _, argument = parts.groups() if parts else ("", "", "")
        for command in self._commands:
            if command.preview:
                command.preview(frontend, argument if name.lower() in command.names else "")

    def _suggest_commands(self, session: Session, typed: str) -> list[Suggestion]:
        usable = [c for c in self._commands if c.applies is None or c.applies(session)]
        usable += (c for c in self._templates(session) if c.name not in self._by_name)
        return [
            Suggestion(f"/{c.name}" + (" " if c.argument else ""), c.usage, c.help, c.name)
            for c in best_first(typed, usable, lambda command: command.names)
        ]


def _spelling_hint(name: str, known: list[str]) -> str:
    """Suggest a command that is one typo away, or two in a long name."""
    from rapidfuzz import distance, process

    max_edits = 1 if len(name) < _LONG_NAME else 2
    found = process.extractOne(
        name.lower()[:80], known, scorer=distance.OSA.distance, score_cutoff=max_edits
    )
    return f" Did you mean /{found[0]}?" if found and len(name) > 2 else ""


def is_shell_line(line: str) -> bool:
    return bool(_SHELL_LINE.match(line))


def is_command_line(line: str) -> bool:
    return is_shell_line(line) or _SLASH_LINE.fullmatch(line.strip()) is not None


def message_in(line: str) -> str:
    """Return the prompt of a line that is no command. `//` and `!!` send one mark."""
    return line[1:] if _ESCAPED.fullmatch(line) else line


def as_message(prompt: str) -> str:
    """Return what to type to send a prompt that may look like a command."""
    if is_shell_line(prompt) or _ESCAPED.fullmatch(prompt):
        return prompt[0] + prompt
    return f"/{prompt.strip()}" if is_command_line(prompt) else prompt
