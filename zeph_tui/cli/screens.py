"""Opening the full-screen app and the set-up wizard."""

import sys
from collections.abc import Sequence

from zeph_tui.base.concurrency import run_loop
from zeph_tui.base.errors import UserError
from zeph_tui.base.text import counted, one_line
from zeph_tui.chat.session import Session
from zeph_tui.cli.output import Exit, notice, write
from zeph_tui.config.providers import KEY_COMMAND
from zeph_tui.config.themes import find_theme, load_theme
from zeph_tui.project.attachments import Attached
from zeph_tui.selection.launch import Launch
from zeph_tui.startup.start import Startup, shell_project


def run_chat(startup: Startup, prompt: str, files: Sequence[str]) -> int:
    session, runtime = startup.session, startup.session.runtime
    attached = Attached()
    if sys.stdin and sys.stdout.isatty() and (files or not sys.stdin.isatty()):
        from zeph_tui.cli.prompt import files_for_app

        attached = files_for_app(
            shell_project(runtime.launch), files, runtime.launch.flags.encoding
        )
    _require_terminal("The app needs a terminal. In a pipe or a script, use -p.")
    theme, theme_warning = find_theme(session.launch.theme.value)
    warnings = [*session.launch.opening.warnings, *filter(None, [theme_warning]), *attached.notices]
    selection = session.selection
    if selection.provider.key_source == KEY_COMMAND:
        try:
            selection.provider.key()  # A password manager may want the terminal, so it goes first.
        except UserError as error:
            warnings.append(str(error))
    is_settled = selection.model and not startup.open_starts
    lacks_a_rung = not set(selection.efforts) <= set(selection.spec.picks)
    if is_settled and (lacks_a_rung or selection.flag_choice not in ("", selection.effective)):
        from zeph_tui.cli.readiness import settle

        # As far as is known the flag is wrong, but the server has the last word.
        run_loop(settle(session, sending=False))
    if session.selection.model and session.selection.adjustment:
        warnings.append(session.selection.adjustment)

    from zeph_tui.ui.app import ChatApp

    app = ChatApp(startup, theme, prompt, warnings, attached.files)
    app.run_to_end()
    runtime.store.close()
    if runtime.store.is_failing:
        notice(f"The end of this chat could not be saved to {runtime.store.file}.")
    if app.cut_short:
        notice(_how_to_resume(app.cut_short))
    return Exit.OK


def _how_to_resume(sessions: list[Session]) -> str:
    lines = [f"Stopped the reply under way in {counted(len(sessions), 'chat')}. To go on:"]
    for session in sessions:
        record = session.chat.record
        saved = f"zeph-tui --resume {record.id}  # {one_line(record.title, 45)}"
        is_saved = session.chat.is_saved and not session.chat.is_private
        lines.append(f"  {saved if is_saved else '(one was not being saved)'}")
    return "\n".join(lines)


def run_init(launch: Launch) -> int:
    _require_terminal(
        "--init needs a terminal. docs/config.md shows how to write the file by hand."
    )

    from zeph_tui.ui.wizard import WizardApp
    from zeph_tui.wizard.steps import Wizard

    flag = launch.flags.theme
    theme, warning = (load_theme(flag), "") if flag else find_theme(launch.settings.theme)
    if warning:
        notice(warning)
    app = WizardApp(Wizard(launch), theme)
    app.run_to_end()
    if not app.outcome:
        notice("Nothing was written.")
        return Exit.INTERRUPTED
    write(f"{app.outcome}\n")
    return Exit.OK


def _require_terminal(message: str) -> None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise UserError(message)
