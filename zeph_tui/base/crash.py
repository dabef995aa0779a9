"""What a user sees of a bug: one line, and the path of a log."""

import platform
import sys
import tempfile
import traceback
from collections.abc import Iterator

from zeph_tui import __version__

_MAX_CAUSES = 8


def report_crash(error: BaseException) -> str:
    return f"Stopped by {log_crash(error)}"


def log_crash(error: BaseException) -> str:
    """Write the stack to a private file, and return the end of a sentence that names it.

    The log has no variables and no exception text, since either could hold a key.
    """
    name = type(error).__name__
    if isinstance(error, OSError) and error.strerror:
        name += f": {error.strerror}"
    try:
        with tempfile.NamedTemporaryFile(
            "w", encoding="utf-8", prefix="zeph-tui-", suffix=".log", delete=False
        ) as log:
            log.write(
                f"zeph-tui {__version__}, Python {platform.python_version()}, {sys.platform}\n"
            )
            log.writelines(_stacks(error))
    except OSError:
        return f"an unexpected error ({name})."
    return f"an unexpected error ({name}). If you report it, attach {log.name}"


def _stacks(error: BaseException) -> Iterator[str]:
    """Yield the error's stack, then those of the errors that led to it."""
    pending = [error]
    for _ in range(_MAX_CAUSES):
        if pending:
            error = pending.pop()
            yield f"\n{type(error).__name__}\n"
            yield from traceback.format_tb(error.__traceback__)
            pending += filter(None, [error.__cause__ or error.__context__])
            pending += error.exceptions if isinstance(error, BaseExceptionGroup) else ()
