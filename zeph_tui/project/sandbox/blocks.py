"""Telling the model what the sandbox blocked. A program sees only an ordinary error."""

import re
from collections.abc import Iterator
from pathlib import Path

from zeph_tui.project.sandbox.rules import Rules
from zeph_tui.project.shell import ShellCommand

_WRITING = r"(?i)read-only file ?system|readonly database|\bEROFS\b|resource busy|\bEBUSY\b"
_REFUSED = r"(?i)operation not permitted|\bEPERM\b|cannot connect to the docker"
_NETWORK = (
    r"(?i)network is unreachable|connection refused|name resolution|name or service not known"
    r"|(?:could not|couldn't|failed to|unable to|cannot) (?:resolve|connect)|dns error"
    r"|\b(?:ENETUNREACH|ECONNREFUSED|ENOTFOUND|EAI_AGAIN)\b|no route to host"
)
_NETWORK_COMMAND = r"https?://|\b(?:curl|wget|ssh|scp|nc|ping)\s"  # These may fail without a word.
_WAY_OUT = "If it is needed, run it again with unconfined set to true, which asks the user."


def explanation(command: ShellCommand, rules: Rules, *, is_project_writable: bool) -> str:
    """Return a note if the command seems to have met one of the sandbox's rules, else ""."""
    reasons = " ".join(_reasons(command, rules, is_project_writable))
    return f"[Sandbox: {reasons} {_WAY_OUT}]" if reasons else ""


def _reasons(command: ShellCommand, rules: Rules, is_project_writable: bool) -> Iterator[str]:
    output, has_failed = command.output, command.status != 0
    is_refused = re.search(_REFUSED, output)  # Seatbelt says this of everything.
    if is_refused or re.search(_WRITING, output):
        if is_project_writable:
            yield (
                "Only the project and $TMPDIR can be written. In the project, .git, secret files, "
                "files that make programs run, and what is too large for a checkpoint cannot be "
                "changed or moved."
            )
        else:
            yield "The project is read-only here, and only $TMPDIR can be written."
    if is_refused:
        yield "Unix sockets are closed."
    needs_network = has_failed and re.search(_NETWORK_COMMAND, command.line)
    if not rules.network and (needs_network or re.search(_NETWORK, output)):
        yield "There is no network, and servers outside the sandbox cannot be reached."
    if named := [str(path) for path in rules.hidden if _names(command.line, path)]:
        yield f"Hidden, since it may hold secrets: {', '.join(named[:5])}."


def _names(line: str, path: Path) -> bool:
    """A plain word such as `gh` names a path only after its folder."""
    name = path.name if "." in path.name else f"{path.parent.name}/{path.name}"
    return name in line and bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])", line))
