"""The `zeph-tui` command. Each way of running imports only what it needs."""

import gc
import os
import sys
from collections.abc import Sequence

from zeph_tui.cli.arguments import Arguments, parse
from zeph_tui.cli.output import Exit, notice, prepare_streams
from zeph_tui.errors import UserError

_ALLOCATIONS_A_COLLECTION = 20_000


def main(argv: Sequence[str] | None = None) -> int:
    prepare_streams()
    # Start-up makes many objects and little garbage; the default 700 collects far too often.
    gc.set_threshold(_ALLOCATIONS_A_COLLECTION)
    arguments = parse(argv)
    try:
        status = _run(arguments)
        sys.stdout.flush()
    except UserError as error:
        notice(str(error))
        return Exit.USAGE
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except BrokenPipeError:
        # The reader has what it wanted. Python would complain again on its last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.OK
    except Exception as error:
        from zeph_tui.cli.crash import report_crash

        notice(report_crash(error))
        return Exit.FAILED
    return status


def _run(arguments: Arguments) -> int:
    from zeph_tui.chat.startup import Flags, open_session, opening_warnings
    from zeph_tui.config import load_settings

    settings = load_settings(arguments.config)
    flags = Flags(
        provider=arguments.provider,
        model=arguments.model,
        base_url=arguments.base_url,
        api_key_env=arguments.api_key_env,
        choice=arguments.choice,
        system=arguments.system,
    )
    session = open_session(settings, flags)
    if arguments.lists_models:
        from zeph_tui.cli.models import list_models

        one_provider = bool(flags.provider or flags.base_url or flags.model)
        return list_models(session, one_provider=one_provider, as_json=arguments.json)

    from zeph_tui.ui.theme import load_theme

    theme = load_theme(arguments.theme or settings.theme)
    warnings = opening_warnings(session)
    if arguments.headless:
        from zeph_tui.cli.headless import run_headless

        return run_headless(session, arguments, warnings)
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise UserError("The app needs a terminal. In a pipe or a script, use -p.")

    from zeph_tui.ui.app import run_app

    run_app(session, theme, arguments.prompt, warnings)
    return Exit.OK
