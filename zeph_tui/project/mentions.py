"""Finding the files, lines, folders and patterns that a prompt names with @."""

# Path raises for a folder that may not be entered, and os.path does not.
# ruff: noqa: PTH111, PTH112, PTH118

import os
import re
import shlex
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from zeph_tui.base.text import compiled_late
from zeph_tui.project.project import Project

MAX_PATH = 1000
_MAX_WORDS = 12
_MAX_NAME_ENDS = 24

_CODE = compiled_late(
    r"(?sm)^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|(?P<mention>@`[^`\n]+`)|(?<!\\)`[^`\n]+`"
)
_LINES = (
    r"(?:[:：]L?|[#]L)([0-9]{1,9})(?:[:C][0-9]+)?(?:([-–—−]|\.\.)(?:L?([0-9]{1,9})(?:C[0-9]+)?)?)?"
)
_WITH_LINES = compiled_late(rf"(.+?){_LINES}", re.IGNORECASE)
# Chinese and Japanese have no spaces, so there the script and its punctuation bound a name.
_MENTION = compiled_late(
    rf"""(?<![^\W_\u3000-\u9fff]) (?<![^\W_]_) (?<![@\\/+]) [@＠] (?:
        (?P<quoted> "[^"\n]{{1,{MAX_PATH}}}" | [“”„][^"“”\n]{{1,{MAX_PATH}}}["“”]
                  | '(?:'\\''|'"'"'|[^'\n]){{1,{MAX_PATH}}}' | ‘[^’\n]{{1,{MAX_PATH}}}’ )
        (?P<rest> {_LINES} | (?: / | (?<=/["']) ) [\w./*-]* \w )?
      | ["“]? (?P<bare> (?: \\[^\n] | ：(?=[0-9]) | (?![,;]@) [^\s"“”，。？！、；：）] )+ ) )""",
    re.VERBOSE,
)
_WHOLE_WORD = compiled_late(r"[@＠](?P<bare>\S+)")
_ESCAPED = compiled_late(r"\\([^\w.]|_)")
_QUOTED_QUOTE = compiled_late(r"""'(?:\\'|"'")'""")  # As a shell needs it, between others.
_WORD = compiled_late(r"[^\S\n]+\S+")
# Where a name can end within a word: at a mark, or where the script changes to one without spaces.
_NAME_END = compiled_late(r"[^\w/\\.*~+@-]|\.(?!\w)|--|(?<=[!-~])[\u3000-\ud7af]")
# A name with one of these after it is refused, since other lines would be sent than were meant.
_WRONG_RANGE = compiled_late(r"(?::|#L)-?[0-9]|#[0-9]+-[0-9]")
_SECOND_RANGE = compiled_late(r",[0-9]")
_DEFINITION = compiled_late(r"[ \t]*\n\s*(?:def|class|async) ")
# A decorator's call, and not `notes(2).txt`.
_CALL = compiled_late(r"[\w.]*\((?![\w ]*\)[./]\S)")
_OPENERS = "([{<'‘`«「『【（$@\u200b\u200e\ufeff"
_PUNCTUATION = ".,;:!?)]}>'’»…`」』】"
# Those of everyday files that Python's own table lacks.
_ENDINGS = re.findall(
    r"\w+",
    "md rst log toml yaml yml ini cfg conf env lock jsonl ipynb sql ts tsx jsx vue rs go java kt "
    "swift rb php cpp cc hpp cs lua r scss diff patch webp docx xlsx pptx gz db dat",
)


class Lines(NamedTuple):
    first: int
    last: int | None  # None is to the end.

    def __str__(self) -> str:
        last = "" if self.last is None else self.last
        return f"{self.first}" if self.first == last else f"{self.first}-{last}"


def path_of(name: str, project: Project) -> Path:
    return project.folder / _expanded(name)


def _expanded(name: str) -> str:
    try:
        return os.path.expanduser(name)  # An unknown ~user stays.
    except ValueError:
        return name


def find(name: str, project: Project) -> Path | None:
    """Return what a name refers to, from the project's folder or else from its root."""
    path = _expanded(name)
    spellings = [path]
    if "\\" in path or not path.isascii():
        forms = (unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path))
        spellings += [path.replace("\\", "/"), *forms, re.sub(r"\s", " ", path)]
    if "%" in path:
        spellings.append(unquote(path))
    if " AM" in path or " PM" in path:  # macOS puts a narrow space there in a screenshot's name.
        spellings.append(re.sub(r" (?=[AP]M\b)", "\u202f", path))
    places = [os.path.join(project.folder, each) for each in spellings]
    if not path.startswith(("/", "./", "../")):
        places.append(os.path.join(project.root, path))
    return next((Path(each) for each in places if name and os.path.lexists(each)), None)


