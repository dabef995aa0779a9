"""Commands about a chat's tools: its mode, what is on, and the changes that they made to files."""

from collections.abc import Awaitable, Iterator
from typing import TYPE_CHECKING

from zeph_tui.base.concurrency import in_thread
from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.base.fields import folded
from zeph_tui.chat.session import Session
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.registry import Command
from zeph_tui.config.files import config_file
from zeph_tui.config.tools import AGENT, CHAT, MODES, PLAN, read_words
from zeph_tui.tools.groups import EVERY_SERVER, GROUPS
from zeph_tui.tools.modes import PURPOSES, no_sandbox, not_a_project
from zeph_tui.tools.session import SessionTools
from zeph_tui.tools.words import NONE

if TYPE_CHECKING:
    from zeph_tui.project.checkpoints.checkpoints import Outcome

_ON, _OFF, _FORGET, _SAVE = "on", "off", "forget", "save"
_DIFF_SCOPES = {
    "chat": "All that this chat has changed",
    "turn": "The last turn that changed a file",
}


def set_tools(frontend: Frontend, argument: str) -> None:
    session, tools = frontend.session, frontend.session.tools
    words = list(read_words(argument.split()))
    verbs = {word.lower() for word in words} & {_ON, _OFF, NONE}
    names = [word for word in words if word.lower() not in verbs]
    if argument.strip().lower() == _FORGET:
        tools.permissions.always.clear()
        frontend.show_notice("Your answers of “always” are forgotten.")
        return
    if argument.strip().lower() == _SAVE:
        _save_always(frontend)
        return
    if names:
        tools.switch(names, on=_OFF not in verbs)
    elif verbs - {_ON}:
        tools.switch([*GROUPS, EVERY_SERVER], on=False)
    else:
        frontend.show_table("Tools", _tool_rows(tools))
        frontend.show_notice("Switch them with /tools read edit, or /tools off edit.")
        _warn_if_unused(frontend)
        return
    tools.start_servers()
    when = " This counts from the next prompt." if session.busy else ""
    are_on = ", ".join(tools.words)
    frontend.show_notice(f"Tools on: {are_on}.{when}" if are_on else f"No tools are on.{when}")
    if tools.mode != CHAT and not (names and _OFF not in verbs):
        frontend.show_notice(f"In {tools.mode} mode, read, edit and shell stay on.")
    session.chat.save()
    _warn_if_unused(frontend)


def _tool_rows(tools: SessionTools) -> Iterator[tuple[str, str, str]]:
    switches, permissions = tools.switches, tools.permissions
    for name, group in GROUPS.items():
        yield name, "on " if name in tools.groups else "off", group.purpose
    for name, server in tools.all_servers.items():
        state = "" if server.state == "off" else f", {server.status}"
        yield name, "on " if name in switches.servers else "off", f"An MCP server{state}"
    if permissions.allowed:
        allowed = ", ".join(sorted(map(str, permissions.allowed)))
        yield "allowed", allowed, "These run without asking"
    for (tool, _), grant in permissions.always.items():
        yield "always", f"{tool}: {grant.wording}", f"/tools {_SAVE} or /tools {_FORGET}"


def _save_always(frontend: Frontend) -> None:
    from zeph_tui.config.writing import save_allowed

    session = frontend.session
    if not (grants := session.tools.permissions.always.values()):
        raise UserError("You have not answered “always” in this chat, so there is nothing to save.")
    if rules := [grant.rule for grant in grants if grant.rule]:
        file = session.launch.settings.file or config_file()
        save_allowed(file, rules)
        frontend.show_notice(
            f"Added {', '.join(rules)} to allow in {file}. That holds in every project, from the "
            "next start."
        )
    if rest := [grant.wording for grant in grants if not grant.rule]:
        frontend.warn(
            f"The config has no rule for these, so they stay in this chat: {'; '.join(rest)}."
        )


def _warn_if_unused(frontend: Frontend) -> None:
    selection, tools = frontend.session.selection, frontend.session.tools
    if selection.model and selection.spec.tools is False and tools.has_functions:
        frontend.warn(f"{selection.title} cannot call tools, so none are offered to it.")


