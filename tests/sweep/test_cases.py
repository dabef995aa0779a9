import csv
import io
import json
import os
from random import Random

import pytest

from zeph_tui.base.errors import UserError
from zeph_tui.sweep.cases import MAX_CASES, Case, read_cases

CASES = [Case('Add 2, 3; say "sum"\nplease', "5"), Case("Größte Stadt?", "Köln")]
PAIRS = [case[:2] for case in CASES]


def table(separator=",", header=("prompt", "expect"), above="", cases=PAIRS, ending="\n"):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator=ending).writerows([header, *cases])
    return above + stream.getvalue()


def read(tmp_path, content, name="cases.csv", **options):
    file = tmp_path / name
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_cases(file, **options)


@pytest.mark.parametrize(
    "content",
    [
        table(),
        table(ending="\r\n").encode("utf-8-sig"),
        table("\t").encode("utf-16"),
        table(";", above="sep=;\n"),
        table(above="My cases, for May\n\n") + ",\n\n",
        table(header=(" Prompt", "EXPECT ")),
        table(header=("id", "expect", "prompt", ""), cases=[(1, e, p, "") for p, e in PAIRS]),
        table() + "prompt,expect\n",
        "\n\n".join(json.dumps(case._asdict()) for case in CASES),
        json.dumps({"Prompt": CASES[0].prompt, "expect": 5})
        + "\r\n"
        + json.dumps(CASES[1]._asdict()),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert read(tmp_path, content) == CASES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("question,answer\nWhy?,So\n", "no prompt column. It has: question, answer"),
        ("prompt;answer\nWhy?;So\n", "no expect column. It has: prompt, answer. Add it, or judge"),
        ("prompt,expect,expect\nWhy?,So,No\n", "two expect columns"),
        ("prompt,expect\nAdd 2, 3,5\n", "Line 2 .* more cells than the header"),
        ('prompt,expect\nA,1\n"Why?,So\nB,2\n', "Line 3 .* not closed"),
        ("prompt,expect\nWhy?\n", "Line 2 .* empty expect"),
        ("prompt,expect\n,5\n", "Line 2 .* empty prompt"),
        ("prompt;expect\nPi?;3,142\n", "3,142 may have a decimal or a thousands mark"),
        ("prompt,expect\n", "has no cases"),
        ("", "has no cases"),
        ('{"q": "Why?", "expect": 1}', "Line 1 .* no prompt. It has: q, expect"),
        ('{"prompt": "Why?", "expect": [1]}', "expect must be text or a number"),
        ('[\n{"prompt": "a", "expect": 1}\n]', "Line 1 .* opens a list"),
        ('{"prompt": "a", "expect": 1},\n', "Line 1 .* comma at its end"),
        ('{"prompt": "a", "expect": 1,}\n', "Line 1 .* comma after the last item"),
        (b"PK\x03\x04\x14\0\0\0\x08\0", "binary, as a workbook is. Save it as CSV"),
        ("{“prompt”: 1}", "not valid JSON. That line has a left double quotation mark"),
        ("prompt,expect\nGröße,1\n".encode("cp1252"), "--encoding cp1252"),
        pytest.param("prompt,expect\n" + "a,1\n" * (MAX_CASES + 1), "more than 10,000", id="many"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, content)


def test_a_check_command_needs_no_expect(tmp_path):
    assert read(tmp_path, "prompt\nWhy?\n", judge="") == [Case("Why?", None)]


def test_json_numbers_keep_their_digits(tmp_path):
    lines = "".join(f'{{"prompt": "?", "expect": {n}}}\n' for n in ("0", "0.10", "9" * 30, "false"))
    assert [case.expect for case in read(tmp_path, lines)] == ["0", "0.10", "9" * 30, "false"]


def test_damaged_files_give_cases_or_a_message(tmp_path):
    random = Random(18)
    corpus = [table(), table(";", above="Title\n"), json.dumps(CASES[0]._asdict()) + "\n"]
    pieces = [
        b"",
        b'"',
        b",",
        b";",
        b"\n",
        b"\r",
        b"\0",
        b"\xff",
        b"{",
        b"[",
        b"\\ud800",
        b"prompt",
    ]
    verdicts = set()
    for _ in range(int(os.environ.get("ZEPH_FUZZ_RUNS", "1500"))):
        content = bytearray(random.choice(corpus).encode())
        for _ in range(random.randint(1, 4)):
            at = random.randrange(len(content) + 1)
            content[at : at + random.randrange(4)] = random.choice(pieces)
        try:
            cases = read(tmp_path, bytes(content))
        except UserError as error:
            assert "cases.csv" in str(error)
            verdicts.add("refused")
        else:
            assert all(case.prompt.encode() and case.expect.encode() for case in cases)
            verdicts.add("read")
    assert verdicts == {"read", "refused"}


def test_a_job_has_a_check_and_may_have_a_commit(tmp_path):
    jobs = [Case("Fix it.", None, "make; make test", "0123456"), Case("Go on.", None, "make")]
    rows = [(job.commit, job.prompt, job.check) for job in jobs]
    for separator in ",;":
        content = table(separator, ("Commit", "prompt", "check"), "Jobs\n", rows)
        assert read(tmp_path, content, judge="check") == jobs
    assert read(tmp_path, "prompt,check\nA,make\xa0test", judge="check")[0].check == "make test"
    with pytest.raises(UserError, match="two commit columns"):
        read(tmp_path, "prompt,check,commit,commit\nFix it.,make,a,b\n", judge="check")
