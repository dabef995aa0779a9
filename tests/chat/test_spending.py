import asyncio
import json
import sqlite3
from contextlib import closing

import pytest

from tests.support import streams
from tests.support.chat import ask, begin, watched
from zeph_tui.config.files import chats_file
from zeph_tui.store import history

# The server counts 30 output tokens, so a turn costs $0.03; with no record, $1 is expected.
PRICED = "models.gpt-oss-20b = { input_usd = 0, output_usd = 1000 }"
LINE = "-p hi --provider box -m gpt-oss-20b"


@pytest.fixture
def limit(configure):
    return lambda line: configure(f"[spending]\n{line}", box=PRICED)


def test_a_turn_is_estimated_from_the_median_at_its_level(limit, run, server):
    limit("")
    assert run(LINE).status == 0
    limit("turn_usd = 0.5")
    assert run(LINE).status == 0
    refused = run(LINE, "--reasoning-effort", "high", "--json")
    assert (refused.status, refused.json["stop"], len(server.received)) == (2, "error", 2)
    assert "about $1.00, past the limit of $0.500 (spending.turn_usd)" in refused.err


def test_the_input_counts(configure, run, server):
    configure("[spending]\nturn_usd = 0.1")
    assert run("-p -m claude-haiku-4-5", stdin=b"word " * 1000).status == 0
    assert run("-p -m claude-haiku-4-5", stdin=b"word " * 100_000).status == 2


def test_the_day_counts_deleted_chats_and_not_yesterday(limit, run, start):
    limit("")
    chat = run(LINE, "--json").json["chat"]
    limit("day_usd = 0.07")
    assert run(LINE).status == 0
    assert "With $0.060 spent today" in run(LINE).err

    def delete(database):
        database.execute("UPDATE chats SET deleted = created WHERE id = ?", [chat])
        history.purge(database, [chat])

    start("claude-haiku-4-5").store.ask(delete, writes=True)
    assert run("export", chat).status == 2 and "With $0.060 spent today" in run(LINE).err
    with closing(sqlite3.connect(chats_file())) as database, database:
        database.execute("UPDATE receipts SET at = date('now', '-2 days')")
    assert run(LINE).status == 0


async def test_private_turns_count_while_the_run_lasts(limit, start):
    limit("day_usd = 1.04")
    session = start("gpt-oss-20b", provider="box", no_save=True)
    assert [(await ask(session)).stop for _ in range(3)] == ["end", "end", "error"]


def test_a_model_with_no_price_goes_and_says_so(limit, run):
    limit("turn_usd = 0")
    result = run("-p hi --provider deepseek -m deepseek-next")
    assert result.status == 0 and "has no price, so the spending limits cannot" in result.err
    assert run("-p hi --provider box -m any")[::2] == (0, "")


@pytest.mark.parametrize("value", ['"$1"', "-1", "nan", "true"])
def test_a_wrong_limit(limit, run, value):
    limit(f"day_usd = {value}")
    result = run(LINE)
    assert result.status == 2 and "spending.day_usd" in result.err and "dollars" in result.err


async def test_a_turn_that_still_runs_counts_at_its_estimate(limit, start, server):
    limit("day_usd = 1.5")
    first, second = (start("gpt-oss-20b", provider="box") for _ in "12")
    reply, has_begun = server.will(pause_after="think"), asyncio.Event()
    turn = begin(first)
    running = asyncio.create_task(watched(first, lambda: turn.thinking and has_begun.set()))
    await has_begun.wait()
    assert "With $1.00 spent today" in (await ask(second)).problem
    reply.resume.set()
    await running
    first.store.close()
    assert (await ask(second)).stop == "end"


def test_a_reply_that_ran_into_its_limit_is_learned_from(configure, run, server):
    configure("[spending]\nturn_usd = 2", box=PRICED)
    usage = {"usage": {"prompt_tokens": 1, "completion_tokens": 60_000}}
    server.will(chunks=streams.sse(streams.chunk("length", content="So"), usage))
    assert run(LINE).status == 3 and "about $60.00" in run(LINE).err


def test_an_imported_chat_was_paid_for_elsewhere(limit, run):
    limit("")
    assert run(LINE).status == 0
    chat = run("export --format json").json
    chat["turns"][0]["cost"]["usd"] = 9
    assert run("import", stdin=json.dumps(chat).encode()).status == 0
    limit("day_usd = 5")
    assert run(LINE).status == 0
    for group, name in [("cost", "usd"), ("seconds", "first_word"), ("usage", "output")]:
        for wrong in (-5, 10**400):
            turn = chat["turns"][0] | {group: {name: wrong}}
            result = run("import", stdin=json.dumps(chat | {"turns": [turn]}).encode())
            assert result.status == 2 and f"{group}.{name}" in result.err
