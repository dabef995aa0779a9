"""The command line."""

import argparse
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import NamedTuple, NoReturn, TypeVar

from zeph_tui import __version__
from zeph_tui.base.errors import UserError
from zeph_tui.base.fields import folded
from zeph_tui.catalog.hosts import COMPATIBLE, HOSTS
from zeph_tui.config import values
from zeph_tui.config.tools import MODES
from zeph_tui.config.values import read_header
from zeph_tui.reasoning import ordered_efforts
from zeph_tui.reasoning.levels import ADAPTIVE, OFF, TIERS, budget_choice, canonical
from zeph_tui.selection.launch import ATTEMPTS, MAX_CHAT_STEPS, MAX_JOB_STEPS, Flags

T = TypeVar("T")


class Subcommand(NamedTuple):
    usage: str
    help: str
    operand: str = ""
    uses: tuple[str, ...] = ()  # The flags that mean something to it, beside --config.
    refuses: tuple[str, ...] = ()  # Flags that would seem to choose what it acts on.


SHELLS = ("bash", "zsh", "fish")
_FREE_TEXT = ("PROMPT", "TEXT")  # Operands of any number of words.
_PLACE = ("provider", "model", "base_url", "api_key_env", "headers", "preset")
_EFFORT = ("reasoning_effort", "thinking")
_TOOLS = ("mode", "tools", "allow", "mcp_config")
_SENDING = ("system", "temperature", "max_tokens", "encoding", "no_save")
_JOB = ("max_steps", "agents_md", "until", "attempts", "efforts")
_CHAT = ("resume",)
_SWEEP = ("efforts", "repeat", "check", "yes")
_ONLY_WITH = {"format": "export", "refresh": "models"}
_ONLY_WITH |= dict.fromkeys(_SWEEP[1:], "sweep")
SUBCOMMANDS = {
    "models": Subcommand(
        "[--provider NAME] [--base-url URL] [--refresh] [--json]",
        "list the models and their levels",
        uses=(*_PLACE, "json", "refresh"),
    ),
    "history": Subcommand(
        "[TEXT] [--here] [--json]",
        "list the chats that hold those words, newest first",
        "TEXT",
        ("here", "json"),
        refuses=("provider", "model", "resume"),
    ),
    "triage": Subcommand(
        "[PROMPT] [--jsonl] [--learn FILE]",
        "score a prompt, or learn from outcomes",
        "PROMPT",
        ("jsonl", "learn", "no_save"),
    ),
    "sweep": Subcommand(
        "FILE [--efforts LIST] [--check COMMAND] [options]",
        "find the weakest effort that does a job",
        "FILE",
        (
            *(*_PLACE, *_SWEEP, "mode", "max_steps"),
            *("json", "system", "temperature", "max_tokens", "encoding", "no_save"),
        ),
    ),
    "acp": Subcommand(
        "[options]",
        "be an editor's agent, on stdin and stdout",
        uses=(*_PLACE, *_EFFORT, *_TOOLS, *_SENDING, *_JOB, "clarify"),
        refuses=_CHAT,
    ),
    "diff": Subcommand("[ID]", "print what a chat has changed in your files", "ID", refuses=_CHAT),
    "undo": Subcommand("[ID]", "take back the last turn's changes", "ID", refuses=_CHAT),
    "redo": Subcommand("[ID]", "bring back what undo took back", "ID", refuses=_CHAT),
    "export": Subcommand(
        "[ID] [--format md|json]", "print a chat", "ID", ("format",), refuses=("resume",)
    ),
    "import": Subcommand("[FILE]", "add an exported chat to the history", "FILE"),
    "stats": Subcommand(
        "[--json]",
        "show what each model and effort has cost",
        uses=("json",),
        refuses=("provider", "model", "resume"),
    ),
    "doctor": Subcommand(
        "",
        "check the config, the providers and the terminal",
        uses=(*_PLACE, *_EFFORT, "theme", *_TOOLS),
    ),
    "completions": Subcommand("|".join(SHELLS), "print a shell's completion script", "SHELL"),
}
_WITH_JSON = [name for name, subcommand in SUBCOMMANDS.items() if "json" in subcommand.uses]
THINKING_WORDS = ("off", ADAPTIVE, *(f"{ADAPTIVE}:{tier}" for tier in ordered_efforts()))
_USAGE = "\n       ".join(
    f"zeph-tui {form}".rstrip()
    for form in (
        "[options] [PROMPT]",
        "-p [PROMPT] [--json | --jsonl] [--dry-run] [options]",
        "--init",
        *(f"{name} {subcommand.usage}" for name, subcommand in SUBCOMMANDS.items()),
    )
)
_EPILOG = "\n".join(
    [
        "subcommands:",
        *(f"  {name:22}{subcommand.help}" for name, subcommand in SUBCOMMANDS.items()),
        "",
        "Exit status: 0 a whole answer, 1 the provider or the network failed, 2 a wrong",
        "argument or config, 3 cut at the limit of output or steps, or refused,",
        "4 questions in place of an answer, 5 the check of --until still fails,",
        "130, 143 or 129 ended by a signal.",
    ]
)


