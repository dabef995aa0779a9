"""`zeph-tui acp` under acpx, a client that is built on the protocol's TypeScript SDK."""

import json
import shlex
import subprocess

from tests.support.real_servers import named_by
from tests.support.terminal import command


def test_acpx_picks_approves_and_gets_the_answer(at_host, server, home):
    folder = named_by("ZEPH_TEST_ACPX")
    at_host("anthropic")
    (home / "project/.git").mkdir(parents=True)
    server.will(text="", calls=[("write_file", {"path": "a.txt", "content": "x\n"})])
    acpx = [folder / "node/bin/node", folder / "node_modules/.bin/acpx", "--format", "json"]
    acpx += ["--approve-all", "--cwd", home / "project"]
    acpx += ["--agent", shlex.join([*command(), "acp", "--tools", "edit"])]
    picks = ["--config-option", "model=claude-opus-4-6", "--config-option", "effort=max"]
    done = subprocess.run(
        [*acpx, "exec", *picks, "Write a.txt"],
        input="",
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert (home / "project/a.txt").read_text() == "x\n" and not server.refusals
    sent = [(seen.body["model"], seen.body["output_config"]["effort"]) for seen in server.received]
    assert sent == [("claude-opus-4-6", "max")] * 2
    messages = [json.loads(line) for line in done.stdout.splitlines()]
    assert "session/request_permission" in [message.get("method") for message in messages]
    assert {"stopReason": "end_turn"} in [message.get("result") for message in messages]
