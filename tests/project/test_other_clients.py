"""Commands, instructions and MCP files that were written for other clients."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.support.chat import texts_in
from tests.support.jobs import has
from tests.support.projects import here
from tests.support.tools import OLD_MCP_SERVER
from zeph_tui.base.errors import UserError
from zeph_tui.config.loading import load_settings
from zeph_tui.project.instructions import AgentsMd
from zeph_tui.project.templates import load_template, template_files
from zeph_tui.tools.mcp.config_file import read_mcp_config

FIX = ".claude/commands/fix.md"
CLAUDE = "-m claude-opus-4-6"
PAGE = (Path(__file__).parents[2] / "docs/bring-your-set-up.md").read_text("utf-8")


def load(name="fix"):
    return load_template(name, load_settings(), here())


def test_the_manuals_example(run, configure, server, project):
    configure('default_provider = "openai"', openai='model = "o3"')
    skill, lines = re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL)[:2]
    project({re.search(r"save this as `(.*?)`", PAGE)[1]: skill})
    send, doctor = (line.removeprefix("zeph-tui ") for line in lines.splitlines())
    assert run(send).status == 0
    assert server.body["reasoning"]["effort"] == "high"
    assert texts_in(server.body)[0].startswith("List the changes since v1.2 that")
    assert re.search(r"ok +skill +release-notes", run(doctor).out)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", " \r\n"])
def test_front_matter_as_people_write_it(project, encoding, end):
    text = (
        "\n---\n# Mine\nDescription: Use when: it fails,\n  or hangs\nargument-hint: [n] [how]\n"
        "allowed-tools:\n  - Bash(git *)\neffort: high\nmodel: inherit\n---\nFix it.\n\n---\nNow."
    )
    project({FIX: text.replace("\n", end).encode(encoding)})
    command = load()
    assert command.description.split() == ["Use", "when:", "it", "fails,", "or", "hangs"]
    assert command.fields["argument-hint"] == "[n] [how]"
    assert (command.preset.choice, command.preset.model) == ("high", "")
    assert command.body.split() == ["Fix", "it.", "---", "Now."]
    assert command.unused_keys == ["allowed-tools"] and not command.warnings


@pytest.mark.parametrize("text", ['"Go" on', "[Beta] Go", "`a` or b", "For:", "*Go*"])
@pytest.mark.parametrize("space", [" ", "\t", "\xa0"])
def test_text_that_yaml_wants_in_quotes(project, text, space):
    project({FIX: f"---\ndescription:{space}{text}\nmetadata:\n{space}a: b\n---\nFix"})
    assert load().description == text


@pytest.mark.parametrize(
    ("top", "words"),
    [
        ("description: [never closed", "not valid YAML at line 2"),
        ('a: b\ndescription: "never closed', "not valid YAML at line 3"),
        ("description: !!python/object/apply:os.system [touch ran]", "as text"),
        ("effort: low\neffort: high", "give effort once"),
        ("effort: hihg", "Did you mean high"),
        ("a: " + "[" * 3000 + "]" * 3000 + "\nb: [", "not valid YAML"),
        ("a: " + "x" * 20_000, "over 20 kB"),
    ],
    ids=range(7),
)
def test_bad_front_matter_names_its_cause(project, top, words):
    root = project({FIX: f"---\n{top}\n---\nFix", ".claude/commands/git/push.md": "Push"})
    with pytest.raises(UserError, match=f"fix.md.*{words}"):
        load()
    assert load("git:push").body == "Push" and not (root / "ran").exists()


def test_aliases_are_never_expanded(project):
    laughs = "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n}, ' * 9}]\n" for n in range(40))
    project({FIX: f"---\nk0: &k0 ha\n{laughs}description: *k0\n---\nFix"})
    assert load().description == "ha" and len(str(load().fields)) < 5000


@pytest.mark.parametrize(
    ("body", "typed", "sent"),
    [
        ("Fix #$1 as $2, for $1.50 or $10", '12 "a b"', "Fix #12 as a b, for $1.50 or $10"),
        ("$0 then $1", "a b", "a then b"),
        ("$ARGUMENTS[1] of $ARGUMENTS", "a b", "b of a b"),
        ("Fix $1", "12 but it's hard", "Fix 12\n\n12 but it's hard"),
        ("$1 $2 $HOME", "$2 $ARGUMENTS", "$2 $ARGUMENTS $HOME"),
        ("Fix $1", "", "Fix $1"),
        ("Fix", "", "Fix"),
        ("---\narguments: [issue, how]\n---\nFix $issue$how", "7", "Fix 7"),
    ],
)
def test_arguments(project, body, typed, sent):
    project({FIX: body})
    assert load().filled(typed) == sent


def test_a_template_of_our_own_form_has_only_arguments(project):
    project({".zeph-tui/prompts/fix.md": "awk '{print $1}' !`date`", FIX: "Hidden"})
    assert load().filled("a") == "awk '{print $1}' !`date`\n\na"
    assert not load().commands("a")


def test_links_that_go_round_end(project):
    root = project({FIX: "Fix"})
    for name in "abcdefghijklmnop":
        (root / ".claude/commands" / name).symlink_to(".")
    assert "fix" in template_files(load_settings(), here())


def test_a_command_runs_only_if_allowed_and_words_stay_words(run, server, project):
    body = 'Said: !`touch ran; echo "$1" $1 @a.txt`. See @no/such.js. $2'
    root = project({FIX: f"---\nallowed-tools: Bash\n---\n{body}", "a.txt": "Private"})
    line = f"-p {CLAUDE} --template fix"
    for flags in ("", "--mode agent", "--mode plan --allow shell"):
        refused = run(f"{line} {flags} a")
        assert refused.status == 2 and "/fix was not sent" in refused.err
    assert "runs no command" in run(f"{line} --allow shell --dry-run a").err
    assert not (server.received or (root / "ran").exists())

    assert run(f"{line} --allow shell", '"$(touch bad);x" "!`touch bad`"').status == 0
    said = "$(touch bad);x"
    assert texts_in(server.body) == [f"Said: {said} {said} @a.txt. See @no/such.js. !`touch bad`"]
    assert (root / "ran").exists() and not (root / "bad").exists()


def test_a_pattern_allows_a_command_and_a_failure_is_quoted(run, server, project):
    project({FIX: "```!\nls $1\n```"})
    assert run(f"-p gone {CLAUDE} --template fix --allow", "run_shell(ls *)").status == 0
    assert re.search(r"gone.*\n\[exit status \d\]$", texts_in(server.body)[0])


def test_a_family_never_leaves_the_provider(run, configure, server, project):
    project({FIX: "---\nmodel: haiku\n---\nFix"})
    configure('default_provider = "anthropic"')
    assert run("-p --template fix").status == 0 and "claude-haiku" in server.body["model"]
    configure('default_provider = "openai"', openai='model = "o3"')
    assert "openai has none" in run("-p --template fix").err and server.body["model"] == "o3"


@pytest.mark.parametrize("file", [FIX, ".agents/skills/fix/SKILL.md"])
def test_a_projects_file_has_a_templates_limits(run, configure, server, project, file):
    configure('default_provider = "openai"', openai='model = "o3"')
    for rest, words in [
        ("model: claude-opus-4-6\n---\nFix", "would send your prompts to anthropic"),
        ("---\nSee @.env", "a secret file"),
        ("---\nSee @~/diary.txt", "outside the project"),
    ]:
        project({file: f"---\ndescription: Fix\n{rest}", ".env": "A=1", "../diary.txt": "Dear"})
        result = run("-p --template fix")
        assert result.status == 2 and words in result.err
    assert not server.received


def test_claude_md_is_read_alone_and_named_beside_agents_md(run, server, project):
    project({"CLAUDE.md": "Use tabs."})
    assert not run(f"-p hi {CLAUDE} --mode plan").err and has(server.received[-1], "Use tabs.")
    project({"AGENTS.md": "Use spaces."})
    assert "CLAUDE.md is left out" in run(f"-p hi {CLAUDE} --mode plan").err
    assert has(server.received[-1], "Use spaces.") and not has(server.received[-1], "Use tabs.")
    project({"CLAUDE.md": "@AGENTS.md\n"})
    assert not AgentsMd.find(here()).load().notes


def test_instructions_bring_the_files_that_they_name(project):
    root = project(
        {
            "CLAUDE.md": "@docs/style.md, `@a.md`, @.env @~/diary.txt @link.md @gone.md @types/x",
            "docs/style.md": "Be brief. @more.md @../CLAUDE.md @big.md",
            "docs/more.md": "Be kind. @style.md",
            "docs/big.md": "x" * 300_000,
            **dict.fromkeys((".env", "../diary.txt", "a.md"), "Private"),
        }
    )
    (root / "link.md").symlink_to("../diary.txt")
    text, files, notes = AgentsMd.find(here()).load()
    assert [file.name for file in files] == ["CLAUDE.md", "style.md", "more.md"]
    assert "Be kind." in text and "Private" not in text
    causes = ("a secret file", "outside the project", "outside the project", "no such", "limit")
    assert all(cause in note for cause, note in zip(causes, notes, strict=True))


def test_a_folders_instructions_go_once_with_its_first_file(run, server, project):
    files = dict.fromkeys(("web/a.js", "web/ui/b.js", "c.js", "vendor/d.js"), "code")
    project(files | {"web/AGENTS.md": "Use pnpm.", "vendor/AGENTS.md": "Theirs"})
    project({".gitignore": "vendor/"})
    for names in (["c.js", "vendor/d.js"], ["web/ui/b.js", "web/a.js"], ["web/a.js"]):
        server.will(text="", calls=[("read_file", {"path": name}) for name in names])
    assert run(f"-p go {CLAUDE} --mode plan").status == 0
    bodies = [json.dumps(seen.body) for seen in server.received]
    assert [body.count("Use pnpm.") for body in bodies] == [0, 0, 1, 1]
    assert server.received[0].body["system"] == server.body["system"]
    assert "Theirs" not in bodies[-1]
    for flags in ("--mode plan --no-agents-md", "--tools read"):
        server.will(text="", calls=[("read_file", {"path": "web/a.js"})])
        run(f"-p go {CLAUDE} {flags}")
        assert has(server.received[-1], "code") and not has(server.received[-1], "Use pnpm.")


def test_an_editors_mcp_file_is_obeyed(run, server, project, monkeypatch):
    monkeypatch.setenv("MINE", "from the shell")
    start = shlex.join([sys.executable, "-I", "-S", OLD_MCP_SERVER])
    script = f'echo "$PWD|$A|$B|$0" > started; exec {start}'
    entry = {
        "command": "sh",
        "args": ["-c", script, "${workspaceFolder}${/}x"],
        "cwd": "sub",
        "env": {"A": "${env:MINE}"},
        "envFile": "${workspaceFolder}/.env",
    }
    servers = {
        "good": entry,
        "none": entry | {"includeTools": []},
        "off": {"command": "touch", "args": ["ran"], "enabled": False},
        "asks": {"command": "touch", "args": ["ran"], "env": {"KEY": "${input:key}"}},
        "lost": {"command": "touch", "args": ["ran"], "cwd": "gone"},
    }
    text = f'{{ // Mine\n"servers": {json.dumps(servers)}, /* more */\n}}'
    root = project({".vscode/mcp.json": text, ".env": 'A=no\r\nexport B="a b"\r\n', "sub/a": ""})
    result = run(f"-p hi {CLAUDE} --mcp-config .vscode/mcp.json --tools mcp")
    assert (root / "sub/started").read_text() == f"{root}/sub|from the shell|a b|{root}/x\n"
    assert {tool["name"].partition("__")[0] for tool in server.body["tools"]} == {"good"}
    assert "${input:key}" in result.err and "gone, does not exist" in result.err
    assert not (root / "ran").exists()


def test_other_names_for_the_same_keys(project):
    entry = {"serverUrl": "https://a.example/mcp", "disabledTools": ["drop"], "tools": ["*"]}
    root = project({"a.json": json.dumps({"mcp": {"servers": {"a": entry}}})})
    (read,) = read_mcp_config(root / "a.json").values()
    assert (read.url, read.offers("drop"), read.offers("add")) == (entry["serverUrl"], False, True)


def test_doctor_lists_what_is_found_and_left_out(run, project):
    servers = {
        "a": {"command": "touch", "args": ["ran"], "autoApprove": []},
        "b": {"disabled": True},
    }
    root = project(
        {
            "AGENTS.md": "One",
            "CLAUDE.md": "Two",
            FIX: "---\nallowed-tools: Bash\ncontext: fork\n---\nFix",
            ".claude/commands/help.md": "Help",
            ".claude/agents/a.md": "",
            ".claude/skills/bad/SKILL.md": "No front matter",
            ".mcp.json": json.dumps({"mcpServers": servers}),
        }
    )
    out = run("doctor").out
    for words in (
        "CLAUDE.md is left out",
        "context is not obeyed",
        "Keys not used: allowed-tools, context",
        "/help is built in",
        "bad is left out",
        "a.autoApprove, b, which is switched off",
        ".claude/agents",
    ):
        assert words in out
    assert not (root / "ran").exists()


@pytest.mark.parametrize("guard", ["disallowed-tools: Bash", "hooks:\n  PreToolUse: [{a: b}]"])
def test_a_command_is_not_sent_without_its_guard(run, server, project, guard):
    project({FIX: f"---\n{guard}\n---\nFix"})
    result = run(f"-p --template fix {CLAUDE}")
    assert result.status == 2 and guard.partition(":")[0] in result.err and not server.received
    project({FIX: "---\nhooks: {}\ndisallowed-tools:\n---\nFix"})
    assert run(f"-p --template fix {CLAUDE}").status == 0
