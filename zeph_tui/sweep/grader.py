"""Judging an answer with the command of --check."""

import asyncio
import os
import signal
from contextlib import suppress

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import one_line
from zeph_tui.sweep.cases import Case

CHECK_SECONDS = 60
_CANNOT_RUN = (126, 127)  # The shell's own exit statuses.
_MAX_VARIABLE_CHARS = 30_000


async def passes(command: str, answer: str, case: Case) -> bool:
    """Run the user's command with the answer on its stdin. One that hangs has not passed."""
    variables = {"ZEPH_PROMPT": case.prompt, "ZEPH_EXPECT": case.expect or ""}
    process = await asyncio.create_subprocess_shell(
        command,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
        env=os.environ
        | {name: text[:_MAX_VARIABLE_CHARS].replace("\0", "") for name, text in variables.items()},
        start_new_session=True,
    )
    try:
        async with asyncio.timeout(CHECK_SECONDS):
            _, errors = await process.communicate(answer.encode(errors="replace"))
    except TimeoutError:
        return False
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
    if process.returncode in _CANNOT_RUN:
        said = one_line(errors.decode(errors="replace"), 200)
        raise UserError(f"The command of --check could not be run: {said}")
    return process.returncode == 0
