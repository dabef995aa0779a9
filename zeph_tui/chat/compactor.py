"""Keeping a job inside its model's window, by a summary that takes the place of its history.

The history becomes one message. A step that was kept as it came would hold signed thinking, which
any change before it voids.
"""

from collections.abc import Iterator

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import counted
from zeph_tui.chat.context.compaction import (
    Send,
    failure_message,
    in_pieces,
    lines_of,
    opening,
    transcript_of,
)
from zeph_tui.chat.context.messages import (
    history_tokens,
    log_since_summary,
    since_summary,
    with_files,
)
from zeph_tui.chat.context.notes import mode_told, without_notes
from zeph_tui.chat.context.window import BYTES_A_TOKEN, estimate, input_estimate
from zeph_tui.chat.step import Step
from zeph_tui.chat.streaming import drop_step
from zeph_tui.chat.turn import Entry, Turn
from zeph_tui.config.tools import PLAN
from zeph_tui.project.skills import LOAD_SKILL
from zeph_tui.providers.events import CONTEXT_FULL
from zeph_tui.store.records import Reminder, Summary, UserMessage
from zeph_tui.tools.modes import NOTES
from zeph_tui.tools.permissions import DENIED_WITH_WORDS
from zeph_tui.tools.tool import MAX_CHARACTERS

# Shares of the window.
_FULL = 0.8  # The rest is for the reply.
_RESULTS, _USERS_WORDS, _SUMMARY = 0.2, 0.35, 0.15

_MIN_RESULT_CHARACTERS, _MAX_SUMMARY_WORDS = 1500, 1500
_TASKS, _ASK = "update_tasks", "ask_user"
_INSTRUCTION = """\
The conversation above is a job that is under way. Summarize it for the assistant that goes on \
with it, in under {words} words: what has been done and learned, the files that were changed, \
what was tried and failed, and what is left to do. Keep exact paths, names and commands. The \
user's messages are passed on as well, so do not repeat them. Write only the summary."""
_LEAD = "The history of this job no longer fits, so here it is in short."
_SKILLS = f"You had loaded these skills: {{}}. Call {LOAD_SKILL} again for each that still applies."
_GO_ON = "Go on from here. Read a file again if you need its text."
_IN_PARTS = (
    "Your last reply filled the context window inside a call, so none of its calls ran. Write a "
    "long file in several smaller calls."
)
_TOO_SMALL = (
    "The job does not fit the context window even in summary. Pick a model with a larger window, "
    "switch some tools off, or start a new chat."
)


