"""/until: the command that decides when a job is done."""

import re
from dataclasses import replace

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import one_line, redacted
from zeph_tui.chat.session import Session
from zeph_tui.chat.setup import Until
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.registry import Command
from zeph_tui.config.values import read_efforts
from zeph_tui.reasoning.levels import AUTO

_OFF = "off"
_OPTION = re.compile(r"--(attempts|efforts)[=\s]+(\S+)\s*")
_FORM = "/until pytest -q, or /until --attempts 2 --efforts low,high pytest -q"


def until(frontend: Frontend, argument: str) -> None:
    session, line = frontend.session, frontend.unfold(argument).strip()
    if line:
        session.need_idle()
    if line.lower() == _OFF:
        session.setup.until = None
        session.select(replace(session.selection, efforts=()))
    elif line:
        _set(session, line)
    frontend.show_notice(_report(session))


def _set(session: Session, line: str) -> None:
    options = {}
    while option := _OPTION.match(line):
        options[option[1]], line = option[2], line[option.end() :]
    if not line or line.startswith("-"):
        raise UserError(f"/until needs a command, as in {_FORM}.")
    until = Until(line)
    if count := options.get("attempts"):
        if not re.fullmatch(r"[1-9][0-9]{0,8}", count):
            raise UserError("--attempts takes a whole number above 0, such as 3.")
        until = Until(line, int(count))
    if efforts := options.get("efforts"):
        session.select(session.setup.selection_for().on_ladder(read_efforts([efforts])))
    session.setup.until = until


def _report(session: Session) -> str:
    if not (until := session.setup.until):
        return f"No check is set. Set one with {_FORM}."
    command = one_line(redacted(until.command, *session.providers.secrets), 200)
    chooser = " Auto chooses their levels." if session.selection.effective == AUTO else ""
    return (
        f"Each prompt now goes on until this passes: {command}\n"
        f"{until.describe(session.selection.efforts)}{chooser} /until {_OFF} ends that."
    )


COMMANDS = (
    Command(
        "until",
        "Keep each job going until a command passes",
        until,
        "[COMMAND]",
        complete=lambda session: [(_OFF, "Run no check")] if session.setup.until else [],
    ),
)
