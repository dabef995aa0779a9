"""A call, in one line."""

import json

from zeph_tui.base.messages import Json, ToolCall
from zeph_tui.base.text import one_line

_LONGEST = 200
# The arguments that say what a built-in call is about. Content is left to the unfolded view.
_SUBJECTS = {
    "read_file": ("path",),
    "list_files": ("path",),
    "search_files": ("pattern", "path"),
    "write_file": ("path",),
    "edit_file": ("path",),
    "run_shell": ("command",),
    "fetch_url": ("url",),
}


def summary_of(call: ToolCall) -> str:
    """Return printable text such as `read_file src/app.py:10-30`, whatever the arguments are."""
    try:
        arguments = json.loads(call.arguments)
    except (ValueError, RecursionError):
        arguments = None
    words = _words(call.name, arguments) if isinstance(arguments, dict) else call.arguments
    return one_line(f"{call.name} {words}", _LONGEST)


def _words(name: str, arguments: Json) -> str:
    if name not in _SUBJECTS:
        pairs = arguments.items()
        return " ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in pairs)
    words = " in ".join(str(arguments[key]) for key in _SUBJECTS[name] if arguments.get(key))
    start, end = arguments.get("start_line"), arguments.get("end_line")
    if start or end:
        words += f":{start or 1}-{end or ''}"
    return words
