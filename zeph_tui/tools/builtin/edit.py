"""The `edit` group. An edit changes only what it names, and is recorded before it is made."""

import asyncio
import os
import re
import stat
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Annotated, Any, NamedTuple

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Json, SeenFile, ToolSpec
from zeph_tui.base.questions import Approval
from zeph_tui.base.text import counted, encodable, one_line, plain_ends, some_of
from zeph_tui.catalog.ids import bare_name
from zeph_tui.config.tools import AGENT, CHAT
from zeph_tui.project.access import SECRET
from zeph_tui.project.edits import Edit, TextFile, check_writable, content_of, titled_diff
from zeph_tui.tools.builtin import patch_format
from zeph_tui.tools.builtin.arguments import Target, about, parse, showing, spec_of
from zeph_tui.tools.builtin.read import numbered
from zeph_tui.tools.tool import Effect, Invocation, Occasion, Output, Permission, Tool, ToolError

# A question begins with one of these. The last two are for a file that has not been opened.
_CREATE, _CHANGE, _MOVE, _DELETE = "Create", "Change", "Move", "Delete"
_WRITE, _CHANGE_ALL = "Write all of", "Change every match in"
_DONE = {_CREATE: "Created", _CHANGE: "Changed", _MOVE: "Moved", _DELETE: "Deleted"}


class Write(NamedTuple):
    path: Annotated[str, about("The file, relative to the current folder")]
    content: Annotated[str, about("All that the file is to hold")]


class Replace(NamedTuple):
    path: Annotated[str, about("The file, relative to the current folder")]
    old: Annotated[str, about("Text that stands exactly once in the file", min_length=1)]
    new: Annotated[str, about("The text to put in its place")]
    replace_all: Annotated[bool, about("Replace it wherever it stands, however often")] = False


class Patch(NamedTuple):
    input: Annotated[str, about("The whole patch")]


class _Change(NamedTuple):
    """What a call asks of one file."""

    verb: str
    target: Target
    rewrite: Callable[[str], str] | None = None  # It works on the text as the model sees it.
    asked: tuple[str, str] = "", ""  # The old and the new text, as the call gives them.
    moved_to: Target | None = None

    @property
    def targets(self) -> list[Target]:
        return [self.target, *([self.moved_to] if self.moved_to else [])]

    @property
    def names(self) -> str:
        return " to ".join(target.name for target in self.targets)

    def diff(self, old: str, new: str) -> str:
        new_name = os.devnull if self.verb == _DELETE else self.targets[-1].name
        return titled_diff(old, new, self.target.name, new_name)


class _Plan(NamedTuple):
    verb: str
    names: str
    edits: list[Edit]
    diff: str
    masked_diff: str
    seen: list[SeenFile]  # What the model will then know the file to hold, if it knows it all.

    @property
    def title(self) -> str:
        return f"{self.verb} {self.names}?"


