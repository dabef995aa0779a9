"""`load_skill`. A job has it wherever there is a skill."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, NamedTuple

from zeph_tui.base.errors import did_you_mean
from zeph_tui.base.messages import Json
from zeph_tui.base.text import counted, one_line
from zeph_tui.project.skills import LOAD_SKILL
from zeph_tui.project.templates import Template
from zeph_tui.tools.builtin.arguments import about, parse, showing, spec_of
from zeph_tui.tools.tool import NO_EFFECT, Invocation, Output, Tool, ToolError


class Load(NamedTuple):
    name: Annotated[str, about("One from the list of skills")]


async def _find(skills: Mapping[str, Template], given: Json, _: Invocation) -> Template:
    name = parse(Load, given).name.strip().lower()
    if name not in skills:
        raise ToolError(f"There is no skill {one_line(name, 80)}.{did_you_mean(name, skills)}")
    return skills[name]


async def _no_permission(skill: Template, _: Invocation) -> None:
    return None


async def _load(skill: Template, invocation: Invocation) -> Output:
    for warning in skill.warnings:
        invocation.warn(warning)
    notes = [skill.folder_note]
    if skill.commands(""):
        notes.append("[Its commands, marked with !, have not been run. Run those that you need.]")
    body = skill.with_fixed_values
    room = invocation.page_characters - sum(map(len, notes)) - len(str(skill.path))
    if len(body) > room:
        body = body[:room].rpartition("\n")[0]
        line = skill.first_line + (body.count("\n") + 1 if body else 0)
        notes.append(f"[There is more. Go on with read_file of {skill.path}, start_line={line}.]")
    return Output("\n\n".join([body, *notes]), gist=counted(body.count("\n") + 1, "line"))


def loader_of(skills: Mapping[str, Template]) -> Tool[Template]:
    return Tool(
        spec_of(LOAD_SKILL, "Get the instructions of a skill.", Load),
        _load,
        prepare=partial(_find, skills),
        permission=_no_permission,
        effect=NO_EFFECT,
        summary=showing("name"),
        groups=("read",),
        is_offered=lambda _: bool(skills),
    )


TOOLS = (loader_of({}),)  # For its name and summary. A turn's own is made with its skills.
