"""What a user sees of a bug: one line, and the path of a log."""

import tempfile
import traceback


def report_crash(error: BaseException) -> str:
    """Write the stack to a private file, and return a sentence that names it.

    The log has no variables and no exception text, since either could hold a key.
    """
    name = type(error).__name__
    if isinstance(error, OSError) and error.strerror:
        name += f": {error.strerror}"
    try:
        with tempfile.NamedTemporaryFile(
            "w", encoding="utf-8", prefix="zeph-tui-", suffix=".log", delete=False
        ) as log:
            log.writelines([*traceback.format_tb(error.__traceback__), name, "\n"])
    except OSError:
        return f"Stopped by an unexpected error ({name})."
    return f"Stopped by an unexpected error ({name}). If you report it, attach {log.name}"
