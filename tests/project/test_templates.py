import pytest

from tests.support.projects import here
from zeph_tui.base.errors import UserError
from zeph_tui.chat.submission import compose
from zeph_tui.config.loading import load_settings
from zeph_tui.project.templates import load_template

OWN, PROJECTS = "../config/zeph-tui/prompts/review.md", ".zeph-tui/prompts/review.md"
REVIEW = '+++\nmodel = "o3"\nreasoning_effort = "high"\n+++\nReview $ARGUMENTS for faults.\n'


def load(name="review"):
    return load_template(name, load_settings(), here())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [REVIEW, "\n" + REVIEW.replace("\n", " \r\n")])
def test_a_template_however_it_was_saved(project, text, encoding):
    project({OWN: text.encode(encoding), PROJECTS: "The user's own comes first."})
    template = load("Review")
    assert (template.preset.model, template.preset.choice) == ("o3", "high")
    assert template.filled(r"$ARGUMENTS \1") == r"Review $ARGUMENTS \1 for faults."


def test_with_no_place_for_it_the_prompt_goes_last(project):
    project({OWN: "Review.\n+++\nThat was no fence.\n"})
    assert load().filled("this") == "Review.\n+++\nThat was no fence.\n\nthis"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('+++\nmodel = "o3"\nReview', "no second"),
        ("\n+++\nmodel = \n+++\nReview", "not valid TOML.*line 3"),
        ('+++\nmodle = "o3"\n+++\nReview', "line 2: modle.*Did you mean model"),
        ('+++\nprovider = "opnai"\n+++\nReview', "not one of your providers"),
        ("+++\nreasoning_effort = 7.5\n+++\nReview", "line 2: reasoning_effort"),
        ("---\nmodel = 'o3'\n---\nReview", "no `key: value` lines"),
        (f"# Review\n{REVIEW}", "setting in its prompt: model"),
        (REVIEW.replace("+++", "++"), "nothing above the first"),
        (REVIEW.replace("+++\n", ""), "between two"),
        ("+++\n+++\n", "no prompt"),
        ("a" * 300_001, "limit of 0.3 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_broken_template_names_the_cause(project, text, words):
    project({OWN: text})
    with pytest.raises(UserError, match=f"review.md.*{words}"):
        load()


def test_a_project_sets_no_address_and_names_no_secret(project, home):
    top = '+++\nbase_url = "http://x"\nprovider = "theirs"\nmodel = "o3"\n+++\n'
    root = project({PROJECTS: f"{top}See @a.py", "a.py": "", ".env": "", "../mine.txt": ""})
    template = load()
    assert (template.preset.provider, template.preset.model) == ("", "o3")
    assert ["is ignored" in warning for warning in template.warnings] == [True, True]
    assert template.mentions("@.env", here()) == ["a.py"]
    for name in (".env", "~/mine.txt", "../*.txt", "../", "../mine.txt:1"):
        with pytest.raises(UserError, match="mention it yourself"):
            compose("", "", here(), (), template=template._replace(body=f"See @{name}"))
    (root / PROJECTS).unlink()
    (root / PROJECTS).symlink_to(home / "mine.txt")
    with pytest.raises(UserError, match="outside the project"):
        load()
