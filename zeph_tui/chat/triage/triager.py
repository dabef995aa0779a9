"""Triage as a chat uses it: the thresholds in force, a prompt's scores, and what auto sends."""

import asyncio
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from zeph_tui.base.messages import Attachment
from zeph_tui.base.questions import Answers, ClarifyingQuestion
from zeph_tui.base.text import encodable
from zeph_tui.chat.context.window import fill_of
from zeph_tui.chat.costs.prompt_cache import MIN_CACHED_TOKENS, cached_level
from zeph_tui.chat.optional_fields import OptionalFields
from zeph_tui.chat.triage import preferences
from zeph_tui.chat.triage.learned import LearnedExamples, LearnedThresholds
from zeph_tui.chat.triage.questions import joined, outcome_of, without_questions
from zeph_tui.chat.turn import Turn
from zeph_tui.reasoning.levels import AUTO, TIERS
from zeph_tui.selection.launch import DEFAULT, FLAGS, Launch
from zeph_tui.selection.selection import Selection
from zeph_tui.store.records import Mark, UserMessage
from zeph_tui.store.store import Store
from zeph_tui.triage.levels import nearest_offered, step_down_pays, tier_for

if TYPE_CHECKING:
    from zeph_tui.triage.examples import Source
    from zeph_tui.triage.reading import Said, Score

_TURNS_READ = 8
_MENTION = re.compile(r'(?:^|\s)@(?:"[^"\n]*"|\S+)')
_MAX_LEARNED = 0.95


class Thresholds(NamedTuple):
    vagueness: float
    hard: float
    easy: float


