"""These need no set-up."""

import sys
import sysconfig

import pytest

from tests.support.sandbox import needs, on_host, put

TESTS = """\
import asyncio, http.client, http.server, multiprocessing, os, threading

def test_asyncio():
    async def main():
        return await (await asyncio.create_subprocess_exec("true")).wait()
    assert asyncio.run(main()) == 0

def test_multiprocessing():
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert pool.map(abs, [-1]) == [1]

def test_files_and_terminals(tmp_path):
    assert (tmp_path / "a").write_text("a") and os.isatty(os.openpty()[1])

def test_a_server():
    server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
    threading.Thread(target=server.handle_request).start()
    client = http.client.HTTPConnection("localhost", server.server_port)
    client.request("GET", "/a.txt")
    assert client.getresponse().read() == b"one\\n"
"""


async def test_pytest_in_the_projects_environment(shell, project):
    on_host(f"{sys.executable} -m venv --without-pip .venv")
    put(next(project.glob(".venv/lib/*/site-packages")) / "ours.pth", sysconfig.get_path("purelib"))
    put("test_it.py", TESTS)
    put("pytest.ini", "")
    # Its usual temporary folder holds this test's project, and so is read-only.
    line = ".venv/bin/python -m pytest -q --basetemp $TMPDIR/inner"
    result = await shell(f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {line}")
    assert "4 passed" in result.text
    assert "[Sandbox" not in result.text


@pytest.mark.parametrize(
    ("files", "line"),
    [
        pytest.param(
            {"pyproject.toml": '[project]\nname = "a"\nversion = "1"\nrequires-python = ">=3.9"'},
            f"uv run -q --python {sys.executable} python -c 'print(42)'",
            marks=needs("uv"),
            id="uv",
        ),
        pytest.param(
            {"package.json": '{"scripts": {"go": "node -p 42"}}'},
            "npm run --silent go",
            marks=needs("npm"),
            id="npm",
        ),
        pytest.param(
            {"a.c": '#include <stdio.h>\nint main() { puts("42"); }', "Makefile": "a: a.c"},
            "make -s -j2 && ./a",
            marks=needs("make", "cc"),
            id="make",
        ),
        pytest.param({"a.txt": "42\n"}, "git diff | tail -1 | cut -c2-", id="git"),
    ],
)
async def test_a_tool_works(shell, files, line):
    for name, text in files.items():
        put(name, text)
    assert (await shell(line)).text == "42\n"
