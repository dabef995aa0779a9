import pytest

from zeph_tui.project.attachments import MAX_PROMPT_LENGTH

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]


@pytest.mark.parametrize("end", ["\r\n", "\r"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_triage_reads_what_any_shell_pipes(run_bare, encoding, end):
    for line, text in [
        ("triage", "fix it,\nплиз\n"),
        ("triage --jsonl", '{"prompt": "fix it"}\n{"prompt": "索引"}\n'),
    ]:
        clean = run_bare(line, stdin=text.encode())
        assert clean.status == 0
        assert run_bare(line, stdin=text.replace("\n", end).encode(encoding)) == clean


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_prompt_from_any_shell(run, encoding):
    result = run("-p why -m o3 --dry-run", stdin="naïve\r\n索引\r\n".encode(encoding))
    assert result.json["body"]["input"][0]["content"] == "why\n\nnaïve\n索引"


@pytest.mark.parametrize(("raw", "words"), [(b"caf\xe9", "UTF-8"), (b"\x7fELF\0\0", "binary")])
def test_what_is_not_text_is_refused(run_bare, raw, words):
    result = run_bare("triage", stdin=raw)
    assert result.status == 2 and words in result.err


def test_a_prompt_past_the_limit_is_not_sent(run, server):
    result = run("-p", "a" * (MAX_PROMPT_LENGTH + 1))
    assert (result.status, server.received) == (2, []) and "limit is 10,000,000" in result.err
