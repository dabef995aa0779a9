"""`zeph-tui doctor`: what works on this machine, and a fix for each thing that does not."""

import asyncio
import locale
import os
import platform
import shutil
import stat
import sys
import textwrap
from collections.abc import Collection, Iterable, Iterator
from datetime import date
from http import HTTPStatus
from pathlib import Path
from typing import Literal, NamedTuple

from zeph_tui import __version__, embedded
from zeph_tui.base.concurrency import run_loop
from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.base.text import counted, printable, redacted, some_of
from zeph_tui.catalog.hosts import SIGN_IN
from zeph_tui.catalog.table import table_of
from zeph_tui.chat.session import Session
from zeph_tui.cli.output import Exit, write
from zeph_tui.commands import REGISTRY
from zeph_tui.config.addresses import index_file
from zeph_tui.config.files import cache_folder, data_folder, tables_folder
from zeph_tui.config.gateway import holds_secret
from zeph_tui.config.loading import load_settings, load_workspace
from zeph_tui.config.providers import Provider
from zeph_tui.config.schema import Settings, Workspace
from zeph_tui.config.themes import find_theme, load_theme
from zeph_tui.discovery.server import NotOffered
from zeph_tui.embedded.weights import find_weights
from zeph_tui.project.access import real
from zeph_tui.project.clipboard import copy_programs
from zeph_tui.project.instructions import AgentsMd
from zeph_tui.project.project import Project
from zeph_tui.project.templates import every_file, first_by_name
from zeph_tui.providers.request import Endpoint
from zeph_tui.providers.transport.clouds import check_sign_in
from zeph_tui.selection.launch import Flags, Launch
from zeph_tui.selection.listings import key_of
from zeph_tui.startup.start import Startup, settle_provider, start
from zeph_tui.tools.mcp.config_file import USUAL_FILES, read_mcp_file
from zeph_tui.tools.mcp.server import Server
from zeph_tui.tools.registry import ToolRegistry

_MARGIN = 20
_LISTING_SECONDS = 8
_SIGN_IN_SECONDS = 30
_MAX_LOG_LINES = 5
_MIN_COLUMNS, _MIN_ROWS = 60, 16
# What other clients keep in a project and in the home folder, and we do not use.
_NOT_READ = (
    ".claude/settings.json",
    ".claude/agents",
    ".claude/rules",
    ".cursor/rules",
    ".cursorrules",
    ".gemini/commands",
    ".github/copilot-instructions.md",
    "GEMINI.md",
)
_OWN_NOT_READ = (".claude/CLAUDE.md", ".claude/agents", ".codex/AGENTS.md", ".codex/prompts")
# They tell Shift+Enter from Enter, through the kitty keyboard protocol.
_EXTENDED_KEYS = ("kitty", "ghostty", "foot", "alacritty", "iterm")


class Finding(NamedTuple):
    state: Literal["ok", "-", "warn", "FAIL"]  # A dash is something that is not in use.
    subject: str
    detail: str
    fix: str = ""


def run_doctor(config: Path | None, flags: Flags) -> int:
    write(f"zeph-tui {__version__}, Python {platform.python_version()}, {sys.platform}\n")
    settings, workspace, files = _check_config(config)
    launch = Launch(settings, workspace, flags)
    try:
        startup = start(launch)
        session = startup.session
        files += run_loop(_check_consent(startup))
        if flags.theme:
            load_theme(flags.theme)
    except UserError as error:
        files.append(Finding("FAIL", "start", str(error), "Correct that setting or flag."))
        session = start(Launch(settings, flags=Flags(provider="local"))).session
    fix = "Change or remove that setting."
    warnings = [*session.launch.opening.warnings, find_theme(settings.theme)[1]]
    files += [Finding("warn", "start", text, fix) for text in warnings if text]
    is_misconfigured = any(finding.state == "FAIL" for finding in files)

    failures = _print_section("Files", [*files, *_check_folders(), _check_catalog()])
    failures += _print_section("Your set-up", _check_set_up(session), session.providers.secrets)
    reach = run_loop(_check_providers(session))
    failures += _print_section("Providers", reach, session.providers.secrets)
    if (tools := session.runtime.tools).servers:
        failures += _print_section("MCP servers", run_loop(_check_mcp(tools)))
    failures += _print_section("Commands", [_check_sandbox(session.project)])
    failures += _print_section("Terminal", _check_terminal())
    write(f"\n{counted(failures, 'failure')}.\n" if failures else "\nNo failures.\n")
    return Exit.USAGE if is_misconfigured else Exit.FAILED if failures else Exit.OK


