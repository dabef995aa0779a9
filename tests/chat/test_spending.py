import asyncio
import json
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import streams
from tests.support.chat import Recorder, again, ask, begin, watched
from zeph_tui.config.files import chats_file
from zeph_tui.store import history
from zeph_tui.store.records import stamp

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
        database.execute("UPDATE spending SET at = date('now', '-2 days')")
    assert run(LINE).status == 0


def test_a_private_turn_leaves_its_amount_and_nothing_else(limit, run, home):
    limit("turn_usd = 5")
    assert run(LINE, "--no-save").status == 0 and not (home / "data").exists()
    limit("day_usd = 1.04")
    assert [run(LINE, "--no-save").status for _ in range(3)] == [0, 0, 2]
    with closing(sqlite3.connect(chats_file())) as database:
        assert database.execute("SELECT usd FROM spending").fetchall() == [(0.03,)] * 2
    assert b"gpt-oss" not in chats_file().read_bytes() and run("export").status == 2


def test_of_scripts_that_start_together_only_as_many_go_as_fit_and_a_kill_refunds_nothing(
    limit, run, server
):
    limit("day_usd = 2.5")
    for _ in range(4):
        server.will(pause_after="think")
    line = [sys.executable, "-m", "zeph_tui", *LINE.split(), "--no-save"]
    quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    scripts = [subprocess.Popen(line, **quiet) for _ in range(4)]
    try:
        while len(server.received) + sum(each.poll() is not None for each in scripts) < 4:
            time.sleep(0.02)
    finally:
        for script in scripts:
            script.kill()
    assert sorted(script.wait() for script in scripts) == [-9, -9, 2, 2]
    assert "With $2.00 spent today" in run(LINE).err


def test_what_cannot_be_counted_is_not_sent(limit, run, server, home):
    limit("day_usd = 5")
    (home / "data").write_text("in the way")
    result = run(LINE)
    assert (result.status, server.received) == (2, []) and "cannot be counted" in result.err
    assert run("-p hi --provider ollama -m gpt-oss:20b").status == 0


def test_a_reply_with_no_counts_is_counted_by_its_length(limit, run, server):
    limit("day_usd = 1.5")
    server.will(chunks=streams.sse(streams.chunk("stop", content="four" * 900)))
    assert run(LINE).status == 0 and "With $0.900 spent today" in run(LINE).err


def test_a_dropped_step_counts_before_it_is_asked_for_again(limit, run, server, quick_retries):
    limit("turn_usd = 1.5")
    server.will(thinking="", text="four" * 900 + " cut here", drop_after="cut")
    result = run(LINE, "--mode", "plan")
    assert (result.status, len(server.received)) == (1, 1) and "turn_usd" in result.err


async def test_each_piece_of_a_summary_is_held_to_the_limit(configure, start, server):
    small = "models.m = { input_usd = 0, output_usd = 1000, context = 1000 }"
    configure("[spending]\nturn_usd = 1.01", box=small)
    session = start("m", provider="box")
    await ask(session, "word " * 4000)
    usage = {"usage": {"prompt_tokens": 1, "completion_tokens": 1000}}
    server.will(chunks=streams.sse(streams.chunk("stop", content="So far"), usage))
    turn = await again(Recorder(session), "/compact")
    assert "turn_usd" in turn.problem and len(server.received) == 2


def test_a_request_for_questions_counts_before_the_prompt_goes(limit, run, server):
    limit("turn_usd = 1.01")
    server.will(text='{"questions": []}')
    result = run("--provider box -m gpt-oss-20b --clarify -p", "fix it")
    assert (result.status, len(server.received)) == (2, 1) and "about $1.03" in result.err


async def test_the_lanes_of_a_comparison_set_their_cost_aside(limit, start, server, run):
    limit("day_usd = 2.5")
    session = start("gpt-oss-20b", provider="box", no_save=True)
    await ask(session)
    for _ in "12":
        server.will(pause_after="think")
    Recorder(session).run("/compare low high")
    while len(server.received) < 3:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    other = start("gpt-oss-20b", provider="box")
    assert "With $2.03 spent today" in (await ask(other)).problem
    session.abandon()


@pytest.mark.parametrize("line", ["-p hi", "sweep cases.csv --yes"])
def test_a_service_with_no_price_is_refused(limit, run, server, home, line):
    limit("turn_usd = 5")
    (home / "cases.csv").write_text("prompt,expect\nhi,there")
    result = run(line, "--provider", "deepseek", "-m", "deepseek-v4-next", "--no-save")
    assert (result.status, server.received) == (2, [])
    assert 'output_usd under [providers.deepseek.models."deepseek-v4-next"]' in result.err


def test_a_server_with_no_price_goes_only_if_it_needs_no_key(configure, run):
    configure("[spending]\nturn_usd = 0")
    assert run("-p hi --provider box -m any")[::2] == (0, "")
    configure("[spending]\nturn_usd = 0", box='api_key_env = "OPENAI_API_KEY"')
    result = run("-p hi --provider box -m any")
    assert result.status == 2 and "has no price, so the spending limits cannot" in result.err


def test_the_day_goes_on_across_an_upgrade(limit, run):
    chats_file().parent.mkdir(parents=True)
    shutil.copyfile(Path(__file__).parents[1] / "released/0.1.0/chats.db", chats_file())
    with closing(sqlite3.connect(chats_file())) as database, database:
        database.execute("UPDATE receipts SET at = ''")
        database.execute("UPDATE receipts SET at = ?, cost_usd = 3 WHERE turn = 1", [stamp()])
        database.execute("INSERT INTO deleted_costs VALUES (?, 4)", [stamp()])
    limit("day_usd = 5")
    assert "With $7.00 spent today" in run(LINE).err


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


def test_an_address_from_a_flag_has_no_entry_to_put_a_price_in(configure, run, server):
    configure("[spending]\nturn_usd = 5")
    result = run(f"-p hi -m any --base-url {server.url} --api-key-env OPENAI_API_KEY")
    assert result.status == 2 and "Add its server to the config" in result.err
