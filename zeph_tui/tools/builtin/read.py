"""The `read` group."""

import asyncio
import json
import re
import sys
from collections import Counter
from itertools import islice
from pathlib import Path
from subprocess import DEVNULL, PIPE

from pydantic import Field

from zeph_tui.base.decoding import as_text
from zeph_tui.base.messages import PLAIN_TEXT, Attachment, SeenFile, media_type_of
from zeph_tui.base.text import counted, size_in_words
from zeph_tui.project.editing import MAX_FILE_BYTES
from zeph_tui.project.project import Project
from zeph_tui.tools.builtin import search_process
from zeph_tui.tools.builtin.arguments import Arguments, tool
from zeph_tui.tools.builtin.paths import Target, require_reading
from zeph_tui.tools.tool import LARGEST_MEDIA, MAX_LINES, ROOM, Invocation, Output, ToolError

MAX_LISTED = 500
MAX_MATCHES = 150
MAX_WALKED = 50_000
SEARCH_SECONDS = 20
_LONGEST_MATCH = 200


class Read(Arguments):
    path: str = Field(description="The file, relative to the current folder")
    start_line: int | None = Field(None, ge=0, description="The first line to read, from 1")
    end_line: int | None = Field(None, ge=0, description="The last line to read")


class List(Arguments):
    path: str = Field(".", description="The folder. By default the current one")


class Search(Arguments):
    pattern: str = Field(description="A Python regular expression, matched against each line")
    path: str = Field(".", description="A file or folder. By default the current folder")


async def read_file(arguments: Read, invocation: Invocation) -> Output:
    target = Target.of(arguments.path, invocation.project)
    await require_reading(target, invocation)
    raw = await asyncio.to_thread(target.read)
    if (kind := media_type_of(raw)) != PLAIN_TEXT:
        about = f"{target.name} ({kind}, {size_in_words(len(raw))})"
        if len(raw) > LARGEST_MEDIA:
            raise ToolError(f"{about} is over the limit of {size_in_words(LARGEST_MEDIA)}.")
        return Output(about, (Attachment(target.name, kind, raw),))
    text = as_text(raw, target.name)
    seen = SeenFile.of(target.path, text)
    if not text:
        return Output("(empty file)", seen=seen)
    # Secrets are masked before the text is cut, or half of one could get through.
    is_secret = invocation.project.access.is_secret(target.named)
    shown = await asyncio.to_thread(invocation.masker.shown, text, is_secret_file=is_secret)
    page = _page(shown, arguments.start_line or 1, arguments.end_line or None)
    # A part of the file may not be the part that has changed.
    is_news = page == shown or invocation.last_seen(target.path) is None
    return Output(page, seen=seen if is_news else None)


def _page(text: str, first: int, last: int | None) -> str:
    lines = text.removesuffix("\n").split("\n")
    if first > len(lines):
        raise ToolError(f"start_line is {first}, but the file has {counted(len(lines), 'line')}.")
    if last is not None and last < first:
        raise ToolError(f"end_line ({last}) is before start_line ({first}).")
    wanted = lines[first - 1 : last]
    page = "\n".join(wanted[:MAX_LINES])
    if len(page) > ROOM:
        page = page[:ROOM].rpartition("\n")[0] if len(wanted[0]) < ROOM else page[:ROOM]
    end = first + page.count("\n")
    if len(page) < len(wanted[0]):
        page += f"\n[Line {first} is cut: it has {len(wanted[0]):,} characters.]"
    if end - first + 1 < len(wanted):
        return f"{page}\n[Lines {first}-{end} of {len(lines)}. Go on with start_line={end + 1}.]"
    return page if end == len(lines) and not text.endswith("\n") else f"{page}\n"


async def list_files(arguments: List, invocation: Invocation) -> Output:
    target = Target.of(arguments.path or ".", invocation.project)
    await require_reading(target, invocation, "List")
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


async def search_files(arguments: Search, invocation: Invocation) -> Output:
    try:
        re.compile(arguments.pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise ToolError(
            f"The pattern is not a regular expression: {error}. Escape ( [ * and the like with \\."
        ) from None
    target = Target.of(arguments.path or ".", invocation.project)
    await require_reading(target, invocation, "Search")
    files, note = await asyncio.to_thread(_files_in, target, invocation.project)
    found = await _matches(arguments.pattern, files, invocation.project.folder)
    lines = [
        f"{name}:{number}: {invocation.masker.masked(line)[:_LONGEST_MATCH]}"
        for name, number, line in found[:MAX_MATCHES]
    ]
    if len(found) > MAX_MATCHES:
        note.append(f"[These are the first {MAX_MATCHES} matches. Narrow the pattern or path.]")
    return Output("\n".join([*(lines or ["No matches."]), *note]))


async def _matches(pattern: str, files: list[str], folder: Path) -> list[tuple[str, int, str]]:
    order = {
        "pattern": pattern,
        "files": files,
        "largest": MAX_FILE_BYTES,
        "most": MAX_MATCHES + 1,
    }
    order["seconds"] = int(SEARCH_SECONDS) + 5
    script = Path(search_process.__file__)
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-I", "-S", script, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, cwd=folder
    )
    try:
        async with asyncio.timeout(SEARCH_SECONDS):
            answer, _ = await process.communicate(json.dumps(order).encode())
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
    tool(Read, read_file, "Read a text file, or some of its lines.", changes_nothing=True),
    tool(List, list_files, "List the files in a folder and below it.", changes_nothing=True),
    tool(
        Search,
        search_files,
        "Find the lines that match a pattern. Each comes with its file and line number.",
        changes_nothing=True,
    ),
)
