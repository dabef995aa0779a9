"""Commands about a chat's tools: its mode, what is on, and what runs without asking."""

import asyncio
from collections.abc import Iterator

from zeph_tui.base.concurrency import in_background
from zeph_tui.base.errors import UserError, did_you_mean
from zeph_tui.base.fields import folded
from zeph_tui.chat import Session
from zeph_tui.commands.frontend import Frontend
from zeph_tui.commands.registry import Command, Suggestion
from zeph_tui.config.files import config_file
from zeph_tui.config.tools import AGENT, CHAT, MODES, PLAN, read_words
from zeph_tui.tools import SessionTools
from zeph_tui.tools.groups import EVERY_SERVER, GROUPS
from zeph_tui.tools.modes import PURPOSES, no_sandbox, not_a_project
from zeph_tui.tools.words import NONE

_ON, _OFF, _FORGET, _SAVE = "on", "off", "forget", "save"


def tools(frontend: Frontend, argument: str) -> None:
    session, toolbox = frontend.session, frontend.session.tools
    words = list(read_words(argument.split()))
    verbs = {word.lower() for word in words} & {_ON, _OFF, NONE}
    names = [word for word in words if word.lower() not in verbs]
    if argument.strip().lower() == _FORGET:
        toolbox.permissions.always.clear()
        frontend.show_notice("Your answers of “always” are forgotten.")
        return
    if argument.strip().lower() == _SAVE:
        _save_always(frontend)
        return
    if names:
        toolbox.switch(names, on=_OFF not in verbs)
    elif verbs - {_ON}:
        toolbox.switch([*GROUPS, EVERY_SERVER], on=False)
    else:
        frontend.show_table("Tools", _rows(toolbox))
        frontend.show_notice("Switch them with /tools read edit, or /tools off edit.")
        _warn_if_unused(frontend)
        return
    toolbox.start_servers()
    when = " This counts from the next prompt." if session.busy else ""
    are_on = ", ".join(toolbox.words)
    frontend.show_notice(f"Tools on: {are_on}.{when}" if are_on else f"No tools are on.{when}")
    if toolbox.mode != CHAT and not (names and _OFF not in verbs):
        frontend.show_notice(f"In {toolbox.mode} mode, read, edit and shell stay on.")
    session.save()
    _warn_if_unused(frontend)


def _rows(toolbox: SessionTools) -> Iterator[tuple[str, str, str]]:
    switches, permissions = toolbox.switches, toolbox.permissions
    for name, group in GROUPS.items():
        yield name, "on " if name in toolbox.groups else "off", group.purpose
    for name, server in toolbox.all_servers.items():
        state = "" if server.state == "off" else f", {server.status}"
        yield name, "on " if name in switches.servers else "off", f"An MCP server{state}"
    if permissions.allowed:
        yield (
            "allowed",
            ", ".join(sorted(map(str, permissions.allowed))),
            "These run without asking",
        )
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
    selection, toolbox = frontend.session.selection, frontend.session.tools
    if selection.model and selection.spec.tools is False and toolbox.has_functions:
        frontend.warn(f"{selection.title} cannot call tools, so none are offered to it.")


def _words(session: Session) -> Iterator[Suggestion]:
    toolbox = session.tools
    purposes = [(name, group.purpose) for name, group in GROUPS.items()]
    if toolbox.all_servers:
        purposes.append((EVERY_SERVER, "Every MCP server"))
    purposes += [(name, "An MCP server") for name in toolbox.all_servers]
    for name, purpose in purposes:
        is_on = name in toolbox.words
        yield Suggestion(name, name, f"{purpose} (on)" if is_on else purpose)
    if toolbox.is_on:
        yield Suggestion(_OFF, _OFF, "Turn off those that you name, or all")
    if toolbox.permissions.always:
        yield Suggestion(_SAVE, _SAVE, "Keep your answers of “always” in the config")
        yield Suggestion(_FORGET, _FORGET, "Take back your answers of “always”")


def set_mode(frontend: Frontend, argument: str) -> None:
    """With no name, go to the next one."""
    session, toolbox = frontend.session, frontend.session.tools
    mode = folded(argument) or MODES[(MODES.index(toolbox.mode) + 1) % len(MODES)]
    if mode not in MODES:
        raise UserError(f"/mode takes chat, plan or agent.{did_you_mean(mode, MODES)}")
    toolbox.mode = mode
    session.save()
    frontend.show_notice(f"{mode.capitalize()} mode. {PURPOSES[mode]}.")
    _warn_if_unused(frontend)
    check_mode(frontend)
    session.read_instructions_again()


def check_mode(frontend: Frontend) -> None:
    """Say now what will make a job stop and ask, and not once the user has left."""
    session, toolbox = frontend.session, frontend.session.tools

    async def check_sandbox() -> None:
        trial = in_background(lambda: session.project.sandbox.problem())
        problem = await asyncio.wrap_future(trial)
        if problem and (warning := no_sandbox(problem)) not in toolbox.warned:
            toolbox.warned.add(warning)
            frontend.warn(warning)

    if toolbox.mode == AGENT and not session.project.access.is_ordinary:
        frontend.warn(not_a_project(session.project))
    if toolbox.mode != CHAT:
        frontend.run_task(check_sandbox())


def _mode_command(mode: str) -> Command:
    def run(frontend: Frontend, prompt: str) -> None:
        set_mode(frontend, mode)
        if prompt.strip():
            frontend.send(prompt)

    return Command(mode, f"{mode.capitalize()} mode. {PURPOSES[mode]}", run, "[PROMPT]")


COMMANDS = (
    Command(
        "mode",
        "Switch to chat, plan or agent mode; with no name, to the next",
        set_mode,
        "[NAME]",
        key="alt+a",
        complete=lambda _: [Suggestion(mode, mode, about) for mode, about in PURPOSES.items()],
    ),
    *map(_mode_command, (PLAN, AGENT)),
    Command("tools", "Show or switch the model's tools", tools, "[NAME…]", complete=_words),
)
