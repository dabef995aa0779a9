"""A real model calls a real tool, through llama.cpp and through Ollama."""

import json
import shutil

import pytest

from tests.support.real_servers import llama_server, ollama, run
from tests.support.terminal import Terminal

ARGUMENTS = ("-p", "Read the file notes.txt.", "--tools", "read", "--max-steps", "2")


def example(name, content):
    call = json.dumps({"name": "read_file", "arguments": {"path": name}})
    return (
        f"<|im_start|>user\nRead the file {name}.<|im_end|>\n"
        f"<|im_start|>assistant\n<tool_call>\n{call}\n</tool_call><|im_end|>\n"
        f"<|im_start|>user\n<tool_response>\n{content}\n</tool_response><|im_end|>\n"
        f"<|im_start|>assistant\nIt says: {content}<|im_end|>\n"
    )


# The test model was not trained to call tools, but it copies examples.
EXAMPLES = example("todo.txt", "Call Sam.") + example("plan.txt", "Leave at noon.")
JINJA = (
    """<|im_start|>system
Tools:{% for tool in tools or [] %} {{ tool.function.name }}{% endfor %}<|im_end|>
{% if tools and messages[0].content.startswith('Read') %}"""
    + EXAMPLES
    + """{% endif %}{% for message in messages %}{% if message.role == 'tool' %}<|im_start|>user
<tool_response>
{{ message.content }}
</tool_response>{% else %}<|im_start|>{{ message.role }}
{{ message.content or '' }}{% for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}{% endif %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""
)
GO = (
    """<|im_start|>system
Tools:{{ range .Tools }} {{ .Function.Name }}{{ end }}<|im_end|>
"""
    + EXAMPLES
    + """{{ range .Messages }}{{ if eq .Role "tool" }}<|im_start|>user
<tool_response>
{{ .Content }}
</tool_response>{{ else }}<|im_start|>{{ .Role }}
{{ .Content }}{{ if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{ end }}</tool_call>{{ end }}{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
)


@pytest.fixture(autouse=True)
def notes(home):
    (home / "notes.txt").write_text("Buy seven lemons.")


def check(status, result, notices):
    assert status == 0, notices
    (call,) = result["steps"][0]["calls"]
    assert (call["name"], call["arguments"]) == ("read_file", {"path": "notes.txt"})
    assert (call["status"], call["result"]) == ("ok", "Buy seven lemons.")
    assert "seven lemons" in result["steps"][1]["text"]


def test_on_llama_cpp(gguf, home):
    (home / "tools.jinja").write_text(JINJA)
    with llama_server(gguf, home, "--jinja", "--chat-template-file", home / "tools.jinja") as url:
        check(*run(*ARGUMENTS, "--base-url", url))


def shell_example(name):
    call = json.dumps({"name": "run_shell", "arguments": {"command": f"touch {name}"}})
    return (
        f"<|im_start|>user\nRun touch {name}.<|im_end|>\n"
        f"<|im_start|>assistant\n<tool_call>\n{call}\n</tool_call><|im_end|>\n"
        "<|im_start|>user\n<tool_response>\n(no output)\n</tool_response><|im_end|>\n"
        "<|im_start|>assistant\nDone.<|im_end|>\n"
    )


@pytest.mark.skipif(not shutil.which("bwrap"), reason="needs bubblewrap")
def test_a_job_runs_a_command_in_the_sandbox_and_is_undone(gguf, home):
    examples = "".join(map(shell_example, ("todo.txt", "plan.txt", "list.txt", "note.txt")))
    # So small a model cannot follow the examples past a system prompt.
    is_ours = "(message.content or '').startswith('You are working')"
    template = (
        JINJA.replace(EXAMPLES, examples)
        .replace("'Read'", "'You are working'")
        .replace("in messages %}", f"in messages if not {is_ours} %}}")
    )
    (home / "tools.jinja").write_text(template)
    project = home / "project"
    project.mkdir()
    with (
        llama_server(gguf, home, "--jinja", "--chat-template-file", home / "tools.jinja") as url,
        Terminal(
            "--mode",
            "agent",
            "--base-url",
            url,
            "--temperature",
            "0",
            "Run touch made.txt.",
            cwd=project,
        ) as app,
    ):
        app.wait_for("first word")
        app.wait_until_gone("Esc stop")
        assert "run_shell touch made.txt" in app.text, app.text
        assert (project / "made.txt").exists()
        app.type("/undo\r")
        app.wait_for("Undid the changes to made.txt")
        assert "sandbox" not in app.text and list(project.iterdir()) == []


def test_on_ollama(gguf, home):
    with ollama(gguf, home, caller=GO) as url:
        check(*run(*ARGUMENTS, "--base-url", url, "--model", "caller"))


def test_the_embedded_model_is_offered_none_if_its_template_cannot_call(gguf, write_config):
    pytest.importorskip("xllamacpp", reason="needs the extra named local")
    write_config("[providers.local]\nmax_tokens = 4")
    _, result, notices = run(*ARGUMENTS, "--model", gguf)
    assert result["text"] and "cannot call tools" in notices
