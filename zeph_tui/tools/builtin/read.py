"""The `read` group."""

import asyncio
import json
import re
import sys
from collections import Counter
from functools import partial
from itertools import islice
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Annotated, NamedTuple

from zeph_tui.base.decoding import as_text
from zeph_tui.base.messages import PLAIN_TEXT, Attachment, Json, SeenFile, media_type_of
from zeph_tui.base.questions import Approval
from zeph_tui.base.text import counted, size_in_words
from zeph_tui.config.tools import CHAT
from zeph_tui.project.access import IGNORED, OUTSIDE, SECRET, is_installed_software
from zeph_tui.project.edits import MAX_FILE_BYTES
from zeph_tui.project.project import Project
from zeph_tui.tools.builtin.arguments import Target, about, parse, showing, spec_of
from zeph_tui.tools.tool import (
    MAX_MEDIA_BYTES,
    MAX_PAGE_CHARACTERS,
    NO_EFFECT,
    Invocation,
    Output,
    Permission,
    Tool,
    ToolError,
)

MAX_LINES = 2_000
MAX_LISTED = 500
MAX_MATCHES = 150
MAX_WALKED = 50_000
SEARCH_SECONDS = 20
_MAX_MATCH_CHARACTERS = 200


class Read(NamedTuple):
    path: Annotated[str, about("The file, relative to the current folder")]
    start_line: Annotated[int | None, about("The first line to read, from 1", ge=0)] = None
    end_line: Annotated[int | None, about("The last line to read", ge=0)] = None


class List(NamedTuple):
    path: Annotated[str, about("The folder. By default the current one")] = "."


class Search(NamedTuple):
    pattern: Annotated[str, about("A Python regular expression, matched against each line")]
    path: Annotated[str, about("A file or folder. By default the current folder")] = "."


async def _permission(
    verb: str, call: tuple[object, Target], invocation: Invocation
) -> Permission | None:
    """An "always" covers that one path, and is not offered for a secret."""
    _, target = call
    objection = invocation.project.access.objection_to_reading(target.named)
    if invocation.mode != CHAT:  # A job needs its build's output and its libraries' source.
        is_a_library = objection == OUTSIDE and is_installed_software(target.path)
        objection = None if objection == IGNORED or is_a_library else objection
    if objection is None:
        return None
    always = "" if objection == SECRET else f"{verb.lower()} {target.name}"
    approval = Approval(f"{verb} this? It is {objection.reason}.", str(target.path), always=always)
    return Permission(approval, str(target.path), objection.is_allowable)


async def _prepare_read(given: Json, invocation: Invocation) -> tuple[Read, Target]:
    arguments = parse(Read, given)
    return arguments, Target.of(arguments.path, invocation.project)


def _path_and_lines(given: Json) -> str:
    path, start, end = given.get("path") or "", given.get("start_line"), given.get("end_line")
    return f"{path}:{start or 1}-{end or ''}" if start or end else str(path)


async def _read_file(call: tuple[Read, Target], invocation: Invocation) -> Output:
    arguments, target = call
    raw = await asyncio.to_thread(target.read)
    if (kind := media_type_of(raw)) != PLAIN_TEXT:
        caption = f"{target.name} ({kind}, {size_in_words(len(raw))})"
        if len(raw) > MAX_MEDIA_BYTES:
            raise ToolError(f"{caption} is over the limit of {size_in_words(MAX_MEDIA_BYTES)}.")
        return Output(caption, (Attachment(target.name, kind, raw),))
    text = as_text(raw, target.name)
    seen = SeenFile.of(target.path, text)
    if not text:
        return Output("(empty file)", seen=seen)
    # Secrets are masked before the text is cut, or half of one could get through.
    is_secret = invocation.project.access.is_secret(target.named)
    shown = await asyncio.to_thread(invocation.masker.shown, text, is_secret_file=is_secret)
    page = _page(shown, arguments.start_line or 1, arguments.end_line or None)
    # A part of the file may not be the part that has changed.
    is_current = page == shown or invocation.last_seen(target.path) is None
    return Output(page, seen=seen if is_current else None)


def _page(text: str, first: int, last: int | None) -> str:
    lines = text.removesuffix("\n").split("\n")
    if first > len(lines):
        raise ToolError(f"start_line is {first}, but the file has {counted(len(lines), 'line')}.")
    if last is not None and last < first:
        raise ToolError(f"end_line ({last}) is before start_line ({first}).")
    wanted = lines[first - 1 : last]
    page = "\n".join(wanted[:MAX_LINES])
    if len(page) > MAX_PAGE_CHARACTERS:
        page = page[:MAX_PAGE_CHARACTERS]
        page = page.rpartition("\n")[0] if len(wanted[0]) < MAX_PAGE_CHARACTERS else page
    end = first + page.count("\n")
    if len(page) < len(wanted[0]):
        page += f"\n[Line {first} is cut: it has {len(wanted[0]):,} characters.]"
    if end - first + 1 < len(wanted):
        return f"{page}\n[Lines {first}-{end} of {len(lines)}. Go on with start_line={end + 1}.]"
    return page if end == len(lines) and not text.endswith("\n") else f"{page}\n"


