from tests.support.sandbox import put


async def test_only_the_skills_beside_the_config_are_in_sight(project, chat, home):
    folder = home / "config/zeph-tui"
    put(folder / "skills/a/run.sh", "echo It ran")
    put(folder / "keys.txt", "Private")
    result = await chat()(
        f"cd {folder}; sh skills/a/run.sh; cat *.txt; touch new skills/new; ls -R"
    )
    assert "It ran" in result.text and "Private" not in result.text
    assert result.text.count("Read-only file system") == 2
