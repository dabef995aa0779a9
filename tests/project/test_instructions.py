import pytest

from tests.support.projects import here
from zeph_tui.base.errors import UserError
from zeph_tui.project.instructions import AgentsMd, consent_in, remember_consent, system_text
from zeph_tui.project.project import Project


def test_a_system_prompt_from_a_file(project):
    project({"my rules.md": "\ufeffBe brief.\r\n", "empty.md": ""})
    for given in ("@my rules.md", '@"my rules.md"', r"@my\ rules.md"):
        assert system_text(given, here()) == "Be brief."
    for given in ("Follow @empty.md", "@alice is your name"):
        assert system_text(given, here()) == given
    for given, words in [("@gone.md", "No such"), ("@gone", "No such"), ("@empty.md", "empty")]:
        with pytest.raises(UserError, match=words):
            system_text(given, here())


def test_agents_md_from_the_root_down(project, monkeypatch):
    assert AgentsMd.find(here()) is None
    project({"AGENTS.md": "Use tabs.", "src/AGENTS.md": "But not here.", "x/AGENTS.md": "No."})
    monkeypatch.chdir("src")
    found = AgentsMd.find(here())
    assert found.read() == (
        "Instructions from the project's AGENTS.md:\n\nUse tabs.\n\n"
        "Instructions from the project's src/AGENTS.md:\n\nBut not here."
    )
    assert consent_in(here()) is None
    remember_consent(here(), agreed=False)
    assert consent_in(here()) is False
    assert consent_in(Project(here().root.parent)) is None


def test_agents_md_cannot_link_to_the_users_files(project):
    root = project({"../diary.txt": "Dear diary"})
    (root / "AGENTS.md").symlink_to("../diary.txt")
    with pytest.raises(UserError, match="outside the project"):
        AgentsMd.find(here()).read()
