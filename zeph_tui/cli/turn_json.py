"""What `-p --json` prints. Scripts rely on every name here, so none may change."""

import json
from collections.abc import Collection

from zeph_tui.base.messages import Json, ToolCall, ToolResult, Usage
from zeph_tui.base.text import redacted
from zeph_tui.chat.chat import Chat
from zeph_tui.chat.costs.pricing import is_cut
from zeph_tui.chat.costs.receipt import attempts_of, receipt_of
from zeph_tui.chat.step import Step
from zeph_tui.chat.turn import Turn
from zeph_tui.store.records import Check, Effort


def chat_id(chat: Chat) -> str | None:
    return None if chat.is_private else chat.record.id


def summary_of_turn(
    turn: Turn, chat: str | None, warnings: list[str], problem: str, keys: Collection[str]
) -> Json:
    failed = turn.stop == "error"
    is_uncounted = any(is_cut(turn, step) for step in turn.steps)
    return {
        "chat": chat,
        "provider": turn.selection.provider.name,
        "model": turn.selection.model,
        "text": turn.text,
        "thinking": turn.thinking,
        "stop": turn.stop,
        "error": problem if failed else None,
        "warnings": [*warnings, problem] if problem and not failed else warnings,
        "effort": _effort(turn.effort),
        "usage": _usage(turn.usage),
        "cost_usd": turn.cost.usd if turn.cost and not is_uncounted else None,
        "seconds": {
            "first_token": _rounded(turn.first_token_seconds),
            "total": _rounded(turn.total_seconds),
        },
        "receipt": _receipt(turn),
        "sources": [{"url": source.url, "title": source.title} for source in turn.sources],
        "steps": [step_json(turn, step, keys) for step in turn.steps if step.stop != "questions"],
        "attempts": [
            {"effort": each.effort or None, "passed": each.passed, "cost_usd": each.cost.usd}
            for each in attempts_of(turn)
        ],
        "check": _check(turn) if turn.checks else None,
    }


def _check(turn: Turn) -> Json:
    first, last = turn.checks[0], turn.checks[-1]
    return {
        "command": last.command,
        "passed_before": first.passed,
        "passed": last.passed and bool(last.attempt),
        "changed_tests": [*last.changed_tests],
        "output": last.output,
    }


def check_json(check: Check) -> Json:
    return {
        "attempt": check.attempt,
        "command": check.command,
        "passed": check.passed,
        "output": check.output,
    }


def _effort(effort: Effort) -> Json:
    return {"picked": effort.picked, "sent": effort.sent, "budget": effort.budget}


def _usage(usage: Usage) -> Json:
    return {"input": usage.input, "output": usage.output, "reasoning": usage.reasoning}


def _receipt(turn: Turn) -> Json:
    receipt = receipt_of(turn)
    return {
        "thinking_seconds": _rounded(receipt.thinking_seconds),
        "first_word_seconds": _rounded(receipt.first_word_seconds),
        "input_tokens": receipt.input_tokens,
        "cached_tokens": receipt.cached_tokens,
        "output_tokens": receipt.output_tokens,
        "reasoning_tokens": receipt.reasoning_tokens,
        "answer_tokens": receipt.answer_tokens,
        "tokens_per_second": _rounded(receipt.tokens_per_second),
        "cost_usd": receipt.cost_usd,
        "estimated": receipt.estimated,
    }


def step_json(turn: Turn, step: Step, keys: Collection[str]) -> Json:
    return {
        "effort": _effort(step.effort),
        "text": step.text,
        "thinking": step.thinking,
        "usage": _usage(step.usage),
        "cost_usd": step.cost.usd if step.cost and not is_cut(turn, step) else None,
        "calls": [redacted(call_json(call, step.results[call.id]), *keys) for call in step.calls],
    }


def call_json(call: ToolCall, result: ToolResult | None = None) -> Json:
    made = {"id": call.id, "name": call.name, "arguments": _arguments(call.arguments)}
    return made | {"result": result.text, "status": result.status} if result else made


def _arguments(written: str) -> object:
    """Return them as an object, or as the model wrote them if they are not valid JSON."""
    try:
        arguments = json.loads(written or "{}")
        json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()  # It must be printable.
    except (ValueError, RecursionError):
        return written
    return arguments


def _rounded(seconds: float | None) -> float | None:
    return None if seconds is None else round(seconds, 4)