def unquoted(name: str) -> str:
    """Return a name that stands by itself, without the quotes or escapes that a shell needs."""
    if quoted := re.fullmatch(r"""["'“‘](.+)["'”’]""", name):
        return quoted[1]
    return _ESCAPED.sub(r"\1", name)


def without_lines(name: str, project: Project) -> tuple[str, Lines | None]:
    """Split `a.py:10-30` or `a.py#L10-L30`, unless a file has that very name."""
    match = _WITH_LINES.fullmatch(name)
    if not match or find(name, project):
        return name, None
    file, first, dash, last = match.groups()
    return file, Lines(int(first), int(last) if last else None if dash else int(first))


def is_pattern(name: str, project: Project) -> bool:
    has_wildcard = re.search(r"[*?]|\[[^\[]+\]|\{[^{,]*,[^{]*\}", name)
    return bool(has_wildcard) and not find(name, project)


def mentions_in(text: str, project: Project, attached: Collection[str] = ()) -> Iterator[str]:
    """Yield each name that is a file, or is plainly meant as one. `@alice` is not."""
    return _Parser(project, attached).names_in(text)


class _Parser:
    """Where a name ends depends on which files there are."""

    def __init__(self, project: Project, attached: Collection[str]) -> None:
        self._project = project
        self._attached = attached

    def names_in(self, text: str) -> Iterator[str]:
        if "@" not in text and "＠" not in text:
            return
        text, position = _CODE.sub(lambda code: code["mention"] or "\n", text), 0
        while match := _MENTION.search(text, position):
            position, name = match.end(), None
            if match["quoted"]:
                name = self._quoted_name(match)
            elif len(word := match["bare"]) < MAX_PATH:
                name = self._bare_name(match) or self._name_across_comma(match)
                # Another may follow within the word, as in `@a.py|@b.py`.
                *own, rest = word.split("@", (name or "").count("@") + 1)
                if len(own) > (name or "").count("@"):
                    position -= len(rest) + 1
            if name:
                yield self._tidy(name)

    def _quoted_name(self, match: re.Match[str]) -> str | None:
        quoted = match["quoted"]
        name = _from_url(_QUOTED_QUOTE.sub("'", quoted[1:-1])) + (match["rest"] or "")
        is_meant = quoted[0] not in "'‘" or self._is_there(name) or self._looks_like_path(name)
        return name if is_meant else None

    def _bare_name(self, match: re.Match[str]) -> str | None:
        text, word = match.string, match["bare"]
        if (opener := text[match.start() - 1 : match.start()]) in ("*", "_", "~"):
            word = word.rstrip(_PUNCTUATION).rstrip(opener)  # Markdown's emphasis.
        plain = _from_url(_ESCAPED.sub(r"\1", word))
        for name in (word, plain):
            if self._is_there(name) and not _is_decorator(name, match):
                return self._with_spaces(plain, match) or name if self._is_folder(name) else name
        pattern = plain.rstrip(".,;:!?)'")
        if self._is_meant_as_pattern(pattern):
            start = re.split(r"[*?\[{]", pattern)[0]
            if not os.path.isfile(path_of(start, self._project)):  # noqa: PTH113
                return pattern if "*" in pattern or "/" in start or "." not in start else None
        for form in dict.fromkeys((plain, plain.lstrip(_OPENERS))):
            if found := self._with_spaces(form, match) or self._longest_start(form):
                return None if _is_decorator(found, match) else found
        short = _without_punctuation(plain)
        return short if self._looks_like_path(short) else None

    def _name_across_comma(self, match: re.Match[str]) -> str | None:
        """`@a,@b` is two mentions, unless only the whole of it names a file."""
        whole = _WHOLE_WORD.match(match.string, match.start(), match.start() + MAX_PATH)
        if not (whole and match.string.startswith((",@", ";@"), match.end())):
            return None
        name = self._bare_name(whole)
        return name if name and self._is_there(name) else None

    def _is_meant_as_pattern(self, word: str) -> bool:
        is_something_else = "://" in word or _CALL.match(word) or "](" in word
        return (
            bool(re.search(r"[./]", word))
            and not is_something_else
            and is_pattern(word, self._project)
        )

    def _longest_start(self, word: str) -> str | None:
        """Find a name that something is attached to, as in `a.py's`, `a.py::test` or `(a.py),`."""
        ends = [found.start() for found in _NAME_END.finditer(word)][:_MAX_NAME_ENDS]
        for end in reversed([*ends, len(word)]):
            name, rest = word[:end], word[end:]
            is_ended = not any(letter.isalnum() for letter in rest.removesuffix("'s"))
            if self._is_there(name) and (is_ended or not self._is_folder(name)):
                is_range = (
                    _SECOND_RANGE if without_lines(name, self._project)[1] else _WRONG_RANGE
                ).match(rest)
                return _without_punctuation(word) if is_range else name
        return None

    def _with_spaces(self, word: str, match: re.Match[str]) -> str | None:
        """Find a name with spaces that was not quoted."""
        end = match.end()
        for _ in range(_MAX_WORDS):
            if not (following := _WORD.match(match.string, end, end + MAX_PATH)):
                break
            word, end = word + following[0], following.end()
            short = _without_punctuation(word.rstrip(_PUNCTUATION + '"”*_'))
            for name in dict.fromkeys((word, word.rstrip(".,;:!?"), short)):
                if not name[-1:].isspace() and self._exists(name):
                    return name
            folder, _, last = short.rpartition("/")
            if "/" in following[0] and self._is_folder(folder) and last:
                return short  # A pattern in that folder, or a name that is not there.
        return None

    def _is_there(self, name: str) -> bool:
        return self._exists(name) or (bool(name.strip(".~")) and self._tidy(name) in self._attached)

    def _exists(self, name: str) -> bool:
        return bool(name.strip(".~") and find(without_lines(name, self._project)[0], self._project))

    def _is_folder(self, name: str) -> bool:
        return os.path.isdir(find(name, self._project) or "")

    def _tidy(self, name: str) -> str:
        file, lines = without_lines(name, self._project)
        return f"{file}:{lines}" if lines else file

    def _looks_like_path(self, name: str) -> bool:
        import mimetypes

        name = without_lines(name, self._project)[0]
        if _CALL.match(name):
            return False
        if re.match(r"(?:\.{0,2}|~|\$\{?[A-Z_]+\}?)/|\.\\|[A-Za-z]:[/\\]", name):
            return True
        if "/" in name and find(name.partition("/")[0], self._project):
            return True
        # `a.py-based` may mean a.py, but `a.py.bak` does not. So neither is guessed at.
        if (start := re.match(r"[\w/]*\.\w+(?=[.-])", name)) and find(start[0], self._project):
            return True
        ending = Path(name).suffix.lower()
        has_one_short_ending = bool(re.fullmatch(r"[^.]+\.[A-Za-z]\w{0,3}", name))
        return has_one_short_ending or ending[1:] in _ENDINGS or ending in mimetypes.types_map


