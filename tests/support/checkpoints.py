"""A chat that changes files, and what stands in a folder."""

import os
import stat
import subprocess
from itertools import count
from pathlib import Path

from tests.support.tools import call, result_of

FLAGS = "--provider box -m gpt-oss-20b --tools read,edit,shell --allow edit,shell"
_turns = count(1)


class Worker:
    """Each call is a turn of its own, unless it names one."""

    def __init__(self, toolbox):
        self.toolbox = toolbox
        self.checkpoints = toolbox.project.checkpoints
        self.reports = []

    async def call(self, tool, turn="", user=None, **arguments):
        turn, one_call = turn or f"turn{next(_turns)}", call(tool, **arguments)
        self.reports = []  # Of the latest call.
        return await result_of(self.toolbox, one_call, user, turn=turn, reports=self.reports)

    async def shell(self, command, turn=""):
        result = await self.call("run_shell", turn, command=command)
        assert result.status == "ok", result

    async def write(self, path, content, turn=""):
        result = await self.call("write_file", turn, path=path, content=content)
        assert result.status == "ok", result

    def undo(self):
        return self.checkpoints.undo("head")

    def redo(self):
        return self.checkpoints.redo("head")


def sh(line, folder=None, **more):
    """Run a command as the user."""
    done = subprocess.run(["bash", "-ec", line], cwd=folder, capture_output=True, **more)
    assert done.returncode == 0, done.stderr
    return done.stdout


def tree(root):
    """Return the mode and the bytes of everything below a folder, by name."""
    found = {}
    for folder, folders, files in os.walk(root):
        for path in (Path(folder, name) for name in folders + files):
            mode = path.lstat().st_mode
            content = path.read_bytes() if stat.S_ISREG(mode) else None
            content = os.fsencode(path.readlink()) if stat.S_ISLNK(mode) else content
            found[str(path.relative_to(root))] = mode, content
    return found


def will_run(server, *commands):
    server.will(text="", calls=[("run_shell", {"command": line}) for line in commands])
    server.will(text="Done.")


def will_write(server, path, content):
    server.will(text="", calls=[("write_file", {"path": path, "content": content})])
    server.will(text="Done.")