def _print_section(title: str, findings: Iterable[Finding], keys: Collection[str] = ()) -> int:
    """Print findings under a title, and return how many are failures."""
    lines, failures = ["", title], 0
    for state, subject, detail, fix in findings:
        failures += state == "FAIL"
        margin = f"  {state:<5} {subject} ".ljust(_MARGIN)
        for text in filter(None, [*detail.split("\n"), fix and f"Fix: {fix}"]):
            lines += _wrapped(margin, redacted(text, *keys))
            margin = " " * _MARGIN
    write(printable("\n".join(lines)) + "\n")
    return failures


def _wrapped(margin: str, text: str) -> list[str]:
    if not sys.stdout.isatty():
        return [margin + text]
    return textwrap.wrap(
        text,
        max(shutil.get_terminal_size().columns, 2 * _MARGIN),
        initial_indent=margin,
        subsequent_indent=" " * _MARGIN,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _check_config(path: Path | None) -> tuple[Settings, Workspace, list[Finding]]:
    """Return what could be read, so that the other checks can go on."""
    settings, workspace = Settings(), Workspace()
    findings: list[Finding] = []
    try:
        settings = load_settings(path)
        findings += _check_config_file(settings)
    except UserError as error:
        findings.append(Finding("FAIL", "config", str(error), "Correct the file, or move it away."))
    try:
        workspace = load_workspace(settings)
        if workspace.file:
            findings.append(Finding("ok", "workspace", str(workspace.file)))
    except UserError as error:
        findings.append(Finding("FAIL", "workspace", str(error), "Correct or remove the file."))
    return settings, workspace, findings


def _check_config_file(settings: Settings) -> Iterator[Finding]:
    file = settings.file
    if not (file and file.exists()):
        yield Finding("-", "config", f"{file} is not there. zeph-tui --init writes it.")
        return
    yield Finding("ok", "config", str(file))
    shared = os.name == "posix" and file.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    if shared and holds_secret(settings):
        yield Finding("FAIL", "config", "It holds a key that others can read.", f"chmod 600 {file}")


async def _check_consent(startup: Startup) -> list[Finding]:
    try:
        redirect = await settle_provider(startup)
    except UserError as error:
        return [Finding("warn", "workspace", str(error))]
    return [Finding("warn", "workspace", str(redirect), redirect.fix)] if redirect else []


def _check_catalog() -> Finding:
    shipped, index = table_of("openai").source, index_file(tables_folder())
    days = [shipped.day] if shipped and shipped.day else []
    if os.path.exists(index):  # noqa: PTH110
        days.append(date.fromtimestamp(index.stat().st_mtime))
    said = f"The list of models is from {max(days)}." if days else "The list of models is missing."
    return Finding(
        "ok" if days else "warn", "catalog", f"{said} zeph-tui models --refresh renews it."
    )


def _check_folders() -> Iterator[Finding]:
    for name, folder in (("data", data_folder()), ("cache", cache_folder())):
        there = next(filter(os.path.exists, (folder, *folder.parents)), folder)
        if there.is_dir() and os.access(there, os.W_OK):
            yield Finding("ok", name, str(folder))
        else:
            fix = f"Make it writable, or set XDG_{name.upper()}_HOME."
            yield Finding("FAIL", name, f"{folder} cannot be written.", fix)


def _check_set_up(session: Session) -> list[Finding]:
    """List the instructions, commands, skills and MCP files, and all that is left out."""
    project, launch = session.project, session.launch
    findings = [
        *_check_instructions(project),
        *_check_templates(project, launch.settings),
        *_check_mcp_files(project, launch.flags.mcp_config),
    ]
    places = [*map(project.root.joinpath, _NOT_READ), *map(Path.home().joinpath, _OWN_NOT_READ)]
    findings += (Finding("-", "not read", str(p)) for p in filter(os.path.exists, places))
    return findings or [Finding("-", "none", "No instructions, commands, skills or MCP files.")]


def _check_instructions(project: Project) -> Iterator[Finding]:
    if not (found := AgentsMd.find(project)):
        return
    try:
        _, files, notes = found.load()
    except UserError as error:
        yield Finding("warn", "rules", str(error))
        return
    yield Finding("ok", "rules", ", ".join(str(file.relative_to(project.root)) for file in files))
    yield from (Finding("warn", "rules", note) for note in notes)


def _check_templates(project: Project, settings: Settings) -> Iterator[Finding]:
    files = list(every_file(settings, project))
    firsts = first_by_name(files), first_by_name(file for file in files if file.kind == "skill")
    built_in = {name for command in REGISTRY for name in command.names}
    for file in files:
        try:
            template = file.read(settings)
        except UserError as error:
            yield Finding("warn", file.kind, f"{file.name} is left out. {error}")
            continue
        if (first := firsts[0][file.name]) != file and real(first.path) == real(file.path):
            continue  # People link one client's folder to another's.
        is_hidden = file.name in built_in or first != file
        if is_hidden and firsts[1].get(file.name) != file:
            other = "is built in" if file.name in built_in else f"is {first.path}"
            yield Finding("warn", file.kind, f"{file.path} is left out: /{file.name} {other}.")
            continue
        lines = [f"{file.name}: {file.path}", *template.warnings]
        lines += [f"Only a model can use it, since /{file.name} is taken."] if is_hidden else []
        lines += [f"Keys not used: {some_of(keys)}."] if (keys := template.unused_keys) else []
        yield Finding("warn" if template.warnings else "ok", file.kind, "\n".join(lines))


def _check_mcp_files(project: Project, in_use: Path | None) -> Iterator[Finding]:
    """A project's file is only read here. Its servers start only if the user names it."""
    usual = filter(os.path.isfile, (project.root / name for name in USUAL_FILES))
    for file in dict.fromkeys(map(real, [*filter(None, [in_use]), *usual])):
        try:
            entries, left_out = read_mcp_file(file)
        except UserError as error:
            yield Finding("warn", "MCP file", str(error))
            continue
        is_used = in_use and real(in_use) == file
        lines = [f"{file}: {some_of(list(entries)) or 'no servers'}"]
        lines += [f"Left out: {some_of(left_out, 20)}."] if left_out else []
        lines += [] if is_used else [f"It is off. Run with --mcp-config {file} --tools mcp."]
        yield Finding("ok" if is_used else "-", "MCP file", "\n".join(lines))


async def _check_providers(session: Session) -> list[Finding]:
    """Check each key and address by listing models, which costs nothing."""
    findings = list(await asyncio.gather(*(_check_provider(session, p) for p in session.providers)))
    if not any(finding.state in ("ok", "warn") for finding in findings):
        fix = "Set a key, start a local server, or run zeph-tui and agree to the embedded model."
        findings.append(Finding("FAIL", "any", "No provider is ready.", fix))
    return findings


async def _check_provider(session: Session, provider: Provider) -> Finding:
    name, listings, launch = provider.name, session.connector.listings, session.launch
    chosen = launch.flags.provider or launch.workspace.default_provider
    chosen = (chosen or launch.settings.default_provider).strip().lower()
    wanted = provider.configured or name.lower() == chosen
    if provider.is_embedded:
        return _check_embedded(provider, session.selection.model, wanted=wanted)
    if not provider.has_key:
        if provider.host.cloud and wanted and (problem := _address_problem(provider)):
            return problem
        fix = f"Set {provider.key_source}, or run zeph-tui --init." if wanted else ""
        return Finding("FAIL" if wanted else "-", name, f"{provider.key_source} is not set.", fix)
    if provider.key_source == SIGN_IN and not wanted:
        return Finding("-", name, f"Not checked. zeph-tui doctor --provider {name} signs in.")
    try:
        await key_of(provider)
        address, gateway = provider.base_url(), provider.gateway()
    except UserError as error:
        is_optional = provider.host.cloud and not wanted
        return Finding("-" if is_optional else "FAIL", name, *_cause_and_fix(str(error)))

    key = f"{provider.key_source} holds a key. " if provider.key_source else ""
    if provider.key_source == SIGN_IN:
        try:
            endpoint = Endpoint(address, provider.host, SIGN_IN, gateway=gateway)
            await asyncio.wait_for(check_sign_in(endpoint), _SIGN_IN_SECONDS)
        except ProviderError as error:
            return Finding("FAIL", name, *_cause_and_fix(str(error)))
        except TimeoutError:
            late = f"The sign-in did not end within {_SIGN_IN_SECONDS} s."
            return Finding("FAIL", name, late, "Sign in with the cloud's own tool, or set a key.")
        key = "Signed in. "
    if not provider.host.lists_models:
        return Finding("ok", name, f"{key}{address} has no list of models, so it was not called.")
    await listings.whole_list(provider, provider.entry.model, _LISTING_SECONDS)
    provider, trouble = session.providers[name], listings.trouble.get(name)
    is_locked = getattr(trouble, "status", None) == HTTPStatus.UNAUTHORIZED
    if trouble and provider.host.key_has_other_uses and not wanted:
        return Finding("-", name, key + str(trouble))
    if trouble and provider.host.self_hosted and not (wanted or is_locked):
        return Finding("-", name, f"Not running at {address}.")
    if isinstance(trouble, NotOffered):
        fix = "Check the address. If it is right, name the model yourself."
        return Finding("warn", name, f"{key}{address} answers, but has no list of models.", fix)
    if trouble:
        cause, fix = _cause_and_fix(str(trouble))
        return Finding("FAIL", name, key + cause, fix)
    kind = f" ({provider.host.title})" if provider.host.name != provider.type else ""
    listed = f"{key}{address}{kind} lists {counted(len(provider.listing.models), 'model')}."
    if not provider.listing.models:
        fix = "ollama pull MODEL" if provider.host.name == "ollama" else "Load a model on it."
        return Finding("warn", name, listed, fix)
    return Finding("ok", name, listed)


def _address_problem(provider: Provider) -> Finding | None:
    try:
        provider.base_url()
    except UserError as error:
        return Finding("FAIL", provider.name, *_cause_and_fix(str(error)))
    return None


def _check_embedded(provider: Provider, selected: str, *, wanted: bool) -> Finding:
    name = provider.name
    model = selected if wanted and not provider.entry.model else provider.default_model
    if not embedded.is_installed():
        return Finding("FAIL" if wanted else "-", name, *_cause_and_fix(embedded.NOT_INSTALLED))
    try:
        weights = find_weights(model)
    except UserError as error:
        return Finding("FAIL", name, *_cause_and_fix(str(error)))
    if weights:
        return Finding("ok", name, str(weights))
    offer = f"{model} is not downloaded. zeph-tui --provider {name} offers it."
    return Finding("warn" if wanted else "-", name, offer)


def _cause_and_fix(message: str) -> tuple[str, str]:
    """Our errors end with their fix. A server's own may have none."""
    cause, _, fix = message.rpartition(". ")
    if fix.startswith("If ") and ". " in cause:  # A second thing to try.
        cause, _, first = cause.rpartition(". ")
        fix = f"{first}. {fix}"
    return (f"{cause}.", fix) if cause else (message, "Check the address, or try again later.")


async def _check_mcp(registry: ToolRegistry) -> list[Finding]:
    """Start each server that is set up, to see whether it works."""
    servers = registry.servers.values()
    are_on = [registry.servers[name] for name in registry.switches.servers]
    try:
        for server in servers:
            server.start()
        await asyncio.gather(*(server.settled() for server in servers))
        return [_check_server(server, server in are_on) for server in servers]
    finally:
        await registry.aclose()


def _check_server(server: Server, is_on: bool) -> Finding:
    lines = [server.status, *(f"log: {line[:200]}" for line in server.log.lines[-_MAX_LOG_LINES:])]
    if server.state != "ready":
        fix = "Correct or remove its entry."
        return Finding("FAIL" if is_on else "warn", server.name, "\n".join(lines), fix)
    if not is_on:
        lines.insert(1, f"It is off. To use it, run with --tools {server.name}.")
    return Finding("ok", server.name, "\n".join(lines))


def _check_sandbox(project: Project) -> Finding:
    if problem := project.sandbox.problem():
        detail = "There is none, so in plan and agent mode each command needs your permission."
        return Finding("warn", "sandbox", detail, problem)
    network = "with the network open" if project.sandbox_entry.network else "with no network"
    return Finding("ok", "sandbox", f"works, {network}")


def _check_terminal() -> Iterator[Finding]:
    """Check what the terminal can do, as far as its variables tell."""
    term = os.environ.get("TERM", "")
    if not sys.stdout.isatty():
        yield Finding("-", "screen", "Output is not a terminal. The app needs one; -p does not.")
    elif term == "dumb" or (not term and os.name == "posix"):
        yield Finding("FAIL", "screen", f"TERM is {term or 'not set'}.", "Set TERM=xterm-256color.")
    else:
        columns, rows = shutil.get_terminal_size()
        cramped = columns < _MIN_COLUMNS or rows < _MIN_ROWS
        fix = "Enlarge the window to 80x24." if cramped else ""
        yield Finding(
            "warn" if cramped else "ok", "screen", f"{term} {columns}x{rows}".strip(), fix
        )
    yield from (
        _check_colour(term),
        _check_encoding(),
        _check_new_line_key(term),
        _check_clipboard(),
    )


def _check_colour(term: str) -> Finding:
    if os.environ.get("NO_COLOR"):
        return Finding("ok", "colour", "None, as NO_COLOR asks.")
    if os.environ.get("COLORTERM", "").lower() in ("truecolor", "24bit"):
        return Finding("ok", "colour", "24-bit.")
    fix = "If the terminal has 24-bit colour, set COLORTERM=truecolor."
    if "256" in term:
        return Finding("ok", "colour", f"256 colours. {fix}")
    return Finding("warn", "colour", "16 colours at most.", fix)


def _check_encoding() -> Finding:
    encoding = locale.getpreferredencoding(False)
    if encoding.lower().replace("-", "") == "utf8":
        return Finding("ok", "text", "UTF-8.")
    return Finding("warn", "text", f"The locale's encoding is {encoding}.", "Set LANG=C.UTF-8.")


def _check_new_line_key(term: str) -> Finding:
    program = f"{term} {os.environ.get('TERM_PROGRAM', '')}".lower()
    if any(name in program for name in _EXTENDED_KEYS):
        return Finding("ok", "keys", "Shift+Enter and Ctrl+J start a new line.")
    return Finding("ok", "keys", "Ctrl+J starts a new line. Shift+Enter may arrive as Enter.")


def _check_clipboard() -> Finding:
    if programs := dict.fromkeys(program.command[0] for program in copy_programs()):
        return Finding("ok", "copying", f"By OSC 52, and through {' or '.join(programs)}.")
    if os.environ.get("TERM_PROGRAM") == "Apple_Terminal":
        fix = "Turn off View > Allow Mouse Reporting, then select and press Cmd+C."
        return Finding("warn", "copying", "macOS Terminal ignores OSC 52.", fix)
    return Finding("ok", "copying", "By OSC 52, which the terminal has to allow.")
