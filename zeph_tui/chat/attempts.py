"""A turn with a check: running that before and after the work, and the level of each attempt."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import encodable
from zeph_tui.chat.chat import Chat
from zeph_tui.chat.context.compaction import failure_message
from zeph_tui.chat.costs.receipt import open_attempt
from zeph_tui.chat.setup import Until
from zeph_tui.chat.turn import Turn
from zeph_tui.config.tools import PLAN
from zeph_tui.reasoning.levels import AUTO, spoken
from zeph_tui.selection.selection import Selection
from zeph_tui.store.first_tries import add_first_try, first_tries
from zeph_tui.store.records import Check
from zeph_tui.triage.ladder import Tally, ladder_from, tallies

_ALREADY_PASSES = "The check passed before the work, so a pass is no evidence that the job is done."
_CANNOT_EDIT = "The model has no tools to change anything for the check. Use agent mode."


class Attempts:
    def __init__(self, chat: Chat, turn: Turn, until: Until) -> None:
        self._chat = chat
        self._turn = turn
        self._until = until
        self._is_evidence = False  # Only a check that failed before the work can show it done.
        self._not_the_models: set[int] = set()  # Places among the turn's changes to files.

    async def begin(self) -> None:
        """Try the check before anything is spent, and announce the ladder."""
        turn, setup = self._turn, self._chat.setup
        self._climb_to(0)
        asked = self._asked
        asked.on_ladder(asked.efforts)  # The model may have changed since they were given.
        check = await self._run_check()
        self._is_evidence = not check.passed
        counts = await asyncio.to_thread(record_of_tries, self._chat, asked)
        if (asked := self._asked).is_on(turn.selection):  # They may have picked again meanwhile.
            turn.settings = turn.settings._replace(selection=asked)
        ladder, reason = asked.efforts, ""
        if turn.selection.effective == AUTO and self._is_evidence:
            ladder, reason = ladder_from(counts), _reason_for(counts)
            turn.settings = turn.settings._replace(auto_level=ladder[0])
        note = f"{self._until.describe(ladder)} {reason}".rstrip() if ladder else ""
        turn.add_check(replace(check, note=note))
        if check.passed:
            turn.warn(_ALREADY_PASSES)
        if not setup.tools.has_functions:
            turn.warn(_CANNOT_EDIT)

    async def check(self, *, is_last: bool) -> bool:
        """Judge the attempt that has just ended. Return whether another follows."""
        from zeph_tui.tools.check import CannotStart

        turn, attempt = self._turn, open_attempt(self._turn)
        try:
            check = await self._run_check()
        except CannotStart as error:  # It could before, so the model has broken it.
            check = error.check
        check = replace(
            check,
            attempt=attempt.attempt,
            effort=attempt.effort,
            cost=attempt.cost,
            changed_tests=await self._changed_tests(),
        )
        is_last |= check.attempt >= self._until.attempts or self._chat.setup.tools.mode == PLAN
        if goes_on := not (check.passed or is_last):
            check = replace(check, message=failure_message(check, turn.selection.input_limit))
            self._climb_to(check.attempt)
        turn.add_check(check)
        self._learn_from(check)
        return goes_on

    def end(self) -> None:
        setup = self._chat.setup
        if setup.selection.attempt:
            setup.select(replace(setup.selection, attempt=0))

    @property
    def _asked(self) -> Selection:
        own = self._turn.settings
        return own.selection if own.level or own.is_on_other_model else self._chat.setup.selection

    def _climb_to(self, attempt: int) -> None:
        """`--efforts` moves the status bar, which the turn follows, unless a pick has ended it."""
        turn, setup = self._turn, self._chat.setup
        if self._asked.efforts and self._asked is setup.selection:
            setup.select(replace(setup.selection, attempt=attempt))
        elif attempt and turn.settings.is_on_other_model:  # The status bar is not about this turn.
            turn.select(replace(turn.selection, attempt=attempt))
        if turn.selection.effective == AUTO and self._is_evidence:
            _, later = ladder_from(tallies([], turn.selection.spec.choices))
            turn.select(replace(turn.selection, auto_level=later))

    async def _run_check(self) -> Check:
        turn, tools = self._turn, self._chat.tools_of(self._turn)
        changes = tools.project.checkpoints.changes_of_turn
        with turn.waiting("Running the check"):
            before = len(await changes(turn.id))
            try:
                return await tools.run_check(self._until.command, turn.id, turn.warn)
            finally:
                if not turn.ended:
                    self._not_the_models.update(range(before, len(await changes(turn.id))))

    async def _changed_tests(self) -> tuple[str, ...]:
        from zeph_tui.project.check_files import changed_check_files

        project = self._chat.tools_of(self._turn).project
        changes = await project.checkpoints.changes_of_turn(self._turn.id)
        own = [change for n, change in enumerate(changes) if n not in self._not_the_models]
        names = await asyncio.to_thread(changed_check_files, self._until.command, own, project.root)
        return tuple(map(encodable, names))

    def _learn_from(self, check: Check) -> None:
        """A first try counts if one level could do the work alone, and left the check as it was."""
        chat, turn = self._chat, self._turn
        could_work = chat.setup.tools.has_functions and chat.setup.tools.mode != PLAN
        is_fair = could_work and self._is_evidence and not (check.passed and check.changed_tests)
        levels = {step.selection.sent for step in turn.steps}
        if check.attempt == 1 and is_fair and len(levels) == 1 and not chat.is_private:
            root, model = chat.setup.project.root, turn.selection.model
            add_first_try(
                chat.runtime.store,
                root,
                model,
                levels.pop(),
                passed=check.passed,
                chat=chat.record.id,
            )


def record_of_tries(chat: Chat, selection: Selection) -> list[Tally]:
    """Return how a model's recent first tries went in a chat's project. This waits."""
    store, root, tries = chat.runtime.store, chat.setup.project.root, []
    if store.file.exists():
        with suppress(UserError):  # Saving reports a history that cannot be used.
            tries = store.ask(lambda database: first_tries(database, root, selection.model))
    return tallies(tries, selection.spec.choices)


def _reason_for(counts: list[Tally]) -> str:
    tried = [f"{t.passes} of {t.tries} at {spoken(t.level)}" for t in counts if t.tries]
    if not tried:
        return "Auto starts cheap, since this project has no record with this model."
    return f"Auto goes by the first tries that passed here lately: {', '.join(tried)}."
