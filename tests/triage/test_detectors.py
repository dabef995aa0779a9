import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zeph_tui.triage.complexity import complexity
from zeph_tui.triage.reading import Said, read
from zeph_tui.triage.references import open_reference
from zeph_tui.triage.vagueness import vagueness

ROOT = Path(__file__).parents[2]
HARD = "Prove that a lock-free queue with hazard pointers is linearizable under relaxed memory"
SPECIFIED = [
    "Add OAuth",
    "Add JWT with HS256",
    "Implement distributed authentication",
    "Implement OAuth2 with Google provider using PKCE",
    "OAuth 2.0 with Google",
    "OAuth2, multi-region, integrate with existing LDAP",
    "What about the other provider?",
    "sort out the login",
    "add analytics",
]


def chat(*texts):
    return [Said("assistant" if n % 2 else "user", text) for n, text in enumerate(texts)]


def plain(text):
    return " ".join(re.findall(r"\w+", text.lower()))


def test_the_specified_sentences_are_in_neither_the_data_nor_the_rules():
    files = [*ROOT.glob("data/triage/**/*.txt"), *ROOT.glob("zeph_tui/triage/*.py")]
    lines = [line for file in files for line in file.read_text("utf-8").split("\n")]
    texts = {*(text for line in lines for text in (line, *re.findall(r'"([^"]+)"', line)))}
    assert len(texts) > 4000 and not set(map(plain, SPECIFIED)) & set(map(plain, texts))


@pytest.mark.parametrize(
    "prompt", ["sort out the login", "add analytics", "Can you make it faster?"]
)
def test_a_guess_is_vague_and_says_why(prompt):
    score = vagueness(prompt)
    assert score.value > 0.5 and score.reasons
    assert vagueness(prompt, chat("hello there", "Hi! How can I help?")).value > 0.5
    assert vagueness(prompt, chat("Write a Flask app with a login page", "Here.")).value < 0.5


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        " \n",
        "2026-01-01 ERROR it broke\n" * 40_000,
        "def f(x):\n    return x",
        "🎉🎉",
        "flurb",
        "x" * 10**6,
        "fix",
    ],
    ids=["empty", "spaces", "logs", "code", "emoji", "nonsense", "long word", "one word"],
)
def test_what_is_no_request_gets_no_question(prompt):
    assert vagueness(prompt).value < 0.5 and 0 <= complexity(prompt).value <= 1
    assert len(read(prompt).text) < 1300


@pytest.mark.parametrize(
    ("prompt", "stays_hard"),
    [
        ("go on", True),
        ("why?", True),
        ("now in Rust", True),
        ("yes please", True),
        ("shorter", False),
        ("thanks, that helps", False),
        ("what is the capital of Peru?", False),
    ],
)
def test_follow_ups(prompt, stays_hard):
    for history in (chat(HARD, "Step one…"), chat(HARD, "Step one…", "continue", "Step two…")):
        assert vagueness(prompt, history).value < 0.5
        assert (complexity(prompt, history).value > 0.7) == stays_hard
    assert complexity(prompt, chat("Name a fruit", "Apple.")).value < 0.7


@pytest.mark.parametrize(
    ("asked", "answer", "candidates"),
    [
        ("Google or GitHub for sign-in?", "Google is the simpler.", None),
        ("Set up sign-in with Google", "Here it is. You could also use GitHub.", None),
        ("Loop or recursion here?", "A loop.", None),
        ("Set up sign-in with Google", "Register an app with Google first.", []),
        (
            "Who can host it?",
            "Fly, Render and Heroku can. I would take **Fly**.",
            ["Render", "Heroku"],
        ),
        (
            "Who can host it?",
            "- Fly: cheap\n- Render: easy\n- Heroku: old",
            ["Fly", "Render", "Heroku"],
        ),
    ],
)
def test_the_other_one(asked, answer, candidates):
    history = chat(asked, answer)
    found = open_reference(read("And the other service?"), history)
    assert (found and found[1]) == candidates
    assert (vagueness("And the other service?", history).value > 0.5) == (candidates is not None)
    for prompt in ("I saw that the other day", "And the other services?", "Do it the other way"):
        assert vagueness(prompt, history).value < 0.5


@given(st.text(), st.lists(st.text(), max_size=4))
def test_any_text_has_a_score(prompt, history):
    for detector in (vagueness, complexity):
        assert 0 <= detector(prompt, chat(*history)).value <= 1


@pytest.mark.parametrize(
    "prompt", ["DROP TABLE users", "$ make build", "sudo make install", "set-up"]
)
def test_bare_commands_get_no_question(prompt):
    assert vagueness(prompt).value < 0.5


@pytest.mark.parametrize("prompt", ["Is there a word for fear of spiders?", "Now what is 2+2?"])
def test_a_new_question_does_not_inherit_a_hard_task(prompt):
    history = chat(HARD, "Here is a proof.")
    assert (
        complexity(prompt, history).value < 0.7 < complexity("and what about ABA?", history).value
    )


def test_scores_and_reasons_are_the_same_under_any_hash_seed():
    script = (
        "import sys\n"
        "from zeph_tui.triage.complexity import complexity\n"
        "from zeph_tui.triage.vagueness import vagueness\n"
        "print([(complexity(prompt), vagueness(prompt)) for prompt in sys.argv[1:]])"
    )
    command = [sys.executable, "-c", script, HARD, "Is there a word for fear of spiders?"]
    environments = (os.environ | {"PYTHONHASHSEED": str(seed)} for seed in range(4))
    assert len({subprocess.check_output(command, env=each, cwd=ROOT) for each in environments}) == 1