class Arguments(argparse.Namespace):
    prompt: str
    headless: bool
    subcommand: str
    operand: str | None
    jsonl: bool
    learn: Path | None
    efforts: list[str] | None
    until: str | None
    attempts: int | None
    ladder: tuple[str, ...]
    repeat: int | None
    check: str | None
    yes: bool
    clarify: bool | None
    format: str | None
    continues: bool
    resume: str | None
    no_save: bool
    init: bool
    preset: str
    provider: str
    model: str
    base_url: str
    api_key_env: str
    choice: str
    system: str | None
    config: Path | None
    theme: str
    json: bool
    dry_run: bool
    files: list[str]
    template: str | None
    extract: bool
    schema: Path | None
    here: bool
    refresh: bool
    encoding: str | None
    unused: list[str]  # Flags that were given, and mean nothing to the subcommand.

    @property
    def flags(self) -> Flags:
        return Flags(**{field.name: getattr(self, field.name) for field in fields(Flags)})


class _Parser(argparse.ArgumentParser):
    exits = True

    def error(self, message: str) -> NoReturn:
        if not self.exits:
            raise UserError(message)
        super().error(message)


def parse(argv: Sequence[str] | None, *, exits: bool = True) -> Arguments:
    """Unless it `exits`, a mistake is raised as a UserError and nothing is printed."""
    argv = sys.argv[1:] if argv is None else argv
    first = argv[0] if argv and argv[0] in SUBCOMMANDS and "-p" not in argv else None
    parser = options_parser(first)
    parser.exits = exits
    about = argparse.SUPPRESS if first else "a first message to send"
    parser.add_argument("words", nargs="*", metavar="PROMPT", help=about)
    arguments, unknown = parser.parse_known_intermixed_args(argv, Arguments())
    if unknown:
        # The name alone: its value may be a key.
        parser.error(f"{unknown[0].partition('=')[0]} is not an option. --help lists them")
    words: list[str] = arguments.words
    is_subcommand = words and words[0] in SUBCOMMANDS and not arguments.headless
    arguments.subcommand = words[0] if is_subcommand else ""
    arguments.operand = " ".join(words[1:]) if is_subcommand and words[1:] else None
    for mistake in _mistakes(arguments, words):
        parser.error(mistake)
    arguments.unused = _unused(parser, arguments) if is_subcommand else []
    arguments.prompt = " ".join(words)
    try:
        has_ladder = arguments.until and arguments.efforts
        arguments.ladder = values.read_efforts(arguments.efforts or ()) if has_ladder else ()
    except ValueError as error:
        parser.error(str(error))
    arguments.choice = arguments.reasoning_effort or arguments.thinking or ""
    for name in ("model", "base_url", "api_key_env", "mode"):
        setattr(arguments, name, getattr(arguments, name) or "")
    return arguments


