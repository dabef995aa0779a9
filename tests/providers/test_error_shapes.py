"""Errors as servers other than the makers' own word them."""

import json

import pytest

from tests.support.server import Reply, passing_failure
from zeph_tui.base.errors import ProviderError
from zeph_tui.providers.errors.causes import is_overflow

LINE = "-p hi --provider box -m any --json"
REFUSAL = [{"loc": ["body", "seed"], "msg": "Extra inputs", "input": "my prompt"}]


@pytest.mark.parametrize(
    ("status", "said", "fields", "wait", "passes"),
    [
        (503, "Down for weekly maintenance", {}, None, True),
        (503, "Try later", {"code": "billing_service_unavailable"}, "0", True),
        (503, "No worker for this context size is up", {}, None, True),
        (429, "Your plan allows 20 per minute and 1000 per day", {}, None, True),
        (429, "Usage limit reached", {}, "0", True),
        (
            429,
            "This would exceed your available credits, with your in-flight requests",
            {},
            None,
            True,
        ),
        (429, "Usage limit reached", {}, None, False),
        (429, "Spent", {"code": "insufficient_quota"}, "0", False),
        (429, "Request too large on tokens per min: Limit 30000, Requested 50000", {}, None, False),
        (429, "余额不足", {}, None, False),
    ],
)
def test_which_are_retried(run, server, quick_retries, status, said, fields, wait, passes):
    server.will(passing_failure(status, said, wait and {"Retry-After": wait}, **fields))
    assert (run(LINE).status, len(server.received)) == ((0, 2) if passes else (1, 1))


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (422, json.dumps({"detail": REFUSAL}), "Extra inputs"),
        (422, json.dumps({"message": {"detail": REFUSAL}}), "Extra inputs"),
        (200, 'data: {"object": "error", "message": "Too odd", "code": 400}\n\n', "Too odd"),
        (200, 'error: {"message": "Too odd", "code": 400}\n\n', "Too odd"),
        (200, '{"code": 1002, "message": "token expired"}', "token expired"),
    ],
)
def test_the_servers_reason_is_shown(run, server, status, body, said):
    server.will(Reply(status=status, chunks=[body.encode()]))
    error = run(LINE).json["error"]
    assert said in error and "my prompt" not in error and len(server.received) == 1


@pytest.mark.parametrize(
    ("said", "is_full"),
    [
        ("Input Tokens Exceeded", True),
        ("too many tokens: total number of tokens in the prompt cannot exceed 4081", True),
        ("The total length of all messages is too long.", True),
        ("Your request exceeded model token limit: 262144", True),
        ("Prompt exceeds max length", True),
        ("prompt token count of 130000 exceeds the limit of 128000", True),
        ("Range of input length should be [1, 129024]", True),
        ("Too many tokens, please wait before trying again.", False),
        ("Too many tokens per day, please wait.", False),
        ("max_tokens exceeds the maximum", False),
    ],
)
def test_the_words_for_a_full_window(said, is_full):
    assert is_overflow(ProviderError("", status=400, said=said)) is is_full
