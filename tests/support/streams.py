"""Replies in each wire's stream format."""

import json
import re

from tests.support.rules import signature


def sse(*payloads):
    return [
        (
            (f"event: {p['type']}\n" if "type" in p else "")
            + f"data: {json.dumps(p, ensure_ascii=False)}\n\n"
        ).encode()
        for p in payloads
    ]


def words(text):
    return re.findall(r"\s*\S+|\s+", text)


def messages(body, reply):
    def block(index, kind, deltas):
        yield {"type": "content_block_start", "index": index, "content_block": {"type": kind}}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}

    usage = {"input_tokens": 5, "cache_read_input_tokens": 7, "output_tokens": 1}
    events = [{"type": "message_start", "message": {"model": body["model"], "usage": usage}}]
    thinking = body.get("thinking", {})
    if thinking.get("type") in ("adaptive", "enabled") and reply.thinking:
        shown = words(reply.thinking) if thinking.get("display") == "summarized" else []
        deltas = [{"type": "thinking_delta", "thinking": word} for word in shown]
        deltas.append({"type": "signature_delta", "signature": signature(body, body["messages"])})
        events += block(0, "thinking", deltas)
    events += block(1, "text", [{"type": "text_delta", "text": w} for w in words(reply.text)])
    stop = {"end": "end_turn", "length": "max_tokens", "refusal": "refusal"}[reply.stop]
    usage = {"output_tokens": 30, "output_tokens_details": {"thinking_tokens": 20}}
    events.append({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage})
    return sse(*events, {"type": "message_stop"})


def responses(body, reply):
    events = [{"type": "response.created", "response": {"model": body["model"]}}]
    reasoning = body.get("reasoning", {"effort": "none"})
    if reasoning.get("effort") != "none" and reply.thinking:
        shown = words(reply.thinking) if reasoning.get("summary") else []
        events += [{"type": "response.reasoning_summary_text.delta", "delta": w} for w in shown]
        item = {"type": "reasoning", "id": "rs_1", "summary": []}
        item["encrypted_content"] = signature(body, body["input"])
        events.append({"type": "response.output_item.done", "item": item})
    kind = "refusal" if reply.stop == "refusal" else "output_text"
    events += [{"type": f"response.{kind}.delta", "delta": word} for word in words(reply.text)]
    item = {"type": "message", "id": "msg_1", "role": "assistant", "phase": "final_answer"}
    item["content"] = [{"type": "output_text", "text": reply.text, "annotations": []}]
    events.append({"type": "response.output_item.done", "item": item})
    usage = {"input_tokens": 12, "output_tokens": 30}
    response = {"usage": usage | {"output_tokens_details": {"reasoning_tokens": 20}}}
    if reply.stop == "length":
        response["incomplete_details"] = {"reason": "max_output_tokens"}
    ending = "incomplete" if reply.stop == "length" else "completed"
    return sse(*events, {"type": f"response.{ending}", "response": response})


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def completions(body, reply):
    events = [chunk(role="assistant", content=None)]
    events += [chunk(reasoning_content=word) for word in words(reply.thinking)]
    events += [chunk(content=word) for word in words(reply.text)]
    events.append(
        chunk({"end": "stop", "length": "length", "refusal": "content_filter"}[reply.stop])
    )
    if body.get("stream_options", {}).get("include_usage"):
        usage = {"prompt_tokens": 12, "completion_tokens": 30}
        usage["completion_tokens_details"] = {"reasoning_tokens": 20}
        events.append({"choices": [], "usage": usage})
    return [*sse(*events), b"data: [DONE]\n\n"]


def gemini(body, reply):
    def candidate(*parts, **fields):
        return {"candidates": [{"content": {"role": "model", "parts": list(parts)}, **fields}]}

    shown = body.get("generationConfig", {}).get("thinkingConfig", {}).get("includeThoughts")
    events = [candidate({"text": w, "thought": True}) for w in words(reply.thinking) if shown]
    events += [candidate({"text": word}) for word in words(reply.text)]
    signed = {"text": "", "thoughtSignature": signature({"model": ""}, body["contents"])}
    finish = {"end": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}[reply.stop]
    usage = {"promptTokenCount": 12, "candidatesTokenCount": 10, "thoughtsTokenCount": 20}
    return sse(*events, candidate(signed, finishReason=finish) | {"usageMetadata": usage})


def ollama(body, reply):
    def line(done=False, **message):
        return {"model": body["model"], "message": {"content": "", **message}, "done": done}

    lines = [line(thinking=w) for w in words(reply.thinking) if body.get("think") is not False]
    lines += [line(content=word) for word in words(reply.text)]
    counts = {"prompt_eval_count": 12, "eval_count": 30}
    lines.append(line(True) | counts | {"done_reason": reply.stop.replace("end", "stop")})
    return [f"{json.dumps(item, ensure_ascii=False)}\n".encode() for item in lines]


def stream_of(provider, body, reply):
    """Return a reply as the `configure` fixture's provider of that name streams it."""
    by_name = {"anthropic": messages, "openai": responses, "gemini": gemini, "ollama": ollama}
    return by_name.get(provider, completions)(body, reply)


def whole_answer(provider, thinking, text):
    """Return what a server that ignores "stream" sends."""
    if provider == "anthropic":
        blocks = [{"type": "thinking", "thinking": thinking}, {"type": "text", "text": text}]
        usage = {"input_tokens": 12, "output_tokens": 30}
        return {"type": "message", "content": blocks, "stop_reason": "end_turn", "usage": usage}
    if provider == "openai":
        items = [
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": thinking}]},
            {"type": "message", "content": [{"type": "output_text", "text": text}]},
        ]
        usage = {"input_tokens": 12, "output_tokens": 30}
        return {"status": "completed", "error": None, "output": items, "usage": usage}
    if provider == "gemini":
        parts = [{"text": thinking, "thought": True}, {"text": text}]
        usage = {"promptTokenCount": 12, "candidatesTokenCount": 30}
        candidate = {"content": {"parts": parts}, "finishReason": "STOP"}
        return {"candidates": [candidate], "usageMetadata": usage}
    if provider == "ollama":
        message = {"thinking": thinking, "content": text}
        return {"message": message, "done": True, "prompt_eval_count": 12, "eval_count": 30}
    choice = {"message": {"reasoning": thinking, "content": text}, "finish_reason": None}
    return {"choices": [choice], "usage": {"prompt_tokens": 12, "completion_tokens": 30}}
