"""The `edit` group. An edit changes only what it names, and is recorded before it is made."""

import asyncio
from collections.abc import Callable

from pydantic import Field

from zeph_tui.base.messages import SeenFile
from zeph_tui.base.questions import Approval
from zeph_tui.base.text import encodable, plain_ends
from zeph_tui.config.tools import AGENT, PLAN
from zeph_tui.project.access import SECRET, Objection
from zeph_tui.project.checkpoints.recorder import NotCovered
from zeph_tui.project.editing import Edit, TextFile, content_of, titled_diff
from zeph_tui.tools.builtin.arguments import Arguments, tool
from zeph_tui.tools.builtin.paths import Target
from zeph_tui.tools.tool import Denied, Invocation, Output, Permission, ToolError


class WriteArguments(Arguments):
    path: str = Field(description="The file, relative to the current folder")
    content: str = Field(description="All that the file is to hold")


class EditArguments(Arguments):
    path: str = Field(description="The file, relative to the current folder")
    old: str = Field(min_length=1, description="Text that stands exactly once in the file")
    new: str = Field(description="The text to put in its place")


async def write_file(arguments: WriteArguments, invocation: Invocation) -> Output:
    target = Target.of(arguments.path, invocation.project)
    if arguments.path.endswith("/"):
        raise ToolError(f"{arguments.path} names a folder. Give a file's name.")
    asked = "", arguments.content
    return await _change(target, lambda _: arguments.content, asked, invocation, is_whole=True)


async def edit_file(arguments: EditArguments, invocation: Invocation) -> Output:
    def rewrite(shown: str) -> str:
        old = invocation.masker.shown(plain_ends(arguments.old))
        if (start := shown.find(old)) < 0:
            raise ToolError("`old` is not in the file. Read it again, and copy the text exactly.")
        if shown.find(old, start + 1) >= 0:
            raise ToolError("`old` is in the file more than once. Add the lines around it.")
        return shown[:start] + plain_ends(arguments.new) + shown[start + len(old) :]

    target = Target.of(arguments.path, invocation.project)
    asked = f"{arguments.old}\n", f"{arguments.new}\n"
    return await _change(target, rewrite, asked, invocation, is_whole=False)


async def _change(
    target: Target,
    rewrite: Callable[[str], str],
    asked: tuple[str, str],
    invocation: Invocation,
    *,
    is_whole: bool,
) -> Output:
    """`rewrite` works on the text as the model is shown it. `asked` is the call's old and new."""
    if invocation.mode() == PLAN:
        raise Denied(
            "Not changed: this is plan mode. Describe the change, and the user can switch to "
            "agent mode."
        )
    access = invocation.project.access
    objection = access.objection_to_writing(target.named)
    is_granted = invocation.mode() == AGENT and not objection and access.is_ordinary
    # Why an edit fails tells what a file holds, so such a file is not opened before the answer.
    is_closed = not is_granted and access.objection_to_reading(target.named) is not None
    if is_closed:
        verb = "Write all of" if is_whole else "Change"
        diff = titled_diff(*asked, target.name)
        await invocation.require(_permission(f"{verb} {target.name}?", diff, target, objection))
    last_seen = invocation.last_seen(target.path)
    edit, seen = await asyncio.to_thread(_plan, target, rewrite, invocation, last_seen, is_whole)
    title = f"{'Create' if edit.before is None else 'Change'} {target.name}?"
    if not (is_closed or is_granted):
        await invocation.require(_permission(title, edit.diff, target, objection))
    invocation.show_progress("")
    try:
        await invocation.project.checkpoints.edit(
            invocation.turn, edit.path, edit.after, edit.apply
        )
    except NotCovered as cause:
        invocation.warn(f"Edits cannot be taken back, since checkpoints fail: {cause}.")
        if is_granted:
            always = "use this tool in the project, with no checkpoint"
            approval = Approval(f"{title} It cannot be taken back.", edit.diff, "diff", always)
            await invocation.require(Permission(approval, "no checkpoint"))
        edit.apply()
    return Output(f"{'Created' if edit.before is None else 'Changed'} {target.name}.", seen=seen)


def _plan(
    target: Target,
    rewrite: Callable[[str], str],
    invocation: Invocation,
    last_seen: SeenFile | None,
    is_whole: bool,
) -> tuple[Edit, SeenFile | None]:
    """Also return what the model will then know the file to hold, if it knows all of that."""
    before = content_of(target.path, target.name) if is_whole else target.read()
    seen = None

    def change(file: TextFile) -> TextFile:
        nonlocal seen
        is_stale = before is not None and last_seen not in (
            None,
            SeenFile.of(target.path, file.plain),
        )
        if is_stale and is_whole:
            raise ToolError(
                f"Not written: {target.name} has changed since you last saw it. Read all of it "
                "again, or use edit_file."
            )
        shown, restore = invocation.masker.restorer(file.plain, target.name)
        changed = file.changed(shown, encodable(rewrite(shown)), restore)
        seen = None if is_stale else SeenFile.of(target.path, changed.plain)
        return changed

    edit = Edit.planned(target.name, target.path, before, change)
    if edit.after == before:
        raise ToolError(f"{target.name} already holds that, so nothing was changed.")
    return edit, seen


def _permission(title: str, diff: str, target: Target, objection: Objection | None) -> Permission:
    if objection is None:
        return Permission(Approval(title, diff, "diff", "use this tool in the project"))
    always = "" if objection == SECRET else f"change {target.name}"
    approval = Approval(f"{title} It is {objection.reason}.", diff, "diff", always)
    return Permission(approval, str(target.path), is_allowable=False)


TOOLS = (
    tool(
        WriteArguments,
        write_file,
        "Create a text file, or replace all of one.",
        changes_nothing=False,
    ),
    tool(EditArguments, edit_file, "Replace one piece of text in a file.", changes_nothing=False),
)
