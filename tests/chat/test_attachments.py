import base64
import json
import os

import pytest

from tests.support.chat import ON_EACH_WIRE, Recorder, ask, texts_in
from tests.support.files import PDF, PNG
from tests.support.projects import here
from zeph_tui.project.attachments import Prompt, attach
from zeph_tui.project.mentions import mentions_in

IMAGE, DOCUMENT = (base64.b64encode(data).decode() for data in (PNG, PDF))


@pytest.fixture(autouse=True)
def files(home):
    (home / "src").mkdir()
    for name, data in {
        "a.txt": b"alpha\n",
        "my notes": b"n",
        "Makefile": b"m",
        "p.jpg": PNG,
        "d.pdf": PDF,
    }.items():
        (home / name).write_bytes(data)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ('@a.txt, (@Makefile) and @"my notes"?', ["a.txt", "Makefile", "my notes"]),
        ("what is @a.txt's point", ["a.txt"]),
        ("@gone.md @./gone @src/gone @~/gone", ["gone.md", "./gone", "src/gone", "~/gone"]),
        ("me@a.txt asked @alice about @types/node @ noon", []),
        ('@pytest.mark.slow\n@app.get("/")\n@property', []),
        ("`@a.txt` and\n```\n@a.txt\n```\n~~~\n@gone.md", []),
    ],
)
def test_what_names_a_file(text, names):
    assert list(mentions_in(text, here())) == names


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_text_however_it_was_saved(run, server, home, encoding):
    (home / "é.txt").write_bytes("naïve\r\n索\r引".encode(encoding))
    assert run("-p", "Read @é.txt").status == 0
    assert texts_in(server.body) == ['Read @é.txt\n\n<file name="é.txt">\nnaïve\n索\n引\n</file>']


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.text", None, "No such file or directory. Did you mean a.txt?"),
        ("./src", None, "is a folder"),
        ("x.bin", b"\x7fELF\0\0", "binary"),
        ("wide.bin", b"\0\1\0\2\3\4", "binary"),
        ("late.txt", b"a" * 9000 + b"\0", "binary"),
        ("old.txt", "café".encode("latin-1"), "UTF-8"),
        ("big.txt", "é".encode() * 1_000_001, "limit for text files is 2.0 MB"),
        ("big.png", PNG + bytes(5_000_000), "limit for images is 5.0 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_is_refused_by_name_before_anything_is_sent(run, server, home, name, content, words):
    if content:
        (home / name).write_bytes(content)
    result = run("-p", f"@a.txt @{name}")
    assert result.status == 2 and name in result.err and words in result.err
    assert server.received == []


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_a_pipe_is_never_opened(run):
    os.mkfifo("pipe.txt")
    assert "not an ordinary file" in run("-p @pipe.txt").err


def test_piped_text_names_no_file(run, server):
    assert run("-p why", stdin=b"@a.txt @gone.txt").status == 0
    assert "alpha" not in json.dumps(server.body)


def test_a_text_file_is_masked_too(run, configure, server, home):
    configure("mask_secrets = true")
    (home / ".env").write_text("PASSWORD=hunter2hunter2")
    run("-p @.env")
    assert "PASSWORD=[SECRET_1]" in texts_in(server.body)[0]


PNG_URL, PDF_URL = f"data:image/png;base64,{IMAGE}", f"data:application/pdf;base64,{DOCUMENT}"
PARTS = {
    "anthropic": [
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": IMAGE}},
        {
            "type": "document",
            "source": {"type": "base64", "media_type": "application/pdf", "data": DOCUMENT},
        },
    ],
    "openai": [
        {"type": "input_image", "image_url": PNG_URL, "detail": "auto"},
        {"type": "input_file", "filename": "d.pdf", "file_data": PDF_URL},
    ],
    "box": [
        {"type": "image_url", "image_url": {"url": PNG_URL}},
        {"type": "file", "file": {"filename": "d.pdf", "file_data": PDF_URL}},
    ],
    "gemini": [
        {"inlineData": {"mimeType": "image/png", "data": IMAGE}},
        {"inlineData": {"mimeType": "application/pdf", "data": DOCUMENT}},
    ],
}


@pytest.mark.parametrize(("provider", "model"), ON_EACH_WIRE[:4])
def test_images_and_pdfs_on_each_wire_and_after_a_resume(run, server, home, provider, model):
    run(f"--provider {provider} -m {model.replace('gpt-oss-20b', 'other')} -p", "@p.jpg @d.pdf")
    (home / "p.jpg").unlink()
    assert run("-p more -c").status == 0
    for seen in server.received:
        first = (seen.body.get("messages") or seen.body.get("input") or seen.body["contents"])[0]
        assert (first.get("content") or first["parts"])[:2] == PARTS[provider]


def test_ollama_takes_images_where_the_model_sees(run, server):
    server.models["ollama"]["eyes"] = {"capabilities": ["completion", "vision"]}
    assert run("--provider ollama -m eyes -p @p.jpg").status == 0
    assert server.body["messages"][0]["images"] == [IMAGE]
    for line, words in [
        ("-m eyes -p @d.pdf", "takes no PDFs"),
        ("-m qwen3:8b -p @p.jpg", "takes no images"),
    ]:
        result = run(f"--provider ollama {line}")
        assert result.status == 2 and words in result.err
    assert len(server.received) == 1


async def test_a_model_that_cannot_see_an_earlier_image_is_told_so(start, server):
    chat = Recorder(start("gpt-5.5"))
    await ask(chat.session, Prompt("@p.jpg", attach("@p.jpg", here()).files))
    assert "412 characters of base64" in chat.run("/request") and IMAGE not in chat.run("/request")
    chat.run("/model deepseek-chat")
    assert "p.jpg" in (await ask(chat.session)).warnings[0]
    assert "cannot be shown" in texts_in(server.body)[0] and IMAGE not in json.dumps(server.body)


def test_an_edited_prompt_keeps_its_files_and_gains_none_from_a_paste(home):
    earlier = Prompt(
        "@p.jpg @a.txt, and a log: @Makefile @gone.md", attach("@p.jpg @a.txt", here()).files
    )
    (home / "p.jpg").unlink()
    (home / "a.txt").write_text("changed")
    files = attach(f"{earlier.text} @d.pdf", here(), earlier).files
    assert [(file.name, file.data) for file in files] == [
        ("p.jpg", PNG),
        ("a.txt", b"changed"),
        ("d.pdf", PDF),
    ]


@pytest.mark.parametrize("prompt", ["@“my file.txt”", "看 @f.txt，好吗", "请看@f.txt。"])
def test_a_mention_among_other_punctuation(home, prompt):
    for name in ("my file.txt", "f.txt"):
        (home / name).write_text("here")
    assert [file.text for file in attach(prompt, here()).files] == ["here"]
