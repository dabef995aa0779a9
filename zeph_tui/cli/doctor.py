"""`zeph-tui doctor`: runs the checks and prints them."""

import platform
import shutil
import sys
import textwrap
from collections.abc import Collection, Iterable
from pathlib import Path

from zeph_tui import __version__
from zeph_tui.base.concurrency import run_loop
from zeph_tui.base.errors import UserError
from zeph_tui.base.text import counted, printable, redacted
from zeph_tui.cli.output import Exit, write
from zeph_tui.config.themes import find_theme, load_theme
from zeph_tui.doctor.files import check_catalog, check_config, check_folders
from zeph_tui.doctor.finding import Finding
from zeph_tui.doctor.providers import check_providers
from zeph_tui.doctor.sandbox import check_sandbox
from zeph_tui.doctor.terminal import check_terminal
from zeph_tui.selection.launch import Flags, Launch
from zeph_tui.startup.start import Startup, settle_provider, start

_MARGIN = 20


def run_doctor(config: Path | None, flags: Flags) -> int:
    write(f"zeph-tui {__version__}, Python {platform.python_version()}, {sys.platform}\n")
    settings, workspace, files = check_config(config)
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

    failures = _section("Files", [*files, *check_folders(), check_catalog()])
    reach = run_loop(check_providers(session))
    failures += _section("Providers", reach, session.providers.secrets)
    if (tools := session.runtime.tools).servers:
        from zeph_tui.doctor.mcp import check_mcp

        failures += _section("MCP servers", run_loop(check_mcp(tools)))
    failures += _section("Commands", [check_sandbox(session.project)])
    failures += _section("Terminal", check_terminal())
    write(f"\n{counted(failures, 'failure')}.\n" if failures else "\nNo failures.\n")
    return Exit.USAGE if is_misconfigured else Exit.FAILED if failures else Exit.OK


async def _check_consent(startup: Startup) -> list[Finding]:
    try:
        redirect = await settle_provider(startup)
    except UserError as error:
        return [Finding("warn", "workspace", str(error))]
    return [Finding("warn", "workspace", str(redirect), redirect.fix)] if redirect else []


def _section(title: str, findings: Iterable[Finding], keys: Collection[str] = ()) -> int:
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