class Compactor:
    """Makes room in one turn."""

    def __init__(self, turn: Turn, send: Send, fixed_tokens: int) -> None:
        """`fixed_tokens` are those of the system prompt and the tools."""
        self._turn = turn
        self._send = send
        self._fixed_tokens = fixed_tokens
        self._refused_at: int | None = None  # The size of the smallest request that did not fit.
        self._cut_at: int | None = None  # The last step that filled the window with a call.
        self._bytes_a_character = 1.0  # The most that long results have taken.

    def result_characters(self, step: Step) -> int:
        """Return how long each result of a step may be, so that together they leave room."""
        read = "".join(r.text for last in self._turn.steps[-2:-1] for r in last.results.values())
        if len(read) > _MIN_RESULT_CHARACTERS:
            self._bytes_a_character = max(self._bytes_a_character, len(read.encode()) / len(read))
        share = round(self._bytes(_RESULTS) / self._bytes_a_character) // len(step.calls)
        return min(max(share, _MIN_RESULT_CHARACTERS), MAX_CHARACTERS)

    async def make_room(self) -> bool:
        """Compact if the next request would nearly fill the window. Return whether it did."""
        turn, window = self._turn, self._window
        # Our own estimate counts too, since some servers count only what they have kept.
        tokens = max(input_estimate(turn), self._fixed_tokens + history_tokens(turn))
        if not (window and tokens > window * _FULL and _has_steps(log_since_summary(self._turns))):
            return False
        await self._compact()
        return True

    async def recover(self) -> bool:
        """The last step did not fit. Drop it and make room, unless there is no history to cut."""
        turn, step = self._turn, self._turn.steps[-1]
        log = [entry for entry in log_since_summary(self._turns) if entry is not step]
        last_summary = log[0] if isinstance(log[0], Summary) else None
        is_cut_call = step.detail == CONTEXT_FULL and bool(step.calls)
        if self._cut_at == len(turn.steps) or not (is_cut_call or last_summary or _has_steps(log)):
            return False
        if is_cut_call:  # The request did fit, so this tells nothing of the window.
            self._cut_at = len(turn.steps)
            drop_step(turn, step)
            if _has_steps(log):
                await self._compact()
            turn.interject(Reminder(_IN_PARTS))
            return True
        tokens = max(input_estimate(turn, before=step), self._fixed_tokens + step.history_tokens)
        tokens += estimate(step.thinking + step.written)
        self._refused_at = min(tokens, round(self._window * _FULL)) if self._window else tokens
        drop_step(turn, step)
        if _has_steps(log) or not last_summary:
            await self._compact()
        elif len(message := self._message(last_summary.text)) < len(last_summary.message):
            turn.interject(Summary(last_summary.text, message))  # It quotes less.
        else:
            raise UserError(_TOO_SMALL)
        return True

    @property
    def _turns(self) -> list[Turn]:
        return [*self._turn.ancestors(), self._turn]

    @property
    def _window(self) -> int | None:
        return self._refused_at or self._turn.selection.input_limit

    def _bytes(self, share: float) -> int:
        return round((self._window or 1e9) * share) * BYTES_A_TOKEN

    async def _compact(self) -> None:
        turn = self._turn
        words = min(self._bytes(_SUMMARY) // 10, _MAX_SUMMARY_WORDS)
        instruction = _INSTRUCTION.format(words=words)
        with turn.waiting("Compacting"):
            text = await in_pieces(
                turn, transcript_of(self._turns), instruction, self._send, self._window
            )
        turn.interject(Summary(text, self._message(text)))

    def _message(self, summary: str) -> str:
        turns = since_summary(self._turns)[1]
        skills = ", ".join(dict.fromkeys(_arguments_of(LOAD_SKILL, turns)))
        parts = [
            _LEAD,
            *self._users_words(turns),
            _tagged("summary", opening(summary, self._bytes(_SUMMARY))),
            _tagged("task_list", next(_arguments_of(_TASKS, turns), "")),
            _SKILLS.format(skills) if skills else "",
            _tagged("last_step", self._last_step(turns)),
            *(failure_message(c, self._window) for c in self._turn.checks[-1:] if c.message),
            NOTES[PLAN] if mode_told(self._turn) == PLAN else "",
            _GO_ON,
        ]
        return "\n\n".join(filter(None, parts))

    def _users_words(self, turns: list[Turn]) -> list[str]:
        """Return their messages and the plans. Files give way first, and then the oldest words."""
        room = self._bytes(_USERS_WORDS) // BYTES_A_TOKEN
        said = list(_said_in(turns))
        words = [brief for brief, _ in said]
        spare = room - sum(map(estimate, words))
        for n, (brief, whole) in reversed(list(enumerate(said))):
            if (extra := estimate(whole) - estimate(brief)) <= spare:
                words[n], spare = whole, spare - extra
        # The job's own words stay whatever their size, and so does the message or plan before it.
        earlier = len(said) - len(list(_said_in(turns[-1:]))) - 1
        left_out = 0
        while spare < 0 and left_out < earlier:
            spare += estimate(words[left_out])
            left_out += 1
        if left_out:
            self._turn.warn(
                f"This window cannot hold all that you have written, so the model has only a "
                f"summary of the first {counted(left_out, 'message')}."
            )
        return words[left_out:]

    def _last_step(self, turns: list[Turn]) -> str:
        """The model has yet to read its results, so a summary must not be all it gets of them."""
        step = next((turn.last_step for turn in reversed(turns) if turn.last_step), None)
        if not (step and step.calls):
            return ""
        share = self._bytes(_RESULTS) // len(step.calls)
        return "\n\n".join(lines_of(step, share // 4, share, self._bytes(_RESULTS) // 4))


def _has_steps(log: list[Entry]) -> bool:
    return any(isinstance(entry, Step) for entry in log)


def _said_in(turns: list[Turn]) -> Iterator[tuple[str, str]]:
    """Yield each answered message, with the names of its files and with their text, and plans."""
    unanswered: list[UserMessage] = []
    for turn in turns:
        for entry in turn.entries:
            if isinstance(entry, UserMessage):
                unanswered.append(without_notes(entry))
            elif isinstance(entry, Step) and entry.is_in_history:
                for message in (*unanswered, *_answers_in(entry)):
                    names = [f"[{file.name} was attached here.]" for file in message.attachments]
                    brief = "\n\n".join([message.text, *names])
                    yield _tagged("user", brief), _tagged("user", with_files(message, None))
                unanswered = []
        if turn.stop == "end" and turn.last_step and mode_told(turn) == PLAN:
            plan = _tagged("plan", turn.last_step.text)
            yield plan, plan


def _answers_in(step: Step) -> Iterator[UserMessage]:
    """Yield what the user said to the model's questions, and as the reason for a no."""
    for call in step.calls:
        result = step.results[call.id]
        if call.name == _ASK and result.text.startswith("Q: "):
            yield UserMessage(result.text, result.media)
        elif result.status == "denied" and result.text.startswith(DENIED_WITH_WORDS):
            yield UserMessage(f"{call.name} {opening(call.arguments, 200)}\n{result.text}")


def _arguments_of(tool: str, turns: list[Turn]) -> Iterator[str]:
    """Yield those of each call that worked, from the newest on."""
    for turn in reversed(turns):
        for step in reversed(turn.steps):
            for call in reversed(step.calls):
                if call.name == tool and step.results[call.id].status == "ok":
                    yield call.arguments


def _tagged(tag: str, text: str) -> str:
    return text and f"<{tag}>\n{text}\n</{tag}>"