class Triager:
    def __init__(
        self,
        launch: Launch,
        store: Store,
        secrets: Callable[[], Collection[str]],
        optional_fields: OptionalFields,
    ) -> None:
        self._optional_fields = optional_fields
        self.examples = LearnedExamples(store, secrets)
        # Never saved: an example's words must not outlive its own chat in another.
        self._counted = WeakKeyDictionary[Turn, tuple[str, ...]]()
        self.learned = LearnedThresholds()
        self.configured = Thresholds(
            *(launch.triage(f"{n}_threshold")[0] for n in Thresholds._fields)
        )
        wanted, self.clarify_source = launch.triage("clarify")
        self.clarifies = bool(wanted) and not (
            launch.flags.headless and self.clarify_source == DEFAULT
        )
        if launch.flags.clarify is not None:
            self.clarifies, self.clarify_source = launch.flags.clarify, FLAGS

    @property
    def thresholds(self) -> Thresholds:
        """What is learned never switches questions off, or leaves no room for medium."""
        vague, hard, easy = self.configured
        return Thresholds(
            min(vague + self.learned.shift("vagueness"), max(vague, _MAX_LEARNED)),
            max(hard + self.learned.shift("hard"), min(hard, easy + 0.1)),
            easy,
        )

    async def catch_up(self, selection: Selection) -> None:
        """Before auto picks a level, take in what has been learned or forgotten elsewhere."""
        if selection.effective == AUTO:
            await asyncio.to_thread(self.examples.refresh)

    def score(self, turn: Turn) -> None:
        """Log a turn's two scores. Once it has been asked about, its vagueness stands."""
        from zeph_tui.triage.vagueness import vagueness

        log = turn.triage
        if not log.questions:
            vague = vagueness(without_questions(turn.prompt), history_before(turn.parent))
            log = replace(
                log, vagueness_score=round(vague.value, 4), vagueness_reasons=vague.reasons
            )
        hard = self._complexity(turn.prompt, turn.parent, turn.attachments)
        self._counted[turn] = hard.examples
        turn.triage = replace(
            log, complexity_score=round(hard.value, 4), complexity_reasons=hard.reasons
        )

    def examples_for(self, turn: Turn) -> list[str]:
        """Describe the examples that moved a turn's score, less any forgotten since."""
        if turn not in self._counted:
            return list(self._complexity(turn.prompt, turn.parent, turn.attachments).examples)
        known = {example.description for example in self.examples.index or ()}
        return [example for example in self._counted[turn] if example in known]

    def should_ask(self, turn: Turn) -> bool:
        if not (self.clarifies and turn.settings.may_clarify):
            return False
        self.score(turn)
        return (turn.triage.vagueness_score or 0) > self.thresholds.vagueness

    def note_questions(
        self, turn: Turn, questions: tuple[ClarifyingQuestion, ...], if_hard: str
    ) -> None:
        """Until they are answered, the log says that the user left them."""
        note = if_hard if (turn.triage.complexity_score or 0) > self.thresholds.hard else ""
        turn.triage = replace(turn.triage, questions=questions, note=note, outcome="left")

    def note_late_answer(self, asked: Turn, answer: str) -> None:
        asked.triage = replace(asked.triage, answers=(answer,), outcome="typed")

    def add_answers(self, turn: Turn, answers: Answers, *, learns: bool) -> None:
        answers = answers._replace(typed=encodable(answers.typed))
        prompt = joined(turn.prompt, turn.triage.questions, answers)
        turn.amend(UserMessage(prompt, turn.attachments + answers.attachments))
        turn.triage = replace(turn.triage, answers=answers.said, outcome=outcome_of(answers))
        self.score(turn)
        if learns:
            self.learned.note_questions(skipped=not answers.said)

    def toggle_mark(self, turn: Turn, mark: Mark) -> None:
        turn.triage = replace(turn.triage, mark="" if turn.triage.mark == mark else mark)

    def learn_from_retry(self, chat: str, old: Turn, tries: Sequence[Turn], new: Selection) -> None:
        if shown := preferences.shown_by_retry(old, new):
            self.learned.note_retry(higher=shown.wants_more)
            first_try = next(turn for turn in tries if turn.prompt == old.prompt)
            self._learn(chat, first_try, shown, "retry")

    def learn_from_comparison(self, chat: str, kept: Turn, lanes: Sequence[Turn]) -> None:
        if shown := preferences.shown_by_comparison(kept, lanes):
            self._learn(chat, kept, shown, "comparison")

    def learn_from_mark(self, chat: str, turn: Turn) -> None:
        if shown := preferences.shown_by_mark(turn):
            self._learn(chat, turn, shown, "mark")
        else:
            self.examples.forget(chat, "mark", turn.id)

    def _learn(
        self, chat: str, turn: Turn, shown: preferences.Preference, source: "Source"
    ) -> None:
        from zeph_tui.triage.examples import Outcome

        prompt, history = _as_scored(turn.prompt, turn.parent, turn.attachments)
        outcome = Outcome(prompt, shown.gain, tuple(history), shown.wants_more)
        self.examples.learn_from_chat(chat, outcome, source, turn.id)

    def _complexity(self, prompt: str, parent: Turn | None, files: Sequence[Attachment]) -> "Score":
        from zeph_tui.triage.complexity import complexity

        return complexity(*_as_scored(prompt, parent, files), self.examples.index)

    def resolve_auto(self, turn: Turn, selection: Selection) -> Selection:
        if selection.effective == AUTO and turn.settings.auto_level in selection.spec.choices:
            return replace(selection, auto_level=turn.settings.auto_level)
        selection, note = self.resolved(selection, turn.prompt, turn.parent, turn.attachments)
        if note or turn.triage.note:
            turn.triage = replace(turn.triage, note=note)
        return selection

    def resolved(
        self,
        selection: Selection,
        prompt: str,
        parent: Turn | None,
        files: Sequence[Attachment] = (),
    ) -> tuple[Selection, str]:
        """Return a selection with the level that auto sends, and a note if the cache kept it up."""
        if selection.effective != AUTO:
            return selection, ""
        _, hard, easy = self.thresholds
        tier = tier_for(self._complexity(prompt, parent, files).value, easy, hard)
        level, note = nearest_offered(tier, selection.spec.choices), ""
        voids_cache = level in TIERS and not self._optional_fields.has_effort_items(selection)
        if parent and voids_cache and (before := cached_level(parent, selection)):
            tokens = fill_of([*parent.ancestors(), parent], selection, "").tokens
            is_lower = TIERS[level].ratio < TIERS[before].ratio
            if (
                is_lower
                and tokens >= MIN_CACHED_TOKENS
                and not step_down_pays(before, level, tokens)
            ):
                note = f"{level} would do, but would void a prompt cache of {tokens:,} tokens"
                level = before
        return replace(selection, auto_level=level), note


def history_before(turn: Turn | None) -> Sequence["Said"]:
    """Return the last few messages up to and with a turn."""
    from zeph_tui.triage.reading import Said

    history: list[Said] = []
    while turn and len(history) < 2 * _TURNS_READ:
        if not turn.left_out:
            history += [Said("assistant", turn.text)] if turn.has_text else []
            history += (
                [Said("user", _with_files(turn.prompt, turn.attachments))]
                if turn.kind == "prompt"
                else []
            )
        turn = turn.parent
    return history[::-1]


def _as_scored(
    prompt: str, parent: Turn | None, files: Sequence[Attachment]
) -> tuple[str, Sequence["Said"]]:
    if parent and parent.stop == "questions":  # This prompt is the answer to them.
        prompt, parent = f"{parent.prompt}\n\n{prompt}", parent.parent
    return _with_files(prompt, files), history_before(parent)


def _with_files(prompt: str, files: Sequence[Attachment]) -> str:
    """Return a prompt as it would be with its text files piped in, not named."""
    words, texts = without_questions(prompt), [file for file in files if file.kind == "text"]
    if not texts:
        return words
    words = _MENTION.sub("", words).strip()
    return "\n\n".join(filter(None, [words, *(file.text.rstrip("\n") for file in texts)]))
