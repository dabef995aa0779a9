"""The `read` group."""

import asyncio
import json
import re
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Annotated, Any, NamedTuple

from zeph_tui.base.decoding import as_text
from zeph_tui.base.messages import PLAIN_TEXT, Attachment, Json, SeenFile, media_type_of
from zeph_tui.base.questions import Approval
from zeph_tui.base.text import counted, size_in_words
from zeph_tui.config.tools import CHAT
from zeph_tui.project.access import IGNORED, OUTSIDE, SECRET, is_installed_software, is_within, real
from zeph_tui.project.project import Project
from zeph_tui.tools.builtin.arguments import Target, about, parse, showing, spec_of
from zeph_tui.tools.builtin.listing import Listing, fitting, listing_of, prefix_of
from zeph_tui.tools.tool import (
    MAX_MEDIA_BYTES,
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
SEARCH_SECONDS = 20
_MAX_MATCH_CHARACTERS = 200

_Glob = Annotated[str, about("Only such files, as *.py or src/**/*.{c,h}", max_length=200)]
_Offset = Annotated[int, about("How many results to pass over", ge=0)]


class Read(NamedTuple):
    path: Annotated[str, about("The file, relative to the current folder")]
    start_line: Annotated[int | None, about("The first line to read, from 1", ge=0)] = None
    end_line: Annotated[int | None, about("The last line to read", ge=0)] = None
    start_column: Annotated[int, about("Where to begin in a line that was cut", ge=0)] = 1


class List(NamedTuple):
    path: Annotated[str, about("The folder. By default the current one")] = "."
    glob: _Glob = ""
    offset: _Offset = 0


class Search(NamedTuple):
    pattern: Annotated[str, about("A Python regular expression, matched against each line")]
    path: Annotated[str, about("A file or folder. By default the current folder")] = "."
    glob: _Glob = ""
    offset: _Offset = 0


async def _permission(
    verb: str, call: tuple[object, Target], invocation: Invocation
) -> Permission | None:
    """An "always" covers that one path, and is not offered for a secret."""
    _, target = call
    objection = invocation.project.access.objection_to_reading(target.named, target.path)
    if invocation.mode != CHAT:  # A job needs its build's output, its libraries and its skills.
        is_of_a_skill = is_within(target.path, map(real, invocation.project.skill_folders))
        is_needed = objection == OUTSIDE and (is_of_a_skill or is_installed_software(target.path))
        objection = None if objection == IGNORED or is_needed else objection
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
        media = (Attachment(target.name, kind, raw),)
        return Output(caption, media, gist=size_in_words(len(raw)))
    text = as_text(raw, target.name)
    now = SeenFile.of(target.path, text)
    if not text:
        return Output("(empty file)", seen=(now,), gist="empty")
    # Secrets are masked before the text is cut, or half of one could get through.
    is_secret = any(map(invocation.project.access.is_secret, {target.named, target.path}))
    shown = await asyncio.to_thread(invocation.masker.shown, text, is_secret_file=is_secret)
    page = _page(shown, arguments, invocation)
    count = counted(page.total, "line")
    gist = count if page.length == page.total else f"{page.length:,} of {count}"
    return Output(page.text, seen=_known(now, page, invocation.last_seen(target.path)), gist=gist)


class _Page(NamedTuple):
    text: str
    first: int
    length: int  # In lines.
    total: int
    is_cut: bool  # Whether it ends inside its first line.


def numbered(lines: list[str], first: int = 1) -> list[str]:
    """Return lines as a job reads them."""
    return [f"{number}\t{line}" for number, line in enumerate(lines, first)]


def _page(text: str, asked: Read, invocation: Invocation) -> _Page:
    lines, room = text.removesuffix("\n").split("\n"), invocation.page_characters
    first, last, column = asked.start_line or 1, asked.end_line or None, asked.start_column or 1
    if first > len(lines):
        raise ToolError(f"start_line is {first}, but the file has {counted(len(lines), 'line')}.")
    if last is not None and last < first:
        raise ToolError(f"end_line ({last}) is before start_line ({first}).")
    wanted, width = lines[first - 1 : last], len(lines[first - 1])
    if column > max(width, 1):
        raise ToolError(f"start_column is {column}, but line {first} has {width:,} characters.")
    rows = [wanted[0][column - 1 :][:room], *wanted[1:MAX_LINES]]
    rows = fitting(rows if invocation.mode == CHAT else numbered(rows, first), room)
    end, notes = first + len(rows) - 1, []
    if column + room <= width:
        notes.append(
            f"[Line {first} is cut: it has {width:,} characters. For more of it, set "
            f"start_column={column + room}.]"
        )
    is_cut = bool(notes)
    if len(rows) < len(wanted):
        notes.append(f"[Lines {first}-{end} of {len(lines)}. Go on with start_line={end + 1}.]")
    ending = "" if notes or (end == len(lines) and not text.endswith("\n")) else "\n"
    return _Page("\n".join([*rows, *notes]) + ending, first, len(rows), len(lines), is_cut)


def _known(now: SeenFile, page: _Page, before: SeenFile | None) -> tuple[SeenFile, ...]:
    """Return what the model knows after a page, if that is news.

    A part of a file may not be the part that has changed. So a changed file counts as seen once it
    has been read from top to bottom, and until then its digest ends in the last line read.
    """
    if before in (None, now):
        return (now,)
    digest, _, lines_read = before.digest.partition(":") if before else ("", "", "")
    reached, end = int(lines_read) if digest == now.digest else 0, page.first + page.length - 1
    if page.is_cut or not page.first - 1 <= reached < end:
        return ()
    return (now if end == page.total else now._replace(digest=f"{now.digest}:{end}"),)


async def _prepare_list(given: Json, invocation: Invocation) -> tuple[List, Target]:
    arguments = parse(List, given)
    return arguments, Target.of(arguments.path or ".", invocation.project)


async def _list_files(call: tuple[List, Target], invocation: Invocation) -> Output:
    arguments, target = call
    listing = await asyncio.to_thread(listing_of, target, arguments.glob, invocation.project)
    lines, notes = list(listing.files), _notes_on(listing, invocation)
    gist = counted(len(lines), "file")
    room = invocation.page_characters - sum(map(len, notes))
    # A glob asks for the files themselves, wherever they are.
    if not arguments.glob and len(fitting(lines[:MAX_LISTED], room)) < len(lines):
        start = len(prefix_of(target))
        # Each file at the top stands for itself, and each folder for the files below it.
        tops = Counter(name[: name.find("/", start) + 1 or None] for name in lines)
        lines = [f"{t} ({counted(n, 'file')})" if t[-1] == "/" else t for t, n in tops.items()]
        notes.append(f"[{gist} in all. List a folder, or search, to see more.]")
    page = fitting(lines[arguments.offset :][:MAX_LISTED], room)
    notes += _note_on_the_rest("Entries", arguments.offset, len(page), len(lines))
    return Output("\n".join([*(page or ["(no files)"]), *notes]), gist=gist)


def _notes_on(listing: Listing, invocation: Invocation) -> list[str]:
    return [*listing.notes, *([] if invocation.mode == CHAT else listing.note_on_skipped)]


def _note_on_the_rest(
    what: str, offset: int, shown: int, total: int, advice: str = ""
) -> list[str]:
    if offset and not shown:
        raise ToolError(f"offset is {offset}, but there are only {total:,}.")
    if (end := offset + shown) == total:
        return []
    return [f"[{what} {offset + 1}-{end} of {total:,}. {advice}Go on with offset={end}.]"]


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
    listing = await asyncio.to_thread(_worth_searching, arguments, target, invocation.project)
    answer = await _matches(arguments, listing.files)
    for reason, names in answer["skipped"].items():
        listing.skipped[reason] += names
    notes, total = _notes_on(listing, invocation), answer["total"]
    if left := answer["left"]:
        notes.append(f"[Time ran out, with {counted(left, 'file')} to go. Narrow the search.]")
    lines = []
    for name, number, column, width, text in answer["found"]:
        line = invocation.masker.masked(text)
        if len(line) > _MAX_MATCH_CHARACTERS or len(text) < width:
            cut = f" [Cut: it has {width:,} characters, and matches near column {column}.]"
            line = line[:_MAX_MATCH_CHARACTERS] + cut
        lines.append(f"{name}:{number}: {line}")
    page = fitting(lines, invocation.page_characters - sum(map(len, notes)))
    advice = "Narrow the pattern, path or glob to get fewer. "
    notes += _note_on_the_rest("Matches", arguments.offset, len(page), total, advice)
    gist = "1 match" if total == 1 else f"{total:,} matches"
    return Output("\n".join([*(page or ["No matches."]), *notes]), gist=gist)


def _worth_searching(asked: Search, target: Target, project: Project) -> Listing:
    from zeph_tui.tools.builtin.ripgrep import Sieve

    sieve = Sieve(asked.pattern, project.access)
    listing = listing_of(target, asked.glob, project, sieve.add)
    ruled_out = sieve.ruled_out()
    return listing._replace(files={n: p for n, p in listing.files.items() if p not in ruled_out})


async def _matches(asked: Search, files: dict[str, str]) -> Any:
    request = {
        "pattern": asked.pattern,
        "files": files,
        "offset": asked.offset,
        "limit": MAX_MATCHES,
        "seconds": SEARCH_SECONDS * 0.75,  # It then begins no more files, and gives what it has.
    }
    script = Path(__file__).with_name("search_process.py")
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-I", "-S", script, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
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
    return json.loads(answer)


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
        summary=showing("glob", "path"),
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
        summary=showing("pattern", "glob", "path"),
        groups=("read",),
    ),
)