def _without_punctuation(word: str) -> str:
    return word.rstrip(_PUNCTUATION).removesuffix("'s").removesuffix("’s")


def _is_decorator(name: str, match: re.Match[str]) -> bool:
    return name.isidentifier() and bool(_DEFINITION.match(match.string, match.end()))


def _from_url(name: str) -> str:
    url = re.match(r"file://(?:localhost)?(?=/)", name)
    return unquote(name[url.end() :], errors="surrogateescape") if url else name


def as_mention(name: str) -> str:
    """Return what to type for a name."""
    if not re.search(r"""[\s"'`@\\“”‘„，。？！、；：）]""", name):
        return f"@{name}"
    if re.search(r'["“”`]', name):
        return "@" + re.sub(r"([^\w./])", r"\\\1", name)
    return f'@"{name}"'


def dropped_paths(pasted: str, project: Project) -> list[str]:
    """Return the paths in a paste that holds nothing else, as when files are dropped on it."""
    if len(pasted) > 20 * MAX_PATH or not re.match(r"""\s*['"]?(/|~/|file://)""", pasted):
        return []
    try:
        words = shlex.split(pasted)
    except ValueError:
        words = []
    for names in (pasted.strip().split("\n"), words):
        paths = [_from_url(name) for name in names]
        if paths and all(
            p.startswith(("/", "~/")) and p.strip("/") and find(p, project) for p in paths
        ):
            return paths
    return []
