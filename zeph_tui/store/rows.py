"""How records become the database's rows, and back. No other module maps a column to a field."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any, cast

from zeph_tui.base.messages import (
    Attachment,
    Json,
    ReplyPart,
    SeenFile,
    SignedReply,
    Source,
    Text,
    Thinking,
    ToolCall,
    ToolResult,
    ToolStatus,
    Usage,
)
from zeph_tui.base.questions import ClarifyingQuestion
from zeph_tui.providers.events import Notice
from zeph_tui.providers.lenient import count_at, flag_at, objects_at, parsed, text_at, words_at
from zeph_tui.store.records import (
    UNSCORED,
    ChatRecord,
    Check,
    Compared,
    Cost,
    Effort,
    EntryRecord,
    Reminder,
    Seconds,
    Setup,
    StepRecord,
    Summary,
    Trajectory,
    TurnRecord,
    UserMessage,
    plain_parts,
)

Row = dict[str, Any]
KeepFile = Callable[[bytes], str]  # Stores a file of an entry, and gives its digest.

_effort = lru_cache(Effort)  # A long chat has thousands of steps, and a few efforts.

_MAX_INTEGER = 2**63 - 1
# Columns that hold the attribute of the same name, as it is.
_CHAT_COLUMNS = ("id", "created", "folder", "subfolder")
_SETUP_COLUMNS = (
    *("provider", "model", "choice", "in_force", "system", "mode", "git_state"),
    *("type", "base_url", "api_key_env"),
)
_TURN_COLUMNS = (
    *("id", "parent", "kind", "created", "level", "provider", "model", "served_by"),
    *("stop", "detail", "prompt"),
)
_CHECK_TEXTS = ("command", "outcome", "gist", "output", "note", "effort", "message")
_TRAJECTORY_COLUMNS = ("vagueness_score", "complexity_score", "outcome", "mark")


def new_chat_row(chat: ChatRecord) -> Row:
    """Return the columns that are set once."""
    return _columns(chat, _CHAT_COLUMNS) | {"headless": chat.headless}


def chat_row(chat: ChatRecord) -> Row:
    tools = None if chat.setup.tools is None else ",".join(chat.setup.tools)
    return _columns(chat.setup, _SETUP_COLUMNS) | {"head": chat.head, "tools": tools}


def chat_from(row: Row) -> ChatRecord:
    tools = None if row["tools"] is None else tuple(filter(None, row["tools"].split(",")))
    return ChatRecord(
        **_attributes(row, (*_CHAT_COLUMNS, "title", "updated", "head")),
        headless=bool(row["headless"]),
        setup=Setup(**_attributes(row, _SETUP_COLUMNS), tools=tools),
    )


def turn_row(turn: TurnRecord) -> Row:
    """Return every column but the two of `reply_row`."""
    # `warnings` is unused: notices are entries. To drop it would rewrite the table.
    return _columns(turn, _TURN_COLUMNS) | _figure_columns(turn) | {"warnings": "[]"}


def reply_row(turn: TurnRecord) -> Row:
    if is_plain(turn):
        return {"text": turn.text, "thinking": _untrimmed_thinking(turn.steps[0])}
    return {"text": turn.text, "thinking": turn.thinking}


def is_plain(turn: TurnRecord) -> bool:
    """Tell whether `reply_row` holds all of a turn's parts, so that its step need not."""
    match turn.steps:
        case (step,):
            return step.parts == plain_parts(_untrimmed_thinking(step), step.text)
    return False


def receipt_row(turn: TurnRecord) -> Row:
    return {
        **_bill_columns(turn.usage, turn.cost),
        "reasoning_estimate": _count(turn.reasoning_estimate),
        "comparison": turn.comparison.id if turn.comparison else None,
        "won": bool(turn.comparison and turn.comparison.won),
    }


def trajectory_row(turn: TurnRecord) -> Row:
    log = turn.triage
    details = {
        "vagueness_reasons": log.vagueness_reasons,
        "complexity_reasons": log.complexity_reasons,
        "note": log.note,
        "questions": [{"text": q.text, "options": q.options} for q in log.questions],
        "answers": log.answers,
    }
    derived = {"reasoning_effort": turn.effort.sent, "details": json.dumps(details)}
    return _columns(log, _TRAJECTORY_COLUMNS) | derived


