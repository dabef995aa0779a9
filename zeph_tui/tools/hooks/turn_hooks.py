"""One turn's hooks: when each runs, and what its answer does."""

import json
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from zeph_tui.base.errors import UserError
from zeph_tui.base.messages import Json, SeenFile
from zeph_tui.base.questions import Approval
from zeph_tui.base.text import one_line, printable
from zeph_tui.config.tools import AFTER_CALL, BEFORE_CALL, ON_PROMPT, ON_STOP, HookEntry
from zeph_tui.project.checkpoints.recorder import NotCovered
from zeph_tui.project.edits import TextFile, titled_diff
from zeph_tui.project.project import Project
from zeph_tui.tools.builtin.arguments import Target
from zeph_tui.tools.hooks.command import Answer, run_hook
from zeph_tui.tools.hooks.uses import PATCH, Use, uses_of, with_changes
from zeph_tui.tools.masking import Masker
from zeph_tui.tools.tool import Denied, Invocation, Output, Permission, Tool, ToolConfig, shortened

MAX_SENT_BACK = 5  # By Stop hooks, in one turn.
_MAX_CHARACTERS = 10_000  # Of what one hook tells the model.
_MAX_LINE_LENGTH = 500


class _Due(NamedTuple):
    """A PostToolUse hook that has yet to run."""

    hook: HookEntry
    given: Json
    file: Target | None
    may_write: bool