def _tool_suggestions(session: Session) -> Iterator[tuple[str, str]]:
    tools = session.tools
    purposes = [(name, group.purpose) for name, group in GROUPS.items()]
    if tools.all_servers:
        purposes.append((EVERY_SERVER, "Every MCP server"))
    purposes += [(name, "An MCP server") for name in tools.all_servers]
    for name, purpose in purposes:
        is_on = name in tools.words
        yield name, f"{purpose} (on)" if is_on else purpose
    if tools.is_on:
        yield _OFF, "Turn off those that you name, or all"
    if tools.permissions.always:
        yield _SAVE, "Keep your answers of “always” in the config"
        yield _FORGET, "Take back your answers of “always”"


def set_mode(frontend: Frontend, argument: str) -> None:
    """With no name, go to the next one."""
    session, tools = frontend.session, frontend.session.tools
    mode = folded(argument) or MODES[(MODES.index(tools.mode) + 1) % len(MODES)]
    if mode not in MODES:
        raise UserError(f"/mode takes chat, plan or agent.{did_you_mean(mode, MODES)}")
    tools.mode = mode
    session.chat.save()
    frontend.show_notice(f"{mode.capitalize()} mode. {PURPOSES[mode]}.")
    _warn_if_unused(frontend)
    check_mode(frontend)
    session.setup.read_instructions_again()


def check_mode(frontend: Frontend) -> None:
    """Say now what will make a job stop and ask, and not once the user has left."""
    session, tools = frontend.session, frontend.session.tools

    async def check_sandbox() -> None:
        problem = await in_thread(lambda: session.project.sandbox.problem())
        if problem and (warning := no_sandbox(problem)) not in tools.warned:
            tools.warned.add(warning)
            frontend.warn(warning)

    if tools.mode == AGENT and not session.project.access.is_ordinary:
        frontend.warn(not_a_project(session.project))
    if tools.mode != CHAT:
        frontend.run_task(check_sandbox())


def _mode_command(mode: str) -> Command:
    def run(frontend: Frontend, prompt: str) -> None:
        set_mode(frontend, mode)
        if prompt.strip():
            frontend.send(prompt)

    return Command(mode, f"{mode.capitalize()} mode. {PURPOSES[mode]}", run, "[PROMPT]")


def diff(frontend: Frontend, argument: str) -> None:
    if (scope := argument.strip().lower() or "chat") not in _DIFF_SCOPES:
        raise UserError("/diff takes chat or turn.")

    async def show() -> None:
        session = frontend.session
        found = await session.project.checkpoints.diff(last_turn_only=scope == "turn")
        if found.patches:
            frontend.show_diff(found.patches)
        for note in found.notes or ([] if found.patches else ["This chat has changed no file."]):
            frontend.show_notice(note)

    frontend.run_task(show())


def undo(frontend: Frontend, _: str) -> None:
    frontend.run_task(_report(frontend, frontend.session.undo()))


def redo(frontend: Frontend, _: str) -> None:
    frontend.run_task(_report(frontend, frontend.session.redo()))


async def _report(frontend: Frontend, work: Awaitable["Outcome"]) -> None:
    outcome = await work
    frontend.show_notice(outcome.summary)
    for warning in (*outcome.kept, *outcome.caveats):
        frontend.warn(warning)


def _has_changes(session: Session) -> bool:
    return bool(session.turns) and session.project.has_checkpoints


COMMANDS = (
    Command(
        "mode",
        "Switch to chat, plan or agent mode; with no name, to the next",
        set_mode,
        "[NAME]",
        key="alt+a",
        complete=lambda _: PURPOSES.items(),
    ),
    *map(_mode_command, (PLAN, AGENT)),
    Command(
        "tools",
        "Show or switch the model's tools",
        set_tools,
        "[NAME…]",
        complete=_tool_suggestions,
    ),
    Command(
        "diff",
        "Show what this chat, or its last turn, has changed in your files",
        diff,
        argument="[turn]",
        complete=lambda _: _DIFF_SCOPES.items(),
        applies=_has_changes,
    ),
    Command("undo", "Take back the last turn's changes to your files", undo, applies=_has_changes),
    Command("redo", "Bring back what /undo took back", redo, applies=_has_changes),
)