async def _prepare_list(given: Json, invocation: Invocation) -> tuple[List, Target]:
    arguments = parse(List, given)
    return arguments, Target.of(arguments.path or ".", invocation.project)


async def _list_files(call: tuple[List, Target], invocation: Invocation) -> Output:
    _, target = call
    files, note = await asyncio.to_thread(_files_in, target, invocation.project)
    if len(files) <= MAX_LISTED:
        return Output("\n".join([*files, *note]) or "(no files)")
    start = len(_prefix_of(target))
    # Each file at the top stands for itself, and each folder for the files below it.
    tops = Counter(name[: name.find("/", start) + 1 or None] for name in files)
    lines = [f"{top} ({counted(n, 'file')})" if top[-1] == "/" else top for top, n in tops.items()]
    note.append(f"[{counted(len(files), 'file')} in all. List a folder, or search, to see more.]")
    return Output("\n".join([*lines[:MAX_LISTED], *note]))


def _prefix_of(folder: Target) -> str:
    return "" if folder.name == "." else folder.name.rstrip("/") + "/"


def _files_in(target: Target, project: Project) -> tuple[list[str], list[str]]:
    """Return the files that may be read unasked below a path, and a note if there are more."""
    if not target.path.exists():
        raise target.missing()
    if not target.path.is_dir():
        return [target.name], []
    prefix = _prefix_of(target)
    entries = list(islice(project.access.walk(target.path), MAX_WALKED))
    files = [prefix + entry.name for entry in entries if not entry.skipped]
    if len(entries) < MAX_WALKED:
        return files, []
    return files, [f"[Only the first {MAX_WALKED:,} files were seen. Name a smaller folder.]"]


async def _prepare_search(given: Json, invocation: Invocation) -> tuple[Search, Target]:
    arguments = parse(Search, given)
    try:
        re.compile(arguments.pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise ToolError(
            f"The pattern is not a regular expression: {error}. Escape ( [ * and the like with \\."
        ) from None
    return arguments, Target.of(arguments.path or ".", invocation.project)


async def _search_files(call: tuple[Search, Target], invocation: Invocation) -> Output:
    arguments, target = call
    files, note = await asyncio.to_thread(_files_in, target, invocation.project)
    found = await _matches(arguments.pattern, files, invocation.project.folder)
    lines = [
        f"{name}:{number}: {invocation.masker.masked(line)[:_MAX_MATCH_CHARACTERS]}"
        for name, number, line in found[:MAX_MATCHES]
    ]
    if len(found) > MAX_MATCHES:
        note.append(f"[These are the first {MAX_MATCHES} matches. Narrow the pattern or path.]")
    return Output("\n".join([*(lines or ["No matches."]), *note]))


async def _matches(pattern: str, files: list[str], folder: Path) -> list[tuple[str, int, str]]:
    request = {
        "pattern": pattern,
        "files": files,
        "max_bytes": MAX_FILE_BYTES,
        "limit": MAX_MATCHES + 1,
        "seconds": int(SEARCH_SECONDS) + 5,
    }
    script = Path(__file__).with_name("search_process.py")
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-I", "-S", script, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, cwd=folder
    )
    try:
        async with asyncio.timeout(SEARCH_SECONDS):
            answer, _ = await process.communicate(json.dumps(request).encode())
    except TimeoutError:
        raise ToolError(
            f"The search took over {SEARCH_SECONDS} s. Use a simpler pattern or a smaller folder."
        ) from None
    finally:
        if process.returncode is None:
            process.kill()
            await process.communicate()
    return [(name, number, line) for name, number, line in json.loads(answer)]


TOOLS = (
    Tool(
        spec_of("read_file", "Read a text file, or some of its lines.", Read),
        _read_file,
        prepare=_prepare_read,
        permission=partial(_permission, "Read"),
        effect=NO_EFFECT,
        summary=_path_and_lines,
        groups=("read",),
    ),
    Tool(
        spec_of("list_files", "List the files in a folder and below it.", List),
        _list_files,
        prepare=_prepare_list,
        permission=partial(_permission, "List"),
        effect=NO_EFFECT,
        summary=showing("path"),
        groups=("read",),
    ),
    Tool(
        spec_of(
            "search_files",
            "Find the lines that match a pattern. Each comes with its file and line number.",
            Search,
        ),
        _search_files,
        prepare=_prepare_search,
        permission=partial(_permission, "Search"),
        effect=NO_EFFECT,
        summary=showing("pattern", "path"),
        groups=("read",),
    ),
)
