"""The `edit` group. An edit changes only what it names, and is recorded before it is made."""

import asyncio
from collections.abc import Callable
from typing import Annotated, NamedTuple

from zeph_tui.base.messages import Json, SeenFile
from zeph_tui.base.questions import Approval
from zeph_tui.base.text import encodable, plain_ends
from zeph_tui.config.tools import AGENT
from zeph_tui.project.access import SECRET
from zeph_tui.project.edits import Edit, TextFile, content_of, titled_diff
from zeph_tui.tools.builtin.arguments import Target, about, parse, showing, spec_of
from zeph_tui.tools.tool import Effect, Invocation, Output, Permission, Tool, ToolError


class Write(NamedTuple):
    path: Annotated[str, about("The file, relative to the current folder")]
    content: Annotated[str, about("All that the file is to hold")]


class Replace(NamedTuple):
    path: Annotated[str, about("The file, relative to the current folder")]
    old: Annotated[str, about("Text that stands exactly once in the file", min_length=1)]
    new: Annotated[str, about("The text to put in its place")]


class _Plan(NamedTuple):
    edit: Edit
    seen: SeenFile | None  # What the model will then know the file to hold, if it knows it all.

    @property
    def title(self) -> str:
        return f"{'Create' if self.edit.before is None else 'Change'} {self.edit.name}?"


class _FileChange:
    """One call. The file is opened once, so the edit that is approved is the one that is made."""

    def __init__(
        self,
        target: Target,
        rewrite: Callable[[str], str],
        asked: tuple[str, str],
        invocation: Invocation,
        *,
        is_whole: bool,
    ) -> None:
        """`rewrite` works on the text as the model sees it. `asked` is the call's old and new."""
        self._target, self._rewrite, self._asked, self._is_whole = target, rewrite, asked, is_whole
        access = invocation.project.access
        self._objection = access.objection_to_writing(target.named)
        self._is_granted = invocation.mode == AGENT and not self._objection and access.is_ordinary
        self._plan: _Plan | None = None

    async def permission(self, invocation: Invocation) -> Permission | None:
        if self._is_granted:
            return None
        target = self._target
        # Why an edit fails tells what a file holds, so such a file is not opened before the answer.
        if invocation.project.access.objection_to_reading(target.named):
            title = f"{'Write all of' if self._is_whole else 'Change'} {target.name}?"
            diff = titled_diff(*self._asked, target.name)
        else:
            plan = await self._planned(invocation)
            title, diff = plan.title, plan.edit.diff
        if self._objection is None:
            return Permission(Approval(title, diff, "diff", "use this tool in the project"))
        always = "" if self._objection == SECRET else f"change {target.name}"
        approval = Approval(f"{title} It is {self._objection.reason}.", diff, "diff", always)
        return Permission(approval, str(target.path), is_allowable=False)

    async def effect(self, invocation: Invocation) -> Effect:
        plan, approval = await self._planned(invocation), None
        if self._is_granted:
            title = f"{plan.title} It cannot be taken back."
            always = "use this tool in the project, with no checkpoint"
            approval = Approval(title, plan.edit.diff, "diff", always)
        return Effect([plan.edit], label="Edits", without_checkpoint=approval)

    async def output(self, invocation: Invocation) -> Output:
        """The gate has made the edit by now."""
        edit, seen = await self._planned(invocation)
        return Output(f"{'Created' if edit.before is None else 'Changed'} {edit.name}.", seen=seen)

    async def _planned(self, invocation: Invocation) -> _Plan:
        if self._plan is None:
            last_seen = invocation.last_seen(self._target.path)
            self._plan = await asyncio.to_thread(self._work_out, invocation, last_seen)
        return self._plan

    def _work_out(self, invocation: Invocation, last_seen: SeenFile | None) -> _Plan:
        target = self._target
        before = content_of(target.path, target.name) if self._is_whole else target.read()
        seen = None

        def change(file: TextFile) -> TextFile:
            nonlocal seen
            now = SeenFile.of(target.path, file.plain)
            is_stale = before is not None and last_seen not in (None, now)
            if is_stale and self._is_whole:
                raise ToolError(
                    f"Not written: {target.name} has changed since you last saw it. Read all of "
                    "it again, or use edit_file."
                )
            shown, restore = invocation.masker.restorer(file.plain, target.name)
            changed = file.changed(shown, encodable(self._rewrite(shown)), restore)
            seen = None if is_stale else SeenFile.of(target.path, changed.plain)
            return changed

        edit = Edit.planned(target.name, target.path, before, change)
        if edit.after == before:
            raise ToolError(f"{target.name} already holds that, so nothing was changed.")
        return _Plan(edit, seen)


async def _prepare_write(given: Json, invocation: Invocation) -> _FileChange:
    path, content = parse(Write, given)
    target = Target.of(path, invocation.project)
    if path.endswith("/"):
        raise ToolError(f"{path} names a folder. Give a file's name.")
    return _FileChange(target, lambda _: content, ("", content), invocation, is_whole=True)


async def _prepare_replace(given: Json, invocation: Invocation) -> _FileChange:
    arguments = parse(Replace, given)

    def rewrite(shown: str) -> str:
        old = invocation.masker.shown(plain_ends(arguments.old))
        if (start := shown.find(old)) < 0:
            raise ToolError("`old` is not in the file. Read it again, and copy the text exactly.")
        if shown.find(old, start + 1) >= 0:
            raise ToolError("`old` is in the file more than once. Add the lines around it.")
        return shown[:start] + plain_ends(arguments.new) + shown[start + len(old) :]

    target = Target.of(arguments.path, invocation.project)
    asked = f"{arguments.old}\n", f"{arguments.new}\n"
    return _FileChange(target, rewrite, asked, invocation, is_whole=False)


TOOLS = tuple(
    Tool(
        spec,
        _FileChange.output,
        prepare=prepare,
        permission=_FileChange.permission,
        effect=_FileChange.effect,
        summary=showing("path"),
        groups=("edit",),
    )
    for spec, prepare in (
        (
            spec_of("write_file", "Create a text file, or replace all of one.", Write),
            _prepare_write,
        ),
        (spec_of("edit_file", "Replace one piece of text in a file.", Replace), _prepare_replace),
    )
)