class _Call:
    """Each file is opened once, so the edit that is approved is the one that is made."""

    def __init__(self, changes: Sequence[_Change], invocation: Invocation) -> None:
        self._changes, access = changes, invocation.project.access
        self._objections = {
            target: access.objection_to_writing(target.named, target.path)
            for change in changes
            for target in change.targets
        }
        is_trusted = invocation.mode == AGENT and access.is_ordinary
        self._granted = {t for t, against in self._objections.items() if is_trusted and not against}
        self._plans: list[_Plan] = []

    async def permission(self, invocation: Invocation) -> None:
        """Each file needs its own. One refusal ends the call before any file is changed."""
        objection_to_reading = invocation.project.access.objection_to_reading
        open_to_read = []
        for place, change in enumerate(self._changes):
            # Why an edit fails tells what a file holds, so such a file stays shut until the answer.
            ungranted = (t for t in change.targets if t not in self._granted)
            if any(objection_to_reading(t.named, t.path) for t in ungranted):
                title = f"{change.verb} {change.names}?"
                await self._ask(change, title, change.diff(*change.asked), invocation)
            else:
                open_to_read.append(place)
        plans = await self._planned(invocation)
        for place in open_to_read:
            await self._ask(self._changes[place], plans[place].title, plans[place].diff, invocation)

    async def _ask(self, change: _Change, title: str, diff: str, invocation: Invocation) -> None:
        guarded = [(t, objection) for t in change.targets if (objection := self._objections[t])]
        for target, objection in guarded:
            always = "" if objection == SECRET else f"change {target.name}"
            reason = f"{target.name if change.moved_to else 'It'} is {objection.reason}."
            approval = Approval(f"{title} {reason}", diff, "diff", always)
            await invocation.require(Permission(approval, str(target.path), is_allowable=False))
        if any(not (t in self._granted or self._objections[t]) for t in change.targets):
            approval = Approval(title, diff, "diff", "use this tool in the project")
            await invocation.require(Permission(approval))

    async def effect(self, invocation: Invocation) -> Effect:
        plans, approval = await self._planned(invocation), None
        if self._granted:
            what = plans[0].title if len(plans) == 1 else f"Change {counted(len(plans), 'file')}?"
            always = "use this tool in the project, with no checkpoint"
            diff = "\n".join(plan.diff for plan in plans)
            approval = Approval(f"{what} It cannot be taken back.", diff, "diff", always)
        edits = [edit for plan in plans for edit in plan.edits]
        return Effect(edits, label="Edits", without_checkpoint=approval)

    async def output(self, invocation: Invocation) -> Output:
        """The gate has made the edits by now."""
        plans = await self._planned(invocation)
        added = sum(plan.diff.count("\n+") - 1 for plan in plans)  # One such line is the title.
        removed = sum(plan.diff.count("\n-") for plan in plans)
        diffs = (  # A result is stored, so it has nothing of a secret file.
            plan.masked_diff
            for change, plan in zip(self._changes, plans, strict=True)
            if SECRET not in map(self._objections.get, change.targets)
        )
        return Output(
            "\n".join(f"{_DONE[plan.verb]} {plan.names}." for plan in plans),
            seen=tuple(file for plan in plans for file in plan.seen),
            gist=f"+{added:,} −{removed:,}",
            diff="\n".join(diffs),
        )

    async def _planned(self, invocation: Invocation) -> list[_Plan]:
        if not self._plans:
            for change in self._changes:
                last_seen = invocation.last_seen(change.target.path)
                self._plans.append(await asyncio.to_thread(_plan, change, last_seen, invocation))
        return self._plans


def _plan(change: _Change, last_seen: SeenFile | None, invocation: Invocation) -> _Plan:
    verb, target, rewrite, _, moved_to = change
    before = content_of(target.path, target.name) if verb in (_CREATE, _WRITE) else target.read()
    check_writable(target.path, target.name)
    for fresh in [target] if verb == _CREATE else change.targets[1:]:
        if os.path.lexists(fresh.path):
            raise ToolError(
                f"No file was changed: {fresh.name} exists already. Update it, or use write_file."
            )
    old = _text_file(before or b"", target.name, may_be_binary=rewrite is None)
    is_stale = before is not None and last_seen not in (None, SeenFile.of(target.path, old.plain))
    if is_stale and verb in (_WRITE, _DELETE):
        raise ToolError(
            f"Not written: {target.name} has changed since you last saw it. Read all of it again"
            + (", or use edit_file." if verb == _WRITE else ".")
        )
    shown, restore = invocation.masker.restorer(old.plain, target.name)
    wanted, new, after = shown, old, before
    if rewrite:
        wanted = encodable(rewrite(shown))
        if invocation.mode != CHAT:
            _refuse_line_numbers(shown, wanted)
        new = old.changed(shown, wanted, restore)
        after = new.encoded()
    if verb == _DELETE:
        wanted, new = "", old._replace(text="")

    if verb in (_MOVE, _DELETE):
        mode = stat.S_IMODE(target.path.stat().st_mode)
        edits = [Edit(target.name, target.path, before, None, mode=mode)]
        edits += [Edit(moved_to.name, moved_to.path, None, after, mode=mode)] if moved_to else []
    elif after == before:
        raise ToolError(f"{target.name} already holds that, so nothing was changed.")
    else:
        verb = _CREATE if before is None else _CHANGE
        edits = [Edit(target.name, target.path, before, after)]
    diff = change.diff(old.plain, new.plain)
    is_masked = (shown, wanted) != (old.plain, new.plain)
    masked_diff = change.diff(shown, plain_ends(wanted)) if is_masked else diff
    # What has changed behind the model's back is no better known under a new name.
    known = last_seen if is_stale and last_seen else SeenFile.of(target.path, new.plain)
    seen = [known._replace(path=str(edits[-1].path))]
    return _Plan(verb, change.names, edits, diff, masked_diff, seen)


def _text_file(raw: bytes, name: str, *, may_be_binary: bool) -> TextFile:
    try:
        return TextFile.of(raw, name)
    except UserError:
        if not may_be_binary:
            raise
        return TextFile.of(b"", name)


