"""The recipes of the manual, typed as they stand there, in a real terminal."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.chat import texts_in
from tests.support.terminal import Terminal, command

PAGE = (Path(__file__).parents[2] / "docs/project.md").read_text("utf-8")
LEDGER = "".join(f"# Note {n}\n" for n in range(1, 31)) + "def total(a, b):\n    return a - b\n"
FIXED = "def total(a, b):\n    return a + b\n"
TEST = "from src.ledger import total\n\ndef test_total():\n    assert total(2, 2) == 4\n"

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def recipe(heading):
    section = PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"```\w*\n(.*?)\n```", section, re.DOTALL)


def in_a_shell(line):
    return ["bash", "-c", f'zeph-tui() {{ {shlex.join(command())} "$@"; }}; {line}']


def test_from_a_diff_to_a_fix_and_back_to_the_chat(project, configure, server, home, monkeypatch):
    configure('default_provider = "openai"\n[triage]\nclarify = false', openai='model = "o3"')
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    template, run_template = recipe("Keep a prompt as a template")
    root = project({"src/ledger.py": FIXED, "test_it.py": TEST, "conftest.py": ""})
    subprocess.run("git init -q && git add .", shell=True, check=True)
    project({"src/ledger.py": LEDGER, "../config/zeph-tui/prompts/review.md": template})

    def sent(typed, answer):
        server.will(text=answer)
        terminal.type(typed)
        terminal.wait_for(answer.split("\n")[0])
        terminal.wait_until_gone("Esc stop")
        return texts_in(server.body)[-1]

    server.will(text="The sign is wrong.")
    with Terminal(cwd=root, program=in_a_shell(*recipe("Review a diff"))) as terminal:
        terminal.wait_for("The sign is wrong.")
        assert re.match(
            r"Review this change\n.*\n\+    return a - b", texts_in(server.body)[0], re.S
        )

        lines = sent(f"{recipe('Explain some lines')[0]}\r", "They are notes.")
        assert re.findall(r"Note (\d+)", lines) == [str(n) for n in range(10, 30)]

        run_tests, ask = recipe("Fix a failing test")[0].split("\n")
        failure = sent(f"{run_tests}\r{ask}\r", f"It subtracts.\n```python\n{FIXED}```")
        assert all(part in failure for part in ("assert 0 == 4", "[exit status 1]", LEDGER))

        terminal.type(f"{recipe('Save the code')[0]}\r")
        terminal.wait_for(r"(?s)Replace src/ledger.py\?.*-# Note 1.*y or n, then Enter")
        assert (root / "src/ledger.py").read_text() == LEDGER
        terminal.type("y\r")
        terminal.wait_for("Wrote 2 lines")
        terminal.type(f"{run_tests}\r")
        terminal.wait_for("exit status 0")

        sent("Name them better\r", "Like this.\n```\ndef total(x, y):\n    return x + y\n```")
        project({"src/ledger.py": f"{FIXED}# The end\n"})
        terminal.type(f"{recipe('Save the code')[1]}\r")
        terminal.wait_for(r"(?s)Replace src/ledger.py:1-2\?.*y or n, then Enter")
        terminal.type("y\r")
        terminal.wait_for("Wrote 2 lines to src/ledger.py:1-2")
        assert (root / "src/ledger.py").read_text().endswith("x + y\n# The end\n")

        assert sent(f"{run_template}\r", "No faults.").startswith("Review this for faults")
        assert server.body["model"] == "claude-opus-4-6"
        assert server.body["output_config"]["effort"] == "high"
        terminal.type("/quit\r")
        assert terminal.exit_status() == 0 and terminal.left_on == []

    found = subprocess.check_output(in_a_shell(*recipe("Find the chat again")), cwd=home, text=True)
    assert "Review this change" in found and "ledger" in found

    server.will(text="Here:\n```sh\nwc -l\n```\nOr:\n```sh\ngrep -c ''\n```")
    subprocess.run(in_a_shell(recipe("Save the code")[2]), stdin=subprocess.DEVNULL, check=True)
    assert (root / "count.sh").read_text() == "wc -l\n"
