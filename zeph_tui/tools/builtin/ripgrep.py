"""ripgrep, where it is installed, rules out the files in which a search would find nothing.

It is given only files that may be read, and the search itself reads all that it does not rule out.
So it changes no result, even if it fails.
"""

import os
import re
import subprocess
import time
from concurrent.futures import Future, ThreadPoolExecutor

from zeph_tui.project.access import Access
from zeph_tui.project.files import is_settled

_BATCH_FILES = 2_500
_SECONDS = 10
# It holds a whole line in memory, and a disk image can be one line.
_LIMITED = ("/bin/sh", "-c", 'ulimit -c 0; ulimit -d 500000; exec "$@"', "sh")
_FLAGS = """
    --no-config --no-ignore --hidden --max-depth=1 --threads=1 --text --encoding=none
    --files-without-match --null
"""
# A binary file is counted, UTF-16 and UTF-32 are decoded, and a key is blanked before the search.
_NEVER_RULED_OUT = r"\x00|\xff\xfe|\xfe\xff|PRIVATE KEY-----"
_TOKEN = re.compile(
    r"""(?P<same> \((?!\?) | \(\?: | [)|*+?] | \{[0-9]+,?[0-9]*\} )
      | (?P<anchor> [$^] | \\[AbBZ] )
      | (?P<set> \. | \\[dDsSwWt] | \[\^?+\]?+(?:\\.|[^]\\])*\] )
      | (?P<literal> \\[^0-9A-Za-z] | \{(?![0-9,]*\}) | [^\\({\[] )
      | .""",
    re.VERBOSE | re.DOTALL,
)
_IN_A_LINE = "".join(chr(code) for code in range(128) if chr(code) != "\n")


class Sieve:
    """Takes files as a walk finds them, so that ripgrep works beside the walk."""

    def __init__(self, pattern: str, access: Access) -> None:
        self._root, self._began = access.root, time.time()
        program, loose = access.program("rg"), loosened(pattern)
        self._command = (
            [*_LIMITED, program, *_FLAGS.split(), f"--regexp=(?-u){loose}|{_NEVER_RULED_OUT}", "--"]
            if program and loose
            else []
        )
        self._pool = ThreadPoolExecutor(os.cpu_count())
        self._runs: list[Future[list[str]]] = []
        self._folders: list[str] = []
        self._files: list[str] = []  # Those to search in the last folder.
        self._is_whole = False  # Whether it has no others.
        self._batch: list[str] = []
        self._batch_files = 0

    def add(self, path: str, is_wanted: bool) -> None:
        """Each file of a folder must be added, one after the other."""
        folder = path[: path.rfind("/")]
        if not self._folders or folder != self._folders[-1]:
            self._end_folder()
            self._folders.append(folder)
            self._is_whole = True
        if is_wanted:
            self._files.append(path)
        else:
            self._is_whole = False

    def ruled_out(self) -> set[str]:
        self._is_whole = False  # The walk may have run out of time.
        self._end_folder()
        self._submit()
        self._pool.shutdown()
        paths = {path for run in self._runs for path in run.result()}
        # ripgrep follows a link that was swapped in, and its answer could tell of the file behind.
        changed = self._changed_folders() if paths else ()
        return {path for path in paths if not path.startswith(changed)} if changed else paths

    def _end_folder(self) -> None:
        # ripgrep takes half as long over files that it lists itself.
        self._batch += [f"{self._folders[-1]}/"] if self._is_whole else self._files
        self._batch_files += len(self._files)
        self._files = []
        if self._batch_files >= _BATCH_FILES:
            self._submit()

    def _submit(self) -> None:
        for start in range(0, len(self._batch) if self._command else 0, _BATCH_FILES):
            paths = self._batch[start : start + _BATCH_FILES]
            self._runs.append(self._pool.submit(self._without_match, paths))
        self._batch, self._batch_files = [], 0

    def _without_match(self, paths: list[str]) -> list[str]:
        if (seconds := self._began + _SECONDS - time.time()) <= 0:
            return []
        try:
            done = subprocess.run(
                [*self._command, *paths],
                cwd="/",
                env={},
                input=b"",
                capture_output=True,
                timeout=seconds,
            )
        except (OSError, subprocess.TimeoutExpired):
            return []
        return os.fsdecode(done.stdout).split("\0")[:-1]

    def _changed_folders(self) -> tuple[str, ...]:
        """Return those whose entries have changed since the walk began, from the root down."""
        around, on_the_way = {"", *map(str, self._root.parents)}, set[str]()
        for folder in self._folders:
            while folder not in around and folder not in on_the_way:
                on_the_way.add(folder)
                folder = folder.rpartition("/")[0]
        # A folder vouches for those in it, so it is looked at after them.
        return tuple(f"{f}/" for f in sorted(on_the_way, reverse=True) if not self._was_still(f))

    def _was_still(self, folder: str) -> bool:
        try:
            return is_settled(os.lstat(folder), self._began)
        except OSError:
            return False


def loosened(pattern: str) -> str | None:
    """Return a pattern of bytes for ripgrep that matches wherever Python's does, if one is known.

    The two differ on `\\w` and on case, so Python is asked which characters each part takes.
    """
    flags = re.IGNORECASE if pattern.startswith("(?i)") else re.NOFLAG
    parts = []
    for token in _TOKEN.finditer(pattern.removeprefix("(?i)")):
        if token.lastgroup is None:  # Such as a look-ahead or a back-reference.
            return None
        if token.lastgroup == "same":
            parts.append(token[0])
        elif token.lastgroup == "anchor":  # For ripgrep, a lone CR ends no line.
            parts.append("(?:)")
        else:
            parts.append(_one_character(token[0], flags, is_literal=token.lastgroup == "literal"))
    return "".join(parts)


def _one_character(token: str, flags: re.RegexFlag, *, is_literal: bool) -> str:
    choices = []
    if in_ascii := re.findall(token, _IN_A_LINE, flags):
        choices.append(f"[{_escaped(''.join(in_ascii))}]")
    if is_literal and not flags and not token.isascii() and token[-1] != "\ufffd":
        choices.append(_escaped(token[-1]))
    elif not (is_literal and token.isascii()) or re.search(token, "\u0130\u017f\u212a", flags):
        choices.append(r"[\x80-\xff]{1,4}")  # With no case, i, s and k have twins beyond ASCII.
    return f"(?:{'|'.join(choices)})"


def _escaped(text: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in text.encode(errors="surrogatepass"))
