"""The `zeph-tui` command. Each way of running imports only what it needs."""

import gc
from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from zeph_tui.base import signals
from zeph_tui.base.errors import ProviderError, UserError, need_unix
from zeph_tui.cli.output import Exit, OutputError, finish_streams, notice, prepare_streams

if TYPE_CHECKING:
    from zeph_tui.cli.arguments import Arguments
    from zeph_tui.startup.start import Startup

_GC_THRESHOLD = 100_000


def main(argv: Sequence[str] | None = None) -> int:
    prepare_streams()
    # Start-up makes many objects and little garbage; the default 700 collects far too often.
    gc.set_threshold(_GC_THRESHOLD)
    try:
        with signals.ending_by(signals.interrupt):
            from zeph_tui.cli.arguments import parse

            arguments = parse(argv)
            if not (arguments.headless or arguments.subcommand):
                gc.disable()  # Until the screen is up.
            status = _run_and_report(arguments)
    except KeyboardInterrupt:
        status = Exit.INTERRUPTED
    finally:
        gc.enable()
        finish_streams()
    if argv is None:
        gc.freeze()  # The process ends now, and need not look through everything for garbage.
    return 128 + signals.received() if signals.received() else status


def _run_and_report(arguments: "Arguments") -> int:
    """Run, and turn whatever goes wrong into a sentence and a status."""
    try:
        return _run(arguments)
    except UserError as error:
        notice(str(error))
        return Exit.USAGE
    except ProviderError as error:
        notice(str(error))
        return Exit.FAILED
    except OutputError as error:
        if error.reader_left:  # It has what it wanted.
            return Exit.OK
        notice(str(error))
        return Exit.FAILED
    except Exception as error:
        from zeph_tui.base.crash import report_crash

        notice(report_crash(error))
        return Exit.FAILED


def _run(arguments: "Arguments") -> int:
    need_unix()
    for flag in arguments.unused:
        notice(f"{arguments.subcommand} does not use {flag}, so it is ignored.")
    if arguments.subcommand == "completions":
        from zeph_tui.cli.completions import print_completions

        return print_completions(arguments.operand or "", arguments.config)

    from zeph_tui.config.loading import load_settings, load_workspace
    from zeph_tui.selection.launch import Launch
    from zeph_tui.startup.start import start

    flags = arguments.flags
    if arguments.subcommand == "doctor":
        from zeph_tui.cli.doctor import run_doctor

        return run_doctor(arguments.config, flags)
    if arguments.subcommand == "acp":
        from zeph_tui.acp.agent import serve
        from zeph_tui.base.concurrency import run_loop

        run_loop(serve(arguments.config, flags))
        return Exit.OK
    settings = load_settings(arguments.config, must_exist=not arguments.init)
    if arguments.subcommand in ("history", "stats", "export", "diff", "undo", "redo"):
        from zeph_tui.cli.history import run_on_history

        return run_on_history(Launch(settings, flags=flags), arguments)
    if arguments.subcommand == "import":
        from zeph_tui.cli.importer import run_import

        return run_import(settings, arguments)
    if arguments.subcommand == "triage":
        from zeph_tui.cli.triage import run_triage

        launch = Launch(settings, load_workspace(settings), flags)
        return run_triage(launch, arguments)
    if arguments.init:
        from zeph_tui.cli.screens import run_init

        return run_init(Launch(settings, flags=flags))
    startup = start(Launch(settings, load_workspace(settings), flags))
    with closing(startup.session.runtime):
        return _run_with_session(startup, arguments)


def _run_with_session(startup: "Startup", arguments: "Arguments") -> int:
    session = startup.session
    if arguments.subcommand == "models":
        from zeph_tui.cli.models import run_models

        return run_models(session, arguments)
    if startup.open_starts and (arguments.headless or arguments.subcommand):
        from zeph_tui.base.concurrency import run_loop
        from zeph_tui.startup.start import need_provider

        run_loop(need_provider(startup))
    if arguments.subcommand == "sweep":
        from zeph_tui.cli.sweep import run_sweep

        return run_sweep(session, arguments)

    if arguments.theme:
        from zeph_tui.config.themes import load_theme

        load_theme(arguments.theme)  # A wrong flag is an error. The config's only falls back.
    if arguments.headless:
        from zeph_tui.cli.headless import run_headless

        return run_headless(session, arguments, startup.template)

    from zeph_tui.cli.screens import run_chat

    return run_chat(startup, arguments.prompt, arguments.files)