def turn_from(
    row: Row, entries: tuple[EntryRecord, ...], attachments: tuple[Attachment, ...]
) -> TurnRecord:
    """`row` joins a turn with its receipt and its trajectory."""
    return TurnRecord(
        **_attributes(row, _TURN_COLUMNS),
        attachments=attachments,
        effort=_effort_from(row),
        entries=entries,
        usage=_usage_from(row),
        reasoning_estimate=row["reasoning_estimate"],
        cost=_cost_from(row),
        comparison=Compared(row["comparison"], bool(row["won"])) if row["comparison"] else None,
        seconds=_seconds_from(row),
        triage=_trajectory_from(row) if row["details"] else UNSCORED,
    )


def entry_row(entry: EntryRecord, keep_file: KeepFile, *, with_parts: bool) -> Row:
    match entry:
        case StepRecord():
            return _step_row(entry, keep_file, with_parts=with_parts)
        case UserMessage(text, files):
            kind, content = "message", {"text": text, "media": _files_json(files, keep_file)}
        case Reminder(text):
            kind, content = "reminder", {"text": text}
        case Summary(text, message):
            kind, content = "summary", {"text": text, "message": message}
        case Check():
            return _check_row(entry)
        case Notice(text):
            kind, content = "notice", {"text": text}
    return {"kind": kind, "content": _dumped(content), "cost_is_estimate": False}


def entry_from(row: Row, turn: Row, files: Mapping[str, bytes]) -> EntryRecord:
    if row["kind"] == "step":
        return _step_from(row, turn, files)
    content = parsed(row["content"] or "")
    text = text_at(content, "text")
    match row["kind"]:
        case "message":
            return UserMessage(text, _files_from(content, files))
        case "reminder":
            return Reminder(text)
        case "summary":
            return Summary(text, text_at(content, "message"))
        case "check":
            return _check_from(row, content)
    return Notice(text)


def _check_row(check: Check) -> Row:
    content = _columns(check, (*_CHECK_TEXTS, "passed", "attempt", "changed_tests"))
    figures = _bill_columns(Usage(), check.cost) | {"seconds_total": check.seconds}
    return {"kind": "check", "content": _dumped(content), **figures}


def _check_from(row: Row, content: object) -> Check:
    texts: Row = {name: text_at(content, name) for name in _CHECK_TEXTS}
    return Check(
        **texts,
        passed=bool(flag_at(content, "passed")),
        attempt=count_at(content, "attempt") or 0,
        changed_tests=tuple(words_at(content, "changed_tests")),
        seconds=row["seconds_total"] or 0,
        cost=_cost_from(row),
    )


def _step_row(step: StepRecord, keep_file: KeepFile, *, with_parts: bool) -> Row:
    sources = [{"url": source.url, "title": source.title} for source in step.sources]
    results = [_result_json(result, keep_file) for result in step.results]
    return {
        "kind": "step",
        "stop": step.stop,
        **_figure_columns(step),
        **_bill_columns(step.usage, step.cost),
        "sources": _dumped(sources) if sources else None,
        "parts": _dumped([_part_json(part) for part in step.parts]) if with_parts else None,
        "results": _dumped(results) if results else None,
        "signed": json.dumps(_signed_json(step.signed)) if step.signed else None,
    }


def _step_from(row: Row, turn: Row, files: Mapping[str, bytes]) -> StepRecord:
    if row["parts"] is None:
        parts = plain_parts(turn["thinking"], turn["text"])
    else:
        parts = tuple(map(_part_from, _objects_in(row["parts"])))
    return StepRecord(
        effort=_effort_from(turn if row["effort_label"] is None else row),
        parts=parts,
        results=tuple([_result_from(result, files) for result in _objects_in(row["results"])]),
        sources=tuple(
            [Source(text_at(s, "url"), text_at(s, "title")) for s in _objects_in(row["sources"])]
        ),
        signed=_signed_from(parsed(row["signed"])) if row["signed"] else None,
        usage=_usage_from(row),
        cost=_cost_from(row),
        stop=row["stop"],
        seconds=_seconds_from(row),
    )


def _columns(record: object, names: Iterable[str]) -> Row:
    return {name: getattr(record, name) for name in names}


def _attributes(row: Row, names: Iterable[str]) -> dict[str, Any]:
    return {name: row[name] for name in names}


def _figure_columns(record: TurnRecord | StepRecord) -> Row:
    effort, usage, seconds = record.effort, record.usage, record.seconds
    return {
        "effort_picked": effort.picked,
        "effort_sent": effort.sent,
        "effort_budget": _count(effort.budget),
        "effort_label": effort.label,
        "usage_input": _count(usage.input),
        "usage_output": _count(usage.output),
        "usage_reasoning": _count(usage.reasoning),
        "seconds_first_token": seconds.first_token,
        "seconds_first_word": seconds.first_word,
        "seconds_total": seconds.total,
    }