def _mistakes(arguments: Arguments, words: list[str]) -> Iterator[str]:
    """Yield what is wrong with a combination of words and flags."""
    name, headless = arguments.subcommand, arguments.headless
    if subcommand := SUBCOMMANDS.get(name):
        if subcommand.operand not in _FREE_TEXT and len(words) > (2 if subcommand.operand else 1):
            yield f"too many words after {name}. To send them as a prompt, put all in quotes"
        if subcommand.operand == "SHELL" and arguments.operand not in SHELLS:
            yield f"completions needs a shell, out of {', '.join(SHELLS)}"
        for flag in subcommand.refuses:
            if getattr(arguments, flag):
                yield f"--{flag} does not go with {name} {subcommand.usage}"
    for flag, owner in _ONLY_WITH.items():
        if getattr(arguments, flag) not in (None, False) and name != owner:
            yield f"--{flag} goes with {owner}"
    if arguments.until is not None and (name not in ("", "acp") or not arguments.until.strip()):
        yield "--until needs a command, as in --until 'pytest -q', and no subcommand but acp"
    if arguments.attempts and not arguments.until:
        yield "--attempts goes with --until"
    if arguments.efforts and not (arguments.until or name == "sweep"):
        yield "--efforts goes with sweep or --until"
    if arguments.efforts and arguments.until and (arguments.reasoning_effort or arguments.thinking):
        yield "give --efforts for a level on each attempt, or --effort for all of them, not both"
    if arguments.learn and (name != "triage" or words[1:] or arguments.jsonl):
        yield "--learn goes with triage, and takes no prompt and no --jsonl"
    if name == "sweep" and (arguments.reasoning_effort or arguments.thinking):
        yield "sweep takes its levels as --efforts LIST"  # Or it would pay for them all.
    if headless and arguments.resume == "":
        yield "with -p, --resume needs a chat's id. -c takes the latest"
    if arguments.init and (words or headless):
        yield "--init takes no prompt, and does not go with -p"
    if arguments.extract and (arguments.json or not headless):
        yield "--extract goes with -p, and not with --json"
    if arguments.jsonl and not (headless or name == "triage"):
        yield "--jsonl goes with -p or triage"
    if arguments.jsonl and (arguments.json or arguments.extract or arguments.dry_run):
        yield "--jsonl does not go with --json, --extract or --dry-run"
    if arguments.schema and (arguments.extract or not headless):
        yield "--schema goes with -p, and not with --extract"
    if arguments.here and not (arguments.continues or arguments.resume is not None or name):
        yield "--here goes with -c, --resume or history"
    if arguments.dry_run and not headless:
        yield "--dry-run goes with -p"
    if arguments.json and not (headless or name in _WITH_JSON):
        yield f"--json goes with -p, {', '.join(_WITH_JSON[:-1])} or {_WITH_JSON[-1]}"


def _unused(parser: argparse.ArgumentParser, arguments: Arguments) -> list[str]:
    used = ("config", *SUBCOMMANDS[arguments.subcommand].uses)
    return [
        max(action.option_strings, key=len)
        for action in parser._actions
        if action.option_strings
        and action.dest not in used
        and getattr(arguments, action.dest, action.default) != action.default
    ]


def options_parser(name: str | None = None) -> _Parser:
    """Any flag parses after a subcommand, but its help and completions offer only its own."""
    parser = _every_option()
    if name:
        subcommand = SUBCOMMANDS[name]
        parser.usage = f"zeph-tui {name} {subcommand.usage}".rstrip()
        parser.description, parser.epilog = f"{subcommand.help.capitalize()}.", None
        for action in parser._actions:
            if action.dest not in ("help", "config", *subcommand.uses):
                action.help = argparse.SUPPRESS
    return parser


