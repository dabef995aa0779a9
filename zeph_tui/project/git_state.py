"""A repository's state in a line, found without running anything that the repository names."""

import os

from zeph_tui.base.text import counted, one_line, some_of
from zeph_tui.project.access import Access

_SECONDS = 1  # For each call, since a prompt waits.
_HARMLESS = ("--no-optional-locks", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")
# A submodule has a config of its own.
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all", "-unormal")
_UNTRACKED = "??"


def git_state(access: Access) -> str:
    """Return "" if git cannot tell."""
    root = access.root
    if not os.path.lexists(root / ".git"):
        return "not a repository"

    def git(*arguments: str) -> str:
        return access.git_within(
            _SECONDS,
            root,
            *_HARMLESS,
            *arguments,
            GIT_CEILING_DIRECTORIES=str(root.parent),
            GIT_ALLOW_PROTOCOL="",  # A partial clone would fetch what it lacks.
            ZEPH_NOTHING="",
        )

    if not (keys := git("config", "--list", "--name-only", "-z")):
        return ""
    # To compare a file, git would put it through its filter.
    filters = (key for key in keys.split("\0") if key.startswith("filter."))
    no_filters = (f"--config-env={key}=ZEPH_NOTHING" for key in filters)
    heading, *entries = git(*no_filters, *_STATUS, "--branch").removesuffix("\0").split("\0")
    if not heading:  # A large repository takes too long.
        branch = one_line(git("branch", "--show-current"), 200)
        return branch and f"branch {branch}"
    changed = [entry[3:] for entry in entries if not entry.startswith(_UNTRACKED)]
    untracked = [entry[3:] for entry in entries if entry.startswith(_UNTRACKED)]
    facts = [
        f"{counted(len(names), noun)} ({some_of(names, 5, 60)})"
        for noun, names in (("changed file", changed), ("untracked path", untracked))
        if names
    ]
    branch = one_line(heading.removeprefix("## "), 200)
    if branch.startswith(fresh := "No commits yet on "):
        branch = f"{branch.removeprefix(fresh)}, with no commits"
    return "; ".join([f"branch {branch}", *(facts or ["nothing uncommitted"])])
