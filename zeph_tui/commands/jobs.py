"""/jobs: the commands that the model has left running in the background."""

from collections.abc import Iterator

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import counted, one_line, redacted
from zeph_tui.chat.session import Session
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.registry import Command
from zeph_tui.project.background import Job

_STOP, _ALL = "stop", "all"
_LINE_LENGTH = 60


def jobs(frontend: Frontend, argument: str) -> None:
    session, words = frontend.session, argument.lower().split()
    background = session.project.background
    if words[:1] == [_STOP] and words[1:]:
        frontend.run_task(_stop(frontend, _named(session, words[1:])))
    elif words:
        raise UserError(f"Type /jobs to list them, /jobs {_STOP} ID, or /jobs {_STOP} {_ALL}.")
    elif not background.jobs:
        frontend.show_notice("This chat has started no command in the background.")
    else:
        rows = [
            (str(id), _line_of(job, session), _state_of(job)) for id, job in background.jobs.items()
        ]
        frontend.show_table("Background commands", rows)
        if background.count:
            frontend.show_notice(f"Stop them with /jobs {_STOP} ID, or /jobs {_STOP} {_ALL}.")


def _line_of(job: Job, session: Session) -> str:
    return one_line(redacted(job.command.line, *session.providers.secrets), _LINE_LENGTH)


def _state_of(job: Job) -> str:
    return job.state if job.is_confined else f"{job.state}, outside the sandbox"


def _named(session: Session, words: list[str]) -> list[Job]:
    if not (running := {str(job.id): job for job in session.project.background.running}):
        raise UserError("No command is running in the background.")
    for word in words:
        if word != _ALL and word not in running:
            raise UserError(
                f"{one_line(word, 20)} is not the id of a running command. Choose from "
                f"{', '.join(running)} or {_ALL}."
            )
    return [job for id, job in running.items() if id in words or _ALL in words]


async def _stop(frontend: Frontend, chosen: list[Job]) -> None:
    for job in chosen:
        job.stop("by the user")
    for job in chosen:
        await job.until_ended()
    frontend.show_notice(f"Stopped {counted(len(chosen), 'background command')}.")


def _suggestions(session: Session) -> Iterator[tuple[str, str]]:
    if session.project.background.count:
        yield f"{_STOP} ", "Stop one, or all"


def _ids(session: Session, typed: str) -> list[str]:
    ids = [*(str(job.id) for job in session.project.background.running), _ALL]
    return [id for id in ids if id.startswith(typed)]


COMMANDS = (
    Command(
        "jobs",
        "List the model's background commands, or stop them",
        jobs,
        "[stop ID]",
        complete=_suggestions,
        complete_rest=_ids,
        applies=lambda session: bool(session.project.background.jobs),
    ),
)