def _effort_from(row: Row) -> Effort:
    return _effort(
        row["effort_picked"], row["effort_sent"], row["effort_budget"], row["effort_label"]
    )


def _bill_columns(usage: Usage, cost: Cost) -> Row:
    return {
        "usage_cached": _count(usage.cached),
        "usage_cache_written": _count(usage.cache_written),
        "cost_usd": cost.usd,
        "cost_is_estimate": cost.is_estimate,
    }


def _usage_from(row: Row) -> Usage:
    return Usage(
        row["usage_input"],
        row["usage_output"],
        row["usage_reasoning"],
        row["usage_cached"],
        row["usage_cache_written"],
    )


def _cost_from(row: Row) -> Cost:
    return Cost(row["cost_usd"], bool(row["cost_is_estimate"]))


def _seconds_from(row: Row) -> Seconds:
    return Seconds(row["seconds_first_token"], row["seconds_first_word"], row["seconds_total"])


def _part_json(part: ReplyPart) -> Json:
    if isinstance(part, ToolCall):
        return {"type": "call", "id": part.id, "name": part.name, "arguments": part.arguments}
    return {"type": "text" if isinstance(part, Text) else "thinking", "text": part.text}


def _part_from(part: Json) -> ReplyPart:
    if part.get("type") == "call":
        return ToolCall(text_at(part, "id"), text_at(part, "name"), text_at(part, "arguments"))
    text = text_at(part, "text")
    return Thinking(text) if part.get("type") == "thinking" else Text(text)


def _files_json(files: Iterable[Attachment], keep_file: KeepFile) -> list[Json]:
    return [
        {"name": file.name, "media_type": file.media_type, "sha256": keep_file(file.data)}
        for file in files
    ]


def _files_from(holder: object, files: Mapping[str, bytes]) -> tuple[Attachment, ...]:
    return tuple(
        Attachment(text_at(file, "name"), text_at(file, "media_type"), files[digest])
        for file in objects_at(holder, "media")
        if (digest := text_at(file, "sha256")) in files
    )


def _result_json(result: ToolResult, keep_file: KeepFile) -> Json:
    fields = {"call_id": result.call_id, "text": result.text, "status": result.status}
    seen = [{"path": file.path, "digest": file.digest} for file in result.seen]
    media = _files_json(result.media, keep_file)
    extras = {"seen": seen, "gist": result.gist, "diff": result.diff}
    return fields | {"media": media} | {name: value for name, value in extras.items() if value}


def _result_from(result: Json, files: Mapping[str, bytes]) -> ToolResult:
    status, media = cast(ToolStatus, text_at(result, "status")), _files_from(result, files)
    # Before format 8, a result told of one file at most.
    known = [one] if isinstance(one := result.get("seen"), dict) else objects_at(result, "seen")
    seen = tuple(SeenFile(text_at(file, "path"), text_at(file, "digest")) for file in known)
    call, text, gist, diff = (text_at(result, key) for key in ("call_id", "text", "gist", "diff"))
    return ToolResult(call, text, status, media, seen, gist, diff)


def _signed_json(signed: SignedReply) -> Json:
    refusal = {"without": signed.without, "refuser": signed.refuser} if signed.without else {}
    return {"items": signed.items, "digest": signed.digest, **refusal}


def _signed_from(signed: object) -> SignedReply | None:
    items, without = tuple(objects_at(signed, "items")), tuple(words_at(signed, "without"))
    reply = SignedReply(items, text_at(signed, "digest"), without, text_at(signed, "refuser"))
    return reply if items or without else None


def _trajectory_from(row: Row) -> Trajectory:
    details = parsed(row["details"])
    return Trajectory(
        **_attributes(row, _TRAJECTORY_COLUMNS),
        vagueness_reasons=tuple(words_at(details, "vagueness_reasons")),
        complexity_reasons=tuple(words_at(details, "complexity_reasons")),
        note=text_at(details, "note"),
        questions=tuple(
            ClarifyingQuestion(text_at(question, "text"), tuple(words_at(question, "options")))
            for question in objects_at(details, "questions")
        ),
        answers=tuple(words_at(details, "answers")),
    )


def _untrimmed_thinking(step: StepRecord) -> str:
    return "".join([part.text for part in step.parts if isinstance(part, Thinking)])


def _count(value: int | None) -> int | None:
    """A server may state a count that SQLite cannot hold."""
    return None if value and abs(value) > _MAX_INTEGER else value


def _dumped(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _objects_in(text: str | None) -> list[Json]:
    return objects_at(parsed(text)) if text else []
