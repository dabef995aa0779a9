"""What each mode lets a model do, in words for the user and for the model."""

from functools import cache
from pathlib import Path

from zeph_tui.config.tools import AGENT, CHAT, PLAN
from zeph_tui.project.project import Project

GROUPS_OF_A_JOB = frozenset(("read", "edit", "shell"))
PURPOSES = {
    CHAT: "Talk, with only the tools that you switch on",
    PLAN: "The model reads and runs commands, and changes nothing",
    AGENT: "The model edits and runs commands in a sandbox, without asking",
}
# The system prompt is the same in both modes, so that a switch keeps the prompt cache.
NOTES = {
    CHAT: "Plan mode is off.",
    PLAN: "Plan mode is on. Look around, change nothing, and answer with a plan.",
    AGENT: "Agent mode is on. You may change the project now.",
}


def system_prompt(project: Project, git_state: str) -> str:
    import platform

    closed = "It has no network beyond its own localhost."
    return _template().format(
        folder=project.original.folder,
        root=project.original.root,
        system=f"{platform.system()} on {platform.machine()}",
        git=git_state or "not known",
        network="The network is open." if project.sandbox_entry.network else closed,
    )


@cache
def _template() -> str:
    return Path(__file__).with_name("system_prompt.txt").read_text("utf-8").strip()


def no_sandbox(problem: str) -> str:
    return f"There is no sandbox, so each command needs your permission. {problem}"


def not_a_project(project: Project) -> str:
    return (
        f"{project.root} is not a project, so edits need your permission and the sandbox keeps it "
        "read-only. Start in a project's folder."
    )
