"""A sweep of questions: each reply is held against what was expected, or given to --check."""

import asyncio
import os
import signal
from contextlib import closing, suppress

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import one_line
from zeph_tui.chat.session import Session
from zeph_tui.sweep.cases import Case
from zeph_tui.sweep.journal import Journal, digest
from zeph_tui.sweep.plan import Plan, Trial
from zeph_tui.sweep.results import Failure, Reply
from zeph_tui.sweep.running import Progress, Sweep
from zeph_tui.sweep.verdict import ASK_FOR_MARK, is_marked, is_right

CHECK_SECONDS = 60
_CANNOT_RUN = (126, 127)  # The shell's own exit statuses.
_MAX_VARIABLE_CHARS = 30_000
_UNMARKED = "Some replies marked no final answer, and were judged by their last sentence."


class AnswerSweep(Sweep):
    def __init__(self, first: Session, plan: Plan, journal: Journal, check: str | None) -> None:
        super().__init__(first, plan, journal)
        self._check = check
        self._checking = asyncio.Lock()  # A command may well write to one file each time.

    async def prepare(self, progressed: Progress) -> list[str]:
        if not self._check:
            # A reply that was not asked for a mark can be judged too, so it is not bought again.
            self.trials = [
                t if t.key in self._journal.replies else t._replace(key=digest(t.key, ASK_FOR_MARK))
                for t in self.trials
            ]
        return []

    async def _try(self, trial: Trial) -> Reply | Failure:
        with closing(self._new_chat()) as chat:
            if not self._check:  # A command gets the answer as the user's own prompts shape it.
                own = chat.setup.system
                chat.setup.own_system = own._replace(value=f"{own.value}\n\n{ASK_FOR_MARK}".strip())
            return self._outcome_of(await self._ask(chat, trial), trial)

    async def _is_right(self, reply: Reply, case: Case) -> bool:
        if self._check:
            async with self._checking:
                return await passes(self._check, reply.text, case)
        if not is_marked(reply.text):
            self.warnings[_UNMARKED] = None
        return is_right(reply.text, case.expect or "")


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
