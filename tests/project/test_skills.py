"""Agent Skills. `skills-ref`, the specification's own library, is the oracle."""

import json
import re

import pytest
import skills_ref

from tests.support.jobs import has, in_a_window, reads, steps_at
from tests.support.projects import here
from tests.support.server import Reply
from zeph_tui.config.loading import load_settings
from zeph_tui.project.skills import Skills

JOB = "-p go -m claude-opus-4-6 --mode"
PLACES = (".agents", ".claude", "../.agents", "../.claude", "../config/zeph-tui")


def skill(name, body="Do it well.", more=""):
    return f"---\nname: {name}\ndescription: For {name} work.\n{more}---\n{body}\n"


def calls(server, tool, **arguments):
    server.will(text="", calls=[(tool, arguments)])


def results(server):
    blocks = (block for message in server.body["messages"][1:] for block in message["content"])
    return [json.dumps(block["content"]) for block in blocks if block["type"] == "tool_result"]


@pytest.mark.parametrize(
    "description",
    [
        "Plain words, and more # a comment",
        '"Quoted: with \\"marks\\" and \\u00e9"',
        "'It''s quoted'",
        ">\n  Folded over\n  two lines",
        "|-\n  Kept on\n  two lines",
        "Begun here\n  and ended here",
        "\n  Begun below",
        "yes",
        "1.10",
        "表を読む <b>&amp;",
        "x" * 1024,
    ],
    ids=range(11),
)
def test_a_valid_skill_reads_as_the_oracle_reads_it(project, description):
    more = "license: MIT\nmetadata:\n  name: other\n  version: 1.0\nallowed-tools: Read Bash(ls:*)"
    text = f"---\nname: café-2\ndescription: {description}\n{more}\n---\nBody"
    folder = project({".agents/skills/café-2/SKILL.md": text}) / ".agents/skills/café-2"
    assert skills_ref.validate(folder) == []
    theirs, ours = (
        skills_ref.read_properties(folder),
        Skills.find(load_settings(), here(), trusts_project=True),
    )
    assert {n: s.description for n, s in ours.offered.items()} == {theirs.name: theirs.description}
    assert f"- {theirs.name}: {' '.join(theirs.description.split())}" in ours.listing


def test_a_job_sees_descriptions_and_loads_a_body(run, server, project):
    run(f"{JOB} agent")
    assert not has(server.received[-1], "load_skill")
    for n, place in enumerate(PLACES):
        project({f"{place}/skills/s{n}/SKILL.md": skill(f"s{n}")})
        project({f"{place}/skills/both/SKILL.md": skill("both", f"From {place}.")})
    project(
        {".claude/skills/mine/SKILL.md": skill("mine", more="disable-model-invocation: true\n")}
    )
    run(f"{JOB} plan")
    planning = server.body
    assert all(has(server.received[-1], f"s{n}: For s{n} work.") for n in range(len(PLACES)))
    assert not re.search("Do it well|mine work", json.dumps(planning))

    for name in ("both", "mine"):
        calls(server, "load_skill", name=name)
    assert run(f"{JOB} agent").status == 0
    assert all(server.body[key] == planning[key] for key in ("system", "tools"))
    assert "From .agents." in results(server)[0] and "no skill mine" in results(server)[1]

    for flags in ("chat", "chat --tools read --agents-md", "agent --no-agents-md"):
        run(f"{JOB} {flags}")
        assert not re.search("load_skill|s2 work", json.dumps(server.body))


def test_a_broken_skill_is_named_once(run, server, project):
    root = project(
        {".claude/skills/a/SKILL.md": "---\nname: a\n---\nx", "../b/SKILL.md": skill("b")}
    )
    project({".claude/skills/c/SKILL.md": skill("c")})
    (root / ".claude/skills/b").symlink_to(root / "../b")
    first = run(f"{JOB} agent").err
    assert first.count("has no description") == first.count("outside the project") == 1
    assert has(server.received[-1], "For c work") and not has(server.received[-1], "For b work")
    assert "left out" not in run(f"{JOB} agent -c").err


@pytest.mark.parametrize("place", PLACES[1:])
def test_its_files_can_be_read_but_no_others(run, server, project, home, place):
    root = project({f"{place}/skills/a/SKILL.md": skill("a"), "../diary.txt": "Private"})
    folder = (root / place / "skills/a").resolve()
    project({folder / "notes.md": "Noted", folder / ".env": "Private"})
    (folder / "link.md").symlink_to(home / "diary.txt")
    calls(server, "load_skill", name="a")
    for path in ("notes.md", ".env", "link.md", home / "config/zeph-tui/config.toml"):
        calls(server, "read_file", path=str(folder / path))
    run(f"{JOB} agent")
    loaded, notes, *others = results(server)
    assert str(folder) in loaded and "Noted" in notes
    assert [("Nobody is here" in text) for text in others] == [True] * 3


def test_loading_grants_nothing_and_runs_nothing(run, server, project):
    more = "allowed-tools: Bash run_shell\neffort: low\n"
    root = project({".claude/skills/a/SKILL.md": skill("a", "!`touch ran`", more)})
    calls(server, "load_skill", name="a")
    calls(server, "run_shell", command="touch ran", unconfined=True)
    run(f"{JOB} agent --effort high")
    assert "have not been run" in results(server)[0] and not (root / "ran").exists()
    assert server.body["output_config"]["effort"] == "high"


def test_a_long_skill_goes_on_where_it_was_cut(run, server, project):
    text = skill("a", "\n".join(f"Step {n} of a long way." for n in range(5000)))
    project({".claude/skills/a/SKILL.md": text})
    calls(server, "load_skill", name="a")
    run(f"{JOB} agent")
    last, line = re.search(
        r"Step (\d+) of a long way.\\n\\n.*start_line=(\d+)", results(server)[0]
    ).groups()
    assert text.split("\n")[int(line) - 1].startswith(f"Step {int(last) + 1} ")


def test_a_summary_loses_no_skill_or_instructions_for_good(run, configure, server, project):
    configure(anthropic=in_a_window("claude-opus-4-6"))
    root = project({".claude/skills/a/SKILL.md": skill("a"), "web/AGENTS.md": "Use pnpm."})
    project({"web/a.js": "", "web/b.js": ""})
    server.summary = Reply(text="All is well.")
    calls(server, "load_skill", name="a")
    calls(server, "read_file", path="web/a.js")
    reads(server, root, 24)
    calls(server, "read_file", path="web/b.js")
    assert run(f"{JOB} agent").status == 0
    before, last = steps_at(server)[-2:]
    assert not has(before, "Do it well.") and not has(before, "Use pnpm.")
    assert has(last, 'loaded these skills: {"name": "a"}') and has(last, "Use pnpm.")
