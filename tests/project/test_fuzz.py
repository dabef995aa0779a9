"""Seeded mentions and templates. ZEPH_TEST_SEEDS says how many rounds."""

import json
import os
import random
import re
import shlex
from urllib.parse import quote

import pytest

from tests.support.projects import here
from zeph_tui.base.errors import UserError
from zeph_tui.config.loading import load_settings
from zeph_tui.project.attachments import AttachmentError, attach
from zeph_tui.project.mentions import as_mention, dropped_paths, mentions_in
from zeph_tui.project.templates import load_template

MARKS = [*"@@@ \n\t\"'“”‘’`\\/.*?[]{},:#-~()%$&é看\0\udcff\u202f", "L1", "10", "**", "file://"]
IN_NAMES = [*" -_.,'&+()[]@#%$é看\u202f", "notes", "Final", "2024", "v2"]
AROUND = ["{}", "See {} now", "({})", "Is {} right?", "Fix {}.", "{}, please", "a\n{}\nb", "- {}"]
TEMPLATE = "../config/zeph-tui/prompts/review.md"


@pytest.fixture(params=range(int(os.environ.get("ZEPH_TEST_SEEDS", "1"))))
def chance(request):
    return random.Random(request.param)


def some(chance, pieces, most):
    return "".join(chance.choices(pieces, k=chance.randint(1, most)))


def test_no_text_does_worse_than_be_refused(project, chance):
    project({"docs/a.py": "x\n" * 20, "docs/old/b.md": "x"})
    attached = 0
    for _ in range(2000):
        loose = some(chance, [*MARKS, "docs", "a.py"], 14)
        assert all(mentions_in(loose, here())), loose
        # One mention that begins with "docs" and never goes up stays in this project.
        typed = "@docs" + re.sub(r"@|\.(?=\.)", "", some(chance, [*MARKS, "/a.py"], 8))
        try:
            attached += bool(attach(typed, here()).files)
        except AttachmentError as error:
            assert str(error).endswith((".", "?")), typed
    assert attached > 200


def test_any_name_can_be_mentioned(project, chance):
    root = project({})
    letters = [mark for mark in MARKS if mark.isprintable() and "/" not in mark]
    for number in range(400):
        (file := root / f"{some(chance, letters, 5)}{number}").write_text(file.name)
        assert [f.text for f in attach(f"See {as_mention(file.name)} now", here()).files] == [
            file.name
        ]
        file.unlink()


def test_a_name_as_people_and_terminals_spell_it_is_never_lost(project, chance):
    root, refused = project({}), 0
    for number in range(200):
        name = f"n{some(chance, IN_NAMES, 4)}{number}{chance.choice(['', '.py', '.tar.md'])}"
        (file := root / name).write_text("one\ntwo\nthree\n")
        escaped = re.sub(r"([^\w./\u202f])", r"\\\1", str(file))
        for dropped in (shlex.quote(str(file)), escaped, f"file://{quote(str(file))}"):
            assert dropped_paths(dropped, here()) == [str(file)]
        quoted = (f'"{name}"', f"“{name}”", f"`{name}`", f"<{name}>", shlex.quote(name))
        for spelling in (name, f"./{name}", escaped, *quoted):
            lines = chance.choice(["", "", ":2-2", "#L2"]) if spelling[0] not in "`<" else ""
            typed = chance.choice(AROUND).format(f"@{spelling}{lines}")
            try:
                texts = [file.text for file in attach(typed, here()).files]
                assert texts == ["two\n" if lines else "one\ntwo\nthree\n"], typed
            except AttachmentError:
                refused += 1
        file.unlink()
    assert refused < 40


def test_a_template_reads_the_same_however_it_is_saved(project, chance):
    words = ["Review", " ", "\n", "é看", "\\1", "{x}", "$1", "+++ b/a.py", '"', "---", "$ARGUMENTS"]
    for _ in range(150):
        system, body = some(chance, words, 5).strip(), f"Do {some(chance, words, 8)} $ARGUMENTS."
        top = ['model = "o3"', f"system = {json.dumps(system)}", "# A note", ""]
        chance.shuffle(top)
        fence = "+++" + chance.choice(["", " ", "\t"])
        text = "\n".join([chance.choice(["", "\n"]) + fence, *top, fence, body, ""])
        saved = text.replace("\n", chance.choice(["\n", "\r\n", "\r"]))
        project({TEMPLATE: saved.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))})
        template, prompt = load_template("review", load_settings(), here()), some(chance, words, 4)
        assert (template.preset.model, template.preset.system) == ("o3", system), text
        assert template.filled(prompt) == prompt.join(body.split("$ARGUMENTS")), text


@pytest.mark.parametrize("name", [TEMPLATE, ".zeph-tui/prompts/review.md"])
def test_a_damaged_template_is_refused_or_keeps_its_settings_apart(project, chance, name):
    pieces = ["+++", "\n", "\r", '"', "“", "=", "[a]", "provider=1\n", "\0", "\ufeff", ".", ""]
    loaded = 0
    for _ in range(300):
        text = '+++\nmodel = "o3"\nreasoning_effort = "high"\n+++\nReview $ARGUMENTS for faults.\n'
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(pieces) + text[at + chance.randint(0, 4) :]
        project({name: text})
        try:
            sent = load_template("review", load_settings(), here()).filled("mine")
        except UserError as error:
            assert "review.md" in str(error), text
            continue
        assert "mine" in sent and not re.search(r'(?ms)^model = "o3"$.*^\+\+\+$', sent), text
        loaded += 1
    assert loaded > 20


def test_a_name_that_holds_a_comma_and_an_at_sign(home):
    (home / "n,@1").write_text("one\n")
    assert [file.text for file in attach("See @n,@1 now", here()).files] == ["one\n"]
