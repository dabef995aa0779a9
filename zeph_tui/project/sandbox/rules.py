"""What one confined command may do, in terms that both kinds of sandbox can carry out.

A program that meets a rule sees only an ordinary error, so the model is told which rule it was.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from zeph_tui.project.access import is_within
from zeph_tui.project.sandbox.mount import Mount
from zeph_tui.project.shell import ShellCommand

_WRITING = (
    *("read-only file system", "read-only filesystem", "readonly database", "resource busy"),
    *("erofs", "ebusy"),
)
_REFUSED = ("operation not permitted", "cannot connect to the docker", "eperm")
_FAILED = ("could not", "couldn't", "failed to", "unable to", "cannot")
_NETWORK = (
    *("network is unreachable", "connection refused", "no route to host", "dns error"),
    *("name resolution", "name or service not known"),
    *(f"{failed} {verb}" for failed in _FAILED for verb in ("resolve", "connect")),
    *("enetunreach", "econnrefused", "enotfound", "eai_again"),
)
_NETWORK_COMMAND = r"https?://|\b(?:curl|wget|ssh|scp|nc|ping)\s"  # These may fail without a word.
_WAY_OUT = "If it is needed, run it again with unconfined set to true, which asks the user."


class Scratch(NamedTuple):
    """A chat's private folder on the host. A command can write only to `temporary`."""

    folder: Path

    @property
    def temporary(self) -> Path:
        return self.folder / "tmp"

    @property
    def empty_folder(self) -> Path:
        return self.folder / "empty"

    @property
    def blank_file(self) -> Path:
        return self.folder / "blank"


class Rules(NamedTuple):
    """All paths are real and exist. Whatever is not named can be read, and not written."""

    folder: Path  # Where the command starts.
    scratch: Scratch
    writable: Sequence[Path] = ()
    read_only: Sequence[Path] = ()  # Within what is writable.
    hidden: Sequence[Path] = ()
    needed: Sequence[Path] = ()  # These stay in sight even if they are in the host's /tmp.
    stand_ins: Mapping[Path, Path] = {}  # Files that are shown in place of others, if possible.
    network: bool = False
    loopback: Sequence[str] = ()  # A program that enters the chat's own network.
    mount: Mount | None = None  # A copy, in which the paths above may lie.
    shown: Sequence[Path] = ()  # These can be read, though they are in a hidden folder.

    def seen(self, path: Path) -> Path:
        return self.mount.seen(path) if self.mount else path

    @property
    def pinned(self) -> list[Path]:
        """Return the folders that must not be renamed, or a file could slip out of its rule."""
        inside = tuple(os.path.join(place, "") for place in self.writable)  # noqa: PTH118
        guarded = (path for path in (*self.read_only, *self.hidden) if str(path).startswith(inside))
        above = {folder for path in guarded for folder in path.parents}
        fixed = {*self.writable, *self.read_only}
        return sorted(
            folder
            for folder in above - fixed
            if is_within(folder, self.writable) and not is_within(folder, self.read_only)
        )


def outermost(paths: Iterable[Path]) -> list[Path]:
    """Leave out each path that lies within another."""
    kept: list[Path] = []
    for path in sorted(set(paths)):
        if not (kept and is_within(path, kept[-1:])):
            kept.append(path)
    return kept


def explanation(command: ShellCommand, rules: Rules, *, is_project_writable: bool) -> str:
    """Return a note if the command seems to have met one of the sandbox's rules, else ""."""
    reasons = " ".join(_reasons(command, rules, is_project_writable))
    way_out = "" if rules.mount else f" {_WAY_OUT}"
    return f"[Sandbox: {reasons}{way_out}]" if reasons else ""


def _reasons(command: ShellCommand, rules: Rules, is_project_writable: bool) -> Iterator[str]:
    output, has_failed = command.output.lower(), command.status != 0
    is_refused = _says(output, _REFUSED)  # Seatbelt says this of everything.
    if is_refused or _says(output, _WRITING):
        if is_project_writable:
            yield (
                "Only the project and $TMPDIR can be written. In the project, .git, secret files, "
                "files that make programs run, and what is too large for a checkpoint cannot be "
                "changed or moved."
            )
        else:
            yield "The project is read-only here, and only $TMPDIR can be written."
        if rules.mount:
            yield "This is a copy of the project, whose dependencies may be read-only."
    if is_refused:
        yield "Unix sockets are closed."
    needs_network = has_failed and re.search(_NETWORK_COMMAND, command.line)
    if not rules.network and (needs_network or _says(output, _NETWORK)):
        yield (
            "There is no network. Only a server that is running in this chat's sandbox can be "
            "reached, once it has started to listen."
        )
    if named := [str(rules.seen(path)) for path in rules.hidden if _names(command.line, path)]:
        yield f"Hidden, since it may hold secrets: {', '.join(named[:5])}."


def _says(output: str, phrases: Iterable[str]) -> bool:
    """One regular expression for them all would hold up the keys for 40 ms after a long output."""
    return any(phrase in output and re.search(rf"\b{phrase}\b", output) for phrase in phrases)


def _names(line: str, path: Path) -> bool:
    """A plain word such as `gh` names a path only after its folder."""
    name = path.name if "." in path.name else f"{path.parent.name}/{path.name}"
    return name in line and bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])", line))
