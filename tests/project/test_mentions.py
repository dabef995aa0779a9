import unicodedata

import pytest

from tests.support.files import PDF, PNG
from tests.support.projects import here
from zeph_tui.project import attachments
from zeph_tui.project.attachments import AttachmentError, Prompt, attach
from zeph_tui.project.mentions import dropped_paths

NUMBERS = "".join(f"line {number}\n" for number in range(1, 41))


@pytest.fixture(autouse=True)
def root(project):
    names = ["Makefile", "my notes.md", "it's (1).txt", "app/[id].tsx", "src/deep/ledger.py"]
    project({"a.py": NUMBERS, unicodedata.normalize("NFD", "café.md"): "x"})
    return project(dict.fromkeys([*names, "docs/a.md", "docs/b.txt", "docs/old/c.md"], "x\n"))


def names(typed, **more):
    return [file.name for file in attach(typed, here(), **more).files]


@pytest.mark.parametrize(
    "form",
    """@{} (@{}) [@{}] <@{}> "@{}" '@{}' **@{}** _@{}_ *@{}*. see:@{} @{}?! @{}… @{}'s @{}’s @{}—why
    @{}--why @{}::test_x @{}:why @"{}" @'{}' @“{}” @‘{}’ @"{} ＠{} 看@{}的内容 @{}を見て «@{}»
    x=@{} @{},then @{}#usage @{}... @{}(new) @`{}` @<{}> @({}) @[{}](x) @「{}」 @@{}""".split(),  # noqa: SIM905
)
@pytest.mark.parametrize("name", ["a.py", "Makefile", "src/deep/ledger.py"])
def test_a_file_in_any_spelling(form, name):
    assert names(f"Read {form.format(name)} now") == [name]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (r"@my\ notes.md", ["my notes.md"]),
        ("@my notes.md, please", ["my notes.md"]),
        (r"@it\'s\ \(1\).txt", ["it's (1).txt"]),
        (r"@'it'\''s (1).txt'", ["it's (1).txt"]),
        ("@<my notes.md> @`it's (1).txt`", ["my notes.md", "it's (1).txt"]),
        ("@my%20notes.md @my\xa0notes.md", ["my%20notes.md", "my\xa0notes.md"]),
        ("@a.py|@Makefile(@docs/a.md)", ["a.py", "Makefile", "docs/a.md"]),
        ('@"docs"/a.md @"docs/"*.txt', ["docs/a.md", "docs/b.txt"]),
        ("@a.py,@Makefile", ["a.py", "Makefile"]),
        ("@app/[id].tsx @café.md", ["app/[id].tsx", "café.md"]),
        (r"@src\deep\ledger.py", [r"src\deep\ledger.py"]),
        ("@docs/", ["docs/a.md", "docs/b.txt", "docs/old/c.md"]),
        ("@src, and @src/deep/ledger.py", ["src/deep/ledger.py"]),
        ("@docs/*.md?", ["docs/a.md"]),
        ("@docs/*", ["docs/a.md", "docs/b.txt"]),
        ("(@docs/**/*.md)", ["docs/a.md", "docs/old/c.md"]),
        ("@docs/*.{md,txt}", ["docs/a.md", "docs/b.txt"]),
        ("@*.py @*/deep/l?dger.py", ["a.py", "src/deep/ledger.py"]),
        ("@@ -1,2 +1,2 @@ @alice@example.social @pytest.mark.skip(why) @(docs)\ndef f()", []),
        ("@docs\ndef f(): ...\n@app.get('/*') @docs-bot @src.cached a @ b, an @. x@a.py", []),
    ],
)
def test_what_is_attached(typed, expected):
    assert names(typed) == expected


def test_from_a_folder_below_the_root(monkeypatch):
    monkeypatch.chdir("src")
    assert names("@deep/ledger.py @a.py @../Makefile") == ["deep/ledger.py", "a.py", "../Makefile"]


@pytest.mark.parametrize(
    ("typed", "name", "first", "last"),
    [
        *((t, "a.py:10-30", 10, 30) for t in ("@a.py:10-30.", "@a.py#L10-L30", "(@a.py:10–30)")),
        *((t, "a.py:10-30", 10, 30) for t in ('@"a.py":10-30', '@"a.py:10-30"', "@a.py#L10-30")),
        *((t, "a.py:10-30", 10, 30) for t in ("@a.py：10—30", "@`a.py:10-30`")),
        *((t, "a.py:7", 7, 7) for t in ("@a.py:7", "@a.py#L7", "@a.py:7:12: error")),
        ("@a.py:39-", "a.py:39-", 39, 40),
    ],
)
def test_lines(typed, name, first, last):
    (file,) = attach(typed, here()).files
    assert (file.name, file.text) == (name, "".join(f"line {n}\n" for n in range(first, last + 1)))