def _refuse_line_numbers(shown: str, wanted: str) -> None:
    """They are added on the way to the model, and must not reach the disk."""
    if not (suspects := set(re.findall(r"(?m)^\d+\t.*\S.*", wanted))):
        return
    lines = shown.split("\n")
    if copied := suspects.difference(lines).intersection(numbered(lines)):
        line = min(copied)
        raise ToolError(
            f"Not written: the new text has {one_line(line, 60)!r}."
            f"{patch_format.hint_on_numbers(line)}"
        )


def _file_at(path: str, invocation: Invocation) -> Target:
    if path.endswith("/"):
        raise ToolError(f"{path} names a folder. Give a file's name.")
    return Target.of(path, invocation.project)


async def _prepare_write(given: Json, invocation: Invocation) -> _Call:
    path, content = parse(Write, given)
    change = _Change(_WRITE, _file_at(path, invocation), lambda _: content, ("", content))
    return _Call([change], invocation)


async def _prepare_replace(given: Json, invocation: Invocation) -> _Call:
    arguments = parse(Replace, given)

    def rewrite(shown: str) -> str:
        old = invocation.masker.shown(plain_ends(arguments.old))
        if (start := shown.find(old)) < 0:
            advice = " Read it again, and copy the text exactly."
            hint = patch_format.hint_on_numbers(old) if invocation.mode != CHAT else ""
            raise ToolError(f"`old` is not in the file.{hint or advice}")
        if not arguments.replace_all and shown.find(old, start + 1) >= 0:
            raise ToolError(
                "`old` is in the file more than once. Add the lines around it. To replace them "
                "all, set replace_all."
            )
        return shown.replace(old, plain_ends(arguments.new))

    target = Target.of(arguments.path, invocation.project)
    asked = f"{arguments.old}\n", f"{arguments.new}\n"
    verb = _CHANGE_ALL if arguments.replace_all else _CHANGE
    return _Call([_Change(verb, target, rewrite, asked)], invocation)


async def _prepare_patch(given: Json, invocation: Invocation) -> _Call:
    sections = patch_format.sections_of(parse(Patch, given).input)
    changes = [_change_for(section, invocation) for section in sections]
    named = Counter(target.path for change in changes for target in change.targets)
    if twice := [path.name for path, count in named.items() if count > 1]:
        raise ToolError(
            f"Not run: the patch names a file twice ({some_of(twice)}). Put all of a file's hunks "
            "under one Update File. To replace all of it, use write_file."
        )
    return _Call(changes, invocation)


def _change_for(section: patch_format.Section, invocation: Invocation) -> _Change:
    target, sides = _file_at(section.path, invocation), section.sides
    if section.verb == patch_format.ADD:
        return _Change(_CREATE, target, lambda _: sides[1], sides)
    rewrite = partial(patch_format.patched, section=section, as_shown=invocation.masker.shown)
    moved_to = _file_at(section.moved_to, invocation) if section.moved_to else None
    if section.verb == patch_format.UPDATE and moved_to in (None, target):
        return _Change(_CHANGE, target, rewrite, sides)
    if os.path.islink(target.named):  # noqa: PTH114  Else the file that it leads to would go.
        raise ToolError(f"Not run: {section.path} is a link. Move or delete it with a command.")
    verb = _MOVE if moved_to else _DELETE
    return _Change(verb, target, rewrite if section.hunks else None, sides, moved_to)


def _knows_patches(occasion: Occasion) -> bool:
    """GPT models are trained on the format from GPT-5 on."""
    name = bare_name(occasion.model.same_as)
    return occasion.is_job and bool(re.match(r"gpt-(?![34]|oss)", name))


def _patched_files(given: Json) -> str:
    return ", ".join(patch_format.paths_in(given["input"]))


def _tool(
    spec: ToolSpec, prepare: Callable[[Json, Invocation], Awaitable[_Call]], **more: Any
) -> Tool[_Call]:
    return Tool(
        spec, _Call.output, prepare, _Call.permission, _Call.effect, groups=("edit",), **more
    )


TOOLS = (
    _tool(
        spec_of("write_file", "Create a text file, or replace all of one.", Write),
        _prepare_write,
        summary=showing("path"),
    ),
    _tool(
        spec_of("edit_file", "Replace one piece of text in a file.", Replace),
        _prepare_replace,
        summary=showing("path"),
    ),
    _tool(
        spec_of(
            "apply_patch",
            "Add, change, move and delete files in one step, all or none. Give each hunk about "
            "three unchanged lines on each side, and after @@ an earlier line if those could "
            f"stand twice. For example:\n{patch_format.EXAMPLE}",
            Patch,
        ),
        _prepare_patch,
        summary=_patched_files,
        is_offered=_knows_patches,
    ),
)