def _every_option() -> _Parser:
    parser = _Parser(
        prog="zeph-tui",
        usage=_USAGE,
        description="Chat with reasoning models. What you pick is what is sent.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        # An abbreviation would stop working when a later flag shares its start.
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--version", action="version", version=f"zeph-tui {__version__}")
    add("--config", type=_path, metavar="FILE", help="a config file in place of the usual one")
    add("--theme", default="", metavar="NAME", help="a shipped theme, or one of your own")
    add("--system", metavar="TEXT", help="a system prompt, or @FILE to read one")
    add("--preset", default="", metavar="NAME", help="a model, effort and prompt from the config")
    add("--init", action="store_true", help="choose a provider and model, and write the config")

    add = parser.add_argument_group("model").add_argument
    built_in = ", ".join(name for name in HOSTS if name != COMPATIBLE)
    add("--provider", default="", metavar="NAME", help=f"one from the config, or {built_in}")
    add(
        "-m",
        "--model",
        type=_checked(values.read_model_id),
        metavar="ID",
        help="a model's id or a part of it; for local, a GGUF file or a hub repository",
    )
    add(
        "--base-url",
        type=_checked(values.read_base_url),
        metavar="URL",
        help="the provider's address; alone, an OpenAI-compatible server that gets no key",
    )
    add(
        "--api-key-env",
        type=_checked(values.read_variable_name),
        metavar="NAME",
        help="the environment variable that holds the key",
    )
    add(
        "--header",
        dest="headers",
        action="append",
        default=[],
        type=_checked(read_header),
        metavar="'NAME: VALUE'",
        help="send this header too; may be repeated",
    )
    add("--temperature", type=_checked(_temperature), metavar="N", help="from 0 to 2")
    add(
        "--max-tokens",
        type=_checked(_count),
        metavar="N",
        help="the limit on one reply's output, raised if thinking needs the room",
    )
    add("--refresh", action="store_true", help="with models: fetch the latest table of models")

    add = parser.add_argument_group("effort").add_mutually_exclusive_group().add_argument
    add(
        "--reasoning-effort",
        "--effort",
        type=_checked(_level),
        metavar="LEVEL",
        help=f"one that the model offers, out of {', '.join(values.LEVEL_WORDS)}, budget:N",
    )
    add(
        "--thinking",
        type=_checked(_thinking),
        metavar="SPEC",
        help="extended:N for a budget of N tokens, adaptive, adaptive:TIER or off",
    )

    add = parser.add_argument_group("tools").add_argument
    add(
        "--mode",
        type=folded,
        choices=MODES,
        help="agent edits and runs commands in a sandbox; plan only looks; chat is the default",
    )
    add(
        "--tools",
        action="append",
        metavar="LIST",
        help="what the model may call: read, edit, shell, web, search, mcp or a server's name",
    )
    add(
        "--allow",
        action="append",
        metavar="LIST",
        help="tools that run without asking, or a pattern: 'run_shell(git commit *)'",
    )
    add("--mcp-config", type=_path, metavar="FILE", help="a JSON file that lists mcpServers")
    add(
        "--max-steps",
        type=_checked(_count),
        metavar="N",
        help=f"the most requests in a turn: {MAX_CHAT_STEPS}, or {MAX_JOB_STEPS} in a job",
    )

    add = parser.add_argument_group("checks").add_argument
    add("--until", metavar="COMMAND", help="keep the job going until this command exits with 0")
    add(
        "--attempts",
        type=_checked(_count),
        metavar="N",
        help=f"the most attempts at that; {ATTEMPTS} by default",
    )
    add(
        "--efforts",
        action="append",
        metavar="LIST",
        help="with --until, a level for each attempt; with sweep, the levels to try",
    )

    add = parser.add_argument_group("project").add_argument
    add(
        "-f",
        "--file",
        dest="files",
        action="append",
        default=[],
        metavar="PATH",
        help="attach a file, lines, a folder or a pattern, as @PATH does; may be repeated",
    )
    add("--template", metavar="NAME", help="put the prompt into this template, command or skill")
    add(
        "--encoding",
        type=_checked(_encoding),
        metavar="NAME",
        help="of files and piped text that are not UTF-8, such as cp1252",
    )
    add(
        "--agents-md",
        action=argparse.BooleanOptionalAction,
        help="send AGENTS.md; by default a job does, the app asks, and -p leaves it out",
    )

    add = parser.add_argument_group("triage").add_argument
    add(
        "--clarify",
        action=argparse.BooleanOptionalAction,
        help="ask about a vague prompt first; by default on in the app and off with -p",
    )
    add("--learn", type=_path, metavar="FILE", help="with triage: learn from recorded outcomes")

    add = parser.add_argument_group("sweep").add_argument
    add("--repeat", type=_checked(_count), metavar="N", help="run each case N times at each level")
    add("--check", metavar="COMMAND", help="gets each answer on stdin, and exits 0 if it is right")
    add("--yes", action="store_true", help="start without asking")

    group = parser.add_argument_group("history")
    add = group.add_mutually_exclusive_group().add_argument
    add(
        "-c", "--continue", dest="continues", action="store_true", help="go on with the latest chat"
    )
    add("--resume", nargs="?", const="", metavar="ID", help="go on with that chat, or choose one")
    add = group.add_argument
    add(
        "--here",
        action="store_true",
        help="with -c, --resume or history: only this project's chats",
    )
    add("--no-save", action="store_true", help="save nothing of this run")
    add("--format", type=str.lower, choices=("md", "json"), help="with export; md by default")

    add = parser.add_argument_group("scripting").add_argument
    add("-p", dest="headless", action="store_true", help="print the answer; piped input is added")
    add("--json", action="store_true", help="print JSON, with -p or a subcommand")
    add(
        "--jsonl",
        action="store_true",
        help="with -p: print each event as it happens; with triage: score each line of stdin",
    )
    add("--extract", action="store_true", help="with -p: print only the first code block")
    add("--schema", type=_path, metavar="FILE", help="with -p: answer in JSON that fits a schema")
    add("--dry-run", action="store_true", help="with -p: print the request and send nothing")
    return parser


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _checked(read: Callable[[str], T]) -> Callable[[str], T]:
    """Show a check's own message. argparse's would quote the value, which may be a key."""

    def check(text: str) -> T:
        try:
            return read(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return check


def _count(text: str) -> int:
    if not re.fullmatch(r"0*[1-9][0-9]{0,8}", text):
        raise ValueError("write a whole number above 0, such as 10.")
    return int(text)


def _temperature(text: str) -> float:
    if not re.fullmatch(r"[0-9]?\.?[0-9]+", text) or float(text) > 2:
        raise ValueError("write a number from 0 to 2, such as 0.7.")
    return float(text)


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"{name[:40]!r} is not an encoding. Try cp1252 or shift_jis.") from None
    return name


def _level(text: str) -> str:
    """Leave any word for the model to refuse, since that error can list what it offers."""
    return values.read_word(text) or values.read_choice("")  # Empty is no level on any model.


def _thinking(text: str) -> str:
    kind, colon, value = (canonical(part) for part in text.partition(":"))
    if kind in (OFF, ADAPTIVE) and not colon:
        return kind
    if kind == ADAPTIVE and value in TIERS:
        return value
    if kind == "extended" and re.fullmatch(r"[0-9]{1,10}", value):
        return budget_choice(int(value))
    raise ValueError(
        f"{text!r} is not one of extended:N (a plain integer, such as extended:8000), adaptive, "
        f"adaptive:TIER ({', '.join(ordered_efforts())}) or off."
    )