def test_lines_of_a_file_too_large_to_send_whole(project):
    project({"big.log": "a line\n" * 400_000})
    assert attach("@big.log:400000", here()).files[0].text == "a line\n"


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("@a.py:30-41", "past the end: the file has 40 lines"),
        ("@a.py:41-", "past the end"),
        ("@a.py:30-10", "not a range"),
        ("@a.py:0", "not a range"),
        ("@a.py:1x", "is written a.py:10-30"),
        ("@a.py#10-30", "is written a.py:10-30"),
        ("@a.py:1-5,9-12", "is written a.py:10-30"),
        *(
            (name, "cannot be attached")
            for name in ("@a.py-based", "@Makefile/x", "@$PWD/Makefile")
        ),
        ("@it(2).txt", "No such file"),
        ("@docs/:1-2", "only one file"),
        ("@docs/*.rs", "matches no file"),
        ("@gone/*.rs", "no folder gone/"),
        ("@gone.py:1-2", "No such file"),
        ("@ledger.py", "Did you mean src/deep/ledger.py"),
        ("@loop", "loop of symbolic links"),
        ("@loop/a.py", "loop of symbolic links"),
        ("@dangling", "No such file"),
        ("@./", "over the limit for a folder or a pattern, which is 5 files"),
    ],
)
def test_a_refusal_names_the_cause(root, monkeypatch, typed, words):
    monkeypatch.setattr(attachments, "MAX_GROUP_FILES", 5)
    (root / "loop").symlink_to("loop")
    (root / "dangling").symlink_to("gone")
    with pytest.raises(AttachmentError, match=words):
        attach(typed, here())


def test_a_folder_says_what_it_skipped(project, root):
    key = "-----BEGIN OPENSSH PRIVATE KEY-----"
    project({".gitignore": "*.log", "src/x.log": "", "src/.env": "", "src/deploy": key})
    project({"src/p.png": PNG, "src/old.csv": b"\xe9" * 9})
    (root / "src/up").symlink_to("..")
    files, notices, skipped = attach("@src/", here())
    assert [file.name for file in files] == ["src/deep/ledger.py"] and skipped == 6
    assert notices == (
        "Skipped in src/: src/.env, src/deploy (secret); src/old.csv (binary, or not UTF-8); "
        "src/p.png (binary); src/up (a link); src/x.log (ignored by git).",
    )
    with pytest.raises(AttachmentError, match=r"no file to attach. Skipped: src/.env \(secret\)"):
        attach("@src/.e*", here())
    assert names("@src/.env") == ["src/.env"]


def test_a_few_stray_bytes_are_sent_and_many_need_an_encoding(project):
    table = "name\nJosé\nRenée\nZoë\nBjörn\n"
    project({"x.log": b"started\r\nbad \xff byte\n", "t.csv": table.encode("cp1252")})
    project({"u.md": "né"})
    (file,), (notice,), _ = attach("@x.log", here())
    assert file.text == "started\nbad \ufffd byte\n" and "line 2" in notice
    with pytest.raises(AttachmentError, match=r"line 2\. .*--encoding NAME"):
        attach("@t.csv", here())
    assert [file.text for file in attach("@t.csv @u.md", here(), encoding="cp1252").files] == [
        table,
        "né",
    ]


@pytest.mark.parametrize("text", ["GIF89a is a format", "%PDF-1.7 starts one", "RIFF or WEBP?"])
def test_text_that_begins_like_another_format(project, text):
    project({"n.txt": text, "scan": PDF, "plain.pdf": "%PDF-1.1\n1 0 obj"})
    assert [f.kind for f in attach("@n.txt @scan @plain.pdf", here()).files] == [
        "text",
        "pdf",
        "pdf",
    ]


def test_an_edit_keeps_the_files_that_no_mention_brought(project):
    earlier = Prompt("@src/ @a.py", attach("@src/ @a.py", here(), named=["Makefile"]).files)
    project({"src/new.py": ""})
    assert names("@src/", earlier=earlier) == ["src/new.py", "src/deep/ledger.py", "Makefile"]


def test_dropped_paths(root):
    notes, plain = f"{root}/my notes.md", f"{root}/a.py"
    escaped, url = notes.replace(" ", "\\ "), "file://" + notes.replace(" ", "%20")
    for dropped in (notes, f"'{notes}' ", f'"{notes}"', f"{escaped} ", f"{url}\n"):
        assert dropped_paths(dropped, here()) == [notes]
        assert names(f"@{dropped}") == [notes]
    assert dropped_paths(f"{escaped} {plain}", here()) == [notes, plain]
    for pasted in (f"{plain} fails", f"{root}/gone", "a.py", "/", "/'"):
        assert dropped_paths(pasted, here()) == []


def test_folders_with_spaces_brackets_and_at_signs(project):
    files = ["my app/a.md", "app/(auth)/page.tsx", "@types/a.ts"]
    project(dict.fromkeys(files, "x"))
    assert names("@my app/*.md and @app/(auth)/*.tsx and @@types/a.ts") == files


@pytest.mark.parametrize("space", [" ", "\u202f"])
def test_a_screenshot_as_macos_names_it(project, space):
    project({"../Shot at 9.41\u202fAM.png": PNG})
    for name in (f"~/Shot at 9.41{space}AM.png", rf"~/Shot\ at\ 9.41{space}AM.png"):
        assert [file.data for file in attach(f"See @{name} now", here()).files] == [PNG]