class TurnHooks:
    """Hooks run one at a time, in the config's order, and outside the sandbox unless in a copy."""

    def __init__(
        self,
        project: Project,
        config: ToolConfig,
        masker: Masker,
        chat: str,
        turn: str,
        warn: Callable[[str], object],
    ) -> None:
        self._project, self._config, self._masker, self._warn = project, config, masker, warn
        self._chat, self._turn = chat, turn
        self._notes: dict[str, list[str]] = {}  # By call, to go with its result.
        self._due: list[_Due] = []
        self._sent_back = 0
        self._halt = ""
        masker.read_variables()

    def check_halt(self) -> None:
        if self._halt:
            raise UserError(self._halt)

    async def on_prompt(self, prompt: str) -> str:
        """Return what the model should be told as well. Raise if the prompt must not be sent."""
        context = []
        for hook in self._at(ON_PROMPT):
            answer = await self._run(hook, {"prompt": prompt})
            if answer.blocks or answer.halts:
                raise UserError(f"Not sent. {self._refusal(hook, answer, 'blocked the prompt')}")
            context += [answer.plain, answer.context]
        return "\n\n".join(filter(None, context))

    async def before_call(
        self, call_id: str, tool: Tool[Any], given: Json, invocation: Invocation
    ) -> Json:
        """Return the arguments to run it with, or raise Denied. A hook's `allow` grants nothing."""
        if self._halt:
            raise Denied(self._halt)
        name, notes = tool.spec.name, self._notes.setdefault(call_id, [])
        for hook in self._at(BEFORE_CALL):
            for _, about in self._matched(hook, call_id, uses_of(tool, given, self._project)):
                answer = await self._run(hook, about)
                if answer.halts:
                    self._halt = self._refusal(hook, answer, "stopped the turn")
                if answer.blocks or answer.halts:
                    raise Denied(self._halt or self._refusal(hook, answer, "blocked this call"))
                new = with_changes(name, given, about["tool_input"], answer.new_input or {})
                if new != given:
                    given = new
                    notes.append(f"A hook changed this call's arguments to {_json(given)}")
                    self._warn(self._line(f"{self._name(hook)} changed {name} to {_json(given)}"))
                if answer.asks or answer.is_missing:
                    why = self._line(answer.fault or f"asks first. {answer.reason}").rstrip(". ")
                    title = f"{self._name(hook)} {why}. Call {name} all the same?"
                    approval = Approval(title, _json(given, indent=2), "json")
                    await invocation.require(Permission(approval, is_allowable=False))
                notes.append(answer.context)
        return given

    def note_call(self, call_id: str, tool: Tool[Any], given: Json, output: Output) -> None:
        """A call has succeeded. Its hooks run in the next `after_calls`."""
        text = self._masker.masked(output.text)
        for hook in self._at(AFTER_CALL):
            for use, about in self._matched(hook, call_id, uses_of(tool, given, self._project)):
                response = {"success": True, "stdout": text, "stderr": ""}
                response |= {"filePath": str(use.file.path)} if use.file else {}
                about["tool_response"] = response
                self._due.append(_Due(hook, about, use.file, not tool.changes_nothing))

    async def after_calls(
        self,
        call_id: str,
        output: Output,
        last_seen: Callable[[Path], SeenFile | None],
        *,
        edit_follows: bool,
    ) -> Output:
        """Run what is due, and add to a call's output what the model needs to know of that.

        Edits in a row were written for the files as they were, so a formatter waits for the last.
        """
        notes = self._notes.pop(call_id, [])
        due, self._due = ([], self._due) if edit_follows else (self._due, [])
        seen = {each.path: each for each in output.seen}
        before = {each.file: _text_of(each.file) for each in due if each.file}
        async with self._recorded(any(each.may_write for each in due)):
            for hook, given, file, _ in due:
                if file and before[file] is None and given["tool_name"] != PATCH:
                    continue  # It was deleted, so there is nothing to format.
                answer = await self._run(hook, given)
                if answer.halts:
                    self._halt = self._refusal(hook, answer, "stopped the turn")
                elif answer.blocks:
                    notes.append(self._refusal(hook, answer, "objects"))
                notes.append(answer.context)
        for file, old in before.items():
            if old is not None and (new := _text_of(file)) not in (None, old):
                notes.append(self._change(file, old, new or ""))
                name = str(file.path)
                if (seen.get(name) or last_seen(file.path)) == SeenFile.of(file.path, old):
                    seen[name] = SeenFile.of(file.path, new or "")
        text = "\n\n".join([output.text, *dict.fromkeys(filter(None, notes))])
        return output._replace(text=text, seen=tuple(seen.values()))

    async def on_stop(self, answer_text: str, *, has_calls: bool, may_go_on: bool) -> str | None:
        """Return why the model must go on, "" if it has finished, or None if the turn must end."""
        hooks, reasons = self._at(ON_STOP), []
        given = {"stop_hook_active": self._sent_back > 0, "last_assistant_message": answer_text}
        async with self._recorded(bool(hooks) and has_calls and self._project.has_checkpoints):
            answers = [await self._run(hook, given) for hook in hooks]
        for hook, answer in zip(hooks, answers, strict=True):
            if answer.halts:
                self._warn(self._line(self._refusal(hook, answer, "stopped the turn")))
                return None
            if answer.blocks:
                reasons.append(self._refusal(hook, answer, "says that the work is not finished"))
        if reasons and not (may_go_on and self._sent_back < MAX_SENT_BACK):
            limit = (
                f"it was sent back {MAX_SENT_BACK} times" if may_go_on else "it has no step left"
            )
            self._warn(self._line(f"The turn ends, since {limit}. {reasons[0]}"))
            return ""
        self._sent_back += bool(reasons)
        return "\n\n".join(reasons)

    def _at(self, event: str) -> list[HookEntry]:
        return [hook for hook in self._config.hooks if hook.event == event]

    def _matched(
        self, hook: HookEntry, call_id: str, uses: Sequence[Use]
    ) -> Iterable[tuple[Use, Json]]:
        for use in uses:
            if shown := use.shown_to(hook.matcher):
                yield use, {"tool_name": shown[0], "tool_input": shown[1], "tool_use_id": call_id}

    async def _run(self, hook: HookEntry, given: Json) -> Answer:
        """Tell the user what is for them, and return an answer whose words are safe to pass on."""
        common = {
            "session_id": self._chat,
            "turn_id": self._turn,
            "transcript_path": None,
            "cwd": str(self._project.folder),
            "hook_event_name": hook.event,
        }
        answer = await run_hook(hook, common | given, self._project, self._config)
        if answer.fault:
            self._warn(self._line(f"{self._name(hook)} {answer.fault.rstrip('.')}."))
        if answer.message:
            self._warn(self._line(f"{self._name(hook)} says: {answer.message}"))
        reason, context, plain = (
            shortened(self._masker.masked(printable(text)), "", _MAX_CHARACTERS)
            for text in (answer.reason, answer.context, answer.plain)
        )
        return answer._replace(reason=reason, context=context, plain=plain)

    @asynccontextmanager
    async def _recorded(self, is_needed: bool) -> AsyncIterator[None]:
        """Count what hooks change to the turn, so that /undo takes it back too."""
        async with AsyncExitStack() as stack:
            try:
                if is_needed:
                    await stack.enter_async_context(self._project.checkpoints.watching(self._turn))
            except NotCovered as cause:
                self._warn(f"What hooks change cannot be taken back: {cause}.")
            yield

    def _change(self, file: Target, old: str, new: str) -> str:
        lead = f"A hook then changed {file.name}"
        if self._project.access.objection_to_reading(file.named, file.path):
            return f"{lead}."
        diff = titled_diff(self._masker.shown(old), self._masker.shown(new), file.name)
        return f"{lead}:\n{shortened(diff, 'Read the file for the rest.', _MAX_CHARACTERS)}"

    def _refusal(self, hook: HookEntry, answer: Answer, verb: str) -> str:
        return f"{self._name(hook)} {verb}" + (f": {answer.reason}" if answer.reason else ".")

    def _name(self, hook: HookEntry) -> str:
        return f"The {hook.event} hook `{one_line(self._masker.masked(hook.command), 40)}`"

    def _line(self, text: str) -> str:
        return one_line(self._masker.masked(printable(text)), _MAX_LINE_LENGTH)


def _text_of(file: Target) -> str | None:
    with suppress(UserError, OSError):
        return TextFile.of(file.read(), file.name).plain
    return None


def _json(value: Json, indent: int | None = None) -> str:
    return json.dumps(value, indent=indent, ensure_ascii=False)
